//! HTK's model sets in text form, after the definition language in chapter 7 of the HTK Book.
//!
//! ```
//! use hmm_io::htk::{ModelSet, Source};
//!
//! let text = r#"~o <VecSize> 1 <USER>
//! ~h "pause" <BeginHMM> <NumStates> 3
//! <State> 2 <Mean> 1 0.5 <Variance> 1 2.0
//! <TransP> 3  0 1 0  0 0.9 0.1  0 0 0 <EndHMM>"#;
//! let set = ModelSet::parse(&[Source { path: "hmmdefs".as_ref(), text }])?;
//! assert_eq!(set.models[0].name, "pause");
//! assert_eq!(set.models[0].transitions.value[[1, 2]], 0.1);
//! # Ok::<(), hmm_io::Error>(())
//! ```

mod files;
mod options;
mod parser;
#[cfg(test)]
mod tests;
mod tokens;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;

pub use files::Source;
use ndarray::Array2;
pub use options::same_features;

/// Models with Gaussian-mixture states in one stream.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSet {
    /// The kind of the features, such as `MFCC_0_D_A`.
    pub kind: Option<String>,
    /// The macro `varFloor1`, below which training lets no variance fall.
    pub variance_floor: Option<Vec<f64>>,
    /// The physical models.
    pub models: Vec<Model>,
    /// The logical names of a tied list, each with the position of its model.
    pub aliases: Vec<(String, usize)>,
}

/// A piece of a model. One that has a name is a macro, which others may share.
#[derive(Clone, Debug, PartialEq)]
pub struct Part<T> {
    /// The macro's name.
    pub name: Option<Arc<str>>,
    /// The piece.
    pub value: Arc<T>,
}

impl<T> From<T> for Part<T> {
    fn from(value: T) -> Self {
        Self { name: None, value: Arc::new(value) }
    }
}

/// One model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// Its name.
    pub name: String,
    /// The file and line where it begins, if it was read.
    pub place: Option<(PathBuf, usize)>,
    /// The emitting states.
    pub states: Vec<Part<State>>,
    /// A square matrix over a silent entry, the emitting states and a silent exit.
    pub transitions: Part<Array2<f64>>,
}

/// The weights and components of a mixture.
pub type State = Vec<(f64, Part<Gaussian>)>;

/// One component.
#[derive(Clone, Debug, PartialEq)]
pub struct Gaussian {
    /// Its mean.
    pub mean: Part<Vec<f64>>,
    /// Its spread.
    pub covariance: Covariance,
}

/// The spread of a component.
#[derive(Clone, Debug, PartialEq)]
pub enum Covariance {
    /// The diagonal.
    Variances(Part<Vec<f64>>),
    /// The inverse of a full matrix.
    Inverse(Part<Array2<f64>>),
}

/// The name under which HTK's tools look for the variance floor.
const VARIANCE_FLOOR: &str = "varFloor1";

impl ModelSet {
    /// The number of features in a frame.
    pub fn columns(&self) -> usize {
        let mut components =
            self.models.iter().flat_map(|model| &model.states).flat_map(|state| &*state.value);
        components.next().map_or(0, |(_, gaussian)| gaussian.value.mean.value.len())
    }

    /// The same set with each logical name as a model of its own, so that it needs no list.
    pub fn without_aliases(mut self) -> Self {
        for (name, model) in std::mem::take(&mut self.aliases) {
            self.models.push(Model { name, ..self.models[model].clone() });
        }
        self
    }
}
