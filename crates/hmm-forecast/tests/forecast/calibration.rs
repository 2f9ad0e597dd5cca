//! On data from a known model, chances mean what they say.

use hmm_forecast::{Backtest, Estimator, Record, Series, Settings};
use ndarray::Array2;

use crate::{KNOWN, normals, prices, switching, with};

/// Kolmogorov's statistic, which is below 1.63 for 99 in 100 calibrated forecasters.
fn unevenness(record: &Record) -> f64 {
    let mut chances: Vec<_> = record.predictions.iter().map(|own| own.cumulative).collect();
    chances.sort_by(f64::total_cmp);
    let count = chances.len() as f64;
    let gaps = chances.iter().enumerate().map(|(at, own)| (own - (at as f64 + 0.5) / count).abs());
    gaps.fold(0.0, f64::max) * count.sqrt()
}

/// The known model's own log densities, by its filter.
fn best_possible(values: &[f64]) -> Vec<f64> {
    let mut stormy = 0.5;
    let step = |value: &f64| {
        let next = stormy * (1.0 - KNOWN.1) + (1.0 - stormy) * KNOWN.1;
        let [calm, storm] = KNOWN.0.map(|deviation| {
            (-0.5 * (value / deviation).powi(2)).exp() / deviation / std::f64::consts::TAU.sqrt()
        });
        let density = (1.0 - next) * calm + next * storm;
        stormy = next * storm / density;
        density.ln()
    };
    values.iter().map(step).collect()
}

#[test]
fn both_forecasters_are_calibrated_and_near_the_true_model() {
    let values = switching(3000, 1);
    let best = best_possible(&values)[1500..].iter().sum::<f64>() / 1500.0;
    let tested = Backtest::run(&Series::new(&values), &Settings::default(), None).unwrap();
    for (record, slack) in tested.records.iter().zip([0.05, 0.015]) {
        let scores = record.scores();
        assert!(unevenness(record) < 1.63, "{}: {}", record.name, unevenness(record));
        assert!((0.935..0.965).contains(&scores.coverage_95), "{}: {scores:?}", record.name);
        assert!((best - scores.log_score).abs() < slack, "{}: {scores:?}, {best}", record.name);
    }
    let constant = &tested.records[3];
    assert!(unevenness(constant) > 1.63);
    assert!(tested.records[0].density_against(constant).is_clear());
}

#[test]
fn prices_that_are_not_named_as_such_still_get_honest_intervals() {
    let growing: Vec<_> = switching(2000, 2).iter().map(|change| change + 0.002).collect();
    let tested =
        Backtest::run(&Series::new(&prices(&growing)), &Settings::default(), None).unwrap();
    let coverage = tested.records[0].scores().coverage_95;
    assert!((0.92..0.975).contains(&coverage), "{coverage}");
}

#[test]
fn a_column_that_announces_storms_is_put_to_use() {
    let (noise, signs) = (normals(2000, 3), normals(2001, 4));
    let scale = |at: usize| if signs[at] > 0.0 { 3.0 } else { 1.0 };
    let values: Vec<_> = noise.iter().enumerate().map(|(at, own)| own * scale(at)).collect();
    let warnings = Array2::from_shape_fn((2000, 1), |(at, _)| scale(at + 1));
    let score = |series: Series| {
        Backtest::run(&series, &with(Estimator::Mlp), None).unwrap().records[0].scores().log_score
    };
    let series = Series::new(&values);
    assert!(score(series.with_others(warnings.view()).unwrap()) > score(series) + 0.1);
}

#[test]
fn a_short_autoregression_gets_a_small_sound_model() {
    let step = |last: &mut f64, normal: f64| {
        *last = 0.5 * *last + normal;
        Some(*last + 3.0)
    };
    let values: Vec<_> = normals(120, 5).into_iter().scan(0.0, step).collect();
    let tested = Backtest::run(&Series::new(&values), &Settings::default(), None).unwrap();
    let [hybrid, linear] = [0, 3].map(|at| tested.records[at].scores());
    assert!(hybrid.log_score > linear.log_score - 0.08, "{hybrid:?} against {linear:?}");
}
