//! The beam decoder: a Viterbi search over the network that keeps only the promising paths.

mod lattice;
mod searcher;
mod tokens;

use hmm_core::{Error, Result};
use lattice::{Boundary, Lattice};
pub use lattice::{Hypothesis, TimedWord};
pub(crate) use lattice::{RIVALS, weigh};
use ndarray::ArrayView2;
use rustc_hash::FxHashMap;
pub use searcher::{Decoding, Searcher};
use tokens::{Token, Tokens};

use crate::network::{Junction, Network};
use crate::{Grammar, Lexicon, Phones, Weights};

/// Between utterances the decoder forgets a network larger than this, which is about 200 MB.
const LARGEST_KEPT_NETWORK: usize = 3_000_000;

/// Minus the log probability of a usual word.
const USUAL_SURPRISE: f32 = 5.0;

/// Which paths the search keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beam {
    /// How far a path's log probability may fall behind the best.
    pub width: f32,
    /// How far a word's may fall behind that of the best word that ends with it.
    pub word_width: f32,
    /// The beam widens to keep this many phones, so that a small task is searched in full.
    pub least_phones: usize,
    /// It narrows to keep no more than this many.
    pub most_phones: usize,
}

impl Beam {
    /// A beam that prunes nothing.
    pub const UNLIMITED: Self = Self {
        width: f32::INFINITY,
        word_width: f32::INFINITY,
        least_phones: 0,
        most_phones: usize::MAX,
    };

    /// The usual beam for some weights. What they charge for a word sets the scale of scores, and
    /// training trades one weight for the other.
    pub fn for_weights(weights: Weights) -> Self {
        let scale = (weights.language + weights.word_penalty.max(0.0) / USUAL_SURPRISE).max(8.0);
        Self {
            width: 13.0 * scale,
            word_width: 8.0 * scale,
            least_phones: 100,
            most_phones: 12_000,
        }
    }

    /// A beam several times as wide.
    pub fn widened(self, factor: usize) -> Self {
        Self {
            width: self.width * factor as f32,
            word_width: self.word_width * factor as f32,
            least_phones: self.least_phones.saturating_mul(factor),
            most_phones: self.most_phones.saturating_mul(factor),
        }
    }
}

/// Finds the likeliest words for scores from any estimator, a block of frames at a time.
///
/// One decoder serves utterance after utterance, and gets faster as it comes to know the network.
/// Its results do not depend on what it decoded before, or on where the blocks are cut.
pub struct Decoder<'a> {
    /// Which paths it keeps. This may change between utterances.
    pub beam: Beam,
    network: Network<'a>,
    densities: usize,
    tokens: Tokens,
    lattice: Lattice,
    /// The sum of what has been taken out of the tokens' scores, and the latest best of those.
    offset: f64,
    best: f32,
    /// The best boundary of the latest frame at each junction.
    winners: FxHashMap<Junction, usize>,
    scratch: Vec<f32>,
}

impl<'a> Decoder<'a> {
    /// A decoder for a grammar. It passes over the grammar's words that the lexicon lacks.
    pub fn new(
        phones: &'a Phones,
        lexicon: &Lexicon,
        grammar: &'a Grammar,
        weights: Weights,
    ) -> Result<Self> {
        if !(weights.language > 0.0 && (weights.language + weights.word_penalty).is_finite()) {
            return Err(Error::Unsupported(
                "the language weight must be above 0, and the word penalty finite".into(),
            ));
        }
        let network = Network::new(phones, lexicon, grammar, weights)?;
        let mut decoder = Self {
            beam: Beam::for_weights(weights),
            densities: phones.densities(),
            tokens: Tokens::new(&network),
            network,
            lattice: Lattice::default(),
            offset: 0.0,
            best: 0.0,
            winners: FxHashMap::default(),
            scratch: Vec::new(),
        };
        decoder.reset();
        Ok(decoder)
    }

    /// Takes the next frames' log scores (frames × densities).
    pub fn push(&mut self, scores: ArrayView2<f64>) -> Result<()> {
        if scores.ncols() != self.densities {
            return Err(Error::Columns { expected: self.densities, found: scores.ncols() });
        }
        for frame in scores.outer_iter() {
            let largest = frame.fold(f64::MIN, |largest, &x| if x > largest { x } else { largest });
            let shift = largest + f64::from(self.best);
            self.scratch.clear();
            self.scratch.extend(frame.iter().map(|score| (score - shift) as f32));
            self.offset += shift;
            self.best = self.tokens.advance(&self.network, &self.scratch).max(f32::MIN);
            let floor = self.floor();
            self.tokens.prune(floor);
            self.leave_nodes(floor);
            self.enter_words(floor);
        }
        Ok(())
    }

    /// Ends the utterance, and gives up to `count` different sentences, the likeliest first. There
    /// is none if no path within the beam reached the end of a sentence.
    pub fn finish(&mut self, count: usize) -> Vec<Hypothesis> {
        let hypotheses = self.lattice.best(&self.network, count);
        self.reset();
        hypotheses
    }

    fn reset(&mut self) {
        if self.network.size() > LARGEST_KEPT_NETWORK {
            self.network.clear();
        }
        self.tokens.active.clear();
        self.lattice.begin(self.network.start());
        (self.offset, self.best) = (0.0, 0.0);
        self.enter_words(f32::MIN);
    }

    /// The least score that survives this frame.
    fn floor(&mut self) -> f32 {
        let Beam { width, least_phones, most_phones, .. } = self.beam;
        let (floor, active) = ((self.best - width).max(f32::MIN), &self.tokens.active);
        let within = active.iter().filter(|active| active.best >= floor).count();
        let kept = within.max(least_phones).min(most_phones.max(1));
        if kept == within {
            return floor;
        }
        if kept >= active.len() {
            return f32::MIN;
        }
        self.scratch.clear();
        self.scratch.extend(active.iter().map(|active| active.best));
        self.scratch.select_nth_unstable_by(kept - 1, |a, b| b.total_cmp(a)).1.max(f32::MIN)
    }

    /// Passes each path that leaves a node to the next nodes, or to the lattice if a word ends.
    fn leave_nodes(&mut self, floor: f32) {
        self.lattice.next_frame();
        for index in 0..self.tokens.active.len() {
            let tokens::Active { node, exit, .. } = self.tokens.active[index];
            if exit.score < floor {
                continue;
            }
            if self.network.nodes[node.index()].ends_word {
                let history = self.lattice.boundaries[exit.boundary as usize].junction.history;
                self.network.endings(node, history, floor - exit.score, |ending| {
                    self.lattice.boundaries.push(Boundary {
                        score: self.offset + f64::from(exit.score + ending.score),
                        junction: ending.junction,
                        after: Some((ending.variant, exit.boundary)),
                    });
                });
                continue;
            }
            for (next, fall) in self.network.successors(node) {
                if exit.score + fall >= floor {
                    self.tokens.offer(next, exit.plus(fall));
                }
            }
        }
    }

    /// Starts new words from the latest boundaries.
    fn enter_words(&mut self, floor: f32) {
        let (latest, boundaries) = (self.lattice.latest(), &self.lattice.boundaries);
        let best = boundaries[latest.clone()].iter().map(|end| end.score).fold(f64::MIN, f64::max);
        let near =
            |&index: &usize| boundaries[index].score >= best - f64::from(self.beam.word_width);
        self.winners.clear();
        for index in latest.clone().filter(near) {
            let winner = self.winners.entry(boundaries[index].junction).or_insert(index);
            if boundaries[index].score > boundaries[*winner].score {
                *winner = index;
            }
        }
        for index in latest.filter(near) {
            let Boundary { score, junction, .. } = boundaries[index];
            if self.winners[&junction] == index {
                let token = Token { score: (score - self.offset) as f32, boundary: index as u32 };
                self.network.enter(junction, floor - token.score, |node, score| {
                    self.tokens.offer(node, token.plus(score));
                });
            }
        }
    }
}
