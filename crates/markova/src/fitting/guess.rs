//! The family that a column's values suggest. Whatever is in doubt is Gaussian.

use std::f64::consts::{PI, TAU};

use hmm_io::Column;
use ndarray::Array1;

use super::Law;

/// How many values are sorted to judge their spread.
const SAMPLE: usize = 20_000;
/// A scale of up to this many whole numbers, all in use, holds symbols: a die, a rating.
const SCALE: usize = 12;
/// A value that occurs this often, and in this share of the rows, is in use and no far tail.
const IN_USE: (usize, f64) = (3, 0.02);
/// Whole numbers are codes if they use less than one in so many of those in their range.
const SPARSE: f64 = 10.0;
/// Counts reach down to this at least; larger ones are as good as Gaussian.
const SMALL_COUNT: f64 = 10.0;
/// Whole numbers beyond this are amounts.
const LARGE_COUNT: f64 = 1e5;
/// Between neighbouring Poisson counts, three in four steps of 2√x are below 1.63. Steps of more
/// than this mean a wider spread.
const WIDE_STEP: f64 = 2.4;
/// Angles are this near, in radians, to both sides of their cut, in this share of the rows.
const NEAR_CUT: (f64, f64) = (0.2, 0.005);
/// π and 2π may be rounded up by this.
const ROUNDING: f64 = 5e-3;
/// So many changes of each column are compared, and a correlation above this is close.
const CHANGES: usize = 2000;
const CLOSE: f64 = 0.8;
const ANGLE_NAMES: [&str; 5] = ["angle", "heading", "direction", "bearing", "azimuth"];

/// The family of a column, with what it seems to hold if that is not plain.
pub(super) fn law(column: &Column) -> (Law, Option<&'static str>) {
    let Some(all) = column.numbers() else { return (Law::Categorical, None) };
    let present = || all.iter().copied().filter(|x| !x.is_nan());
    let mut sorted: Vec<_> = present().step_by(all.len().div_ceil(SAMPLE).max(1)).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let runs: Vec<_> = sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    let range = present().fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    if runs.len() < 2 {
        return (Law::Gaussian, None);
    }
    let is_whole = present().all(|x| x.fract() == 0.0);
    if is_whole && are_codes(&runs, sorted.len()) {
        (Law::Categorical, Some("a few whole numbers"))
    } else if go_round_in_degrees(&column.name, range) {
        (Law::VonMises, Some("angles"))
    } else if is_whole
        && (0.0..=SMALL_COUNT).contains(&range.0)
        && range.1 <= LARGE_COUNT
        && unit(&runs) == 1.0
    {
        let law = if typical_step(all) > WIDE_STEP { Law::NegativeBinomial } else { Law::Poisson };
        (law, Some("counts"))
    } else if are_angles(&column.name, &sorted, range) {
        (Law::VonMises, Some("angles"))
    } else if range.0 == 0.0 && has_mass_at_zero(&runs) {
        (Law::Gamma, Some("amounts with exact zeros"))
    } else {
        (Law::Gaussian, None)
    }
}

/// The greatest common divisor of the distances between whole numbers.
fn unit(runs: &[(f64, usize)]) -> f64 {
    fn divisor(a: f64, b: f64) -> f64 {
        if b > 0.0 { divisor(b, a % b) } else { a }
    }
    runs.array_windows().map(|[a, b]| b.0 - a.0).fold(0.0, divisor)
}

fn are_codes(runs: &[(f64, usize)], rows: usize) -> bool {
    let mut counts: Vec<_> = runs.iter().map(|&(_, count)| count).collect();
    counts.sort_unstable();
    let is_scale =
        runs.len() <= SCALE && counts[0] >= IN_USE.0.max((IN_USE.1 * rows as f64) as usize);
    // Clusters of measurements leave gaps too, but most of their values have close neighbours.
    let unit = unit(runs);
    let far = runs.array_windows().filter(|[a, b]| b.0 - a.0 > SPARSE * unit).count();
    is_scale || 2 * far >= runs.len() - 1 && counts[counts.len() / 4] >= IN_USE.0
}

/// The upper quartile of the steps of 2√x, which a change of state seldom reaches.
fn typical_step(counts: &[f64]) -> f64 {
    let steps = counts.array_windows().map(|[a, b]| 2.0 * (a.sqrt() - b.sqrt()).abs());
    let mut steps: Vec<_> = steps.filter(|step| !step.is_nan()).take(SAMPLE).collect();
    steps.sort_unstable_by(f64::total_cmp);
    steps.get(3 * steps.len() / 4).copied().unwrap_or(0.0)
}

fn names_an_angle(name: &str) -> bool {
    ANGLE_NAMES.iter().any(|word| name.to_lowercase().contains(word))
}

/// An angle that stays on one side of the circle, as a knee's does, is as good as Gaussian.
fn go_round_in_degrees(name: &str, (low, high): (f64, f64)) -> bool {
    let lie_from = |cut: f64| low >= cut && high <= cut + 360.0;
    names_an_angle(name) && high - low > 270.0 && (lie_from(-180.0) || lie_from(0.0))
}

/// Whether a column of angles is in degrees: radians would go round the circle several times.
pub(super) fn are_degrees(column: &Column) -> bool {
    column.numbers().is_some_and(|angles| angles.iter().any(|angle| angle.abs() > 3.0 * TAU))
}

/// Whether the changes from row to row of some two columns are closely correlated.
pub(super) fn move_together(columns: &[Column]) -> bool {
    let unit_changes = |column: &Column| {
        let values = column.to_numbers().unwrap_or_default();
        let changes =
            values.array_windows().map(|[a, b]| if (b - a).is_nan() { 0.0 } else { b - a });
        let changes: Array1<f64> = changes.take(CHANGES).collect();
        &changes / changes.dot(&changes).sqrt()
    };
    let all: Vec<_> = columns.iter().map(unit_changes).collect();
    let are_close = |a: &Array1<f64>, b: &Array1<f64>| a.len() == b.len() && a.dot(b).abs() > CLOSE;
    (0..all.len()).any(|at| all[..at].iter().any(|other| are_close(&all[at], other)))
}

fn are_angles(name: &str, sorted: &[f64], (low, high): (f64, f64)) -> bool {
    let is_named = names_an_angle(name);
    let least = IN_USE.0.max((NEAR_CUT.1 * sorted.len() as f64) as usize);
    let is_near =
        |cut: f64| sorted.iter().filter(|&x| (x - cut).abs() < NEAR_CUT.0).count() >= least;
    let lie_from = |cut: f64| low >= cut - ROUNDING && high <= cut + TAU + ROUNDING;
    lie_from(-PI) && is_near(-PI) && is_near(PI) || is_named && (lie_from(-PI) || lie_from(0.0))
}

/// Whether 0 is far more frequent than rounding would make it, among many other values.
fn has_mass_at_zero(runs: &[(f64, usize)]) -> bool {
    let [(_, zeros), others @ ..] = runs else { return false };
    let usual = others.iter().take(SCALE).map(|&(_, count)| count).max().unwrap_or(0);
    runs[0].0 == 0.0 && others.len() > SCALE && *zeros >= IN_USE.0 * usual
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(name: &str, values: impl Fn(f64) -> f64) -> Law {
        // A sequence that fills 0 to 1 evenly, in no order.
        let shares = (1..=400).map(|k: i32| (f64::from(k * k) * 0.754_877_666).fract());
        law(&Column::of_numbers(name, shares.map(values).collect())).0
    }

    #[test]
    fn values_suggest_their_family() {
        assert_eq!(of("x", |u| 10.0 * u - 3.0), Law::Gaussian);
        assert_eq!(of("x", |u| (900.0 + 400.0 * u).round()), Law::Gaussian);
        assert_eq!(of("x", |_| 7.0), Law::Gaussian);
        assert_eq!(of("x", |u| (6.0 * u).ceil()), Law::Categorical);
        assert_eq!(of("x", |u| (20.0 * u).ceil().powi(3)), Law::Categorical);
        assert_eq!(of("x", |u| (8.0 + 14.0 * u).round()), Law::Poisson);
        assert_eq!(of("x", |u| (-30.0 * u.ln()).floor()), Law::NegativeBinomial);
        assert_eq!(of("x", |u| (u - 0.2).max(0.0)), Law::Gamma);
        assert_eq!(of("x", |u| (u + 2.0 * PI - 0.5) % TAU - PI), Law::VonMises);
        assert_eq!(of("turning angle", |u| u - 0.5), Law::VonMises);
        assert_eq!(of("heading", |u| (360.0 * u).round()), Law::VonMises);
        assert_eq!(of("knee angle", |u| 20.0 + 70.0 * u), Law::Gaussian);
    }
}
