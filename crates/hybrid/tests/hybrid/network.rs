use std::assert_matches;

use approx::assert_abs_diff_eq;
use hmm_core::{DensityId, Error};
use hybrid::{Estimator, Mlp, Network, Optimiser, Regularisers, Window};
use ndarray::{Array2, Axis, array, s};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Widths and batch sizes on both sides of the kernels' blocks.
const SHAPES: [(&[usize], usize); 4] =
    [(&[3, 2], 1), (&[5, 7, 3], 9), (&[33, 70, 40, 35], 75), (&[64, 32, 64], 64)];

struct Case {
    network: Network,
    batch: Array2<f32>,
    targets: Vec<DensityId>,
}

fn case(widths: &[usize], rows: usize) -> Case {
    let mut rng = StdRng::seed_from_u64(rows as u64);
    let mut random = |shape| Array2::from_shape_simple_fn(shape, || rng.random_range(-0.5..0.5));
    let layers: Vec<_> = widths.array_windows().map(|&[from, to]| random((from + 1, to))).collect();
    let targets = (0..rows).map(|row| DensityId::new(row * 7 % widths[widths.len() - 1])).collect();
    Case {
        network: Network::from_layers(&layers).unwrap(),
        batch: random((rows, widths[0])),
        targets,
    }
}

fn in_f64(layers: &[Array2<f32>]) -> Vec<Array2<f64>> {
    layers.iter().map(|layer| layer.mapv(f64::from)).collect()
}

fn plain_forward(layers: &[Array2<f64>], batch: &Array2<f32>) -> Array2<f64> {
    let mut x = batch.mapv(f64::from);
    for (number, layer) in layers.iter().enumerate() {
        let input = if number == 0 { x } else { x.mapv(|x| x.max(0.0)) };
        x = input.dot(&layer.slice(s![..-1, ..])) + layer.slice(s![-1, ..]);
    }
    &x - &x.exp().sum_axis(Axis(1)).ln().insert_axis(Axis(1))
}

fn plain_loss(layers: &[Array2<f64>], case: &Case) -> f64 {
    let logs = plain_forward(layers, &case.batch);
    let losses = case.targets.iter().enumerate().map(|(row, target)| -logs[[row, target.index()]]);
    losses.sum::<f64>() / case.targets.len() as f64
}

#[test]
fn forward_is_the_plain_formula() {
    for (widths, rows) in SHAPES {
        let Case { network, batch, .. } = case(widths, rows);
        let found = network.forward(batch.view()).unwrap().mapv(f64::from);
        assert_abs_diff_eq!(
            found,
            plain_forward(&in_f64(&network.layers()), &batch),
            epsilon = 1e-5
        );
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-7;
    for (widths, rows) in SHAPES {
        let case = case(widths, rows);
        let layers = in_f64(&case.network.layers());
        let mut optimiser =
            Optimiser::new(case.network.clone(), Regularisers::default(), 0).unwrap();
        // A larger batch first, whose leftovers must not count.
        let larger = self::case(widths, rows + 40);
        optimiser.gradient(larger.batch.view(), &larger.targets).unwrap();
        let (loss, gradient) = optimiser.gradient(case.batch.view(), &case.targets).unwrap();
        assert_abs_diff_eq!(loss, plain_loss(&layers, &case), epsilon = 1e-5);
        for (number, layer) in gradient.iter().enumerate() {
            let every = layer.len() / 150 + 1;
            for (place, &found) in layer.indexed_iter().step_by(every) {
                let moved = |by| {
                    let mut layers = layers.clone();
                    layers[number][place] += by;
                    plain_loss(&layers, &case)
                };
                let expected = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
                assert_abs_diff_eq!(f64::from(found), expected, epsilon = 1e-5);
            }
        }
    }
}

#[test]
fn gradients_with_dropout_match_finite_differences() {
    const STEP: f32 = 1e-3;
    let case = case(&[6, 40, 40, 4], 20);
    let run = |layers: &[Array2<f32>], dropout| {
        let regularisers = Regularisers { dropout, weight_decay: 0.0 };
        let optimiser = Optimiser::new(Network::from_layers(layers).unwrap(), regularisers, 3);
        optimiser.unwrap().gradient(case.batch.view(), &case.targets).unwrap()
    };
    let layers = case.network.layers();
    let (loss, gradient) = run(&layers, 0.4);
    assert_ne!(loss, run(&layers, 0.0).0);
    for (number, direction) in gradient.iter().enumerate() {
        let length = direction.pow2().sum().sqrt();
        let moved = |by: f32| {
            let mut layers = layers.clone();
            layers[number].scaled_add(by / length, direction);
            run(&layers, 0.4).0
        };
        let slope = (moved(STEP) - moved(-STEP)) / f64::from(2.0 * STEP);
        assert_abs_diff_eq!(slope / f64::from(length), 1.0, epsilon = 0.01);
    }
}

#[test]
fn steps_are_those_of_adam() {
    let (rate, weight_decay) = (0.01, 0.5);
    let case = case(&[5, 7, 3], 9);
    let mut expected = case.network.layers();
    let mut moments: Vec<_> = expected.iter().map(|layer| (layer * 0.0, layer * 0.0)).collect();
    let mut optimiser =
        Optimiser::new(case.network, Regularisers { dropout: 0.0, weight_decay }, 0).unwrap();
    for step in 1..=5 {
        let (_, gradient) = optimiser.gradient(case.batch.view(), &case.targets).unwrap();
        for ((weights, (mean, square)), g) in expected.iter_mut().zip(&mut moments).zip(gradient) {
            *mean = &*mean * 0.9 + &g * 0.1;
            *square = &*square * 0.999 + g.pow2() * 0.001;
            let spread = (&*square / (1.0 - 0.999f32.powi(step))).sqrt() + 1e-8;
            let change = &*mean / (1.0 - 0.9f32.powi(step)) / spread;
            *weights = &*weights * (1.0 - rate * weight_decay) - change * rate;
        }
        optimiser.step(case.batch.view(), &case.targets, rate).unwrap();
    }
    for (found, expected) in optimiser.network().layers().iter().zip(&expected) {
        assert_abs_diff_eq!(found, expected, epsilon = 1e-5);
    }
}

#[test]
fn threads_change_no_bit_and_padding_stays_empty() {
    let trained = |threads| {
        let case = case(&[33, 70, 40, 35], 150);
        let regularisers = Regularisers { dropout: 0.2, weight_decay: 0.1 };
        let mut optimiser = Optimiser::new(case.network, regularisers, 1).unwrap();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            for _ in 0..20 {
                optimiser.step(case.batch.view(), &case.targets, 0.01).unwrap();
            }
        });
        optimiser.network().clone()
    };
    let alone = trained(1);
    assert!(alone == trained(3));
    assert!(alone == Network::from_layers(&alone.layers()).unwrap());
}

#[test]
fn a_window_repeats_the_end_frames() {
    let Case { network, .. } = case(&[3, 4], 1);
    let windows = array![[1., 1., 3.], [1., 2., 4.], [1., 3., 4.], [2., 4., 4.]];
    let mlp = Mlp::new(Window { reach: 1, spacing: 2 }, network.clone()).unwrap();
    let found = mlp.log_posteriors(array![[1.], [2.], [3.], [4.]].view());
    assert_eq!(found, network.forward(windows.view()));
    assert_matches!(
        mlp.log_posteriors(array![[1.], [f32::NAN]].view()),
        Err(Error::Value { row: 1, .. })
    );
}

#[test]
fn wrong_shapes_are_refused() {
    let Case { network, batch, targets } = case(&[5, 7, 3], 9);
    assert_eq!(network.forward(batch.t()), Err(Error::Columns { expected: 5, found: 9 }));
    assert!(Network::from_layers(&[]).is_err());
    assert!(Network::from_layers(&[Array2::zeros((3, 4)), Array2::zeros((4, 2))]).is_err());
    assert!(Network::from_layers(&[array![[1.0], [f32::NAN]]]).is_err());
    let mut optimiser = Optimiser::new(network, Regularisers::default(), 0).unwrap();
    assert!(optimiser.step(batch.view(), &targets[1..], 0.1).is_err());
    assert!(optimiser.step(batch.view(), &[DensityId(3); 9], 0.1).is_err());
}
