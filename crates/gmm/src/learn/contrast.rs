//! A discriminative update: extended Baum-Welch, as Woodland and Povey (2002) set its step.

use hmm_core::{Error, Learn, Result};
use hmm_kernels::gaussian::Moments;

use crate::{Form, Mixtures, Tying};

/// A component keeps this many frames of its old self for each frame that it is pushed from.
const RESTRAINT: f64 = 2.0;
/// No variance falls below this share of itself in one update.
const LEAST_SHARE: f64 = 0.5;

impl Mixtures {
    /// Moves each mean and variance towards the frames behind `wanted` and away from those behind
    /// `unwanted`. Both are sums from [`accumulate`](Learn::accumulate), on complete frames.
    /// `inertia` is how many frames the present model counts as, and is above 0.
    pub fn contrasted(&self, wanted: &[f64], unwanted: &[f64], inertia: f64) -> Result<Self> {
        let (old, gaussians) = (&self.values, &self.gaussians());
        if (old.shape.form, old.shape.tying) != (Form::Diagonal, Tying::Separate) {
            return Err(Error::Unsupported("it needs separate diagonal covariances".into()));
        }
        let mut sums = wanted.iter().chain(unwanted);
        if [wanted.len(), unwanted.len()] != [self.sums(); 2] || !sums.all(|sum| sum.is_finite()) {
            return Err(Error::InvalidData("the statistics are another model's".into()));
        }
        let mut new = old.clone();
        let parts = new.means.chunks_mut(old.columns).zip(new.covariances.chunks_mut(old.columns));
        for (k, (means, variances)) in parts.enumerate() {
            let (towards, away) =
                (Moments::of(gaussians, wanted, k), Moments::of(gaussians, unwanted, k));
            let kept = inertia + RESTRAINT * away.count;
            let count = towards.count - away.count + kept;
            for (j, (mean, variance)) in means.iter_mut().zip(variances).enumerate() {
                let shift = (towards.first[j] - away.first[j]) / count;
                let square = (towards.second[j] - away.second[j] + kept * *variance) / count;
                *mean += shift;
                *variance = (square - shift * shift).max(LEAST_SHARE * *variance);
            }
        }
        new.build()
    }
}
