//! Drawing sequences from a model.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::Rng;

use super::{Graph, Hmm};
use crate::chance::draw;
use crate::{ArcScores, Error, Result, Sample, StateId, refuse_infinite};

/// Why a draw stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The model ended or, if it is open-ended, reached the length asked for.
    Finished,
    /// The model hung, as one whose probabilities add up to less than 1 can. The frames are no word.
    Hung,
    /// A model that ends had not yet done so at the length allowed.
    Cut,
}

/// A sequence drawn from a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    /// Its frames.
    pub frames: Array2<f64>,
    /// The state of each.
    pub states: Vec<StateId>,
    /// Why it stopped.
    pub outcome: Outcome,
}

impl<E: Sample> Hmm<E> {
    /// Draws `length` frames from an open-ended model, or at most so many from one that ends.
    /// Regressors and covariates are missing; [`sample_given`](Self::sample_given) takes them.
    pub fn sample(&self, length: usize, rng: &mut dyn Rng) -> Drawn {
        let blank = vec![f64::NAN; self.trellis().columns()];
        self.walk(length, |_| ArrayView1::from(&blank), rng)
    }

    /// Draws a frame for each row of `inputs`, which is as wide as the model's data. Its regressors
    /// and covariates are kept, and its other columns are drawn.
    pub fn sample_given(&self, inputs: ArrayView2<f64>, rng: &mut dyn Rng) -> Result<Drawn> {
        let expected = self.trellis().columns();
        if inputs.ncols() != expected {
            return Err(Error::Columns { expected, found: inputs.ncols() });
        }
        refuse_infinite(inputs)?;
        Ok(self.walk(inputs.nrows(), |step| inputs.index_axis_move(Axis(0), step), rng))
    }

    fn walk<'a>(
        &self,
        length: usize,
        input: impl Fn(usize) -> ArrayView1<'a, f64>,
        rng: &mut dyn Rng,
    ) -> Drawn {
        let trellis = self.trellis();
        let (graph, width, own) = (trellis.automaton(), trellis.columns(), self.emission.columns());
        let (mut values, mut states) = (Vec::new(), Vec::new());
        let mut frame = vec![f64::NAN; own * (self.emission.lags() + 1)];
        let mut next = match draw(graph.start().iter().copied().chain([graph.empty()]), 1.0, rng) {
            Some(state) if state < graph.states() => Ok(StateId::new(state)),
            Some(_) => Err(Outcome::Finished),
            None => Err(Outcome::Hung),
        };
        let outcome = loop {
            let (step, state) = match next {
                Err(outcome) => break outcome,
                Ok(_) if states.len() == length => {
                    break graph.end().map_or(Outcome::Finished, |_| Outcome::Cut);
                }
                Ok(state) => (states.len(), state),
            };
            let (density, given) = (trellis.density(state), input(step));
            let mass = self.emission.mass(density);
            if mass < 1.0 - crate::SUM_TOLERANCE && draw([mass], 1.0, rng).is_none() {
                break Outcome::Hung;
            }
            frame.rotate_right(own);
            frame[..own].iter_mut().zip(given).for_each(|(value, given)| *value = *given);
            self.emission.sample(density, &mut frame, rng);
            values.extend(frame[..own].iter().chain(given.iter().skip(own)));
            states.push(trellis.shown_state(state));
            if graph.end().is_some() || step + 1 < length {
                next = self.step_from(state, || input(step + 1), rng);
            }
        };
        let frames = Array2::from_shape_vec((states.len(), width), values).expect("whole frames");
        Drawn { frames, states, outcome }
    }

    fn step_from<'a>(
        &self,
        state: StateId,
        input: impl Fn() -> ArrayView1<'a, f64>,
        rng: &mut dyn Rng,
    ) -> Result<StateId, Outcome> {
        let graph = self.trellis().automaton();
        let range = graph.arc_range(state);
        let arcs = &graph.arcs()[range.clone()];
        let choice = if let Graph::Varying(logits) = &self.graph {
            let covariates =
                input().slice_move(ndarray::s![self.emission.columns()..]).insert_axis(Axis(0));
            let mut scores = Array2::zeros((1, graph.arcs().len()));
            logits.log_scores(covariates, scores.view_mut());
            draw(range.map(|arc| scores[[0, arc]].exp()), 1.0, rng)
        } else {
            draw(
                arcs.iter()
                    .map(|arc| arc.probability)
                    .chain(graph.end().map(|end| end[state.index()])),
                1.0,
                rng,
            )
        };
        arcs.get(choice.ok_or(Outcome::Hung)?).map(|arc| arc.to).ok_or(Outcome::Finished)
    }
}
