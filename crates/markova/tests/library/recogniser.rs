//! Default settings on kinds of data that differ from speech.

use markova::Sequences;
use markova::recogniser::{Estimator, Labelled, Recogniser, Settings};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// How many sequences each class has, and how many steps and columns they have.
struct Shape<'a> {
    counts: &'a [usize],
    steps: usize,
    columns: usize,
}

/// A value from its class, step and column, and noise between −1 and 1.
type Value<'a> = &'a dyn Fn(usize, usize, usize, f64) -> f64;

fn draw(shape: &Shape, value: Value, seed: u64) -> Labelled<'static> {
    let mut rng = StdRng::seed_from_u64(seed);
    let classes = shape.counts.iter().enumerate().flat_map(|(class, &count)| vec![class; count]);
    let sequence = |class| {
        let steps = rng.random_range(shape.steps..=shape.steps * 5 / 4);
        Array2::from_shape_fn((steps, shape.columns), |(t, column)| {
            value(class, t, column, rng.random_range(-1.0..1.0))
        })
    };
    let sequences: Vec<_> = classes.clone().map(sequence).collect();
    Labelled::new(Sequences::concatenate(sequences.iter().map(|own| own.view())).unwrap(), classes)
        .unwrap()
}

/// Checks that both estimators name three new sequences of each class rightly.
#[track_caller]
fn recognises(shape: Shape, value: Value) -> Recogniser {
    let hybrid = Recogniser::train(&draw(&shape, value, 0), &Settings::default()).unwrap();
    let test = draw(&Shape { counts: &vec![3; shape.counts.len()], ..shape }, value, 1);
    assert_eq!(hybrid.without_network().evaluate(&test).unwrap().mistakes(), [], "mixtures");
    assert_eq!(hybrid.evaluate(&test).unwrap().mistakes(), [], "hybrid");
    hybrid
}

const SMALL: Shape = Shape { counts: &[8, 8, 8], steps: 30, columns: 1 };

#[test]
fn a_level_marks_the_class_in_any_units() {
    for (unit, origin) in [(1e-6, 0.0), (1.0, 1e9)] {
        recognises(SMALL, &|class, _, _, noise| origin + unit * (class as f64 + noise));
    }
}

#[test]
fn a_scale_marks_the_class() {
    recognises(SMALL, &|class, _, _, noise| [1.0, 3.0, 9.0][class] * noise);
    recognises(SMALL, &|class, _, _, noise| [1e-3, 1e-2, 100.0][class] * noise);
}

#[test]
fn a_vibration_marks_the_class_of_a_long_series() {
    let vibration =
        |class: usize, t: usize, _, noise| ([0.3, 0.8, 2.0][class] * t as f64).sin() + noise;
    let recogniser = recognises(Shape { steps: 3000, ..SMALL }, &vibration);
    assert!(recogniser.summary().steps_per_frame > 30);
}

#[test]
fn a_few_of_a_hundred_columns_mark_the_class() {
    let value = |class, _, column, noise| if column % 20 == class { noise + 2.0 } else { noise };
    recognises(Shape { counts: &[5, 5], steps: 12, columns: 100 }, &value);
}

#[test]
fn there_may_be_a_hundred_classes() {
    let value = |class: usize, _, column, noise| (class >> column & 1) as f64 + noise / 3.0;
    let shape = Shape { counts: &[3; 100], steps: 4, columns: 7 };
    let hybrid = Recogniser::train(&draw(&shape, &value, 0), &Settings::default()).unwrap();
    let test = draw(&shape, &value, 1);
    assert_eq!(hybrid.without_network().evaluate(&test).unwrap().mistakes(), []);
    // A dozen frames of a class are few for a network.
    assert!(hybrid.evaluate(&test).unwrap().accuracy() > 0.9);
}

#[test]
fn small_classes_hold_their_own() {
    let wave = |class: usize, t: usize, _, noise| {
        (t as f64 / 5.0 + 2.0 * class as f64).sin() + noise / 2.0
    };
    recognises(Shape { counts: &[40, 6, 4], ..SMALL }, &wave);

    // Only the mixtures manage with fewer still.
    let settings = Settings { estimator: Estimator::Gmm, ..Settings::default() };
    let training = draw(&Shape { counts: &[60, 2, 1], ..SMALL }, &wave, 0);
    let mixtures = Recogniser::train(&training, &settings).unwrap();
    assert_eq!(
        mixtures.evaluate(&draw(&Shape { counts: &[3; 3], ..SMALL }, &wave, 1)).unwrap().mistakes(),
        []
    );
}

#[test]
fn constant_repeated_and_missing_columns_do_no_harm() {
    let value = |class: usize, t: usize, column, noise: f64| match column {
        0 => 7.0,
        1 => f64::NAN,
        2 | 3 => (t % 5) as f64,
        // A flag that is constant in two of the classes.
        4 => f64::from(class == 2 && noise > 0.0),
        _ if noise > 0.5 => f64::NAN,
        _ => class as f64 + noise,
    };
    let shape = Shape { counts: &[20, 5, 5], columns: 6, ..SMALL };
    let data = draw(&shape, &value, 0);
    let recogniser = recognises(shape, &value);
    let notes = recogniser.training_notes(&data).join("\n");
    assert!(notes.contains("missing values") && notes.contains(r#"["1", "2"]"#), "{notes}");

    let nothing = Array2::from_elem((4, 6), f64::NAN);
    let guess = recogniser
        .without_network()
        .recognise(&Sequences::single(nothing.view()))
        .unwrap()
        .best(0, 1)[0]
        .confidence;
    assert!(guess < 0.9);
}

#[test]
fn single_steps_are_sequences_too() {
    recognises(Shape { steps: 1, columns: 2, ..SMALL }, &|class, _, _, noise| {
        6.0 * class as f64 + noise
    });
}

#[test]
fn saving_and_loading_change_nothing() {
    let hybrid = recognises(SMALL, &|class, _, _, noise| class as f64 + noise);
    for recogniser in [hybrid.without_network(), hybrid] {
        assert!(Recogniser::from_bytes("saved", &recogniser.to_bytes()).unwrap() == recogniser);
    }
}
