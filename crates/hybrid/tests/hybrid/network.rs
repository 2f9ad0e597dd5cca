use std::assert_matches;

use approx::assert_abs_diff_eq;
use hmm_core::Error;
use hybrid::{Network, Optimiser, Regularisers, Shape, Strand, Units, Window};
use ndarray::{Array1, Array2, array, s};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Every kind of network, with widths on both sides of the kernels' blocks.
fn shapes() -> Vec<Shape> {
    let of = |columns, reach, step| Shape::new(columns, Window { reach, spacing: 2 }, step);
    vec![
        of(3, 0, 1).mlp(&[], 2),
        of(11, 1, 1).mlp(&[70, 40], 35),
        of(5, 1, 3).tdnn(37, &[1, 2], 6),
        of(4, 0, 1).robinson(9, 1, 0, 5),
        of(4, 1, 2).robinson(40, 1, 2, 5),
        of(4, 0, 1).robinson(33, -1, 1, 5),
        of(6, 0, 2).gated(20, 7),
    ]
}

fn random(dim: (usize, usize), reach: f32, rng: &mut StdRng) -> Array2<f32> {
    Array2::from_shape_simple_fn(dim, || rng.random_range(-reach..reach))
}

/// With biases, which a new network lacks.
fn network(shape: Shape, rng: &mut StdRng) -> Network {
    let layers = Network::random(shape.clone(), rng).unwrap().layers();
    let layers: Vec<_> = layers.iter().map(|own| own + random(own.dim(), 0.05, rng)).collect();
    Network::from_layers(shape, &layers).unwrap()
}

fn in_f64(layers: &[Array2<f32>]) -> Vec<Array2<f64>> {
    layers.iter().map(|layer| layer.mapv(f64::from)).collect()
}

/// The outputs of the strand that begins at a frame, by the definitions, one vector at a time.
fn plain(shape: &Shape, layers: &[Array2<f64>], x: &Array2<f32>, first: usize) -> Vec<Array1<f64>> {
    let (step, frames) = (isize::from(shape.step), x.nrows() as isize);
    let rows = (first..x.nrows()).step_by(step as usize).len() as isize;
    let own_tap = |at: usize| shape.layers[at].taps.iter().find(|tap| tap.layer == Some(at));
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    let mut values: Vec<Vec<Array1<f64>>> = Vec::new();
    for (at, layer) in shape.layers.iter().enumerate() {
        values.push(vec![Array1::zeros(layer.width); rows as usize]);
        let backwards = own_tap(at).is_some_and(|tap| tap.offset > 0);
        for k in (0..rows).map(|k| if backwards { rows - 1 - k } else { k }) {
            let mut input = Vec::new();
            for tap in &layer.taps {
                let wanted = k + isize::from(tap.offset);
                let Some(source) = tap.layer else {
                    let centre = (first as isize + wanted * step).clamp(0, frames - 1);
                    let reach = shape.window.reach as isize;
                    for frame in
                        (-reach..=reach).map(|n| centre + n * shape.window.spacing as isize)
                    {
                        input.extend(x.row(frame.clamp(0, frames - 1) as usize).mapv(f64::from));
                    }
                    continue;
                };
                let unborn = own_tap(source)
                    .is_some_and(|own| if own.offset < 0 { wanted < 0 } else { wanted >= rows });
                input.extend(
                    &values[source][wanted.clamp(0, rows - 1) as usize] * f64::from(!unborn),
                );
            }
            input.push(1.0);
            let sums = Array1::from(input.clone()).dot(&layers[at]);
            let gated =
                |n: usize| input[n] + sigmoid(sums[n]) * (sums[layer.width + n].tanh() - input[n]);
            values[at][k as usize] = match layer.units {
                Units::Linear => sums,
                Units::Rectified => sums.mapv(|x| x.max(0.0)),
                Units::Sigmoid => sums.mapv(sigmoid),
                Units::Gated => (0..layer.width).map(gated).collect(),
            };
        }
    }
    values.pop().unwrap()
}

fn strands<'a>(utterances: &'a [Array2<f32>], step: u8) -> Vec<Strand<'a>> {
    let strand = |(utterance, x): (usize, &'a Array2<f32>)| {
        let (features, rows) = (x.as_slice().unwrap(), x.nrows().div_ceil(step.into()));
        Strand { utterance, features, first: 0, rows }
    };
    utterances.iter().enumerate().map(strand).collect()
}

/// Half the sum of the squared outputs, whose derivatives are the outputs themselves.
fn squares(_: &Strand, outputs: &mut [f32]) -> f64 {
    outputs.iter().map(|&y| f64::from(y * y) / 2.0).sum()
}

#[test]
fn outputs_are_the_plain_formulas_at_any_length() {
    let rng = &mut StdRng::seed_from_u64(0);
    for shape in shapes() {
        let (network, step) = (network(shape.clone(), rng), usize::from(shape.step));
        for frames in [1, 2, 37, 900] {
            let x = random((frames, shape.columns), 1.0, rng);
            let found = network.forward(x.view()).unwrap().mapv(f64::from);
            // Pieces of a long utterance forget what lies 32 steps behind them.
            let epsilon = if shape.is_recurrent() && frames > 128 { 0.02 } else { 2e-5 };
            for first in 0..step.min(frames) {
                let expected = plain(&shape, &in_f64(&network.layers()), &x, first);
                for (found, expected) in
                    found.slice(s![first..;step, ..]).outer_iter().zip(expected)
                {
                    assert_abs_diff_eq!(found, expected, epsilon = epsilon);
                }
            }
        }
        assert_eq!(network.forward(Array2::zeros((0, shape.columns)).view()).unwrap().nrows(), 0);
    }
}

#[test]
fn every_layer_has_the_gradient_of_finite_differences() {
    const STEP: f64 = 1e-7;
    let rng = &mut StdRng::seed_from_u64(1);
    for shape in shapes() {
        let network = network(shape.clone(), rng);
        let mut draw = |lengths: &[usize]| -> Vec<_> {
            lengths.iter().map(|&frames| random((frames, shape.columns), 1.0, rng)).collect()
        };
        let (larger, utterances) = (draw(&[50; 20]), draw(&[7, 41, 1, 12]));
        let mut optimiser = Optimiser::new(network.clone(), Regularisers::default(), 0).unwrap();
        // A larger batch first, whose leftovers must not count.
        optimiser.gradient(&vec![strands(&larger, shape.step); 3], squares);
        let all = strands(&utterances, shape.step);
        let (_, gradient) = optimiser.gradient(&[all[..3].to_vec(), all[3..].to_vec()], squares);
        let layers = in_f64(&network.layers());
        for (number, layer) in gradient.iter().enumerate() {
            for (place, &found) in layer
                .indexed_iter()
                .step_by(layer.len() / 23 + 1)
                .chain(layer.indexed_iter().last())
            {
                let moved = |by| -> f64 {
                    let mut layers = layers.clone();
                    layers[number][place] += by;
                    let outputs = utterances.iter().flat_map(|x| plain(&shape, &layers, x, 0));
                    outputs.map(|y| y.dot(&y) / 2.0).sum()
                };
                let expected = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
                assert_abs_diff_eq!(
                    f64::from(found),
                    expected,
                    epsilon = 1e-4 * (1.0 + expected.abs())
                );
            }
        }
    }
}

#[test]
fn gradients_with_dropout_match_finite_differences() {
    const STEP: f32 = 1e-3;
    let (shape, rng) = (shapes().remove(2), &mut StdRng::seed_from_u64(2));
    let (layers, utterances) = (network(shape.clone(), rng).layers(), [random((60, 5), 1.0, rng)]);
    let run = |layers: &[Array2<f32>], dropout| {
        let network = Network::from_layers(shape.clone(), layers).unwrap();
        let optimiser = Optimiser::new(network, Regularisers { dropout, weight_decay: 0.0 }, 3);
        let (losses, gradient) = optimiser.unwrap().gradient(&[strands(&utterances, 3)], squares);
        (losses[0], gradient)
    };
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
    let (rate, weight_decay, rng) = (0.01, 0.5, &mut StdRng::seed_from_u64(3));
    let (network, utterances) = (network(shapes().remove(3), rng), [random((9, 4), 1.0, rng)]);
    let (batch, mut expected) = ([strands(&utterances, 1)], network.layers());
    let mut moments: Vec<_> = expected.iter().map(|layer| (layer * 0.0, layer * 0.0)).collect();
    let mut optimiser =
        Optimiser::new(network, Regularisers { dropout: 0.0, weight_decay }, 0).unwrap();
    for step in 1..=5 {
        let (_, gradient) = optimiser.gradient(&batch, squares);
        for ((weights, (mean, square)), sum) in expected.iter_mut().zip(&mut moments).zip(gradient)
        {
            let g = sum / 9.0;
            *mean = &*mean * 0.9 + &g * 0.1;
            *square = &*square * 0.999 + g.pow2() * 0.001;
            let spread = (&*square / (1.0 - 0.999f32.powi(step))).sqrt() + 1e-8;
            let change = &*mean / (1.0 - 0.9f32.powi(step)) / spread;
            *weights = &*weights * (1.0 - rate * weight_decay) - change * rate;
        }
        optimiser.step(&batch, rate, squares);
    }
    for (found, expected) in optimiser.network().layers().iter().zip(&expected) {
        assert_abs_diff_eq!(found, expected, epsilon = 1e-5);
    }
}

#[test]
fn threads_change_no_bit_and_padding_stays_empty() {
    for shape in shapes() {
        let trained = |threads| {
            let rng = &mut StdRng::seed_from_u64(4);
            let utterances = [50, 9, 33].map(|frames| random((frames, shape.columns), 1.0, rng));
            let regularisers = Regularisers { dropout: 0.2, weight_decay: 0.1 };
            let mut optimiser =
                Optimiser::new(network(shape.clone(), rng), regularisers, 1).unwrap();
            let batch = vec![strands(&utterances, shape.step); 3];
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                (0..5).for_each(|_| drop(optimiser.step(&batch, 0.01, squares)));
            });
            optimiser.network().clone()
        };
        let alone = trained(1);
        assert!(alone == trained(3));
        assert!(alone == Network::from_layers(shape, &alone.layers()).unwrap());
    }
}

#[test]
fn wrong_shapes_and_values_are_refused() {
    let (shape, rng) = (shapes().remove(0), &mut StdRng::seed_from_u64(5));
    let network = network(shape.clone(), rng);
    assert_eq!(
        network.forward(array![[1.0]].view()),
        Err(Error::Columns { expected: 3, found: 1 })
    );
    assert_matches!(
        network.forward(array![[1., 2., 3.], [1., f32::NAN, 3.]].view()),
        Err(Error::Value { row: 1, .. })
    );
    for layers in [vec![], vec![Array2::zeros((3, 2))], vec![Array2::from_elem((4, 2), f32::NAN)]] {
        assert!(Network::from_layers(shape.clone(), &layers).is_err());
    }
    let bare = || Shape { layers: Vec::new(), ..shape.clone() };
    let looks_ahead =
        bare().with(Units::Rectified, 4, &[(Some(1), 0)]).then(Units::Linear, 2, &[0]);
    let odd_gates = bare().with(Units::Gated, 4, &[(Some(0), -1)]).then(Units::Linear, 2, &[0]);
    for shape in [bare(), looks_ahead, odd_gates, bare().mlp(&[1 << 16; 2], 2)] {
        assert!(Network::random(shape, rng).is_err());
    }
}
