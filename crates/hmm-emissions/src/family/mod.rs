//! Any built-in family, chosen at run time.

mod kind;
mod learn;
mod overlap;

use std::ops::Range;

use gmm::Mixtures;
use hmm_core::family::{Distribution, Independent};
use hmm_core::{Categorical, Cumulative, DensityId, Emission, Result, Sample, Sequences};
use ndarray::{ArrayView2, ArrayViewMut2};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Gamma, Mixed, Multinomial, NegativeBinomial, Poisson, Regression, StudentT, VonMises};
pub use kind::Kind;
pub use learn::FamilyRule;

/// Declares the enum, its conversions, and `each!`, which runs an expression on whichever model it
/// holds.
macro_rules! families {
    ($($(#[$doc:meta])* $variant:ident($model:ty),)*) => {
        /// An emission model of any built-in family. It implements every emission trait, and is
        /// saved with its [`name`](Self::name) as `kind`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind", rename_all = "kebab-case")]
        #[serde(expecting = "an emission: an object with a `kind`")]
        #[non_exhaustive]
        pub enum Family {
            $($(#[$doc])* $variant($model),)*
        }

        $(impl From<$model> for Family {
            fn from(model: $model) -> Self {
                Self::$variant(model)
            }
        })*

        macro_rules! each {
            ($family:expr, $name:ident => $body:expr) => {
                match $family {
                    $(Family::$variant($name) => $body,)*
                }
            };
        }
        use each;
    };
}

families! {
    /// Symbols.
    Categorical(Categorical),
    /// Gaussians and their mixtures.
    GaussianMixture(Mixtures),
    /// Counts of several categories, given their total.
    Multinomial(Multinomial),
    /// Counts.
    Poisson(Independent<Poisson>),
    /// Counts that vary more than a Poisson's.
    NegativeBinomial(Independent<NegativeBinomial>),
    /// Numbers with heavy tails.
    StudentT(Independent<StudentT>),
    /// Amounts of 0 or more.
    Gamma(Independent<Gamma>),
    /// Angles.
    VonMises(Independent<VonMises>),
    /// Regressions and autoregressions.
    Regression(Regression),
    /// Columns of different families.
    Mixed(Mixed<Family>),
}

impl Family {
    /// The family's name in files and messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Categorical(_) => "categorical",
            Self::GaussianMixture(_) => "gaussian-mixture",
            Self::Multinomial(_) => "multinomial",
            Self::Poisson(_) => Poisson::NAME,
            Self::NegativeBinomial(_) => NegativeBinomial::NAME,
            Self::StudentT(_) => StudentT::NAME,
            Self::Gamma(_) => Gamma::NAME,
            Self::VonMises(_) => VonMises::NAME,
            Self::Regression(_) => "regression",
            Self::Mixed(_) => "mixed",
        }
    }

    /// The parts of a mixed model, or else this model alone, with the columns that each reads.
    /// None of them is mixed.
    pub fn parts(&self) -> Vec<(Range<usize>, &Self)> {
        let Self::Mixed(mixed) = self else { return vec![(0..self.columns(), self)] };
        let nested = mixed.layout().flat_map(|(outer, part)| {
            let shift =
                move |inner: Range<usize>| outer.start + inner.start..outer.start + inner.end;
            part.parts().into_iter().map(move |(inner, part)| (shift(inner), part))
        });
        nested.collect()
    }

    fn regressions(&self) -> impl Iterator<Item = (Range<usize>, &Regression)> {
        self.parts().into_iter().filter_map(|(columns, part)| match part {
            Self::Regression(regression) => Some((columns, regression)),
            _ => None,
        })
    }

    /// The columns that are given, not modelled.
    pub fn regressors(&self) -> Vec<usize> {
        self.regressions().flat_map(|(columns, model)| columns.skip(model.responses())).collect()
    }

    /// The rows that are [skipped](Regression::skipped_rows) by any regression, in ascending order.
    pub fn skipped_rows(&self, data: &Sequences) -> Vec<usize> {
        let each =
            self.regressions().map(|(columns, model)| model.skipped_rows_from(data, columns.start));
        let mut rows = each.collect::<Vec<_>>().concat();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

impl Emission for Family {
    #[inline]
    fn densities(&self) -> usize {
        each!(self, model => model.densities())
    }

    #[inline]
    fn columns(&self) -> usize {
        each!(self, model => model.columns())
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        each!(self, model => model.log_scores(frames, scores));
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        each!(self, model => model.check(frames))
    }

    fn probabilities(&self, frames: ArrayView2<f64>, probabilities: ArrayViewMut2<f64>) -> bool {
        each!(self, model => model.probabilities(frames, probabilities))
    }

    fn mass(&self, density: DensityId) -> f64 {
        each!(self, model => model.mass(density))
    }

    fn lags(&self) -> usize {
        each!(self, model => model.lags())
    }

    fn memory(&self) -> usize {
        each!(self, model => model.memory())
    }
}

impl Sample for Family {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        each!(self, model => model.sample(density, frame, rng));
    }

    fn alphabet(&self, column: usize) -> Option<&[String]> {
        each!(self, model => model.alphabet(column))
    }
}

impl Cumulative for Family {
    fn cumulative(&self, density: DensityId, frame: &[f64], column: usize) -> Option<(f64, f64)> {
        each!(self, model => model.cumulative(density, frame, column))
    }
}
