//! The 15-point Kronrod rule, whose embedded 7-point Gauss rule shows its error. The part with the
//! largest error is halved until the whole is good enough.

use super::range::Span;
use super::{Integral, NoIntegral};

/// Each node in [0, 1), its Kronrod weight and its Gauss weight. The rule is symmetric.
const RULE: [(f64, f64, f64); 8] = [
    (0.0, 0.209_482_141_084_727_82, 0.417_959_183_673_469_4),
    (0.207_784_955_007_898_48, 0.204_432_940_075_298_89, 0.0),
    (0.405_845_151_377_397_2, 0.190_350_578_064_785_42, 0.381_830_050_505_118_9),
    (0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0),
    (0.741_531_185_599_394_5, 0.140_653_259_715_525_92, 0.279_705_391_489_276_64),
    (0.864_864_423_359_769_1, 0.104_790_010_322_250_19, 0.0),
    (0.949_107_912_342_758_5, 0.063_092_092_629_978_56, 0.129_484_966_168_869_7),
    (0.991_455_371_120_812_6, 0.022_935_322_010_529_224, 0.0),
];
const NODES: usize = 2 * RULE.len() - 1;
const MOST_HALVINGS: usize = 400;
/// The nodes of a part narrower than this share of its position would run into its ends.
const NARROWEST: f64 = 1024.0 * f64::EPSILON;
/// The roundings in a logarithm of the function, each relative to its size.
const ROUNDINGS: f64 = 8.0;
/// When halving is over, an error above this means that there is no integral to speak of.
const WORST_ERROR: f64 = 1e-4;

/// Sums in units of e^`log_unit`.
#[derive(Clone, Copy)]
struct Sums {
    log_unit: f64,
    value: f64,
    /// The error of the rule, which halving shrinks.
    error: f64,
    /// The error of the values that it was given.
    inherited: f64,
}

type Integrand<'a> = dyn FnMut(f64) -> Result<Integral, NoIntegral> + 'a;

pub(super) fn integrate(
    f: &mut Integrand,
    spans: &[Span],
    tolerance: f64,
) -> Result<Integral, NoIntegral> {
    let mut parts =
        spans.iter().map(|&span| Ok((span, rule(f, span)?))).collect::<Result<Vec<_>, _>>()?;
    let mut halvings = 0;
    loop {
        let total = total(parts.iter().map(|(_, sums)| *sums));
        if total.value == 0.0 {
            return Ok(Integral::ZERO);
        }
        let log = total.value.ln() + total.log_unit;
        let (error, noise) =
            (total.error / total.value, ROUNDINGS * f64::EPSILON * (1.0 + log.abs()));
        let found = Integral { log, error: error + noise + total.inherited / total.value };
        if error <= tolerance.max(noise) {
            return Ok(found);
        }
        let log_error = |at: &usize| parts[*at].1.error.ln() + parts[*at].1.log_unit;
        let worst = (0..parts.len()).max_by(|a, b| log_error(a).total_cmp(&log_error(b)));
        let (span, _) = parts.swap_remove(worst.expect("a sum above 0 has parts"));
        if halvings == MOST_HALVINGS || span.to - span.from < NARROWEST * span.to.abs() {
            return if error <= WORST_ERROR { Ok(found) } else { Err(NoIntegral) };
        }
        for half in span.halves() {
            parts.push((half, rule(f, half)?));
        }
        halvings += 1;
    }
}

fn total(parts: impl Iterator<Item = Sums> + Clone) -> Sums {
    let log_unit = parts.clone().map(|part| part.log_unit).fold(f64::MIN, f64::max);
    let mut total = Sums { log_unit, value: 0.0, error: 0.0, inherited: 0.0 };
    for part in parts {
        let scale = (part.log_unit - log_unit).exp();
        total.value += scale * part.value;
        total.error += scale * part.error;
        total.inherited += scale * part.inherited;
    }
    total
}

fn rule(f: &mut Integrand, span: Span) -> Result<Sums, NoIntegral> {
    let (middle, half) = (f64::midpoint(span.from, span.to), (span.to - span.from) / 2.0);
    let mut terms = [total([].into_iter()); NODES];
    for (at, term) in terms.iter_mut().enumerate() {
        let (node, kronrod, gauss) = RULE[at.div_ceil(2)];
        let (x, log_stretch) = span.at(middle + half * if at % 2 == 0 { node } else { -node });
        let Integral { log, error } = f(x)?;
        *term = Sums {
            log_unit: log + log_stretch,
            value: kronrod,
            error: kronrod - gauss,
            inherited: kronrod * error,
        };
    }
    let sums = total(terms.into_iter());
    Ok(Sums { log_unit: sums.log_unit + half.ln(), error: sums.error.abs(), ..sums })
}
