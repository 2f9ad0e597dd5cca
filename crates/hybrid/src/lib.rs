//! Hybrids of hidden Markov models and neural networks.
//!
//! An [`Estimator`] gives P(density | frames). Divided by the [`Priors`] that is a scaled
//! likelihood, which takes the place of an emission density in any [`Graph`]. [`EmbeddedViterbi`]
//! trains the estimator from utterances whose graphs are known, but not their paths.
//!
//! ```
//! use hmm_core::{Automaton, DensityId};
//! use hybrid::{EmbeddedViterbi, Graph, Hybrid, MlpLearner, MlpSettings, Start, Utterance};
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
//! let mut learner = MlpLearner::new(1, 2, &MlpSettings::default(), &mut rng)?;
//! let training = EmbeddedViterbi { rounds: 4, epochs: 40 };
//! let trained = training.train(&mut learner, &corpus, Start::Uniform, &mut rng, &mut |_| ())?;
//!
//! let hybrid = Hybrid::new(learner.finish(), trained.priors)?;
//! let path = graph.align(hybrid.log_scores(word(8).view())?.view())?.expect("a path");
//! assert_eq!((path[0], path[11]), (DensityId(0), DensityId(1)));
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod corpus;
mod embedded;
mod estimator;
mod graph;
mod mlp;
mod network;
mod optimiser;
mod scaled;
mod window;

pub use corpus::{Corpus, Utterance};
pub use embedded::{EmbeddedViterbi, Epoch, Start, Trained};
pub use estimator::{Estimator, Example, Learner};
pub use graph::{Graph, Path};
pub use mlp::{Mlp, MlpLearner, MlpSettings};
pub use network::Network;
pub use optimiser::{Optimiser, Regularisers};
pub use scaled::{Hybrid, Priors};
pub use window::Window;
