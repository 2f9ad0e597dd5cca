//! Labelled sequences in, a recogniser out.
//!
//! A [`Recogniser`] has a left-right model of Gaussian mixtures for each class. In a hybrid, the
//! default, networks score the states of all classes, beside the mixtures or in their place.
//! Every size is chosen from the training data. The crate's front page has an
//! example.

mod adapt;
pub(crate) mod estimator;
mod evaluation;
mod file;
mod folds;
mod frames;
mod front_end;
mod labelled;
mod layout;
mod mixtures;
mod network;
mod pooling;
mod recognition;
mod rejection;
mod scaler;
mod sizing;
mod summary;
mod symbols;
mod train;

use gmm::Mixtures;
use hmm_core::Hmm;
use hybrid::{Hybrid, Priors};
use serde::{Deserialize, Serialize};

pub use estimator::{Estimator, HybridSettings};
pub use evaluation::{Confusion, CrossValidation, cross_validate};
use front_end::FrontEnd;
pub use labelled::Labelled;
use layout::Layout;
pub use layout::read;
pub use recognition::{Candidate, Recognition};
use scaler::Scaler;
pub use summary::Summary;
pub use train::{Progress, Settings};

/// Tells which of two or more classes a sequence belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Recogniser {
    layout: Layout,
    front_end: FrontEnd,
    /// Their models all have the same number of states.
    classes: Vec<Class>,
    /// The factor from the mixtures' mean log-likelihood of a frame to a class's logit.
    sharpness: f64,
    network: Option<Network>,
    rejection: Option<rejection::Rejection>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Class {
    name: String,
    /// The number of its training sequences, which gives its prior chance.
    sequences: usize,
    model: Hmm<Mixtures>,
}

/// What a hybrid has beyond the mixtures.
#[derive(Clone, Debug, PartialEq)]
struct Network {
    scaler: Scaler,
    hybrid: Hybrid,
    /// The factor from the mean log scaled likelihood of a frame to a class's logit.
    sharpness: f64,
}

impl Recogniser {
    /// The classes' names, numbers first and in order of size.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.classes.iter().map(|class| class.name.as_str())
    }

    /// Each class's name and its model of Gaussian mixtures, which a hybrid keeps too. They emit
    /// the [features](Self::feature_names), in the data's own units.
    pub fn class_models(&self) -> impl ExactSizeIterator<Item = (&str, &Hmm<Mixtures>)> {
        self.classes.iter().map(|class| (class.name.as_str(), &class.model))
    }

    /// What each value of a frame is. Two recognisers' models can be compared if these are equal.
    pub(crate) fn feature_names(&self) -> Vec<String> {
        self.front_end.names(&self.layout.columns)
    }

    /// Its networks and their priors, if it is a hybrid.
    pub fn hybrid(&self) -> Option<&Hybrid> {
        self.network.as_ref().map(|network| &network.hybrid)
    }

    /// The hybrid with other priors: one for each state of each class in turn.
    pub fn with_priors(self, priors: Priors) -> crate::Result<Self> {
        let network = self.network.ok_or_else(crate::priors::no_network)?;
        let network = Network { hybrid: network.hybrid.with_priors(priors)?, ..network };
        Ok(Self { network: Some(network), ..self })
    }

    /// Its mixtures alone.
    pub fn without_network(&self) -> Self {
        Self { network: None, ..self.clone() }
    }

    fn states(&self) -> usize {
        self.classes[0].model.states()
    }
}
