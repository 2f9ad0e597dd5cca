//! Which hybrid to build: its estimators by name, their outputs, and its criterion.

use hmm_core::{DensityId, Result};
use rand::Rng;
use serde::Serialize;

use crate::{
    Criterion, Estimator, Hybrid, Network, Outputs, Priors, Shape, Succession, Units, Window,
};

/// The steps by which Robinson's nets delay their outputs.
const DELAY: i16 = 2;

/// A kind of estimator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Bourlard's multilayer perceptron on a window of frames.
    Mlp,
    /// Stacked dilated convolutions over time.
    Tdnn,
    /// The paper's time-delay network: a window of frames, and the previous state.
    TdnnState,
    /// Robinson's recurrent net, once forwards and once backwards.
    Rnn,
    /// A gated recurrent net in both directions.
    Gru,
}

/// What a hybrid is made of, and how it learns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Design {
    /// Its networks, at least one.
    pub kinds: Vec<Kind>,
    /// Whether the mixtures' scores join theirs.
    pub mixtures: bool,
    /// Whether outputs are [factored](Outputs::Factored), but for those of [`Kind::TdnnState`].
    pub factored: bool,
    /// What training makes large.
    pub criterion: Criterion,
    /// Whether a [`Segmental`](crate::Segmental) net chooses among the best hypotheses.
    pub segmental: bool,
}

/// The sizes that suit some data, whatever the design.
#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    /// The values in a frame.
    pub columns: usize,
    /// What a perceptron sees. Networks with a context of their own see its middle three frames.
    pub window: Window,
    /// See [`Shape::step`].
    pub step: u8,
    /// The units in a hidden layer.
    pub width: usize,
    /// A convolution's dilations, in spacings of the window. A perceptron has as many hidden layers.
    pub dilations: Vec<i16>,
    /// The densities of each class, such as a phone's state in all its contexts.
    pub classes: Vec<Vec<DensityId>>,
    /// The weight of the mixtures' log scores, if they join.
    pub mixtures: f64,
}

impl Design {
    /// One network, trained by embedded Viterbi.
    pub fn of(kind: Kind) -> Self {
        let criterion = Criterion::Viterbi;
        Self { kinds: vec![kind], mixtures: false, factored: false, criterion, segmental: false }
    }

    /// A hybrid with random weights.
    pub fn untrained(&self, size: &Size, rng: &mut dyn Rng) -> Result<Hybrid> {
        let densities = size.classes.iter().map(Vec::len).sum();
        let mut estimators = Vec::new();
        for &kind in &self.kinds {
            let outputs = match kind {
                Kind::TdnnState => Outputs::PreviousState(Succession::count([], densities)),
                _ if self.factored => Outputs::Factored(size.classes.clone()),
                _ => Outputs::Tied(densities),
            };
            for shape in size.shapes(kind, outputs.width()) {
                estimators.push(Estimator::new(Network::random(shape, rng)?, outputs.clone())?);
            }
        }
        let mixtures = if self.mixtures { size.mixtures } else { 0.0 };
        Ok(Hybrid { mixtures, ..Hybrid::new(estimators, Priors::uniform(densities)?)? })
    }
}

impl Size {
    fn shapes(&self, kind: Kind, outputs: usize) -> Vec<Shape> {
        let Self { columns, window, step, width, .. } = *self;
        let narrow = || Shape::new(columns, Window { reach: window.reach.min(1), ..window }, step);
        let spacing = (window.spacing / u16::from(step.max(1))).clamp(1, 8) as i16;
        let dilations: Vec<_> = self.dilations.iter().map(|dilation| dilation * spacing).collect();
        match kind {
            Kind::Mlp | Kind::TdnnState => {
                vec![Shape::new(columns, window, step).mlp(&vec![width; dilations.len()], outputs)]
            }
            Kind::Tdnn => vec![narrow().tdnn(width, &dilations, outputs)],
            Kind::Rnn => [1, -1].map(|way| narrow().robinson(width, way, DELAY, outputs)).to_vec(),
            Kind::Gru => vec![narrow().gated(width, outputs)],
        }
    }
}

impl Estimator {
    /// The kind that it is nearest to.
    pub fn kind(&self) -> Kind {
        let shape = self.network.shape();
        match &self.outputs {
            Outputs::PreviousState(_) => Kind::TdnnState,
            _ if shape.layers.iter().any(|layer| layer.units == Units::Gated) => Kind::Gru,
            _ if shape.is_recurrent() => Kind::Rnn,
            _ if shape.reach() > 0 => Kind::Tdnn,
            _ => Kind::Mlp,
        }
    }
}
