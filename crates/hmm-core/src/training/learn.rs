//! What training asks of an emission model.

use ndarray::{Array2, ArrayView2};
use rand::Rng;

use crate::{DensityId, Emission, Group, Parametric, Result, Sequences};

/// How to restrain an update, in terms that every family understands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Regularisation {
    /// The weight of the conjugate prior, in imaginary observations for each density, drawn from
    /// the data as a whole. `None` leaves it to the family, and 0 is maximum likelihood.
    pub prior: Option<f64>,
    /// The least spread of a density, as a share of the data's. `None` leaves it to the family.
    pub floor: Option<f64>,
    /// Parameters that keep their values.
    pub frozen: Vec<Group>,
}

impl Regularisation {
    /// Plain maximum likelihood: no prior and no floor.
    pub fn none() -> Self {
        Self { prior: Some(0.0), floor: Some(0.0), frozen: Vec::new() }
    }

    /// Whether a group keeps its values.
    pub fn freezes(&self, group: Group) -> bool {
        self.frozen.contains(&group)
    }
}

/// An emission model that expectation-maximisation can train.
///
/// Its statistics are a flat list of sums. Those gathered with one model from different frames
/// add, whichever thread, batch or machine gathered them.
pub trait Learn: Emission + Parametric + Clone {
    /// The priors, floors and frozen groups of an update, in the units of the data.
    type Rule: Clone + Send + Sync;

    /// Settles the rule for a data set. `data` has at least [`columns`](Emission::columns)
    /// columns and no lags; further columns are not the emission's.
    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<Self::Rule>;

    /// The number of sums.
    fn sums(&self) -> usize;

    /// Adds a block of frames to `sums`, weighted by `posteriors` (frames × densities). Both are
    /// laid out as for [`Emission::log_scores`].
    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]);

    /// A model whose expected log-likelihood plus [`log_prior`](Self::log_prior) is no lower,
    /// given sums that this model gathered. A density that got no data stays valid.
    fn update(&self, sums: &[f64], rule: &Self::Rule) -> Result<Self>;

    /// The log density of the rule's prior at these parameters, up to a constant.
    fn log_prior(&self, _rule: &Self::Rule) -> f64 {
        0.0
    }

    /// A model of the same shape to start training from, in which each density fits the frames
    /// assigned to it, whatever this model's free parameters are. Frozen groups are kept.
    fn seed(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rule: &Self::Rule,
        _rng: &mut dyn Rng,
    ) -> Result<Self> {
        // The second pass gathers its sums about means that are already right.
        self.fit_assigned(frames, assignment, rule)?.fit_assigned(frames, assignment, rule)
    }

    /// One update in which each frame belongs to one density.
    fn fit_assigned(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rule: &Self::Rule,
    ) -> Result<Self> {
        const BLOCK: usize = 256;
        let mut sums = vec![0.0; self.sums()];
        let frames = frames.as_standard_layout();
        for (block, owners) in
            frames.axis_chunks_iter(ndarray::Axis(0), BLOCK).zip(assignment.chunks(BLOCK))
        {
            let mut posteriors = Array2::zeros((owners.len(), self.densities()));
            for (row, owner) in owners.iter().enumerate() {
                posteriors[[row, owner.index()]] = 1.0;
            }
            self.accumulate(block, posteriors.view(), &mut sums);
        }
        self.update(&sums, rule)
    }
}
