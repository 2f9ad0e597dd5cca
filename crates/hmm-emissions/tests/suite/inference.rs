//! The algorithms, on each family's scores.

use hmm_core::{Emission, Error, Hmm, Training};
use hmm_emissions::Family;
use ndarray::{Array2, Axis};

use crate::case::{Case, assert_near, frame_scores, one};

const STEPS: usize = 7;

/// The joint chance of each path, whose states are the bits of its number. Frames are scored one by
/// one, with lags put together here.
fn path_chances(model: &Hmm<Family>, frames: &Array2<f64>) -> Vec<f64> {
    let (emission, transitions) = (model.emission(), model.automaton().transitions());
    let score = |t: usize| {
        let row = |lag| {
            t.checked_sub(lag).map_or(vec![f64::NAN; frames.ncols()], |t| frames.row(t).to_vec())
        };
        frame_scores(emission, &(0..=emission.lags()).flat_map(row).collect::<Vec<_>>())
    };
    let scores: Vec<_> = (0..STEPS).map(score).collect();
    let chance = |path: usize| {
        let state = |t: usize| path >> t & 1;
        let history =
            |t: usize| (0..=emission.memory()).map(move |lag| state(t.saturating_sub(lag)) << lag);
        let emitted: f64 = (0..STEPS).map(|t| scores[t][history(t).sum::<usize>()]).sum();
        let moves: f64 = (1..STEPS).map(|t| transitions[[state(t - 1), state(t)]]).product();
        model.automaton().start()[state(0)] * moves * emitted.exp()
    };
    (0..1 << STEPS).map(chance).collect()
}

pub fn agrees_with_enumeration(case: &Case) {
    let model = case.model();
    for frames in (0..8).map(|seed| case.with_gaps(STEPS, seed)) {
        let (chances, data) = (path_chances(&model, &frames), one(&frames));
        let total: f64 = chances.iter().sum();
        assert_near(model.log_likelihood(&data).unwrap(), total.ln(), 1e-12);
        let path = model.viterbi(&data).unwrap().states;
        let path: usize = path.iter().enumerate().map(|(t, state)| state.index() << t).sum();
        assert_near(chances[path].ln(), chances.iter().copied().fold(0.0, f64::max).ln(), 1e-12);
        let posteriors = model.posteriors(&data).unwrap().probabilities;
        for (t, &found) in posteriors.index_axis(Axis(1), 1).indexed_iter() {
            let through = chances.iter().enumerate().filter(|(path, _)| path >> t & 1 == 1);
            assert_near(found, through.map(|(_, chance)| chance / total).sum(), 1e-12);
        }
    }
}

pub fn is_the_same_after_saving(case: &Case) {
    let frames = case.with_gaps(200, 3);
    let training = Training { iterations: 2, ..Training::default() };
    let model = training.fit(&case.model(), &one(&frames)).unwrap().model;
    let text = serde_json::to_string(&model).unwrap();
    assert!(text.contains(&format!(r#""kind":"{}""#, model.emission().name())));
    let loaded: Hmm<Family> = serde_json::from_str(&text).unwrap();
    assert_eq!(loaded, model);
    assert_eq!(loaded.log_likelihood(&one(&frames)), model.log_likelihood(&one(&frames)));
}

pub fn refuses_infinite_values(case: &Case) {
    let (mut frames, last) = (case.draw(300, 4).0, case.emission.columns() - 1);
    frames[[250, last]] = f64::INFINITY;
    let scoring = case.model().log_likelihood(&one(&frames)).map(drop);
    let training = Training::default().fit(&case.model(), &one(&frames)).map(drop);
    for result in [scoring, training, case.kind().template(&one(&frames), 2).map(drop)] {
        assert!(
            matches!(result, Err(Error::Value { row: 250, column, .. }) if column == last),
            "{result:?}"
        );
    }
}
