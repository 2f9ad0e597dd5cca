//! Compares three models of a rising tone, groups them, and asks why two of them differ.

use gmm::Mixtures;
use hmm_core::{Automaton, Hmm};
use hmm_metric::{Comparison, Linkage, Measure, Result, Settings, product, trace_formula};
use ndarray::Array2;

fn tone(pitches: [f64; 3]) -> Result<Hmm<Mixtures>> {
    let means = Array2::from_shape_fn((3, 1), |(state, _)| pitches[state]);
    let emission = Mixtures::diagonal(means.view(), Array2::ones((3, 1)).view())?;
    Ok(Hmm::new(Automaton::left_right(3, 0, 0.8)?, emission)?)
}

fn main() -> Result<()> {
    let tones = [tone([0.0, 2.0, 4.0])?, tone([0.0, 2.2, 4.1])?, tone([0.0, 2.0, 8.0])?];
    let set = Comparison::new(&tones, &Settings::default())?;

    let distance = set.distance(0, 2)?;
    println!("l2 {:.5}, cosine {:.3}, shape {:.3}", distance.l2, distance.cosine, distance.shape);
    let by_trace = trace_formula(&product(&tones[0], &tones[2], set.log_kappa())?)?;
    println!("inner product {:e}; by the trace formula {by_trace:e}", distance.log_inner.exp());

    let matrix = set.matrix(Measure::Shape, &|_| ())?;
    println!("groups {:?}", matrix.tree(Linkage::Average).cut(2)?);
    for pair in set.explain(0, 2, Measure::Shape)?.iter().take(4) {
        let (first, second) = (pair.first, pair.second);
        println!(
            "states {first} and {second}: {:.2} steps, mismatch {:.2}",
            pair.steps, pair.mismatch
        );
    }
    Ok(())
}
