//! Every arithmetic, register width and kind of block against the textbook recursions.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use hmm_core::{Alignment, Automaton, GivenScores, Sequences, StateId, Trellis};
use ndarray::{Array1, Array2, ArrayView2, s};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::oracle::Textbook;
use crate::random::{automaton, for_seeds};

fn path_score(graph: &Automaton, scores: ArrayView2<f64>, path: &[StateId]) -> f64 {
    let (matrix, path): (_, Vec<_>) =
        (graph.transitions(), path.iter().map(|s| s.index()).collect());
    graph.start()[path[0]].ln()
        + path.windows(2).map(|pair| matrix[[pair[0], pair[1]]].ln()).sum::<f64>()
        + path.iter().enumerate().map(|(t, &state)| scores[[t, state]]).sum::<f64>()
        + graph.end().map_or(0.0, |end| end[path[path.len() - 1]].ln())
}

fn check(graph: &Automaton, lengths: &[usize], spread: f64, rng: &mut StdRng) {
    let (states, rows) = (graph.states(), lengths.iter().sum());
    let scores = Array2::from_shape_simple_fn((rows, states), || rng.random::<f64>() * -spread);
    let (data, given) =
        (Sequences::new(scores.view(), lengths).unwrap(), GivenScores { densities: states });
    let trellis = Trellis::new(graph, &given);
    let (totals, paths) =
        (trellis.log_likelihoods(&data).unwrap(), trellis.viterbi(&data).unwrap());
    let (smoothed, filtered) =
        (trellis.posteriors(&data).unwrap(), trellis.filtered(&data).unwrap());
    let mut counts =
        trellis.gather(&data, Alignment::Soft, 0, &|_, _| ()).unwrap().sums.split_off(2 * states);
    // The textbook's own rounding grows with the size of its logarithms.
    let epsilon = 1e-12 + 1e-13 * spread * rows as f64;
    for (index, rows) in data.ranges().enumerate() {
        let book = Textbook::new(graph, data.sequence(index));
        assert_relative_eq!(totals[index], book.log_likelihood, max_relative = 1e-10);
        assert_relative_eq!(paths.log_probabilities[index], book.best, max_relative = 1e-10);
        let chosen = path_score(graph, data.sequence(index), &paths.states[rows.clone()]);
        assert_relative_eq!(chosen, book.best, max_relative = 1e-10);
        assert_abs_diff_eq!(filtered.slice(s![rows.clone(), ..]), book.filtered, epsilon = epsilon);
        assert_abs_diff_eq!(
            smoothed.probabilities.slice(s![rows, ..]),
            book.posteriors,
            epsilon = epsilon
        );
        counts.iter_mut().zip(book.arcs).for_each(|(count, uses)| *count -= uses);
    }
    assert!(counts.iter().all(|rest| rest.abs() < epsilon * rows as f64), "{counts:?}");
}

#[test]
fn dense_banded_and_scattered_graphs_of_any_size() {
    for_seeds(180, |rng| {
        let states = [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 45][rng.random_range(0..12)];
        let (kind, ends) = (rng.random_range(0..6), rng.random_bool(0.5));
        let graph = automaton(rng, states, ends, |rng, from, to| match kind {
            0 => true,
            1 => (from..from + 3).contains(&to),
            2 => to == from || to == (from + 1) % states,
            3 => to >= from,
            4 => to < 3 || to == from + 1,
            _ => to == from || rng.random_bool(0.1),
        });
        let longest = 1500 / states;
        let lengths: Vec<_> =
            (0..rng.random_range(1..12)).map(|_| rng.random_range(1..longest)).collect();
        check(&graph, &lengths, [3.0, 60.0, 2000.0][rng.random_range(0..3)], rng);
    });
}

#[test]
fn of_tied_paths_through_many_states_the_lowest_wins() {
    let scores =
        Array2::from_shape_fn((9, 20), |(t, state)| -f64::from(state != t + 3 && state != 17));
    let graph = Automaton::new(
        Array1::from_elem(20, 0.05).view(),
        Array2::from_elem((20, 20), 0.05).view(),
        None,
    );
    let paths = Trellis::new(&graph.unwrap(), &GivenScores { densities: 20 })
        .viterbi(&Sequences::single(scores.view()));
    assert_eq!(paths.unwrap().states, Vec::from_iter((3..12).map(StateId::new)));
}

#[test]
fn sequences_too_long_to_keep_whole() {
    let rng = &mut StdRng::seed_from_u64(0);
    check(&automaton(rng, 2, false, |_, _, _| true), &[1_100_000], 2.0, rng);
    check(
        &automaton(rng, 300, true, |_, from, to| to == from || to == (from + 1) % 300),
        &[7100],
        2.0,
        rng,
    );
}

#[test]
fn the_thread_count_changes_no_bit() {
    let rng = &mut StdRng::seed_from_u64(1);
    let graph = automaton(rng, 20, false, |_, _, _| true);
    let lengths: Vec<_> = (0..300).map(|_| rng.random_range(0..300)).collect();
    let scores = Array2::from_shape_simple_fn((lengths.iter().sum(), 20), || rng.random::<f64>());
    let data = Sequences::new(scores.view(), &lengths).unwrap();
    let trellis = Trellis::new(&graph, &GivenScores { densities: 20 });
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let sums = trellis.gather(&data, Alignment::Soft, 0, &|_, _| ());
            (sums, trellis.posteriors(&data), trellis.viterbi(&data))
        })
    });
    assert!(one.0.is_ok() && one == two && one == five);
}
