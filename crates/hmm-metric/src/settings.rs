//! What to measure, and over which words.

use hmm_core::Automaton;
use serde::Serialize;

use crate::error::unsupported;
use crate::graph::depths;
use crate::{Error, Result};

/// The least default length: long enough to show the dynamics, and short enough that the one
/// best-matched pair of states does not decide everything.
const SHORTEST_DEFAULT: usize = 20;
/// The default length gives the steps to the furthest state this many times over.
const STEPS_FOR_EACH_LEVEL: usize = 4;
/// The greatest default length, which bounds the default's cost.
const LONGEST_DEFAULT: usize = 200;

/// A number that says how far apart two models are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The paper's metric ρ = √(⟨A,A⟩ + ⟨B,B⟩ − 2⟨A,B⟩). It is 0 exactly for equivalent models.
    L2,
    /// −ln(⟨A,B⟩ / √(⟨A,A⟩⟨B,B⟩)), which removes the norms that swamp ρ in many dimensions.
    Cosine,
    /// `Cosine` with each state's density scaled to unit norm. It is free of units, and the one
    /// to rank and cluster by.
    #[default]
    Shape,
}

/// The words over which two models are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Words {
    /// Words of every length. Both models must end.
    All,
    /// Words of one length, from 1 to [`MAX_LENGTH`](Self::MAX_LENGTH).
    Length(usize),
    /// The limit, for long words, of a measure over the length. It ignores transient states, and
    /// `l2` has none.
    PerStep,
}

impl Words {
    /// The greatest length. [`PerStep`](Self::PerStep) stands for longer ones.
    pub const MAX_LENGTH: usize = 10_000_000;
}

/// How a set of models is compared. The default suits any set in which all or none end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// By default all words if the models end. If none does, it is words of 20 steps, or of 4
    /// times the steps to the furthest state if that is more, up to 200.
    pub words: Option<Words>,
    /// ln κ, the change of units that divides every overlap. By default κ is the largest ∫Πᵢ² in
    /// the set, and at least 1. Fix it to compare `l2` or `cosine` across sets.
    pub log_kappa: Option<f64>,
}

impl Settings {
    /// The default settings, over the given words.
    pub fn over(words: Words) -> Self {
        Self { words: Some(words), log_kappa: None }
    }

    /// The words over which these automata are compared.
    pub fn words_for(&self, automata: &[&Automaton]) -> Result<Words> {
        let open = automata.iter().position(|automaton| automaton.end().is_none());
        let ending = automata.iter().position(|automaton| automaton.end().is_some());
        match (self.words, open, ending) {
            (Some(Words::Length(length)), ..) if !(1..=Words::MAX_LENGTH).contains(&length) => {
                unsupported(format!(
                    "the length is {length}; its range is 1 to {}",
                    Words::MAX_LENGTH
                ))
            }
            (Some(Words::All), Some(open), _) | (None, Some(open), Some(_)) => {
                Err(Error::NeedsLength.between(open, open))
            }
            (Some(words), ..) => Ok(words),
            (None, None, _) => Ok(Words::All),
            (None, Some(_), None) => Ok(Words::Length(default_length(automata))),
        }
    }
}

fn default_length(automata: &[&Automaton]) -> usize {
    let all_depths = automata.iter().flat_map(|automaton| depths(automaton, &|_| true));
    let furthest = all_depths.flatten().max().unwrap_or(0);
    (STEPS_FOR_EACH_LEVEL * furthest).clamp(SHORTEST_DEFAULT, LONGEST_DEFAULT)
}
