//! Trains a hybrid from a flat start to tell a rising tone from a falling one.

use hmm_core::{Automaton, DensityId, Result};
use hybrid::{EmbeddedViterbi, Graph, Hybrid, MlpLearner, MlpSettings, Start, Utterance};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// A noisy ramp of random length.
fn tone(slope: f32, rng: &mut StdRng) -> Array2<f32> {
    let frames = rng.random_range(15..30);
    Array2::from_shape_fn((frames, 1), |(t, _)| {
        slope * (t as f32 / frames as f32 - 0.5) + rng.random_range(-0.3..0.3)
    })
}

fn main() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(0);
    let automaton = Automaton::left_right(3, 0, 0.85)?;
    let densities: Vec<_> = (0..6).map(DensityId::new).collect();
    let words = [("rising", 2.0, &densities[..3]), ("falling", -2.0, &densities[3..])]
        .map(|(name, slope, densities)| (name, slope, Graph { automaton: &automaton, densities }));

    let spoken = words.iter().cycle().take(60);
    let corpus: Vec<_> = spoken
        .map(|&(_, slope, graph)| Utterance { features: tone(slope, &mut rng), graph })
        .collect();
    let settings = MlpSettings { hidden: vec![64], batch: 64, ..MlpSettings::default() };
    let mut learner = MlpLearner::new(1, densities.len(), &settings, &mut rng)?;
    let training = EmbeddedViterbi { rounds: 4, epochs: 12 };
    let trained =
        training.train(&mut learner, &corpus, Start::Uniform, &mut rng, &mut |epoch| {
            println!("round {}: cross-entropy {:.3}", epoch.round, epoch.cross_entropy);
        })?;

    let hybrid = Hybrid::new(learner.finish(), trained.priors)?;
    let scores = hybrid.log_scores(tone(2.0, &mut rng).view())?;
    for (name, _, graph) in words {
        println!("a new rising tone as {name}: {:.1}", graph.log_likelihood(scores.view())?);
    }
    Ok(())
}
