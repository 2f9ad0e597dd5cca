//! Hybrids of hidden Markov models and neural networks.
//!
//! An [`Estimator`] gives P(density | frames). Divided by the [`Priors`] that is a scaled
//! likelihood, which takes the place of an emission density in any [`Graph`]. [`Training`] teaches
//! a [`Hybrid`]'s estimators from utterances whose graphs are known, but not their paths.
//!
//! ```
//! use hmm_core::{Automaton, DensityId};
//! use hybrid::*;
//! use ndarray::Array2;
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! // One word of two states: low values, then high ones.
//! let automaton = Automaton::left_right(2, 0, 0.8)?;
//! let graph = Graph { automaton: &automaton, densities: &[DensityId(0), DensityId(1)] };
//! let word = |low| Array2::from_shape_fn((12, 1), |(t, _)| if t < low { -1.0 } else { 1.0 });
//! let corpus: Vec<_> = (3..10).map(|low| Utterance { features: word(low), graph }).collect();
//!
//! let mut rng = StdRng::seed_from_u64(0);
//! let shape = Shape::new(1, Window { reach: 1, spacing: 1 }, 1).tdnn(32, &[1], 2);
//! let estimator = Estimator::new(Network::random(shape, &mut rng)?, Outputs::Tied(2))?;
//! let untrained = Hybrid::new(vec![estimator], Priors::uniform(2)?)?;
//! let training = Training { epochs: 60, ..Training::default() };
//! let trained = training.train(untrained, (&corpus, Start::Uniform), &mut rng, &mut |_| ())?;
//!
//! let path = graph.align(trained.hybrid.log_scores(word(8).view())?.view())?.expect("a path");
//! assert_eq!((path[0], path[11]), (DensityId(0), DensityId(1)));
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod aligned;
mod batches;
mod corpus;
mod design;
mod durations;
mod estimator;
mod graph;
mod learner;
mod mmi;
mod network;
mod optimiser;
mod outputs;
mod overlap;
mod priors;
mod saved;
mod scaled;
mod segmental;
mod shape;
mod strand;
mod succession;
mod tape;
mod targets;
mod training;
mod window;

pub use aligned::Start;
pub use corpus::{Corpus, Masks, Utterance, Varied};
pub use design::{Design, Kind, Size};
pub use durations::Durations;
pub use estimator::Estimator;
pub use graph::{Graph, Occupancy, Path};
pub use learner::Descent;
pub use mmi::{Contest, Rival};
pub use network::Network;
pub use optimiser::{Optimiser, Regularisers, schedule};
pub use outputs::Outputs;
pub use priors::Priors;
pub use saved::Description;
pub use scaled::Hybrid;
pub use segmental::{Segment, Segmental};
pub use shape::{Layer, Shape, Tap, Units};
pub use strand::Strand;
pub use succession::Succession;
pub use targets::{Share, Targets};
pub use training::{Criterion, Epoch, Trained, Training};
pub use window::Window;
