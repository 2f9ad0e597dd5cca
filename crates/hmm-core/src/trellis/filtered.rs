//! Filtering whole sequences: α, scaled to add up to 1.

use hmm_kernels::math::log_sum_exp;
use hmm_kernels::memory::zeros;
use ndarray::Array2;

use super::Trellis;
use super::batch::Batching;
use super::forward::Alphas;
use super::threads::{Part, Sharing};
use crate::{Error, Result, Sequences};

impl Trellis<'_> {
    /// P(state | the frames so far), rows × states. Unlike [`posteriors`](Self::posteriors), no
    /// row depends on a later one.
    pub fn filtered(&self, data: &Sequences) -> Result<Array2<f64>> {
        let probabilities = self.tabulate_alphas(data, Alphas::Plain, |alpha, out| {
            let scale = alpha.iter().sum::<f64>().recip();
            out.iter_mut().zip(alpha).for_each(|(out, alpha)| *out = alpha * scale);
        })?;
        if self.shown_as.is_none() {
            return Ok(probabilities);
        }
        let mut shown = Array2::zeros((data.rows(), self.shown_states()));
        for (state, column) in self.automaton.state_ids().zip(probabilities.columns()) {
            shown.column_mut(self.shown_state(state).index()).scaled_add(1.0, &column);
        }
        Ok(shown)
    }

    /// ln P(state of the graph | the frames so far), rows × states. It keeps the chances that are
    /// too small for [`filtered`](Self::filtered) to hold, yet may matter later.
    pub(crate) fn log_filtered(&self, data: &Sequences) -> Result<Array2<f64>> {
        self.tabulate_alphas(data, Alphas::Logarithms, |alpha, out| {
            let total = log_sum_exp(alpha.iter().copied());
            out.iter_mut().zip(alpha).for_each(|(out, alpha)| *out = alpha - total);
        })
    }

    /// What `scale` makes of each row's α.
    fn tabulate_alphas(
        &self,
        data: &Sequences,
        form: Alphas,
        scale: impl Fn(&[f64], &mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        self.check(data)?;
        let (states, batching) = (self.automaton.states(), Batching::for_sums(self, data));
        let (mut totals, mut table) = (zeros(data.count()), zeros(data.rows() * states));
        let work = |part: Part<f64>| {
            let first = data.range(part.sequences.start).start;
            let mut keep =
                |row: usize, alpha: &[f64]| scale(alpha, &mut part.rows[(row - first) * states..]);
            self.forward_part(data, batching, part.sequences, part.totals, Some((form, &mut keep)))
        };
        Sharing::new(self, data, batching, 0).run(
            Part::whole(&mut totals, &mut table),
            &work,
            &|(), ()| (),
        )?;
        let mut failures =
            (0..data.count()).filter(|&sequence| totals[sequence] == f64::NEG_INFINITY);
        match failures.find_map(|sequence| match self.impossible(data, sequence) {
            Error::Impossible { step: None, .. } => None,
            error => Some(error),
        }) {
            Some(error) => Err(error),
            None => {
                Ok(Array2::from_shape_vec((data.rows(), states), table)
                    .expect("the length is right"))
            }
        }
    }
}
