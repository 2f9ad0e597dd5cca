//! Sets of random models, and all distances among them.

use anyhow::{Result, bail};
use markova::gmm::Mixtures;
use markova::metric::{DistanceMatrix, Measure, distance_matrix};
use markova::{Automaton, Hmm};
use ndarray::{Array1, ArrayD, Axis, stack};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::workloads::{Emits, Graph, Parameters, Shape, Spreads, graph, mixtures};

/// The number of models in a standard set.
pub const MODELS: usize = 1000;

/// The standard sets. Left-right models end, and the others are open-ended. `sequences` and
/// `length` say what a sampled divergence draws from each model.
pub const STANDARD: [(&str, Shape); 2] = {
    const fn shape(states: usize, graph: Graph, components: usize, columns: usize) -> Shape {
        Shape {
            states,
            graph,
            snag: None,
            emits: Emits::Diagonal { columns, components },
            sequences: 20,
            length: 50,
        }
    }
    [
        ("8 states × 4 × 39", shape(8, Graph::LeftRight, 4, 39)),
        ("3 ergodic states × 2", shape(3, Graph::Dense, 1, 2)),
    ]
};

/// A set of models.
pub struct Task {
    /// The models.
    pub models: Vec<Hmm<Mixtures>>,
    /// Each model's arrays, in the order of [`ARRAYS`].
    arrays: Vec<[ArrayD<f64>; 6]>,
}

/// The names by which the peers' drivers read the arrays.
const ARRAYS: [&str; 6] = ["start", "transitions", "end", "weights", "means", "variances"];

impl Task {
    /// Draws so many models of one shape.
    pub fn new(count: usize, shape: Shape, seed: u64) -> Result<Self> {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut task = Self { models: Vec::new(), arrays: Vec::new() };
        for _ in 0..count {
            let (start, mut transitions) = graph(shape, rng);
            let (mut end, last) = (Array1::zeros(shape.states), shape.states - 1);
            let ends = shape.graph == Graph::LeftRight;
            if ends {
                (transitions[[last, last]], end[last]) = (transitions[[0, 0]], transitions[[0, 1]]);
            }
            let Parameters::Gaussians {
                weights,
                means,
                spreads: ref spreads @ Spreads::Variances(ref variances),
            } = Parameters::random(shape.states, shape.emits, rng)
            else {
                bail!("the peers' drivers take diagonal Gaussians")
            };
            let automaton =
                Automaton::new(start.view(), transitions.view(), ends.then(|| end.view()))?;
            task.models.push(Hmm::new(automaton, mixtures(&weights, &means, spreads)?)?);
            task.arrays.push([
                start.into_dyn(),
                transitions.into_dyn(),
                end.into_dyn(),
                weights.into_dyn(),
                means.into_dyn(),
                variances.clone().into_dyn(),
            ]);
        }
        Ok(task)
    }

    /// The parameters, with the models along the first axis.
    pub fn arrays(&self) -> Result<Vec<(&'static str, ArrayD<f64>)>> {
        let of_all = |at: usize| Vec::from_iter(self.arrays.iter().map(|arrays| arrays[at].view()));
        ARRAYS
            .into_iter()
            .enumerate()
            .map(|(at, name)| Ok((name, stack(Axis(0), &of_all(at))?)))
            .collect()
    }

    /// `shape` between all pairs, through the public call.
    pub fn all_pairs(&self) -> DistanceMatrix {
        distance_matrix(&self.models, Measure::Shape).expect("the models are alike")
    }
}
