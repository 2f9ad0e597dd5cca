//! A family of one's own: exponential waiting times. One trait gives it every algorithm, missing
//! values, priors, several columns, standard errors and a saved form.

use hmm_core::{Automaton, Domain, Group, Hmm, Result, Search, Sequences};
use hmm_emissions::{Distribution, Independent, Restraint};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};

#[derive(Clone)]
struct Exponential {
    mean: f64,
}

impl Distribution for Exponential {
    type Value = f64;
    const NAME: &'static str = "exponential";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] =
        &[("mean", Group::Means, Domain::Positive)];
    const SUMS: usize = 1;

    fn from_parameters(values: &[f64]) -> Self {
        Self { mean: values[0] }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.mean]
    }

    fn log_density(&self, x: f64) -> f64 {
        if x < 0.0 { f64::NEG_INFINITY } else { -x / self.mean - self.mean.ln() }
    }

    fn accumulate(&self, x: f64, weight: f64, sums: &mut [f64]) {
        sums[0] += weight * x;
    }

    fn update(&self, weight: f64, sums: &[f64], _: &Restraint) -> Vec<f64> {
        vec![sums[0] / weight]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        -self.mean * (1.0 - rng.random::<f64>()).ln()
    }
}

fn model(means: [f64; 2]) -> Result<Hmm<Independent<Exponential>>> {
    Hmm::new(Automaton::ergodic(2, 0.95)?, Independent::from_values(&means.map(|mean| [mean]))?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let drawn = model([1.0, 10.0])?.sample(5000, &mut StdRng::seed_from_u64(0));
    let data = Sequences::single(drawn.frames.view());

    let found = Search::default().fit(&model([1.0, 1.0])?, &data)?;
    println!("{}", serde_json::to_string(found.model.emission())?);

    let path = found.model.viterbi(&data)?.states;
    let right = path.iter().zip(&drawn.states).filter(|(found, truth)| found == truth).count();
    println!("{right} of {} states are right", path.len());
    Ok(())
}
