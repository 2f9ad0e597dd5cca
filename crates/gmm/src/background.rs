//! A model of anything at all, against which a recogniser can answer "none of these".

use hmm_core::{DensityId, Emission, Result};
use ndarray::{Array1, ArrayView2, Axis, s};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Component, Covariance, Fitting, Mixtures};

const MOST_COMPONENTS: usize = 64;
const FRAMES_PER_COMPONENT: usize = 200;
/// A background needs no more frames than these, and no more updates.
const EFFORT: (usize, usize) = (40_000, 15);
/// One more component has this weight and so many times the data's variances. Far from all training
/// data it is likelier than any class.
const WIDE: (f64, f64) = (0.01, 4.0);
/// No frame leads or trails the background by more than this.
const FARTHEST: f64 = 15.0;
/// A pause's frames count like those of a visit of this length.
const USUAL_VISIT: f64 = 4.0;
/// The share of impostors that the threshold need not stop.
const PASSING: f64 = 0.05;
/// However badly the other classes fit, an impostor may trail the background by as little as this.
const IMPOSTOR: f64 = -2.0;

/// One mixture for the frames of all classes. A sequence's *lead* is the mean log-likelihood of its
/// frames under its class, less that under this mixture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Background {
    mixture: Mixtures,
    /// The least lead that is accepted, and that of a usual known sequence.
    threshold: f64,
    usual: f64,
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.retain(|value| value.is_finite());
    values.sort_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied()
}

impl Background {
    /// Fits the mixture to some of the frames. Until it is [calibrated](Self::calibrated), the
    /// threshold is 0.
    pub fn fit(frames: ArrayView2<f64>, rng: &mut dyn Rng) -> Result<Self> {
        let frames = frames.slice(s![..;frames.nrows().div_ceil(EFFORT.0).max(1), ..]);
        let components = (frames.nrows() / FRAMES_PER_COMPONENT).clamp(1, MOST_COMPONENTS);
        let fitting = Fitting { components, starts: 1, iterations: EFFORT.1, ..Fitting::default() };
        let (fitted, only) = (fitting.fit(frames, rng)?.mixture, DensityId(0));
        let mut components = fitted.components(only);
        components.iter_mut().for_each(|own| own.weight *= 1.0 - WIDE.0);
        let covariance = Covariance::Diagonal(&fitted.covariance(only).diag() * WIDE.1);
        components.push(Component { weight: WIDE.0, mean: fitted.mean(only), covariance });
        Ok(Self { mixture: Mixtures::new(vec![components])?, threshold: 0.0, usual: 1.0 })
    }

    /// Sets the threshold from some known sequences' leads under their own classes, and under the
    /// best of the others. It lies some `share` of the way from the highest of the second up to the
    /// lead that would `cost` a share of the first, and never above that. Without leads it is `None`.
    pub fn calibrated(
        self,
        known: Vec<f64>,
        impostors: Vec<f64>,
        (share, cost): (f64, f64),
    ) -> Option<Self> {
        let (usual, low) = (quantile(known.clone(), 0.5)?, quantile(known, cost)?);
        let high = quantile(impostors, 1.0 - PASSING).unwrap_or(IMPOSTOR).max(IMPOSTOR);
        let threshold = (high + share * (low - high)).min(low).min(usual - 0.1);
        Some(Self { threshold, usual, ..self })
    }

    /// Whether it is sound, and takes frames of so many columns.
    pub fn fits(&self, columns: usize) -> bool {
        (self.mixture.columns(), self.mixture.densities()) == (columns, 1)
            && self.threshold < self.usual
    }

    /// The log density of each frame.
    pub fn log_densities(&self, frames: ArrayView2<f64>) -> Result<Array1<f64>> {
        Ok(self.mixture.log_densities(frames)?.remove_axis(Axis(1)))
    }

    /// A sequence's lead, from each frame's density and its own lead. A visit to a density counts
    /// as the root of its frames, so that a path gains little by rushing through those that do not fit.
    /// A frame without a density lies in a pause, and counts only if the background explains it better.
    pub fn lead(frames: &[(Option<DensityId>, f64)]) -> f64 {
        let (mut total, mut weights) = (0.0, f64::MIN_POSITIVE);

        for visit in frames.chunk_by(|a, b| a.0 == b.0) {
            for &(density, lead) in visit.iter().filter(|own| own.0.is_some() || own.1 < 0.0) {
                let weight = density.map_or(USUAL_VISIT, |_| visit.len() as f64).sqrt().recip();
                (total, weights) =
                    (total + weight * lead.clamp(-FARTHEST, FARTHEST), weights + weight);
            }
        }
        total / weights
    }

    /// A lead on a scale that is 0 at the threshold, and 1 for a usual known sequence.
    pub fn familiarity(&self, lead: f64) -> f64 {
        ((lead - self.threshold) / (self.usual - self.threshold)).max(f64::NEG_INFINITY)
    }
}
