//! A model's parameters as flat lists, and their validation.

use std::f64::consts::TAU;
use std::ops::Range;

use hmm_core::{Error, Result, SUM_TOLERANCE};
use hmm_kernels::gaussian::Tables;
use hmm_kernels::linalg::{cholesky, invert_lower};
use ndarray::{ArrayView2, aview1};

use crate::{Component, Covariance, Form, Mixtures, Shape, Tying};

/// How far apart mirrored entries of a covariance may be, as a share of their columns' deviations.
const ASYMMETRY: f64 = 1e-6;

/// The parameters of all components, one after another, not yet checked. A shared covariance is
/// repeated.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Values {
    pub shape: Shape,
    pub columns: usize,
    /// The first component of each density, then the number of components.
    pub bounds: Vec<usize>,
    pub weights: Vec<f64>,
    pub means: Vec<f64>,
    pub covariances: Vec<f64>,
}

impl Values {
    pub fn width(&self) -> usize {
        self.shape.form.width(self.columns)
    }

    pub fn range(&self, density: usize) -> Range<usize> {
        self.bounds[density]..self.bounds[density + 1]
    }

    /// The components of each density.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> + '_ {
        self.bounds.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The runs of components that share a covariance.
    pub fn sharers(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let components = self.weights.len();
        let runs = match self.shape.tying {
            Tying::Separate => components,
            Tying::Components => self.ranges().len(),
            Tying::All => 1,
        };
        (0..runs).map(move |run| match self.shape.tying {
            Tying::Separate => run..run + 1,
            Tying::Components => self.range(run),
            Tying::All => 0..components,
        })
    }

    /// The density that a component belongs to.
    pub fn owner(&self, component: usize) -> usize {
        self.bounds.partition_point(|&first| first <= component) - 1
    }

    pub fn mean(&self, component: usize) -> &[f64] {
        &self.means[component * self.columns..][..self.columns]
    }

    pub fn covariance(&self, component: usize) -> &[f64] {
        &self.covariances[component * self.width()..][..self.width()]
    }

    pub fn variance(&self, component: usize, column: usize) -> f64 {
        self.covariance(component)[column * self.shape.form.diagonal_step(self.columns)]
    }

    /// Gives one covariance to a run of components.
    pub fn share(&mut self, sharers: Range<usize>, covariance: &[f64]) {
        let width = self.width();
        for own in self.covariances[sharers.start * width..sharers.end * width].chunks_mut(width) {
            own.copy_from_slice(covariance);
        }
    }

    /// A covariance from values that are laid out like this model's.
    pub fn unpack(&self, covariance: &[f64]) -> Covariance {
        match self.shape.form {
            Form::Full => Covariance::Full(square(covariance, self.columns).to_owned()),
            _ => Covariance::Diagonal(aview1(covariance).to_owned()),
        }
    }

    pub fn component(&self, component: usize) -> Component {
        Component {
            weight: self.weights[component],
            mean: aview1(self.mean(component)).to_owned(),
            covariance: self.unpack(self.covariance(component)),
        }
    }

    /// Lays out components, as full matrices if any has one.
    pub fn gather(densities: &[Vec<Component>]) -> Result<Self> {
        let all = || densities.iter().flatten();
        let columns = all().next().map_or(0, |component| component.mean.len());
        let full = all().any(|component| matches!(component.covariance, Covariance::Full(_)));
        let mut values = Self {
            shape: if full { Form::Full } else { Form::Diagonal }.into(),
            columns,
            bounds: vec![0],
            weights: all().map(|component| component.weight).collect(),
            means: all().flat_map(|component| &component.mean).copied().collect(),
            covariances: Vec::new(),
        };
        for (state, components) in densities.iter().enumerate() {
            for (position, Component { mean, covariance, .. }) in components.iter().enumerate() {
                let (rows, width) = match covariance {
                    Covariance::Diagonal(variances) => (variances.len(), variances.len()),
                    Covariance::Full(matrix) => matrix.dim(),
                };
                if [mean.len(), rows, width] != [columns; 3] {
                    return Err(Error::InvalidModel(format!(
                        "the first mean has {columns} values, but component {position} of state \
                         {state} has a mean of {} and a covariance of {rows} × {width}",
                        mean.len()
                    )));
                }
                if full {
                    values.covariances.extend(covariance.matrix());
                } else {
                    values.covariances.extend(covariance.variances());
                }
            }
            values.bounds.push(values.bounds[state] + components.len());
        }
        Ok(values)
    }

    fn fault(&self, component: usize, what: &str) -> Error {
        let state = self.owner(component);
        let position = component - self.bounds[state];
        Error::InvalidModel(format!("component {position} of state {state} {what}"))
    }

    fn check_weights(&self) -> Result<()> {
        for (state, range) in self.ranges().enumerate() {
            if range.is_empty() {
                return Err(Error::InvalidModel(format!("state {state} has no components")));
            }
            if let Some(k) = range.clone().find(|&k| !(0.0..).contains(&self.weights[k])) {
                let what =
                    format!("has the weight {}, which is not a probability", self.weights[k]);
                return Err(self.fault(k, &what));
            }
            let total: f64 = self.weights[range].iter().sum();
            if total > 1.0 + SUM_TOLERANCE {
                return Err(Error::InvalidModel(format!(
                    "the weights of state {state} add up to {total}, which is more than 1"
                )));
            }
        }
        Ok(())
    }

    /// Appends L⁻¹ for a component's covariance L·Lᵀ, and returns ln |L⁻¹|.
    fn whiten(&self, component: usize, whitening: &mut Vec<f64>) -> Result<f64> {
        let covariance = self.covariance(component);
        let mut variances = covariance.iter().step_by(self.shape.form.diagonal_step(self.columns));
        if let Some(variance) = variances.find(|v| !(v.is_normal() && **v > 0.0)) {
            let what = format!("has the variance {variance}, which is not a number above 0");
            return Err(self.fault(component, &what));
        }
        if self.shape.form == Form::Spherical && covariance.iter().any(|v| *v != covariance[0]) {
            return Err(self.fault(component, "has unequal variances in a spherical model"));
        }
        if self.shape.form != Form::Full {
            whitening.extend(covariance.iter().map(|variance| variance.sqrt().recip()));
            return Ok(log_product(whitening[whitening.len() - self.columns..].iter()));
        }
        let matrix = square(covariance, self.columns);
        let symmetric = matrix.indexed_iter().all(|((i, j), entry)| {
            (entry - matrix[[j, i]]).abs()
                <= ASYMMETRY * matrix[[i, i]].sqrt() * matrix[[j, j]].sqrt()
        });
        if !symmetric {
            return Err(self.fault(component, "has a covariance that is not symmetric"));
        }
        let inverse = cholesky(matrix)
            .and_then(|lower| invert_lower(lower.view()))
            .map_err(|_| self.fault(component, "has a covariance that is not positive definite"))?;
        whitening.extend(&inverse);
        Ok(log_product(inverse.diag().iter()))
    }

    /// Checks the parameters and prepares them for scoring.
    pub fn build(self) -> Result<Mixtures> {
        if self.weights.is_empty() || self.columns == 0 {
            let message = "a mixture model needs at least one state, component and column";
            return Err(Error::InvalidModel(message.into()));
        }
        self.check_weights()?;
        if let Some(at) = self.means.iter().position(|mean| !mean.is_finite()) {
            return Err(self.fault(at / self.columns, "has a mean that is not finite"));
        }
        let mut whitening = Vec::with_capacity(self.covariances.len());
        let log_weights: Vec<_> = self.weights.iter().map(|weight| weight.ln()).collect();
        let mut log_peaks = Vec::with_capacity(self.weights.len());
        for sharers in self.sharers() {
            let (first, width) = (sharers.start, self.width());
            let log_peak =
                self.whiten(first, &mut whitening)? - 0.5 * self.columns as f64 * TAU.ln();
            for component in sharers.clone().skip(1) {
                if self.covariance(component) != self.covariance(first) {
                    return Err(self.fault(component, "differs from the covariance it is tied to"));
                }
                whitening.extend_from_within(first * width..(first + 1) * width);
            }
            log_peaks.extend(log_weights[sharers].iter().map(|log_weight| log_weight + log_peak));
        }
        Ok(Mixtures { values: self, whitening, log_peaks, log_weights, tables: Tables::default() })
    }
}

/// Σ ln x in few logarithms, for factors whose squares are normal numbers.
pub(crate) fn log_product<'a>(factors: impl Iterator<Item = &'a f64>) -> f64 {
    const SAFE: Range<f64> = 1e-150..1e150;
    let (log, product) =
        factors.fold((0.0, 1.0), |(log, product), factor| match product * factor {
            product if SAFE.contains(&product) => (log, product),
            product => (log + f64::ln(product), 1.0),
        });
    log + product.ln()
}

pub(crate) fn square(values: &[f64], side: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((side, side), values).expect("the length is the side squared")
}
