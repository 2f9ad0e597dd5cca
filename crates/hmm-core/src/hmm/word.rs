//! The word function and its sums over words, after Mazurenko.

use hmm_kernels::linalg::solve;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::Hmm;
use crate::{Automaton, DensityId, Emission, Error, Result, Sequences, Transition};

impl<E: Emission> Hmm<E> {
    /// The word function P(a₁…aₙ) = ur(π′(a₁)⋯π′(aₙ)): the probability, or density, of giving
    /// exactly this word. It underflows for a long one, which needs
    /// [`log_likelihood`](Self::log_likelihood).
    pub fn word_function(&self, word: ArrayView2<f64>) -> Result<f64> {
        Ok(self.log_likelihood(&Sequences::single(word))?.exp())
    }

    /// The automaton that is left when symbols are ignored: each state's arcs and end are scaled
    /// by the chance that it emits without hanging.
    pub fn reduced(&self) -> Result<Automaton> {
        let (automaton, ties) = self.plain_graph()?;
        let mass = |state: usize| {
            self.emission.mass(ties.map_or(DensityId::new(state), |ties| ties[state]))
        };
        let arcs = automaton.arcs().iter().map(|arc| Transition {
            probability: arc.probability * mass(arc.from.index()),
            ..*arc
        });
        let end = automaton
            .end()
            .map(|end| end.iter().enumerate().map(|(state, end)| end * mass(state)).collect());
        Ok(Automaton::from_valid(
            automaton.start().to_vec(),
            arcs.collect(),
            end,
            automaton.empty(),
        ))
    }

    /// The reduced matrix π̂ᵢⱼ = πᵢⱼ·mass(Πᵢ), over the emitting states.
    pub fn reduced_matrix(&self) -> Result<Array2<f64>> {
        Ok(self.reduced()?.transitions())
    }

    /// The chance of finishing after exactly `length` steps, ur(π̂ⁿ).
    pub fn length_probability(&self, length: usize) -> Result<f64> {
        let reduced = self.reduced()?;
        let end = ends(&reduced)?;
        let Some(moves) = length.checked_sub(1) else { return Ok(reduced.empty()) };
        let mut chances = reduced.start().to_vec();
        for _ in 0..moves {
            let mut next = vec![0.0; chances.len()];
            for (from, to, probability) in reduced.arcs().iter().map(Transition::entry) {
                next[to] += chances[from] * probability;
            }
            chances = next;
        }
        Ok(chances.iter().zip(end).map(|(chance, end)| chance * end).sum())
    }

    /// The chance of finishing at all, ur((E − π̂)⁻¹).
    pub fn finishing_probability(&self) -> Result<f64> {
        let reduced = self.reduced()?;
        let end = ends(&reduced)?;
        // States that cannot finish would make the matrix singular.
        let can_finish = reduced.spread(end.iter().map(|&end| end > 0.0).collect(), true);
        let kept: Vec<_> = (0..reduced.states()).filter(|&state| can_finish[state]).collect();
        if kept.is_empty() {
            return Ok(reduced.empty());
        }
        let among_kept =
            |values: &[f64]| kept.iter().map(|&state| values[state]).collect::<Array1<_>>();
        let matrix = Array2::eye(kept.len())
            - reduced.transitions().select(Axis(0), &kept).select(Axis(1), &kept);
        let finishing =
            solve(matrix.view(), among_kept(end).insert_axis(Axis(1)).view()).map_err(|_| {
                Error::InvalidModel(
                    "its chance of finishing is lost in the rounding of its transitions".into(),
                )
            })?;
        Ok(reduced.empty() + among_kept(reduced.start()).dot(&finishing.column(0)))
    }
}

fn ends(automaton: &Automaton) -> Result<&[f64]> {
    automaton.end().ok_or_else(|| Error::Unsupported("an open-ended model never finishes".into()))
}
