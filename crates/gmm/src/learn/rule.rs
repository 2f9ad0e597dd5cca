//! Priors and floors.

use std::cell::LazyCell;

use hmm_core::{Error, Group, Regularisation, Result};
use ndarray::{Array1, Array2, ArrayView2};

use super::Beliefs;
use super::survey::{Survey, moments, without_zeros};
use crate::values::{log_product, square};
use crate::{Covariance, Form, Mixtures};

/// How [`Mixtures`] are updated. [`Learn::rule`](hmm_core::Learn::rule) makes one for a data set,
/// and it suits any model with the same columns and [`Form`].
///
/// The prior adds imaginary frames to each covariance and each weight. It leaves the means alone.
#[derive(Clone, Debug, PartialEq)]
pub struct MixturesRule {
    form: Form,
    columns: usize,
    /// The number of imaginary frames.
    pub(super) prior: f64,
    /// Their covariance, laid out like the model's; empty if there are none.
    pub(super) imagined: Vec<f64>,
    /// The least variance of each column; empty if there is no floor.
    pub(super) floors: Vec<f64>,
    pub(super) frozen: Vec<Group>,
    /// ln |Σ| for a covariance of the data's scale, which frees the log prior of units.
    log_volume: f64,
    pub(super) beliefs: Option<Beliefs>,
}

impl MixturesRule {
    /// The number of imaginary frames in the default prior.
    pub const DEFAULT_PRIOR: f64 = 0.01;
    /// The default floor, as a share of a column's variance where its values lie closest.
    pub const DEFAULT_FLOOR: f64 = 1e-6;

    pub(super) fn new(
        frames: ArrayView2<f64>,
        form: Form,
        settings: &Regularisation,
    ) -> Result<Self> {
        [settings.prior, settings.floor].into_iter().flatten().try_for_each(check_amount)?;
        let survey = LazyCell::new(|| Survey::of(frames));
        let overall = LazyCell::new(|| moments(frames).1);
        let local =
            LazyCell::new(|| survey.scales.iter().map(|own| own.local).collect::<Array1<_>>());
        let floors = match settings.floor {
            Some(0.0) => Vec::new(),
            Some(share) => (without_zeros(&overall, frames) * share).to_vec(),
            None => (without_zeros(&local, frames).iter().zip(&survey.scales))
                .map(|(local, own)| (Self::DEFAULT_FLOOR * local).max(own.grain))
                .collect(),
        };
        let prior = settings.prior.unwrap_or(Self::DEFAULT_PRIOR);
        let (mut imagined, mut log_volume) = (Vec::new(), 0.0);
        if prior > 0.0 {
            let scale = if settings.prior.is_some() { &*overall } else { &*local };
            log_volume = without_zeros(scale, frames).ln().sum();
            imagined = match (form, settings.prior) {
                (Form::Full, Some(_)) => Array2::from_diag(scale).into_iter().collect(),
                (Form::Full, None) => shrunk_covariance(&survey).into_iter().collect(),
                _ => scale.to_vec(),
            };
        }
        let (columns, frozen) = (frames.ncols(), settings.frozen.clone());
        let floors = levelled(floors, form);
        Ok(Self { form, columns, prior, imagined, floors, frozen, log_volume, beliefs: None })
    }

    /// This rule with `frames` imaginary frames of a given covariance as its prior, such as one
    /// pooled over several models.
    pub fn towards(self, covariance: &Covariance, frames: f64) -> Self {
        let imagined = match self.form {
            Form::Full => covariance.matrix().into_iter().collect(),
            _ => covariance.variances().to_vec(),
        };
        Self { prior: frames, imagined, ..self }
    }

    /// This rule with another prior in place of its own. [`log_prior`](hmm_core::Learn::log_prior)
    /// leaves that out, so it is for [`update`](hmm_core::Learn::update) alone.
    pub fn believing(self, beliefs: Beliefs) -> Self {
        Self { prior: 0.0, beliefs: Some(beliefs), ..self }
    }

    pub(super) fn check_suits(&self, model: &Mixtures) -> Result<()> {
        let prior_fits = self.prior == 0.0 || self.imagined.len() == model.values.width();
        if prior_fits && (self.form, self.columns) == (model.shape().form, model.values.columns) {
            return check_amount(self.prior);
        }
        Err(Error::InvalidData(
            "the rule is for other columns or another form of covariance".into(),
        ))
    }

    pub(super) fn learns(&self, group: Group) -> bool {
        !self.frozen.contains(&group)
    }

    /// τ·Σ ln w − ½·τ·Σ (ln |Σ| + tr(Σ⁻¹·S)), for τ imaginary frames of covariance S.
    pub(super) fn log_prior(&self, model: &Mixtures) -> f64 {
        if self.prior == 0.0 || self.check_suits(model).is_err() {
            return 0.0;
        }
        let values = &model.values;
        let weights: f64 = model.log_weights.iter().filter(|log| log.is_finite()).sum();
        let misfits = values.sharers().map(|sharers| {
            let whitening = model.whitening(sharers.start);
            let diagonal =
                whitening.iter().step_by(values.shape.form.diagonal_step(values.columns));
            let trace: f64 = if values.shape.form == Form::Full {
                let whitening = square(whitening, values.columns);
                (whitening.dot(&square(&self.imagined, values.columns)) * whitening).sum()
            } else {
                whitening.iter().zip(&self.imagined).map(|(w, s)| w * s * w).sum()
            };
            trace - 2.0 * log_product(diagonal) - self.log_volume
        });
        self.prior * (weights - 0.5 * misfits.sum::<f64>())
    }
}

fn check_amount(amount: f64) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&amount) {
        return Ok(());
    }
    Err(Error::Unsupported(format!("a prior or floor must be 0 or more, not {amount}")))
}

/// A spherical covariance has one floor, the mean of its columns'.
fn levelled(mut floors: Vec<f64>, form: Form) -> Vec<f64> {
    if form == Form::Spherical {
        let mean = floors.iter().sum::<f64>() / floors.len() as f64;
        floors.fill(mean);
    }
    floors
}

/// The data's covariance at its local scale. Where the data has no spread, neither has this: the
/// floor then gives every state the same variance there, whereas a prior would favour large states.
fn shrunk_covariance(survey: &Survey) -> Array2<f64> {
    let varying = survey.scales.iter().filter(|own| own.overall > 0.0);
    survey.covariance() * varying.map(|own| own.local / own.overall).fold(1.0, f64::min)
}
