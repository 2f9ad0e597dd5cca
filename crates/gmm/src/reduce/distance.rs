//! The squared L2 distance from a mixture, and its gradient.

use hmm_kernels::linalg::{Singular, cholesky};
use hmm_kernels::math::log_sum_exp;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::component::Meeting;
use crate::{Component, Covariance};

/// ln ∫ f·g.
pub fn log_inner(f: &[Component], g: &[Component]) -> Result<f64, Singular> {
    let term = |a: &Component, b: &Component| {
        Ok(a.weight.ln() + b.weight.ln() + Meeting::of(a, b)?.log_overlap)
    };
    let terms = f.iter().flat_map(|a| g.iter().map(move |b| term(a, b)));
    Ok(log_sum_exp(terms.collect::<Result<Vec<_>, _>>()?))
}

/// The mixture to come near. Squared distances are in units of its squared norm, so that they
/// neither underflow nor depend on the units of the data.
pub struct Target<'a> {
    pub components: &'a [Component],
    log_unit: f64,
}

impl<'a> Target<'a> {
    pub fn new(components: &'a [Component]) -> Result<Self, Singular> {
        Ok(Self { components, log_unit: log_inner(components, components)? })
    }

    pub fn squared_distance(&self, f: &[Component], g: &[Component]) -> Result<f64, Singular> {
        let inner = |f, g| Ok((log_inner(f, g)? - self.log_unit).exp());
        Ok(inner(f, f)? + inner(g, g)? - 2.0 * inner(f, g)?)
    }
}

/// Free coordinates for the mixtures near a given one, which lies at 0.
///
/// A component (w, μ, L·Lᵀ) has the coordinates (a, u, T), which stand for a weight in proportion
/// to w·eᵃ, the mean μ + L·u and the covariance B·Bᵀ with B = L·(E + T). T is diagonal if L is.
pub struct Chart<'a> {
    target: &'a Target<'a>,
    centre: Vec<Component>,
    /// Each L; a diagonal one is a single row.
    roots: Vec<Array2<f64>>,
}

/// The derivatives of the distance by a component's log weight, mean and covariance.
struct Slope {
    log_weight: f64,
    mean: Array1<f64>,
    covariance: Covariance,
}

impl<'a> Chart<'a> {
    pub fn new(target: &'a Target<'a>, centre: Vec<Component>) -> Result<Self, Singular> {
        let roots = centre.iter().map(|component| match &component.covariance {
            Covariance::Diagonal(variances) => Ok(variances.sqrt().insert_axis(Axis(0))),
            Covariance::Full(matrix) => cholesky(matrix.view()),
        });
        Ok(Self { target, roots: roots.collect::<Result<_, _>>()?, centre })
    }

    fn columns(&self) -> usize {
        self.roots[0].ncols()
    }

    /// The number of coordinates of one component.
    fn stride(&self) -> usize {
        1 + self.columns() + self.roots[0].len()
    }

    pub fn origin(&self) -> Array1<f64> {
        Array1::zeros(self.centre.len() * self.stride())
    }

    /// A component's a and u, and its B.
    fn split<'p>(
        &self,
        point: &'p Array1<f64>,
        k: usize,
    ) -> (f64, ArrayView1<'p, f64>, Array2<f64>) {
        let own = point.slice(s![k * self.stride()..(k + 1) * self.stride()]);
        let (head, tail) = own.split_at(Axis(0), 1 + self.columns());
        let root = &self.roots[k];
        let t: ArrayView2<f64> =
            tail.into_shape_with_order(root.dim()).expect("the length is right");
        let change = if root.nrows() == 1 { root * &t } else { root.dot(&t) };
        (head[0], head.slice_move(s![1..]), change + root)
    }

    /// The mixture at a point. It has the target's mass.
    pub fn components(&self, point: &Array1<f64>) -> Vec<Component> {
        let component = |(k, (centre, root)): (usize, (&Component, &Array2<f64>))| {
            let (a, u, b) = self.split(point, k);
            let (step, covariance) = match root.nrows() {
                1 => (&root.row(0) * &u, Covariance::Diagonal(b.row(0).pow2())),
                _ => (root.dot(&u), Covariance::Full(b.dot(&b.t()))),
            };
            Component { weight: centre.weight * a.exp(), mean: step + &centre.mean, covariance }
        };
        let mut parts: Vec<_> =
            self.centre.iter().zip(&self.roots).enumerate().map(component).collect();
        let scale = mass(self.target.components) / mass(&parts);
        parts.iter_mut().for_each(|part| part.weight *= scale);
        parts
    }

    /// The squared distance at a point, and its gradient.
    pub fn distance(&self, point: &Array1<f64>) -> Result<(f64, Array1<f64>), Singular> {
        let (parts, mut distance) = (self.components(point), 1.0);
        let slopes = parts.iter().map(|part| self.slope(part, &parts, &mut distance));
        let slopes = slopes.collect::<Result<Vec<_>, _>>()?;
        let common = slopes.iter().map(|slope| slope.log_weight).sum::<f64>() / mass(&parts);
        let mut gradient = Vec::with_capacity(point.len());
        for (k, (slope, root)) in slopes.iter().zip(&self.roots).enumerate() {
            let b = self.split(point, k).2 * 2.0;
            let (by_u, by_t) = match root.nrows() {
                1 => (&slope.mean * &root.row(0), b * root * slope.covariance.variances()),
                _ => (root.t().dot(&slope.mean), root.t().dot(&slope.covariance.matrix()).dot(&b)),
            };
            gradient.push(slope.log_weight - common * parts[k].weight);
            gradient.extend(by_u.into_iter().chain(by_t));
        }
        Ok((distance, gradient.into()))
    }

    /// Also adds the component's terms of ⟨g,g⟩ − 2⟨g,f⟩ to `distance`. The logarithm of an overlap
    /// has the derivatives p = S⁻¹·d by the mean and ½·(p·pᵀ − S⁻¹) by the covariance.
    fn slope(
        &self,
        own: &Component,
        parts: &[Component],
        distance: &mut f64,
    ) -> Result<Slope, Singular> {
        let zeros = Array1::zeros(self.columns());
        let mut slope =
            Slope { log_weight: 0.0, covariance: own.covariance.like(zeros.clone()), mean: zeros };
        for (others, factor, rate) in [(parts, 1.0, 2.0), (self.target.components, -2.0, -2.0)] {
            for other in others {
                let Meeting { log_overlap, pull, precision } = Meeting::of(own, other)?;
                let overlap =
                    own.weight * other.weight * (log_overlap - self.target.log_unit).exp();
                *distance += factor * overlap;
                slope.log_weight += rate * overlap;
                slope.mean.scaled_add(rate * overlap, &pull);
                let bend = precision.outer_like(&pull).plus(-1.0, &precision);
                slope.covariance = slope.covariance.plus(0.5 * rate * overlap, &bend);
            }
        }
        Ok(slope)
    }
}

fn mass(components: &[Component]) -> f64 {
    components.iter().map(|component| component.weight).sum()
}
