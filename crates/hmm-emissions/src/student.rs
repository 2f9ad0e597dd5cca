//! Heavy tails.
//!
//! The sums are the [`octaves`] of the standardised values on each side of the location. Their
//! nodes stand in for the data, so the update maximises the likelihood itself over the degrees of
//! freedom (ECME, Liu and Rubin, 1995), where plain EM would creep for thousands of steps.

use hmm_core::family::{Distribution, Independent, Restraint, Scales};
use hmm_core::{Domain, Error, Group, Result, Sequences};
use hmm_kernels::elementwise::{all, for_each};
use hmm_kernels::math::ln_in_place;
use hmm_kernels::quadrature::{Range, integrate_line};
use rand::{Rng, RngExt};

use crate::octaves;
use crate::special::{climb, deviance, digamma_gap, gamma_remainder};
use crate::tails::beta_tails;

/// The octaves on one side, which reach 1e14 scales from the location.
const OCTAVES: usize = 48;
/// The first octave is this many scales wide.
const FIRST_OCTAVE: f64 = 0.5;
/// Training keeps the degrees of freedom within these. At the upper one the kurtosis is 3.006.
const FREEDOM: (f64, f64) = (0.5, 1000.0);
/// The degrees of freedom to start from.
const FIRST_FREEDOM: f64 = 8.0;
/// The nodes resolve a step that shrinks the scale by this much, and no more.
const LEAST_SHRINK: f64 = 1e-3;
/// They stand for the data while the location moves by less than this many scales, and the scale
/// shrinks by less than this share.
const NEAR: f64 = 0.4;
/// The most rounds of an update.
const ROUNDS: usize = 3;
/// Up to here the square of a standardised value is finite.
const FAR: f64 = 1e150;

/// Student's t distribution, with the parameters `location`, `scale` and `freedom`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StudentT {
    location: f64,
    scale: f64,
    freedom: f64,
    /// 1/(scale·√freedom)
    inverse_width: f64,
    /// The number of first octaves in a unit.
    octaves: f64,
    log_peak: f64,
}

impl StudentT {
    /// A model of all the data's columns, to be seeded and trained.
    pub fn template(data: &Sequences, densities: usize) -> Result<Independent<Self>> {
        Independent::guessed(data, densities, |_, sample| {
            let tenth = |k: usize| sample.get(k * sample.len() / 10).copied().unwrap_or(0.0);
            let Scales { local, grain, .. } = Scales::of(sample.iter().copied()).or_unit();
            let scale = local.max(grain).sqrt().max((tenth(9) - tenth(1)) / 2.0);
            Self::from_parameters(&[tenth(5), scale, FIRST_FREEDOM])
        })
    }

    /// The median.
    pub fn location(&self) -> f64 {
        self.location
    }

    /// The scale. Above two degrees of freedom the variance is scale²·freedom/(freedom − 2).
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The degrees of freedom.
    pub fn freedom(&self) -> f64 {
        self.freedom
    }

    /// The derivative of the log density at the location by the degrees of freedom.
    pub fn log_peak_slope(freedom: f64) -> f64 {
        let gaps = digamma_gap(freedom / 2.0) - digamma_gap((freedom + 1.0) / 2.0);
        (gaps + freedom.recip().ln_1p() - freedom.recip()) / 2.0
    }

    #[inline]
    fn widths(&self, x: f64) -> f64 {
        (x - self.location) * self.inverse_width
    }

    /// The density from ln(1 + widths²).
    #[inline]
    fn score(&self, log: f64) -> f64 {
        self.log_peak - (self.freedom + 1.0) / 2.0 * log
    }
}

/// A fit in progress to weighted values, all in the units of the distribution that gathered them.
struct Fit {
    nodes: Vec<(f64, f64)>,
    location: f64,
    scale: f64,
    freedom: f64,
}

impl Fit {
    /// The weight that a value deserves: the expected precision of the Gaussian behind it.
    fn precision(&self, x: f64, freedom: f64) -> f64 {
        (freedom + 1.0) / (freedom + ((x - self.location) / self.scale).powi(2))
    }

    /// One step of reweighted least squares.
    fn reweigh(&mut self, weight: f64, restraint: &Restraint, least_scale: f64) {
        let weighted = || self.nodes.iter().map(|&(x, w)| (x, w * self.precision(x, self.freedom)));
        let location = restraint.choose(Group::Means, self.location, || {
            let (total, sum) = weighted().fold((0.0, 0.0), |(n, sum), (x, w)| (n + w, sum + w * x));
            sum / total
        });
        self.scale = restraint.choose(Group::Variances, self.scale, || {
            let squares: f64 = weighted().map(|(x, w)| w * (x - location).powi(2)).sum();
            (squares / weight).max(least_scale * least_scale).sqrt()
        });
        self.location = location;
    }

    fn best_freedom(&self, weight: f64) -> f64 {
        let slope = |freedom: f64| {
            let misfit = |&(x, w): &(f64, f64)| w * deviance(self.precision(x, freedom), 1.0);
            let gap = digamma_gap(freedom / 2.0) - digamma_gap((freedom + 1.0) / 2.0);
            freedom * freedom * (gap - self.nodes.iter().map(misfit).sum::<f64>() / weight)
        };
        climb(slope, self.freedom, FREEDOM)
    }
}

impl Distribution for StudentT {
    type Value = f64;
    const NAME: &'static str = "student-t";
    const PARAMETERS: &'static [(&'static str, Group, Domain)] = &[
        ("location", Group::Means, Domain::Real),
        ("scale", Group::Variances, Domain::Positive),
        ("freedom", Group::Shapes, Domain::Positive),
    ];
    const SUMS: usize = 2 * OCTAVES * octaves::MOMENTS;
    const PRIOR: f64 = 0.0;

    fn from_parameters(values: &[f64]) -> Self {
        let (location, scale, freedom) = (values[0], values[1], values[2]);
        let half = freedom / 2.0;
        // ln Γ(half + ½) − ln Γ(half) − ½·ln half
        let ratio = gamma_remainder(half + 0.5) - gamma_remainder(half) - 0.5
            + (half + 0.5) * freedom.recip().ln_1p();
        let log_peak = ratio - scale.ln() - 0.5 * std::f64::consts::TAU.ln();
        let inverse_width = (scale * freedom.sqrt()).recip().min(f64::MAX);
        let octaves = (FIRST_OCTAVE * scale).recip().min(f64::MAX);
        Self { location, scale, freedom, inverse_width, octaves, log_peak }
    }

    fn parameters(&self) -> Vec<f64> {
        vec![self.location, self.scale, self.freedom]
    }

    fn log_density(&self, x: f64) -> f64 {
        let widths = self.widths(x).abs();
        self.score(if widths < FAR { (widths * widths).ln_1p() } else { 2.0 * widths.ln() })
    }

    fn log_densities(&self, values: &[f64], scores: &mut [f64]) {
        // Rounding 1 + widths² costs the score about freedom·1e-16.
        if self.freedom > 1e3 * FREEDOM.1 || !all(values, |x| self.widths(x).abs() < FAR) {
            return for_each(scores, values, |score, x| *score = self.log_density(x));
        }
        for_each(scores, values, |score, x| *score = 1.0 + self.widths(x).powi(2));
        ln_in_place(scores);
        for_each(scores, values, |score, _| *score = self.score(*score));
    }

    #[inline]
    fn accumulate(&self, x: f64, weight: f64, sums: &mut [f64]) {
        let side = &mut sums[usize::from(x > self.location) * Self::SUMS / 2..][..Self::SUMS / 2];
        octaves::add(side, 1.0 + (x - self.location).abs() * self.octaves, weight);
    }

    fn update(&self, weight: f64, sums: &[f64], restraint: &Restraint) -> Vec<f64> {
        let sides =
            sums.as_chunks::<{ Self::SUMS / 2 }>().0.iter().zip([-FIRST_OCTAVE, FIRST_OCTAVE]);
        let nodes = sides
            .flat_map(|(sums, unit)| octaves::nodes(sums).map(move |(z, w)| ((z - 1.0) * unit, w)));
        let mut fit =
            Fit { nodes: nodes.collect(), location: 0.0, scale: 1.0, freedom: self.freedom };
        let least_scale = (restraint.floor.sqrt() / self.scale).clamp(LEAST_SHRINK, 1.0);
        for _ in 0..ROUNDS {
            fit.reweigh(weight, restraint, least_scale);
            if fit.location.abs() > NEAR || fit.scale < 1.0 - NEAR {
                break;
            }
            fit.freedom = restraint.choose(Group::Shapes, fit.freedom, || fit.best_freedom(weight));
        }
        vec![self.location + self.scale * fit.location, self.scale * fit.scale, fit.freedom]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let standard = rand_distr::StudentT::new(self.freedom).map_or(0.0, |t| rng.sample(t));
        (self.location + self.scale * standard).clamp(f64::MIN, f64::MAX)
    }

    fn cumulative(&self, x: f64) -> Option<(f64, f64)> {
        let tails = beta_tails([1.0, self.widths(x).powi(2)], self.freedom / 2.0, 0.5).0;
        let chance = if x < self.location { tails / 2.0 } else { 1.0 - tails / 2.0 };
        Some((chance, chance))
    }

    /// By quadrature, about the location of the narrower of the two.
    fn log_overlap(&self, other: &Self) -> Result<f64> {
        let mut pair = [*self, *other];
        pair.sort_by(|a, b| a.scale.total_cmp(&b.scale).then(a.location.total_cmp(&b.location)));
        let [a, b] = pair.map(|t| Self { location: t.location - pair[0].location, ..t });
        let range = Range::line(0.0, a.scale).with_hump(b.location, b.scale);
        let integral = integrate_line(|x| a.log_density(x) + b.log_density(x), &range);
        integral.map(|integral| integral.log).map_err(|fault| {
            Error::Unsupported(format!("these student-t emissions cannot be compared: {fault}"))
        })
    }
}
