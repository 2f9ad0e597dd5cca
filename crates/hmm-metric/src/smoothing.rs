//! Blurring Gaussian models, so that narrow states that lie near each other still overlap.

use gmm::Mixtures;
use hmm_core::{Emission, Hmm, Parametric};
use ndarray::Array1;

use crate::Result;
use crate::comparison::for_each_model;
use crate::error::unsupported;
use crate::graph::depths;

/// The models with `amount`/2 times the set's pooled variances added to every covariance, so that
/// each overlap, the norms included, has Σ₁ + Σ₂ + amount · pooled in place of Σ₁ + Σ₂.
///
/// A column's pooled variance is the mean, over the models, of its variance within the components
/// that can be reached.
pub fn smoothed<'a>(
    models: impl IntoIterator<Item = &'a Hmm<Mixtures>>,
    amount: f64,
) -> Result<Vec<Hmm<Mixtures>>> {
    if !(amount.is_finite() && amount >= 0.0) {
        return unsupported(format!("the smoothing is {amount}, but must be a number from 0 up"));
    }
    let models: Vec<_> = models.into_iter().collect();
    let mut extra = Array1::zeros(models.first().map_or(0, |model| model.emission().columns()));
    for (at, model) in models.iter().enumerate() {
        let pooled = pooled_variances(model)?;
        if pooled.len() != extra.len() {
            let cause = format!("they have {} and {} columns", extra.len(), pooled.len());
            return unsupported(cause).map_err(|error| error.between(0, at));
        }
        extra.scaled_add(amount / 2.0 / models.len() as f64, &pooled);
    }
    for_each_model(models.len(), |at| {
        Ok(models[at].with_emission(models[at].emission().widened(extra.view())?)?)
    })
}

fn pooled_variances(model: &Hmm<Mixtures>) -> Result<Array1<f64>> {
    let (automaton, emission) = (model.automaton(), model.emission());
    let states = automaton.state_ids().zip(depths(automaton, &|_| true));
    let reached: Vec<_> =
        states.filter_map(|(state, depth)| depth.and(Some(model.density(state)))).collect();
    Ok(if reached.is_empty() {
        emission.pooled_variances()
    } else {
        emission.select(&reached)?.pooled_variances()
    })
}
