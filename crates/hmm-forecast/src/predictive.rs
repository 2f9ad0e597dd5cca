//! The distribution of the next value: a mixture of Student's t.

use hmm_core::family::Distribution;
use hmm_emissions::StudentT;
use hmm_kernels::math::log_sum_exp;

/// With so many degrees of freedom, a density is a Gaussian's to about six digits.
const GAUSSIAN: f64 = 1e6;

/// The exact distribution of a value one step ahead.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictive {
    /// The chances and the laws of (value − centre)/unit.
    parts: Vec<(f64, StudentT)>,
    centre: f64,
    unit: f64,
}

impl Predictive {
    pub(crate) fn new(
        parts: impl Iterator<Item = (f64, StudentT)>,
        centre: f64,
        unit: f64,
    ) -> Self {
        Self { parts: parts.collect(), centre, unit }
    }

    pub(crate) fn gaussian(mean: f64, deviation: f64) -> Self {
        Self::new(
            [(1.0, StudentT::from_parameters(&[0.0, 1.0, GAUSSIAN]))].into_iter(),
            mean,
            deviation,
        )
    }

    fn expect(&self, of: impl Fn(&StudentT) -> f64) -> f64 {
        self.parts.iter().map(|(chance, law)| chance * of(law)).sum()
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.centre + self.unit * self.expect(StudentT::location)
    }

    /// The logarithm of the density at a value.
    pub fn log_density(&self, value: f64) -> f64 {
        let z = (value - self.centre) / self.unit;
        log_sum_exp(self.parts.iter().map(|(chance, law)| chance.ln() + law.log_density(z)))
            - self.unit.ln()
    }

    /// The chance of no more than a value.
    pub fn cumulative(&self, value: f64) -> f64 {
        self.below((value - self.centre) / self.unit)
    }

    fn below(&self, z: f64) -> f64 {
        self.expect(|law| law.cumulative(z).map_or(f64::NAN, |chances| chances.0))
    }

    /// The value that has a `chance` below it.
    pub fn quantile(&self, chance: f64) -> f64 {
        // Halving an interval of the inverse hyperbolic sine reaches any tail.
        let (mut low, mut high) = (-40.0f64, 40.0);
        for _ in 0..50 {
            let middle = low.midpoint(high);
            if self.below(middle.sinh()) < chance { low = middle } else { high = middle }
        }
        self.centre + self.unit * low.midpoint(high).sinh()
    }

    /// E max(value − X, 0).
    pub fn shortfall(&self, value: f64) -> f64 {
        let z = (value - self.centre) / self.unit;
        self.unit
            * self.expect(|law| {
                let (offset, freedom) = (z - law.location(), law.freedom());
                let tail = (freedom * law.scale().powi(2) + offset * offset) / (freedom - 1.0);
                offset * law.cumulative(z).map_or(f64::NAN, |chances| chances.0)
                    + tail * law.log_density(z).exp()
            })
    }

    /// The continuous ranked probability score of an outcome: E|X − value| − ½E|X − X′|.
    pub fn crps(&self, value: f64) -> f64 {
        /// The trapezoid rule's step, and its nodes on each side. On the inverse hyperbolic sine it
        /// converges faster than any power.
        const RULE: (f64, i32) = (0.3, 20);
        let (middle, width) = (self.expect(StudentT::location), self.expect(StudentT::scale));
        let node = |at: i32| {
            let place = f64::from(at) * RULE.0;
            let below = self.below(middle + width * place.sinh());
            below * (1.0 - below) * place.cosh()
        };
        let half_spread = self.unit * width * RULE.0 * (-RULE.1..=RULE.1).map(node).sum::<f64>();
        2.0 * self.shortfall(value) + self.mean() - value - half_spread
    }
}
