//! Sets of named models, to compare, cluster and convert.
//!
//! ```no_run
//! use markova::metric::{Measure, Settings};
//! use markova::set::ModelSet;
//!
//! let phones = ModelSet::load(&["macros", "hmmdefs"])?.comparable()?;
//! let matrix = phones.comparison(&Settings::default())?.matrix(Measure::Shape, &|_| ())?;
//! println!("{} is nearest to {}", phones.names()[matrix.nearest(0, 1)[0]], phones.names()[0]);
//! # Ok::<(), markova::Error>(())
//! ```

mod comparable;
mod course;
mod file;
mod fitting;
mod htk;
mod load;
mod measured;
mod summary;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use comparable::Comparable;
pub use fitting::{Design, Topology};
pub use htk::HtkNotes;
pub use load::Content;
pub use summary::{MemberSummary, Summary};

use crate::recogniser::Recogniser;
use crate::{Model, Notes, Result};

/// One model of a set.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its name, which a member from another file may have too.
    pub name: String,
    /// The file that it came from, if any.
    pub source: Option<PathBuf>,
    /// The model. The logical names of an HTK list share their physical model.
    pub model: Arc<Model>,
}

impl Member {
    /// A member that came from no file.
    pub fn new(name: impl Into<String>, model: impl Into<Model>) -> Self {
        Self { name: name.into(), source: None, model: Arc::new(model.into()) }
    }

    /// Its name together with its file.
    fn full_name(&self) -> String {
        match &self.source {
            Some(path) if path.file_stem().is_some_and(|stem| *stem == *self.name) => {
                path.display().to_string()
            }
            Some(path) => format!("{}:{}", path.display(), self.name),
            None => self.name.clone(),
        }
    }
}

/// Named models: model files, the classes of recognisers, HTK's phones, or fits to sequences.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSet {
    /// The models, in the order in which they were read.
    pub members: Vec<Member>,
}

impl ModelSet {
    /// The class models of a recogniser.
    pub fn of_classes(recogniser: &Recogniser) -> Result<Self> {
        let notes = Notes { columns: recogniser.feature_names(), ..Notes::default() };
        let members = recogniser.class_models().map(|(name, hmm)| {
            let hmm = hmm.with_emission(hmm.emission().clone().into())?;
            Ok(Member::new(name, Model { hmm, notes: notes.clone() }))
        });
        Ok(Self { members: members.collect::<Result<_>>()? })
    }

    /// A distinct name for each member: its own or, where that is taken twice, with its file.
    pub fn names(&self) -> Vec<String> {
        let (mut uses, mut earlier) = (HashMap::new(), HashMap::new());
        self.members.iter().for_each(|member| *uses.entry(&member.name).or_insert(0) += 1);
        let name = |member: &Member| {
            let name =
                if uses[&member.name] == 1 { member.name.clone() } else { member.full_name() };
            match *earlier.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                count => format!("{name}#{count}"),
            }
        };
        self.members.iter().map(name).collect()
    }

    /// The members that have these names, with or without their files, in this order.
    pub fn select(&self, wanted: &[impl AsRef<str>]) -> Result<Self> {
        const SHOWN: usize = 20;
        let (names, mut members) = (self.names(), Vec::new());
        for wanted in wanted.iter().map(AsRef::as_ref) {
            let found = self
                .members
                .iter()
                .zip(&names)
                .filter(|(member, name)| member.name == wanted || *name == wanted);
            let found: Vec<_> = found.map(|(member, _)| member.clone()).collect();
            if found.is_empty() {
                let (some, more) = (
                    names[..names.len().min(SHOWN)].join(", "),
                    if names.len() > SHOWN { ", …" } else { "" },
                );
                return refuse(format!("no model is called {wanted:?}; there are {some}{more}"));
            }
            members.extend(found);
        }
        Ok(Self { members })
    }

    /// Each member that has the name of an earlier one, after the latest of those: a model before
    /// and after retraining.
    pub fn namesakes(&self) -> Vec<(usize, usize)> {
        let mut latest = HashMap::new();
        let members = self.members.iter().enumerate();
        members.filter_map(|(at, member)| Some((latest.insert(&member.name, at)?, at))).collect()
    }

    /// For each member, the first that shares its model, which may be itself.
    fn originals(&self) -> Vec<usize> {
        let mut first = HashMap::new();
        let members = self.members.iter().enumerate();
        members.map(|(at, member)| *first.entry(Arc::as_ptr(&member.model)).or_insert(at)).collect()
    }
}

fn refuse<T>(message: String) -> Result<T> {
    Err(hmm_core::Error::Unsupported(message).into())
}
