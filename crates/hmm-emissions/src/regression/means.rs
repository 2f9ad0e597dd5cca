//! The update of the means in Hamilton's form.
//!
//! A residual is Σₗ Φₗ·(yₜ₋ₗ − mₜ₋ₗ), with Φ₀ = E and Φₗ = −Aₗ. Given those it is linear in the means
//! and coefficients of all the states in a history, so they are found together.

use hmm_core::Emission;
use ndarray::{Array2, Axis, concatenate};

use super::learn::Slot;
use super::least_squares::{Moments, solve_damped};
use super::{Regime, Regression};

/// One way in which an unknown enters a density's residual.
struct Entry {
    unknown: usize,
    /// The column of Φ and the input that it is multiplied by.
    filter: usize,
    input: usize,
}

impl Regression {
    /// Each state's step (slots × responses), given the regimes' new lag coefficients. It is taken
    /// from the residuals in `moments`.
    pub(super) fn mean_steps(
        &self,
        regimes: &[Regime],
        slots: &[Slot],
        moments: &mut Moments,
    ) -> Vec<Array2<f64>> {
        let (responses, states, inputs) = (self.responses(), regimes.len(), self.inputs());
        let copies = |slot: &Slot| if self.equation.switches(slot.term) { states } else { 1 };
        let firsts: Vec<usize> =
            (0..=slots.len()).map(|k| slots[..k].iter().map(copies).sum()).collect();
        let unknown = |k: usize, state: usize, response: usize| {
            (firsts[k] + state.min(copies(&slots[k]) - 1)) * responses + response
        };
        let mut entries = Vec::with_capacity(self.densities() * (self.lags() + 1) * slots.len());
        for density in 0..self.densities() {
            for (lag, state) in self.history(density).take(self.lags() + 1).enumerate() {
                for (k, slot) in slots.iter().enumerate() {
                    entries.extend((0..responses).map(|i| Entry {
                        unknown: unknown(k, state, i),
                        filter: lag * responses + i,
                        input: self.input(slot, lag),
                    }));
                }
            }
        }
        let by_density = || entries.chunks_exact(entries.len() / self.densities()).enumerate();
        let filters: Vec<_> = regimes
            .iter()
            .map(|of| concatenate![Axis(1), Array2::eye(responses), -&of.ar])
            .collect();
        let weighted: Vec<_> =
            filters.iter().zip(&self.noises).map(|(f, noise)| noise.precision.dot(f)).collect();
        let squares: Vec<_> = filters.iter().zip(&weighted).map(|(f, w)| f.t().dot(w)).collect();

        let count = firsts[slots.len()] * responses;
        let (mut gram, mut gradient) = (Array2::zeros((count, count)), Array2::zeros((count, 1)));
        for (density, entries) in by_density() {
            let (weighted, square) = (&weighted[density % states], &squares[density % states]);
            for a in entries {
                for b in entries {
                    gram[[a.unknown, b.unknown]] +=
                        square[[a.filter, b.filter]] * moments.get(density, a.input, b.input);
                }
                for i in 0..responses {
                    gradient[[a.unknown, 0]] +=
                        weighted[[i, a.filter]] * moments.get(density, a.input, inputs + i);
                }
            }
        }
        let solution = solve_damped(gram, gradient.view());
        for (density, entries) in by_density() {
            for (entry, i) in
                entries.iter().flat_map(|entry| (0..responses).map(move |i| (entry, i)))
            {
                let change = filters[density % states][[i, entry.filter]];
                moments.add(
                    density,
                    inputs + i,
                    -change * solution[[entry.unknown, 0]],
                    entry.input,
                );
            }
        }
        let step = |state| {
            Array2::from_shape_fn((slots.len(), responses), |(k, i)| {
                solution[[unknown(k, state, i), 0]]
            })
        };
        (0..states).map(step).collect()
    }
}
