//! Random models, sequences drawn from them, and the four classic operations on those.

mod parameters;
mod shape;
mod task;

use anyhow::Result;
use markova::emissions::{Distribution, Independent, Multinomial, Poisson, Trials};
use markova::{Automaton, Categorical, Hmm, Learn, Sample, Sequences};
use ndarray::{Array1, Array2, Array3, ArrayViewD, Axis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub(crate) use parameters::graph;
pub use parameters::{Parameters, Spreads, mixtures};
pub use shape::*;
pub use task::{Operation, Task};

/// The share of values that [`Snag::Missing`] takes away.
const MISSING: f64 = 0.05;

/// A model and sequences drawn from it.
pub struct Workload {
    /// The start probabilities.
    pub start: Array1<f64>,
    /// The transition matrix.
    pub transitions: Array2<f64>,
    /// The emissions.
    pub parameters: Parameters,
    /// Sequences × steps × columns. Ragged ones lie end to end, as one.
    pub frames: Array3<f64>,
    /// The length of each sequence.
    pub lengths: Array1<f64>,
    /// The rows that Markova gets instead, with values missing.
    pub gapped: Option<Array2<f64>>,
    /// Markova's side.
    pub task: Box<dyn Task>,
}

impl Workload {
    /// Draws a workload of some shape.
    pub fn new(shape: Shape, seed: u64) -> Result<Self> {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (start, transitions) = graph(shape, rng);
        let automaton = Automaton::new(start.view(), transitions.view(), None)?;
        let parameters = Parameters::random(shape.states, shape.emits, rng);
        let (frames, lengths, gapped, task) = match &parameters {
            Parameters::Table(table) => {
                let emission = Categorical::new(0..table.ncols(), table.view())?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Rates(rates) => {
                let columns = rates.columns().into_iter().map(|column| {
                    column.iter().map(|&rate| Poisson::from_parameters(&[rate])).collect()
                });
                let emission = Independent::from_columns(columns.collect())?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Shares(shares) => {
                let emission = Multinomial::new(shares.view(), Trials::Fixed(TRIALS))?;
                draw(Hmm::new(automaton, emission)?, shape, rng)?
            }
            Parameters::Gaussians { weights, means, spreads } => {
                draw(Hmm::new(automaton, mixtures(weights, means, spreads)?)?, shape, rng)?
            }
        };
        Ok(Self { start, transitions, parameters, frames, lengths, gapped, task })
    }

    /// Its arrays, by the names that the peers' drivers read.
    pub fn arrays(&self) -> Vec<(&str, ArrayViewD<'_, f64>)> {
        let mut arrays = vec![
            ("start", self.start.view().into_dyn()),
            ("transitions", self.transitions.view().into_dyn()),
            ("frames", self.frames.view().into_dyn()),
            ("lengths", self.lengths.view().into_dyn()),
        ];
        arrays.extend(self.gapped.as_ref().map(|own| ("gapped", own.view().into_dyn())));
        match &self.parameters {
            Parameters::Table(table) => arrays.push(("table", table.view().into_dyn())),
            Parameters::Rates(rates) => arrays.push(("rates", rates.view().into_dyn())),
            Parameters::Shares(shares) => arrays.push(("shares", shares.view().into_dyn())),
            Parameters::Gaussians { weights, means, spreads } => arrays.extend([
                ("weights", weights.view().into_dyn()),
                ("means", means.view().into_dyn()),
                match spreads {
                    Spreads::Variances(values) => ("variances", values.view().into_dyn()),
                    Spreads::Covariances(values) => ("covariances", values.view().into_dyn()),
                },
            ]),
        }
        arrays
    }
}

/// The frames, the lengths, the frames that Markova gets if those differ, and its side.
type Draw = (Array3<f64>, Array1<f64>, Option<Array2<f64>>, Box<dyn Task>);

fn draw<E: Learn + Sample + 'static>(
    model: Hmm<E>,
    shape: Shape,
    rng: &mut StdRng,
) -> Result<Draw> {
    let ragged = shape.snag == Some(Snag::Ragged);
    let sequence = |_| {
        let length = if ragged { rng.random_range(1..2 * shape.length) } else { shape.length };
        model.sample(length, rng).frames
    };
    let drawn: Vec<_> = (0..shape.sequences).map(sequence).collect();
    let whole = Sequences::concatenate(drawn.iter().map(|own| own.view()))?.frames().to_owned();
    let gapped = (shape.snag == Some(Snag::Missing))
        .then(|| whole.mapv(|value| if rng.random_bool(MISSING) { f64::NAN } else { value }));
    let lengths: Vec<_> = drawn.iter().map(|own| own.nrows()).collect();
    let data = Sequences::owned(gapped.as_ref().unwrap_or(&whole).clone(), &lengths)?;
    let frames = match ragged {
        true => whole.insert_axis(Axis(0)),
        false => whole.into_shape_with_order((shape.sequences, shape.length, data.columns()))?,
    };
    Ok((frames, lengths.iter().map(|&own| own as f64).collect(), gapped, task::task(model, data)?))
}
