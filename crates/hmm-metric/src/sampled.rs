//! The usual baseline: the Kullback-Leibler divergence for each step, estimated from drawn words.
//!
//! Each model is taken as a distribution over the words that it really gives: a run that hangs and
//! the empty word are drawn again, and the likelihoods are scaled to match.

use std::borrow::Cow;

use hmm_core::{Hmm, Outcome, Sample, Sequences};
use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::comparison::for_each_model;
use crate::error::unsupported;
use crate::{DistanceMatrix, Result};

/// The most frames drawn from one model, those of runs that hung included.
const MOST_FRAMES: usize = 10_000_000;

/// How words are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The number of words from each model; at least 2.
    pub sequences: usize,
    /// Their length, if the models are open-ended. A model that ends chooses its own.
    pub length: usize,
    /// The seed.
    pub seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { sequences: 100, length: 100, seed: 0 }
    }
}

/// A sampled divergence, in nats for each step. It is infinite if one model gave a word that the
/// other cannot, and then has no standard error (NaN).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The value, which chance can make negative.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
}

/// The sampled divergences between two models.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Divergence {
    /// KL(A‖B), on words of A.
    pub forward: Estimate,
    /// KL(B‖A), on words of B.
    pub backward: Estimate,
    /// Their mean.
    pub symmetric: Estimate,
}

/// The sampled Kullback-Leibler divergence between two models.
pub fn sampled_kl<E: Sample>(a: &Hmm<E>, b: &Hmm<E>, sampling: &Sampling) -> Result<Divergence> {
    let set = Set::new([a, b], sampling)?;
    let (forward, backward) = (set.estimates(0)?[1], set.estimates(1)?[0]);
    let symmetric = Estimate {
        value: f64::midpoint(forward.value, backward.value),
        standard_error: forward.standard_error.hypot(backward.standard_error) / 2.0,
    };
    Ok(Divergence { forward, backward, symmetric })
}

/// The symmetric sampled divergence between all pairs. `progress` hears of each model done.
pub fn sampled_kl_matrix<'a, E: Sample + 'a>(
    models: impl IntoIterator<Item = &'a Hmm<E>>,
    sampling: &Sampling,
    progress: &(dyn Fn() + Sync),
) -> Result<DistanceMatrix> {
    let set = Set::new(models, sampling)?;
    DistanceMatrix::refuse_too_many(set.models.len())?;
    let rows = for_each_model(set.models.len(), |source| {
        let row: Vec<_> = set.estimates(source)?.iter().map(|estimate| estimate.value).collect();
        progress();
        Ok(row)
    })?;
    DistanceMatrix::from_fn(rows.len(), |a, b| Ok(f64::midpoint(rows[a][b], rows[b][a])))
}

struct Set<'a, E> {
    models: Vec<&'a Hmm<E>>,
    /// The logarithm of each model's chance of giving a word.
    log_totals: Vec<f64>,
    seeds: Vec<u64>,
    sampling: Sampling,
}

impl<'a, E: Sample> Set<'a, E> {
    fn new(models: impl IntoIterator<Item = &'a Hmm<E>>, sampling: &Sampling) -> Result<Self> {
        let models: Vec<_> = models.into_iter().collect();
        let Sampling { sequences, length, seed } = *sampling;
        if sequences < 2 || !(1..=MOST_FRAMES).contains(&sequences.saturating_mul(length)) {
            return unsupported(format!(
                "sampling takes at least 2 sequences and 1 to {MOST_FRAMES} frames, not {sequences} of length {length}"
            ));
        }
        let ends = |model: usize| models[model].automaton().end().is_some();
        let log_totals = for_each_model(models.len(), |model| match (ends(model), ends(0)) {
            (true, true) => Ok((models[model].finishing_probability()?
                - models[model].automaton().empty())
            .ln()),
            (false, false) => {
                let any_word =
                    Array2::from_elem((length, models[model].trellis().columns()), f64::NAN);
                Ok(models[model].log_likelihood(&Sequences::single(any_word.view()))?)
            }
            _ => unsupported("only one of them ends, so they have no Kullback-Leibler divergence")
                .map_err(|error| error.between(0, model)),
        })?;
        let mut rng = StdRng::seed_from_u64(seed);
        let seeds = models.iter().map(|_| rng.random()).collect();
        Ok(Self { models, log_totals, seeds, sampling: *sampling })
    }

    /// The divergence of each model from one.
    fn estimates(&self, source: usize) -> Result<Vec<Estimate>> {
        let words = self.words(source).map_err(|error| error.between(source, source))?;
        let lengths: Array1<_> = words.ranges().map(|rows| rows.len() as f64).collect();
        let log_likelihoods = |model: usize| -> Result<_> {
            let Some(words) =
                recoded(&words, self.models[source].emission(), self.models[model].emission())?
            else {
                return Ok(Array1::from_elem(lengths.len(), f64::NEG_INFINITY));
            };
            Ok(Array1::from(self.models[model].log_likelihoods(&words)?) - self.log_totals[model])
        };
        let own = log_likelihoods(source)?;
        let estimate = |model| match log_likelihoods(model) {
            Ok(other) => Ok(per_step(&(&own - other), &lengths)),
            Err(error) => Err(error.between(source, model)),
        };
        (0..self.models.len()).map(estimate).collect()
    }

    fn words(&self, source: usize) -> Result<Sequences<'static>> {
        let (model, mut rng) = (self.models[source], StdRng::seed_from_u64(self.seeds[source]));
        let longest =
            if model.automaton().end().is_some() { MOST_FRAMES } else { self.sampling.length };
        let (mut words, mut drawn) = (Vec::new(), 0);
        while words.len() < self.sampling.sequences {
            if drawn >= MOST_FRAMES {
                return unsupported(format!(
                    "it gave only {} words in {MOST_FRAMES} steps: it hangs too often, or its words are too long",
                    words.len()
                ));
            }
            let run = model.sample(longest, &mut rng);
            drawn += run.states.len().max(1);
            if run.frames.iter().any(|value| value.is_nan()) {
                return unsupported(
                    "it needs regressors or covariates, so it gives no words of its own",
                );
            }
            if run.outcome == Outcome::Finished && !run.states.is_empty() {
                words.push(run.frames);
            }
        }
        Ok(Sequences::concatenate(words.iter().map(|word| word.view()))?)
    }
}

/// Words with their symbols numbered as another model has them; `None` if it lacks one.
fn recoded<'w, E: Sample>(
    words: &'w Sequences<'static>,
    from: &E,
    to: &E,
) -> Result<Option<Cow<'w, Sequences<'static>>>> {
    let differ = |&column: &usize| from.alphabet(column) != to.alphabet(column);
    let columns: Vec<_> = (0..from.columns()).filter(differ).collect();
    if columns.is_empty() {
        return Ok(Some(Cow::Borrowed(words)));
    }
    let mut frames = words.frames().to_owned();
    for column in columns {
        let (Some(old), Some(new)) = (from.alphabet(column), to.alphabet(column)) else {
            return unsupported("one emits symbols where the other emits numbers");
        };
        let codes: std::collections::HashMap<_, _> = new.iter().zip(0u32..).collect();
        for value in frames.column_mut(column) {
            let Some(&code) = codes.get(&old[*value as usize]) else { return Ok(None) };
            *value = code.into();
        }
    }
    let lengths: Vec<_> = words.ranges().map(|rows| rows.len()).collect();
    Ok(Some(Cow::Owned(Sequences::owned(frames, &lengths)?)))
}

/// The ratio of two sums, with its standard error by the delta method.
fn per_step(gaps: &Array1<f64>, lengths: &Array1<f64>) -> Estimate {
    let value = gaps.sum() / lengths.sum();
    let spread = (gaps - value * lengths).std(1.0) * (gaps.len() as f64).sqrt();
    Estimate { value, standard_error: spread / lengths.sum() }
}
