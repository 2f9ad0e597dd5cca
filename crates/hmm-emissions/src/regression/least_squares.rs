//! Weighted least squares on sums of products, with coefficients that states may share.
//!
//! Every step is a correction fitted to the residuals of the present coefficients. Rounding in the
//! products of the inputs can therefore slow the fit, but does not move its result.

use hmm_kernels::linalg::{cholesky, invert_lower};
use ndarray::{Array2, ArrayView2};

use super::noise::Noise;

/// Added to the diagonal, as a share of it, so that collinear inputs get a finite step.
const DAMPING: f64 = 1e-12;

/// Σ weight·v·vᵀ for each of several densities, where v holds the inputs and then the residuals.
/// The first input is the constant 1.
pub struct Moments {
    /// Lower triangles of square matrices.
    sums: Vec<f64>,
    inputs: usize,
    size: usize,
}

impl Moments {
    pub fn new(sums: Vec<f64>, inputs: usize, responses: usize) -> Self {
        Self { sums, inputs, size: inputs + responses }
    }

    /// The sum of the products of two variables.
    #[inline]
    pub fn get(&self, density: usize, i: usize, j: usize) -> f64 {
        self.sums[(density * self.size + i.max(j)) * self.size + i.min(j)]
    }

    /// The sums of the products of two lists of variables.
    pub fn block(&self, density: usize, rows: &[usize], columns: &[usize]) -> Array2<f64> {
        let entry = |(i, j): (usize, usize)| self.get(density, rows[i], columns[j]);
        Array2::from_shape_fn((rows.len(), columns.len()), entry)
    }

    /// The places of the residuals.
    pub fn residuals(&self) -> Vec<usize> {
        (self.inputs..self.size).collect()
    }

    /// The totals of the densities whose numbers are the same modulo `groups`.
    pub fn pooled(&self, groups: usize) -> Self {
        let mut sums = vec![0.0; groups * self.size * self.size];
        for more in self.sums.chunks_exact(sums.len()) {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        Self { sums, ..*self }
    }

    /// Makes these the moments in which `factor` times one variable is added to another.
    #[inline]
    pub fn add(&mut self, density: usize, target: usize, factor: f64, source: usize) {
        let size = self.size;
        let sums = &mut self.sums[density * size * size..][..size * size];
        let at = |i: usize, j: usize| i.max(j) * size + i.min(j);
        let before = sums[at(target, source)];
        for other in (0..target).chain(target + 1..size) {
            sums[at(target, other)] += factor * sums[at(source, other)];
        }
        sums[at(target, target)] += factor * (before + sums[at(target, source)]);
    }

    /// Takes from the residuals what a step (inputs × responses) explains.
    pub fn explain(&mut self, density: usize, inputs: &[usize], step: ArrayView2<f64>) {
        for ((k, response), &change) in step.indexed_iter() {
            self.add(density, self.inputs + response, -change, inputs[k]);
        }
    }
}

/// gram⁻¹·right, slightly shortened. An input that is always 0 gets 0.
pub fn solve_damped(mut gram: Array2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    gram.diag_mut().mapv_inplace(|x| if x > f64::MIN_POSITIVE { x + DAMPING * x } else { 1.0 });
    match cholesky(gram.view()).and_then(|factor| invert_lower(factor.view())) {
        Ok(whitener) => whitener.t().dot(&whitener.dot(&right)),
        Err(_) => Array2::zeros(right.dim()),
    }
}

/// Each state's step for the coefficients of its `own` inputs and then of the `shared` ones, with a
/// row for each input and a column for each response.
pub fn steps(
    moments: &Moments,
    noises: &[Noise],
    own: &[usize],
    shared: &[usize],
) -> Vec<Array2<f64>> {
    let rest = [shared, &moments.residuals()].concat();
    // Regressing the rest on a state's own inputs leaves a problem in the shared ones alone.
    let (mut slopes, mut reduced) = (Vec::new(), Vec::new());
    for state in 0..noises.len() {
        let (mut cross, mut left) =
            (moments.block(state, own, &rest), moments.block(state, shared, &rest));
        if !own.is_empty() {
            cross = solve_damped(moments.block(state, own, own), cross.view());
            left -= &moments.block(state, shared, own).dot(&cross);
        }
        slopes.push(cross);
        reduced.push(left);
    }
    let common = shared_step(&reduced, noises);
    let step = |slopes: Array2<f64>| {
        let (on_shared, on_residuals) = slopes.view().split_at(ndarray::Axis(1), shared.len());
        ndarray::concatenate![ndarray::Axis(0), &on_residuals - on_shared.dot(&common), common]
    };
    slopes.into_iter().map(step).collect()
}

/// The best step in the direction that would be exact if all states' covariances were in proportion,
/// as they are when there is one response or one covariance. `reduced` holds, for each state, the
/// products of the shared inputs with themselves and then with the residuals.
fn shared_step(reduced: &[Array2<f64>], noises: &[Noise]) -> Array2<f64> {
    let (inputs, responses) = (reduced[0].nrows(), noises[0].precision.nrows());
    let (mut gram, mut gradient) =
        (Array2::zeros((inputs, inputs)), Array2::zeros((inputs, responses)));
    if inputs == 0 {
        return gradient;
    }
    let parts = || reduced.iter().map(|sums| sums.view().split_at(ndarray::Axis(1), inputs));
    let typical = noises[0].factor.dot(&noises[0].factor.t());
    for ((own_gram, cross), noise) in parts().zip(noises) {
        gram.scaled_add((&noise.precision * &typical).sum(), &own_gram);
        gradient += &cross.dot(&noise.precision);
    }
    let direction = solve_damped(gram, gradient.view()).dot(&typical);
    let bend = |((gram, _), noise): ((ArrayView2<f64>, _), &Noise)| {
        (gram.dot(&direction) * direction.dot(&noise.precision)).sum()
    };
    let length = (gradient * &direction).sum() / parts().zip(noises).map(bend).sum::<f64>();
    direction * if length > 0.0 && length.is_finite() { length } else { 0.0 }
}
