//! The shapes of workloads: the standard ones, and others drawn at random.

use std::fmt;

use rand::prelude::*;

use super::Operation;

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

/// Which moves a workload's chain allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    /// All, and staying is likeliest.
    Dense,
    /// All, and staying is no likelier than any other.
    Restless,
    /// Each state leads to itself and the next.
    LeftRight,
    /// Each leads to those within two places of it.
    Banded,
    /// Each leads to itself, to the next round a ring, and to two at random.
    Sparse,
}

/// What makes a workload harder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snag {
    /// Sequences have from one step to twice their mean length.
    Ragged,
    /// One value in twenty is missing. The peers, which cannot take that, get them all.
    Missing,
    /// One state is so rarely entered that scaled arithmetic could lose it.
    Underflow,
}

/// The shape of a workload.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The number of states.
    pub states: usize,
    /// Their moves.
    pub graph: Graph,
    /// What they emit.
    pub emits: Emits,
    /// The number of sequences.
    pub sequences: usize,
    /// The length of each.
    pub length: usize,
    /// What makes it harder.
    pub snag: Option<Snag>,
}

/// A dense chain, with nothing to make it harder.
pub const fn ergodic(states: usize, emits: Emits, sequences: usize, length: usize) -> Shape {
    Shape { states, graph: Graph::Dense, emits, sequences, length, snag: None }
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
        ("E", Shape { graph: Graph::LeftRight, ..ergodic(8, diagonal(39, 8), 2000, 50) }),
        ("F", ergodic(256, Emits::Symbols(64), 20, 1000)),
        ("G", ergodic(3, diagonal(2, 1), 1, 20)),
    ]
};

/// A random shape has about as many frames as take the peers so many operations.
const EFFORT: f64 = 1.5e8;
/// What a frame costs them, in operations, however small the model.
const FRAME_OVERHEAD: f64 = 500.0;
/// The most operations that scoring one frame may take in a random shape.
const MOST_SCORING: f64 = 2e5;
/// The operations in a vectorised exponential or logarithm.
pub const EXPONENTIAL: f64 = 30.0;

impl Emits {
    /// The operations that one density takes to score one frame, with each logarithm of a mixture.
    pub fn operations(self) -> f64 {
        match self {
            Self::Symbols(_) => 0.0,
            Self::Diagonal { columns, components: 1 } => 4.0 * columns as f64,
            Self::Diagonal { columns, components } => {
                components as f64 * (4.0 * columns as f64 + EXPONENTIAL) + EXPONENTIAL
            }
            Self::Full(columns) => (columns * (columns + 4)) as f64,
            Self::Poisson(columns) | Self::Multinomial(columns) => 2.0 * columns as f64,
        }
    }
}

impl Shape {
    /// One of 2 to 2000 states, 1 to 200 columns and 1 to 64 components, with any graph and snag.
    pub fn random(rng: &mut StdRng) -> Self {
        let up_to = |rng: &mut StdRng, most: f64| (most + 1.0).powf(rng.random()) as usize;
        let (states, emits) = loop {
            let states = match rng.random_range(0..3) {
                0 => [2, 3, 5, 7, 33][rng.random_range(0..5)],
                1 => 1 + up_to(rng, 63.0),
                _ => 1 + up_to(rng, 1999.0),
            };
            let emits = match rng.random_range(0..6) {
                0 => Emits::Symbols(1 + up_to(rng, 199.0)),
                1 => Emits::Full(1 + up_to(rng, 199.0)),
                2 | 3 => Emits::Diagonal { columns: up_to(rng, 200.0), components: 1 },
                _ => Emits::Diagonal { columns: up_to(rng, 200.0), components: up_to(rng, 64.0) },
            };
            if states as f64 * emits.operations() <= MOST_SCORING {
                break (states, emits);
            }
        };
        let graphs =
            [Graph::Dense, Graph::Restless, Graph::LeftRight, Graph::Banded, Graph::Sparse];
        let snags = [None, Some(Snag::Ragged), Some(Snag::Missing), Some(Snag::Underflow)];
        let (graph, snag) = (graphs[rng.random_range(0..5)], snags[rng.random_range(0..4)]);
        // A left-right graph never uses scaled arithmetic.
        let snag = snag.filter(|&snag| (graph, snag) != (Graph::LeftRight, Snag::Underflow));
        let cost = states as f64 * (2.0 * states as f64 + emits.operations() + EXPONENTIAL);
        let rows = ((EFFORT / (cost + FRAME_OVERHEAD)) as usize).max(100);
        let sequences = match snag {
            Some(Snag::Ragged) => (rows / rng.random_range(2..12)).min(100_000),
            _ if rng.random() => 1,
            _ => (rows / (20 * up_to(rng, 50.0))).max(1),
        };
        Self { states, graph, emits, sequences, length: rows / sequences, snag }
    }

    /// Whether every move is allowed.
    pub fn is_dense(&self) -> bool {
        matches!(self.graph, Graph::Dense | Graph::Restless)
    }

    /// The operations that the textbook's algorithm needs, where a multiply-add counts as two. On a
    /// dense graph Viterbi skips most of them, and has no such figure.
    pub fn operations(&self, operation: Operation) -> Option<f64> {
        let (states, scoring) = (self.states as f64, self.emits.operations());
        let arcs = states.min(match self.graph {
            Graph::Dense | Graph::Restless => states,
            Graph::LeftRight => 2.0,
            Graph::Sparse => 4.0,
            Graph::Banded => 5.0,
        });
        let exponential = if scoring > 0.0 { EXPONENTIAL } else { 0.0 };
        // Sums for the emissions count for one state a frame, since the others' weights may be 0.
        let frame = match operation {
            Operation::Viterbi if self.is_dense() && self.states > 8 => return None,
            Operation::Viterbi => states * (scoring + 3.0 * arcs + 1.0),
            Operation::Forward => states * (scoring + exponential + 2.0 * arcs + 1.0),
            Operation::Posteriors => states * (scoring + exponential + 4.0 * arcs + 3.0),
            Operation::Step => states * (scoring + exponential + 6.0 * arcs + 3.0) + scoring,
        };
        Some(frame * (self.sequences * self.length) as f64)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { states, graph, emits, sequences, length, snag } = self;
        write!(out, "{states} {}, ", format!("{graph:?}").to_lowercase())?;
        match emits {
            Emits::Symbols(count) => write!(out, "{count} symbols"),
            Emits::Diagonal { columns, components } => {
                write!(out, "{components} diagonal of {columns}")
            }
            Emits::Full(columns) => write!(out, "full of {columns}"),
            Emits::Poisson(columns) => write!(out, "Poisson of {columns}"),
            Emits::Multinomial(columns) => write!(out, "multinomial of {columns}"),
        }?;
        write!(out, ", {sequences} × {length}")?;
        snag.map_or(Ok(()), |snag| write!(out, ", {}", format!("{snag:?}").to_lowercase()))
    }
}
