//! What scores the frames, by name.

use hmm_core::{Error, Result};
use hybrid::{Criterion, Design, Hybrid, Kind, Outputs};

/// Far more passes than any network needs over any data.
pub(crate) const MOST_EPOCHS: usize = 10_000;

/// What gives a frame its score in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Estimator {
    /// The hybrid that measures best for the kind of data.
    #[default]
    Best,
    /// Gaussian mixtures.
    Gmm,
    /// A multilayer perceptron on a window of frames.
    Mlp,
    /// Stacked dilated convolutions over time.
    Tdnn,
    /// A network on a window of frames and the previous state.
    TdnnState,
    /// Robinson's recurrent net, forwards and backwards.
    Rnn,
    /// A gated recurrent net in both directions.
    Gru,
}

const NETWORKS: [(Estimator, Kind, &str); 5] = [
    (Estimator::Mlp, Kind::Mlp, "MLP"),
    (Estimator::Tdnn, Kind::Tdnn, "TDNN"),
    (Estimator::TdnnState, Kind::TdnnState, "TDNN with the previous state"),
    (Estimator::Rnn, Kind::Rnn, "RNN"),
    (Estimator::Gru, Kind::Gru, "gated RNN"),
];

/// How a hybrid goes beyond its first [`Estimator`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HybridSettings {
    /// Further estimators, whose log scores are combined with its own.
    pub with: Vec<Estimator>,
    /// Whether outputs are factored into a class and a state within it.
    pub factored: bool,
    /// What training makes large, if not what measures best.
    pub criterion: Option<Criterion>,
    /// Whether a segmental net chooses among the best hypotheses.
    pub segmental: bool,
}

impl HybridSettings {
    /// The design, unless there are only mixtures. `best` is that of [`Estimator::Best`].
    pub(crate) fn design(&self, first: Estimator, best: Design) -> Result<Option<Design>> {
        let mut design = Design { kinds: Vec::new(), mixtures: false, ..best };
        for &estimator in [first].iter().chain(&self.with) {
            let usual = estimator == Estimator::Best;
            design.kinds.extend(best.kinds.iter().filter(|_| usual));
            design.kinds.extend(NETWORKS.iter().filter(|own| own.0 == estimator).map(|own| own.1));
            design.mixtures |= estimator == Estimator::Gmm || usual && best.mixtures;
        }
        let Self { factored, criterion, segmental, .. } = *self;
        if design.kinds.is_empty() && (factored || segmental || criterion.is_some()) {
            let message = "a criterion, factored outputs and a segmental net are for a network, not for mixtures alone";
            return Err(Error::Unsupported(message.into()));
        }
        let criterion = criterion.unwrap_or(design.criterion);
        Ok(Some(Design { factored, criterion, segmental, ..design })
            .filter(|own| !own.kinds.is_empty()))
    }
}

/// A recogniser's estimators, the first network first, and a line about each of its networks.
pub(crate) fn described(hybrid: Option<&Hybrid>) -> (Vec<Estimator>, Vec<String>) {
    let (mut names, mut lines) = (Vec::new(), Vec::new());
    for own in hybrid.iter().flat_map(|hybrid| hybrid.estimators()) {
        let (name, _, title) =
            NETWORKS.iter().find(|known| known.1 == own.kind()).expect("all are listed");
        let widths: Vec<_> = own.network().shape().widths().iter().map(usize::to_string).collect();
        let factored =
            if matches!(own.outputs(), Outputs::Factored(_)) { ", factored" } else { "" };
        names.push(*name);
        lines.push(format!("{title} {}{factored}", widths.join("-")));
    }
    names.dedup();
    if hybrid.is_none_or(|own| own.mixtures > 0.0) {
        names.push(Estimator::Gmm);
        lines.push("mixtures".into());
    }
    lines.extend(hybrid.and_then(|own| own.segmental.as_ref()).map(|_| "a segmental net".into()));
    (names, lines)
}

/// The widths of a hybrid's first network.
pub(crate) fn widths(hybrid: Option<&Hybrid>) -> Vec<usize> {
    hybrid.map_or_else(Vec::new, |own| own.estimators()[0].network().shape().widths())
}
