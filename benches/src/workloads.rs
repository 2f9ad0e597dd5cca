//! Random models, sequences drawn from them, and the four classic operations on those.

use anyhow::Result;
use markova::emissions::{Distribution, Independent, Multinomial, Poisson, Trials};
use markova::gmm::{Component, Covariance, Mixtures};
use markova::{
    Alignment, Automaton, Categorical, Hmm, Learn, Regularisation, Rule, Sample, Sequences, Start,
};
use ndarray::{
    Array, Array1, Array2, Array3, Array4, ArrayViewD, Axis, Dimension, ShapeBuilder, s,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// What a workload's states emit.
#[derive(Clone, Copy, Debug)]
pub enum Emits {
    /// One of so many symbols.
    Symbols(usize),
    /// Mixtures of diagonal Gaussians.
    Diagonal {
        /// The number of columns.
        columns: usize,
        /// The Gaussians in each state.
        components: usize,
    },
    /// One full Gaussian of so many columns.
    Full(usize),
    /// So many columns of Poisson counts.
    Poisson(usize),
    /// Counts of so many categories, in [`TRIALS`] trials.
    Multinomial(usize),
}

/// The number of trials in a multinomial frame.
pub const TRIALS: u64 = 30;

/// The shape of a workload.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The number of states.
    pub states: usize,
    /// Whether each state leads only to itself and the next.
    pub left_right: bool,
    /// What they emit.
    pub emits: Emits,
    /// The number of sequences.
    pub sequences: usize,
    /// The length of each.
    pub length: usize,
}

const fn ergodic(states: usize, emits: Emits, sequences: usize, length: usize) -> Shape {
    Shape { states, left_right: false, emits, sequences, length }
}

/// Workloads of counts, by name.
pub const COUNTS: [(&str, Shape); 2] = [
    ("Poisson", ergodic(4, Emits::Poisson(1), 1, 200_000)),
    ("multinomial", ergodic(8, Emits::Multinomial(10), 100, 200)),
];

/// The standard workloads, by name.
pub const STANDARD: [(&str, Shape); 7] = {
    const fn diagonal(columns: usize, components: usize) -> Emits {
        Emits::Diagonal { columns, components }
    }
    [
        ("A", ergodic(4, Emits::Symbols(4), 1, 1_000_000)),
        ("B", ergodic(4, diagonal(1, 1), 1, 1_000_000)),
        ("C", ergodic(16, diagonal(13, 1), 1000, 200)),
        ("D", ergodic(8, Emits::Full(16), 200, 500)),
        ("E", Shape { left_right: true, ..ergodic(8, diagonal(39, 8), 2000, 50) }),
        ("F", ergodic(256, Emits::Symbols(64), 20, 1000)),
        ("G", ergodic(3, diagonal(2, 1), 1, 20)),
    ]
};

/// One of the four classic operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The log-likelihood.
    Forward,
    /// The best paths.
    Viterbi,
    /// The states' posteriors.
    Posteriors,
    /// One step of Baum-Welch training.
    Step,
}

impl Operation {
    /// Each, with the name by which tables and the peers' drivers know it.
    pub const ALL: [(&str, Self); 4] = [
        ("forward", Self::Forward),
        ("Viterbi", Self::Viterbi),
        ("posteriors", Self::Posteriors),
        ("EM step", Self::Step),
    ];
}

/// Emission parameters as the arrays that other libraries take.
#[derive(Clone, Debug)]
pub enum Parameters {
    /// States × symbols.
    Table(Array2<f64>),
    /// Poisson rates, states × columns.
    Rates(Array2<f64>),
    /// Multinomial probabilities, states × categories.
    Shares(Array2<f64>),
    /// Gaussian mixtures.
    Gaussians {
        /// States × components.
        weights: Array2<f64>,
        /// States × components × columns.
        means: Array3<f64>,
        /// Their shapes.
        spreads: Spreads,
    },
}

/// The shapes of Gaussians.
#[derive(Clone, Debug)]
pub enum Spreads {
    /// States × components × columns.
    Variances(Array3<f64>),
    /// States × components × columns × columns.
    Covariances(Array4<f64>),
}

/// A model and sequences drawn from it.
pub struct Workload {
    /// The start probabilities.
    pub start: Array1<f64>,
    /// The transition matrix.
    pub transitions: Array2<f64>,
    /// The emissions.
    pub parameters: Parameters,
    /// Sequences × steps × columns.
    pub frames: Array3<f64>,
    /// Markova's side.
    pub task: Box<dyn Task>,
}

impl Workload {
    /// Draws a workload of some shape.
    pub fn new(shape: Shape, seed: u64) -> Result<Self> {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (start, transitions) = graph(shape, rng);
        let automaton = Automaton::new(start.view(), transitions.view(), None)?;
        let parameters = Parameters::random(shape.states, shape.emits, rng);
        let (frames, task) = match &parameters {
            Parameters::Table(table) => {
                let emission = Categorical::new(0..table.ncols(), table.view())?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Rates(rates) => {
                let columns = rates.columns().into_iter().map(|column| {
                    column.iter().map(|&rate| Poisson::from_parameters(&[rate])).collect()
                });
                let emission = Independent::from_columns(columns.collect())?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Shares(shares) => {
                let emission = Multinomial::new(shares.view(), Trials::Fixed(TRIALS))?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Gaussians { weights, means, spreads } => {
                draw(Hmm::new(automaton, mixtures(weights, means, spreads)?)?, shape, rng)?
            }
        };
        Ok(Self { start, transitions, parameters, frames, task })
    }

    /// Its arrays, by the names that the peers' drivers read.
    pub fn arrays(&self) -> Vec<(&str, ArrayViewD<'_, f64>)> {
        let mut arrays = vec![
            ("start", self.start.view().into_dyn()),
            ("transitions", self.transitions.view().into_dyn()),
            ("frames", self.frames.view().into_dyn()),
        ];
        match &self.parameters {
            Parameters::Table(table) => arrays.push(("table", table.view().into_dyn())),
            Parameters::Rates(rates) => arrays.push(("rates", rates.view().into_dyn())),
            Parameters::Shares(shares) => arrays.push(("shares", shares.view().into_dyn())),
            Parameters::Gaussians { weights, means, spreads } => arrays.extend([
                ("weights", weights.view().into_dyn()),
                ("means", means.view().into_dyn()),
                match spreads {
                    Spreads::Variances(values) => ("variances", values.view().into_dyn()),
                    Spreads::Covariances(values) => ("covariances", values.view().into_dyn()),
                },
            ]),
        }
        arrays
    }
}

pub(crate) fn graph(shape: Shape, rng: &mut StdRng) -> (Array1<f64>, Array2<f64>) {
    let states = shape.states;
    if !shape.left_right {
        let transitions = chances((states, states), rng) * 0.3 + Array2::<f64>::eye(states) * 0.7;
        return (chances((1, states), rng).remove_axis(Axis(0)), transitions);
    }
    let (mut transitions, moving) =
        (Array2::eye(states), (states as f64 / shape.length as f64).min(0.5));
    for state in 1..states {
        transitions[[state - 1, state - 1]] = 1.0 - moving;
        transitions[[state - 1, state]] = moving;
    }
    (Array1::from_shape_fn(states, |state| f64::from(state == 0)), transitions)
}

/// Random rows that add up to 1.
fn chances(shape: (usize, usize), rng: &mut StdRng) -> Array2<f64> {
    let weights = Array2::from_shape_simple_fn(shape, || 0.01 - (1.0 - rng.random::<f64>()).ln());
    &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))
}

fn normal<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, rng: &mut StdRng) -> Array<f64, D> {
    Array::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

impl Parameters {
    pub(crate) fn random(states: usize, emits: Emits, rng: &mut StdRng) -> Self {
        let (columns, components, spreads) = match emits {
            Emits::Symbols(symbols) => return Self::Table(chances((states, symbols), rng)),
            Emits::Poisson(columns) => {
                return Self::Rates(normal((states, columns), rng).exp() * 10.0);
            }
            Emits::Multinomial(columns) => return Self::Shares(chances((states, columns), rng)),
            Emits::Diagonal { columns, components } => {
                let shape = (states, components, columns);
                let variances = Array3::from_shape_simple_fn(shape, || rng.random_range(0.5..1.5));
                (columns, components, Spreads::Variances(variances))
            }
            Emits::Full(columns) => {
                let mut covariances = Array4::zeros((states, 1, columns, columns));
                for state in 0..states {
                    let root = normal((columns, columns), rng);
                    let matrix = root.dot(&root.t()) / columns as f64 + Array2::<f64>::eye(columns);
                    covariances
                        .slice_mut(s![state, 0, .., ..])
                        .assign(&((&matrix + &matrix.t()) / 4.0));
                }
                (columns, 1, Spreads::Covariances(covariances))
            }
        };
        let (weights, means) =
            (chances((states, components), rng), normal((states, components, columns), rng));
        Self::Gaussians { weights, means, spreads }
    }
}

/// The mixtures that some arrays describe.
pub fn mixtures(weights: &Array2<f64>, means: &Array3<f64>, spreads: &Spreads) -> Result<Mixtures> {
    let component = |state: usize, k: usize| Component {
        weight: weights[[state, k]],
        mean: means.slice(s![state, k, ..]).to_owned(),
        covariance: match spreads {
            Spreads::Variances(all) => Covariance::Diagonal(all.slice(s![state, k, ..]).to_owned()),
            Spreads::Covariances(all) => {
                Covariance::Full(all.slice(s![state, k, .., ..]).to_owned())
            }
        },
    };
    let density = |state: usize| (0..weights.ncols()).map(|k| component(state, k)).collect();
    Ok(Mixtures::new((0..weights.nrows()).map(density).collect())?)
}

/// Markova's side of a workload.
pub trait Task: Sync {
    /// Runs an operation through the public call, with default settings.
    fn run(&self, operation: Operation);

    /// A number from the operation's result on which every library should agree: the
    /// log-likelihood, the sum of the path, the first state's occupancy, or the trace of the new
    /// transitions.
    fn answer(&self, operation: Operation) -> Result<f64>;
}

struct Drawn<E: Learn> {
    model: Hmm<E>,
    data: Sequences<'static>,
    rule: Rule<E>,
}

fn draw<E: Learn + Sample + 'static>(
    model: Hmm<E>,
    shape: Shape,
    rng: &mut StdRng,
) -> Result<(Array3<f64>, Box<dyn Task>)> {
    let mut frames = Array3::zeros((shape.sequences, shape.length, model.emission().columns()));
    for mut sequence in frames.outer_iter_mut() {
        sequence.assign(&model.sample(shape.length, rng).frames);
    }
    let data = Sequences::concatenate(frames.outer_iter())?;
    let rule = model.rule(&data, Start::default(), &Regularisation::default())?;
    Ok((frames, Box::new(Drawn { model, data, rule })))
}

impl<E: Learn> Drawn<E> {
    fn step(&self, rule: &Rule<E>) -> Result<Hmm<E>, markova::HmmError> {
        self.model.update(&self.model.statistics(&self.data, Alignment::Soft)?, rule)
    }
}

impl<E: Learn> Task for Drawn<E> {
    fn run(&self, operation: Operation) {
        use std::hint::black_box;
        let (model, data) = black_box((&self.model, &self.data));
        assert!(match operation {
            Operation::Forward => black_box(&model.log_likelihood(data)).is_ok(),
            Operation::Viterbi => black_box(&model.viterbi(data)).is_ok(),
            Operation::Posteriors => black_box(&model.posteriors(data)).is_ok(),
            Operation::Step => black_box(&self.step(&self.rule)).is_ok(),
        });
    }

    fn answer(&self, operation: Operation) -> Result<f64> {
        let Self { model, data, .. } = self;
        Ok(match operation {
            Operation::Forward => model.log_likelihood(data)?,
            Operation::Viterbi => model.viterbi(data)?.states.iter().map(|s| f64::from(s.0)).sum(),
            Operation::Posteriors => model.posteriors(data)?.probabilities.column(0).sum(),
            Operation::Step => {
                let plain = model.rule(data, Start::Free, &Regularisation::none())?;
                self.step(&plain)?.automaton().transitions().diag().sum()
            }
        })
    }
}
