//! Inference against the sum over every path.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use hmm_core::{Alignment, Dynamics, Error, Sequences, StateId};
use ndarray::{Array2, s};
use rand::RngExt;

use crate::oracle::Enumeration;
use crate::random::{self, for_seeds};

#[test]
fn every_kind_of_model_agrees_on_ragged_sequences() {
    for_seeds(200, |rng| {
        let model = random::model(rng);
        let lengths: Vec<_> = (0..3).map(|_| rng.random_range(1..=5)).collect();
        let frames = random::frames(rng, &model, lengths.iter().sum());
        let data = Sequences::new(frames.view(), &lengths).unwrap();
        let (scores, paths) =
            (model.log_likelihoods(&data).unwrap(), model.viterbi(&data).unwrap());
        let posteriors = model.posteriors(&data).unwrap().probabilities;
        for (index, rows) in data.ranges().enumerate() {
            let all = Enumeration::new(&model, data.sequence(index));
            assert_abs_diff_eq!(scores[index], all.log_likelihood(), epsilon = 1e-12);
            assert_abs_diff_eq!(paths.log_probabilities[index], all.best(), epsilon = 1e-12);
            let chosen = all.log_probability(&paths.states[rows.clone()]);
            assert!(chosen > all.best() - 1e-12 || model.dynamics() != &Dynamics::Markov);
            assert_abs_diff_eq!(posteriors.slice(s![rows, ..]), all.posteriors(), epsilon = 1e-12);
        }
    });
}

#[test]
fn filtering_is_smoothing_of_the_frames_so_far() {
    for_seeds(100, |rng| {
        let model = random::model(rng);
        let frames = random::frames(rng, &model, 5);
        let filtered = model.filtered(&Sequences::single(frames.view())).unwrap();
        for t in (0..5).filter(|_| model.automaton().end().is_none()) {
            let so_far = Enumeration::new(&model, frames.slice(s![..=t, ..])).posteriors();
            assert_abs_diff_eq!(filtered.row(t), so_far.row(t), epsilon = 1e-12);
        }
    });
}

#[test]
fn labels_keep_only_the_paths_that_agree() {
    for_seeds(100, |rng| {
        let model = random::model(rng);
        let frames = random::frames(rng, &model, 5);
        let labels: Vec<_> = (0..5)
            .map(|_| {
                rng.random_bool(0.4).then(|| StateId::new(rng.random_range(0..model.states())))
            })
            .collect();
        let all = Enumeration::new(&model, frames.view()).labelled(&labels);
        let data = Sequences::single(frames.view()).with_labels(labels).unwrap();
        let score = model.log_likelihood(&data).unwrap();
        assert_relative_eq!(score, all.log_likelihood(), epsilon = 1e-12);
        match model.posteriors(&data) {
            Ok(found) => {
                assert_abs_diff_eq!(found.probabilities, all.posteriors(), epsilon = 1e-12)
            }
            Err(error) => {
                assert!(score.is_infinite() && matches!(error, Error::Impossible { .. }));
            }
        }
    });
}

#[test]
fn arcs_are_counted_within_sequences_only() {
    for_seeds(100, |rng| {
        let model = random::model(rng);
        if matches!(model.dynamics(), Dynamics::Durations(_)) {
            return;
        }
        let (states, frames) = (model.states(), random::frames(rng, &model, 9));
        let data = Sequences::new(frames.view(), &[4, 1, 0, 4]).unwrap();
        let sums = model.trellis().gather(&data, Alignment::Soft, 0, &|_, _| ()).unwrap().sums;
        let mut expected = Array2::zeros((states, states));
        for index in [0, 1, 3] {
            expected += &Enumeration::new(&model, data.sequence(index)).moves();
        }
        assert_abs_diff_eq!(sums[..states].iter().sum::<f64>(), 3.0, epsilon = 1e-12);
        for (arc, count) in model.automaton().arcs().iter().zip(&sums[2 * states..]) {
            assert_abs_diff_eq!(
                *count,
                expected[[arc.from.index(), arc.to.index()]],
                epsilon = 1e-12
            );
        }
    });
}
