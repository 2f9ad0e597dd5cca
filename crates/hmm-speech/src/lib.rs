//! Speech for hidden Markov models: features, lexicons, language models, training from transcripts,
//! forced alignment and a beam decoder. It reads no files.
//!
//! A [`Trainer`] makes a [`SpeechModel`] from frames and their words, as `examples/whistles.rs`
//! shows. The [`Decoder`] beneath it takes scores from any estimator:
//!
//! ```
//! use hmm_core::{Automaton, DensityId};
//! use hmm_speech::{Decoder, Grammar, Lexicon, Phone, Phones, Weights};
//! use ndarray::array;
//!
//! let mut lexicon = Lexicon::default();
//! lexicon.add("no", ["n", "o"], 1.0)?;
//! lexicon.add("on", ["o", "n"], 1.0)?;
//! let one_state = Automaton::left_right(1, 0, 0.5)?;
//! let phone = |name, density| Phone::new(name, one_state.clone(), [DensityId(density)]);
//! let phones = Phones::new(vec![phone("n", 0), phone("o", 1)], None)?;
//!
//! let grammar = Grammar::word_loop(&["no", "on"]);
//! let weights = Weights { language: 1.0, word_penalty: 0.0 };
//! let mut decoder = Decoder::new(&phones, &lexicon, &grammar, weights)?;
//! decoder.push(array![[-9.0, 0.0], [-9.0, 0.0], [0.0, -9.0]].view())?;
//! let best = &decoder.finish(1)[0];
//! assert_eq!(lexicon[best.words[0].word].name, "on");
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod aligner;
mod alignment;
mod ctc;
pub mod errors;
pub mod features;
mod grammar;
mod id;
mod lexicon;
mod live;
mod model;
mod network;
mod phones;
mod search;
mod sentence;
mod training;
mod transform;

pub use aligner::{Aligner, Checked, SPOKEN_NOISE, Scores};
pub use alignment::{AlignedPhone, AlignedWord, Alignment};
pub use ctc::Ctc;
pub use grammar::{Grammar, Link, NGramCounts, NGrams};
pub use id::{PhoneId, WordId};
pub use lexicon::{Lexicon, Pronunciation, Rewrite, Word, bare};
pub use live::{Command, Listener, Listening};
pub use model::{Heard, SpeechModel, Unit};
pub use network::Weights;
pub use phones::{Context, Phone, Phones, Place, Question, Tree};
pub use search::{Beam, Decoder, Decoding, Hypothesis, Searcher, TimedWord};
pub use sentence::Sentence;
pub use training::{
    Example, PhoneLabels, Sound, Stage, Trained, Trainer, Units, Watch, noisy_copy,
};
pub use transform::{Affine, Normaliser, Projection};
