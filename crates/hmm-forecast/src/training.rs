//! Training the hybrid's network, scale and regimes together, on pieces of a series.

use hmm_core::Result;
use hybrid::{Optimiser, Regularisers, Strand, schedule};
use ndarray::Array1;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::Estimator;
use crate::gate::{self, Gate};
use crate::likelihood::Layout;
use crate::regimes::Regimes;

/// The series is cut into pieces of so many steps, at another place in each pass.
const PIECE: usize = 64;
/// The pieces in a step, which two threads share.
const BATCH: usize = 8;
const STEPS: usize = 400;
/// The highest learning rates of the network, and of the other numbers.
const RATES: (f32, f64) = (0.01, 0.03);
/// The network's weight decay is this over the number of values.
const DECAY: f32 = 2500.0;
const DROPOUT: f32 = 0.2;

/// What is known before each value, and that value's error in units of the recent volatility.
pub(crate) struct Rows {
    pub inputs: Vec<f32>,
    pub errors: Vec<f64>,
}

/// A number of regimes that so many values can feed.
fn usual_regimes(values: usize) -> usize {
    match values {
        ..300 => 2,
        300..1000 => 3,
        _ => 6,
    }
}

/// Endless pieces of so many rows, as their first rows and their lengths, a pass at a time.
fn refill(pieces: &mut Vec<(usize, usize)>, rows: usize, rng: &mut dyn Rng) {
    let edges =
        [0].into_iter().chain((rng.random_range(1..=PIECE)..rows).step_by(PIECE)).chain([rows]);
    let edges: Vec<_> = edges.collect();
    pieces.extend(edges.array_windows().map(|&[start, end]| (start, end - start)));
    pieces.shuffle(rng);
}

pub(crate) fn fit(
    rows: &Rows,
    estimator: Estimator,
    regimes: Option<usize>,
    rng: &mut dyn Rng,
) -> Result<(Regimes, Gate)> {
    let count = rows.errors.len();
    let layout = Layout {
        regimes: regimes.unwrap_or(usual_regimes(count)),
        inputs: rows.inputs.len() / count,
    };
    let (centres, deviations): (Vec<_>, Vec<_>) = layout.priors().into_iter().unzip();
    let (centres, precisions) = (Array1::from(centres), Array1::from(deviations).powi(-2));
    let regularisers =
        Regularisers { dropout: DROPOUT, weight_decay: (DECAY / count as f32).min(0.5 / RATES.0) };
    let network = gate::untrained(estimator, layout.inputs, layout.regimes, rng)?;
    let mut optimiser = Optimiser::new(network, regularisers, rng.next_u64())?;
    let (mut numbers, mut pieces) = (centres.clone(), Vec::new());
    let (mut drift, mut square) =
        (Array1::<f64>::zeros(numbers.len()), Array1::<f64>::zeros(numbers.len()));
    for step in 0..STEPS {
        if pieces.len() < BATCH {
            refill(&mut pieces, count, rng);
        }
        let strand =
            |(first, length)| Strand { utterance: 0, features: &rows.inputs, first, rows: length };
        let strands: Vec<_> =
            pieces.drain(pieces.len().saturating_sub(BATCH)..).map(strand).collect();
        let (batch, share) = (
            strands.chunks(BATCH / 2).map(<[_]>::to_vec),
            schedule((step as f32 + 0.5) / STEPS as f32),
        );
        let found = optimiser.step(&batch.collect::<Vec<_>>(), RATES.0 * share, |own, outputs| {
            let piece =
                (&rows.inputs[own.first * layout.inputs..], &rows.errors[own.first..][..own.rows]);
            layout.gradient(numbers.as_slice().expect("a vector"), piece, outputs)
        });
        let seen: usize = strands.iter().map(|own| own.rows).sum();
        let mut slopes = (&centres - &numbers) * &precisions * (seen as f64 / count as f64);
        for piece in found {
            slopes += &piece?.1;
        }
        // Adam, in the form that needs no correction for its start.
        let [fast, slow] = [0.1, 0.01].map(|least: f64| least.max(1.0 / (step + 1) as f64));
        drift = drift * (1.0 - fast) + &slopes * fast;
        square = square * (1.0 - slow) + slopes.pow2() * slow;
        numbers.scaled_add(RATES.1 * f64::from(share), &(&drift / (square.sqrt() + 1e-12)));
    }
    let numbers = numbers.to_vec();
    Ok((
        layout.regimes(&numbers),
        Gate { network: optimiser.network().clone(), scaling: layout.scaling(&numbers).to_vec() },
    ))
}
