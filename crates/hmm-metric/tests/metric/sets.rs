//! All pairs, neighbours and groups.

use hmm_metric::{Comparison, DistanceMatrix, Linkage, Measure, Settings, distance_matrix};
use rand::RngExt;

use crate::models::*;
use crate::oracle::assert_close;

fn on_a_line(points: &[f64]) -> DistanceMatrix {
    DistanceMatrix::from_fn(points.len(), |a, b| Ok((points[a] - points[b]).abs())).unwrap()
}

#[test]
fn the_matrix_holds_each_pair_on_any_number_of_threads() {
    for_seeds(2, |rng| {
        for kind in [Kind::Paper, Kind::Cyclic, Kind::Open] {
            let models: Vec<_> = (0..24).map(|_| random_mixture(kind, 4, rng)).collect();
            let set = Comparison::new(&models, &Settings::default()).unwrap();
            for measure in [Measure::L2, Measure::Cosine, Measure::Shape] {
                let on = |threads| {
                    let pool =
                        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                    pool.install(|| distance_matrix(&models, measure).unwrap())
                };
                let matrix = on(1);
                assert_eq!(matrix, on(3));
                for ((a, b), &value) in matrix.to_array().indexed_iter() {
                    assert_close(value, set.measure(a, b, measure).unwrap(), 1e-9);
                }
            }
        }
    });
}

#[test]
fn neighbours_and_a_tree_on_a_line() {
    let matrix = on_a_line(&[10.0, 0.0, 13.0, 1.0, 5.0]);
    assert_eq!(matrix.nearest(4, 3), [3, 0, 1]);
    let expected = [
        (Linkage::Single, [1.0, 3.0, 4.0, 5.0]),
        (Linkage::Average, [1.0, 3.0, 4.5, 9.5]),
        (Linkage::Complete, [1.0, 3.0, 5.0, 13.0]),
    ];
    for (linkage, heights) in expected {
        let tree = matrix.tree(linkage);
        tree.merges()
            .iter()
            .zip(heights)
            .for_each(|(merge, height)| assert_close(merge.height, height, 1e-14));
        assert_eq!(tree.cut(2).unwrap(), [0, 1, 0, 1, 1]);
        assert_eq!(tree.leaves(), [0, 2, 4, 1, 3]);
        assert!(tree.cut(6).is_err());
    }
}

#[test]
fn medoids_are_the_best_that_a_search_of_all_finds() {
    for_seeds(20, |rng| {
        let points: Vec<f64> = (0..12).map(|_| rng.random()).collect();
        let cost = |chosen: u32| {
            let medoids = || (0..12).filter(move |at| chosen >> at & 1 == 1).map(|at| points[at]);
            points
                .iter()
                .map(|x| medoids().map(|medoid| (x - medoid).abs()).fold(1.0, f64::min))
                .sum()
        };
        let best = (0..1 << 12)
            .filter(|chosen: &u32| chosen.count_ones() == 3)
            .map(cost)
            .fold(12.0, f64::min);
        let found = on_a_line(&points).medoids(3, 0).unwrap();
        assert_close(found.total, best, 1e-12);
        assert_eq!(
            found.medoids.iter().map(|&medoid| found.groups[medoid]).collect::<Vec<_>>(),
            [0, 1, 2]
        );
    });
}

#[test]
fn models_with_no_word_in_common_join_last() {
    let apart =
        |a: usize, b: usize| Ok(if a % 2 == b % 2 { (a + b) as f64 } else { f64::INFINITY });
    let matrix = DistanceMatrix::from_fn(5, apart).unwrap();
    let tree = matrix.tree(Linkage::Average);
    assert_eq!(tree.merges()[3].height, f64::INFINITY);
    assert_eq!(tree.cut(2).unwrap(), [0, 1, 0, 1, 0]);
    assert_eq!(matrix.medoids(2, 0).unwrap().groups, [0, 1, 0, 1, 0]);
}
