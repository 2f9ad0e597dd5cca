//! Sequences drawn from a model, as a table.

use hmm_core::{Drawn, Dynamics, Emission, Outcome};
use hmm_emissions::Family;
use hmm_io::{Column, Symbols};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::decoding::{distinct, state_column};
use crate::{HmmError, Model, Observations, Result};

/// The most values in one sample (4 GB).
const MOST_VALUES: usize = 1 << 29;
/// The most sequences, each of which takes some memory of its own.
const MOST_SEQUENCES: usize = 2_000_000;
/// How often a sequence is drawn before giving up on one that finishes.
const ATTEMPTS: usize = 10_000;
/// The default length from an open-ended model, and the default limit for one that ends.
const OPEN_LENGTH: usize = 100;
const LONGEST_WORD: usize = 1_000_000;

/// Sequences that were drawn from a model.
#[derive(Clone, Debug)]
pub struct Sampled {
    /// The sequences. Some may be empty.
    pub sequences: Vec<Drawn>,
    /// The draws in which the model hung, and which were made again.
    pub hung: usize,
}

impl Model {
    /// Draws `count` sequences: of `length` steps from an open-ended model, and of at most so many
    /// from one that ends. Regressors and covariates are at their centre.
    pub fn sample(&self, count: usize, length: Option<usize>, seed: u64) -> Result<Sampled> {
        let (ends, width) =
            (self.hmm.automaton().end().is_some(), self.hmm.trellis().columns() + 3);
        let length = length.unwrap_or(if ends { LONGEST_WORD } else { OPEN_LENGTH });
        let mut room = MOST_VALUES / width;
        let too_large = || {
            HmmError::Unsupported(format!("a sample may have up to {} rows", MOST_VALUES / width))
        };
        if count > MOST_SEQUENCES {
            return Err(HmmError::Unsupported(format!(
                "a sample may have up to {MOST_SEQUENCES} sequences"
            ))
            .into());
        }
        if count.saturating_mul(if ends { 1 } else { length.max(1) }) > room {
            return Err(too_large().into());
        }
        let centres = self.centres();
        draw(count, seed, |_, rng| {
            let mut drawn = self.hmm.sample(length.min(room + 1), rng);
            centres
                .iter()
                .for_each(|&(column, centre)| drawn.frames.column_mut(column).fill(centre));
            let kept = if drawn.outcome == Outcome::Hung { 0 } else { drawn.states.len() };
            room = room.checked_sub(kept).ok_or_else(too_large)?;
            Ok(drawn)
        })
    }

    /// The column of each regressor and covariate, with its centre.
    fn centres(&self) -> Vec<(usize, f64)> {
        let (emission, mut all) = (self.hmm.emission(), Vec::new());
        for (columns, part) in emission.parts() {
            if let Family::Regression(own) = part {
                all.extend(columns.zip(own.centre().to_vec()).skip(own.responses()));
            }
        }
        if let Dynamics::Covariates(covariates) = self.hmm.dynamics() {
            all.extend((emission.columns()..).zip(covariates.centre.iter().copied()));
        }
        all
    }

    /// Draws a sequence like each of `inputs`: as long, and with its regressors and covariates.
    pub fn sample_like(&self, inputs: &Observations, seed: u64) -> Result<Sampled> {
        let data = &inputs.sequences;
        draw(data.count(), seed, |sequence, rng| {
            self.hmm.sample_given(data.sequence(sequence), rng)
        })
    }
}

fn draw(
    count: usize,
    seed: u64,
    mut one: impl FnMut(usize, &mut Xoshiro256PlusPlus) -> Result<Drawn, HmmError>,
) -> Result<Sampled> {
    let (mut rng, mut hung) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0);
    let mut finished = |sequence| {
        for _ in 0..ATTEMPTS {
            match one(sequence, &mut rng)? {
                drawn if drawn.outcome == Outcome::Hung => hung += 1,
                drawn => return Ok(drawn),
            }
        }
        Err(HmmError::Unsupported(format!(
            "the model hung in {ATTEMPTS} draws in a row, as its probabilities add up to less than 1; \
             correct them, or ask for a shorter --length"
        )))
    };
    let sequences = (0..count).map(&mut finished).collect::<Result<_, _>>()?;
    Ok(Sampled { sequences, hung })
}

impl Sampled {
    /// A row for each step: its sequence, step and state, then the model's columns. A column of
    /// returns is given as prices that begin at 1, which is how the model reads it.
    pub fn table(&self, model: &Model) -> Vec<Column> {
        let lengths = || self.sequences.iter().map(|drawn| drawn.states.len());
        let ids = lengths()
            .zip(1_usize..)
            .flat_map(|(length, id)| std::iter::repeat_n(id as f64, length));
        let steps = lengths().flat_map(|length| (1..=length).map(|step| step as f64));
        let states =
            self.sequences.iter().flat_map(|drawn| &drawn.states).map(|&state| Some(state));
        let mut columns = vec![
            Column::of_numbers(
                model.notes.sequence_column.as_deref().unwrap_or("sequence"),
                ids.collect(),
            ),
            Column::of_numbers("t", steps.collect()),
            state_column("state", model, states),
        ];
        let names = model.column_names();
        let firsts = (0..names.len()).filter(|&column| !names[..column].contains(&names[column]));
        columns.extend(firsts.map(|column| self.column(model, column, &names[column])));
        // The model's own columns keep their names.
        columns.reverse();
        distinct(columns).into_iter().rev().collect()
    }

    fn column(&self, model: &Model, column: usize, name: &str) -> Column {
        let each =
            self.sequences.iter().map(|drawn| drawn.frames.column(column).into_iter().copied());
        if let Some(alphabet) = model.alphabet(column) {
            let codes = each
                .flatten()
                .map(|code| if code.is_nan() { Symbols::MISSING } else { code as u32 });
            return Column::of_symbols(
                name,
                Symbols { names: alphabet.to_vec(), codes: codes.collect() },
            );
        }
        if model.takes_degrees(column) {
            return Column::of_numbers(name, each.flatten().map(f64::to_degrees).collect());
        } else if !model.takes_returns(column) {
            return Column::of_numbers(name, each.flatten().collect());
        }
        let prices = each.flat_map(|changes| {
            changes.enumerate().scan(0.0, |log: &mut f64, (step, change)| {
                *log = if step == 0 { 0.0 } else { *log + change };
                Some(log.exp())
            })
        });
        Column::of_numbers(name, prices.collect())
    }
}
