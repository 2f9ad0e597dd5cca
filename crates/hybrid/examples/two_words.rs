//! Trains a hybrid from a flat start to tell a rising tone from a falling one.

use hmm_core::{Automaton, DensityId, Result};
use hybrid::{Design, Graph, Kind, Size, Start, Training, Utterance, Window};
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
    let size = Size {
        columns: 1,
        window: Window { reach: 1, spacing: 1 },
        step: 1,
        width: 64,
        dilations: vec![1, 2],
        classes: densities.chunks(3).map(<[_]>::to_vec).collect(),
        mixtures: 0.0,
    };
    let untrained = Design::of(Kind::Tdnn).untrained(&size, &mut rng)?;
    let trained = Training::default().train(
        untrained,
        (&corpus, Start::Uniform),
        &mut rng,
        &mut |epoch| {
            println!("round {}: cross-entropy {:.3}", epoch.round, epoch.loss);
        },
    )?;

    let scores = trained.hybrid.log_scores(tone(2.0, &mut rng).view())?;
    for (name, _, graph) in words {
        println!("a new rising tone as {name}: {:.1}", graph.log_likelihood(scores.view())?);
    }
    Ok(())
}
