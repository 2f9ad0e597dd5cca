//! Estimating the effects of covariates on transitions.
//!
//! Each state's arcs are a multinomial logistic regression. The statistics hold its gradient and
//! curvature, and an update is one Newton step. If that step would move no log odds by more than
//! M, the share ln(1 + M)/M of it is certain to gain, because the curvature of a logit changes by
//! at most a factor eᴹ on the way.

use std::ops::Range;

use hmm_kernels::linalg::solve;
use hmm_kernels::math::log_sum_exp;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::Rule;
use crate::hmm::Logits;
use crate::{
    ArcScores, Covariates, Dynamics, Error, Hmm, Learn, Regularisation, Result, Sequences,
    Transition,
};

/// The default prior gives the effect of one standard deviation of a covariate this precision. It
/// keeps effects finite when a covariate separates the transitions perfectly.
const DEFAULT_PRECISION: f64 = 0.01;
/// The most coefficients that one state's arcs may have.
const MOST_COEFFICIENTS: usize = 512;
/// Added to the scaled curvature, so that a direction without data stays still.
const DAMPING: f64 = 1e-9;

/// What an update needs to know about each regressor: 1, then the centred covariates.
#[derive(Clone, Debug, Default)]
pub(super) struct EffectRule {
    /// The largest absolute value in the data.
    reach: Vec<f64>,
    /// The precision of a normal prior on its coefficients.
    precision: Vec<f64>,
}

impl EffectRule {
    pub fn new<E: Learn>(
        hmm: &Hmm<E>,
        data: &Sequences,
        regularisation: &Regularisation,
    ) -> Result<Self> {
        let Dynamics::Covariates(covariates) = hmm.dynamics() else { return Ok(Self::default()) };
        let logits = Logits::new(hmm.automaton(), covariates)?;
        if logits.rows.iter().any(|arcs| coefficients(&logits, arcs) > MOST_COEFFICIENTS) {
            return Err(Error::Unsupported(format!(
                "a state's arcs may have {MOST_COEFFICIENTS} coefficients in all; use fewer states or covariates"
            )));
        }
        let regressors = logits.regressors(data.frames().slice(s![.., hmm.emission().columns()..]));
        let strength = regularisation.prior.map_or(DEFAULT_PRECISION, |weight| weight / 4.0);
        let mut precision =
            (regressors.pow2().sum_axis(Axis(0)) * (strength / data.rows().max(1) as f64)).to_vec();
        precision[0] = 0.0;
        Ok(Self {
            reach: regressors.fold_axis(Axis(0), 0.0, |most: &f64, x| most.max(x.abs())).to_vec(),
            precision,
        })
    }

    pub fn log_prior(&self, covariates: &Covariates) -> f64 {
        let penalty = |effects: &Vec<f64>| {
            effects
                .iter()
                .zip(&self.precision[1..])
                .map(|(effect, p)| p * effect * effect)
                .sum::<f64>()
        };
        -0.5 * covariates.effects.iter().map(penalty).sum::<f64>()
    }
}

fn coefficients(logits: &Logits, arcs: &Range<usize>) -> usize {
    arcs.len() * logits.coefficients.ncols()
}

/// The number of sums: for each state a gradient, then a curvature.
pub(super) fn sums(logits: &Logits) -> usize {
    logits.rows.iter().map(|arcs| coefficients(logits, arcs)).map(|size| size * (size + 1)).sum()
}

pub(super) fn accumulate(
    logits: &Logits,
    inputs: ArrayView2<f64>,
    taken: ArrayView2<f64>,
    mut sums: &mut [f64],
) {
    let (regressors, width) = (logits.regressors(inputs), logits.coefficients.ncols());
    let mut chances = Array2::zeros(taken.dim());
    logits.log_scores(inputs, chances.view_mut());
    hmm_kernels::math::exp_in_place(chances.as_slice_mut().expect("a new array is contiguous"));
    for arcs in &logits.rows {
        let size = coefficients(logits, arcs);
        let own = sums.split_off_mut(..size * (size + 1)).expect("the sums are the model's");
        let mut own =
            ndarray::ArrayViewMut2::from_shape((size + 1, size), own).expect("the length is right");
        let (taken, chances) =
            (taken.slice(s![.., arcs.clone()]), chances.slice(s![.., arcs.clone()]));
        let visits = taken.sum_axis(Axis(1)).insert_axis(Axis(1));
        own.row_mut(0)
            .scaled_add(1.0, &(&taken - &(&chances * &visits)).t().dot(&regressors).flatten());

        // Σ visits·(diag(p) − p·pᵀ) ⊗ z·zᵀ
        let spread = Array2::from_shape_fn((inputs.nrows(), size), |(t, c)| {
            chances[[t, c / width]] * regressors[[t, c % width]]
        });
        let weighted = (&spread * &visits).reversed_axes();
        let mut curvature = own.slice_mut(s![1.., ..]);
        curvature -= &weighted.dot(&spread);
        for (arc, block) in weighted.dot(&regressors).axis_chunks_iter(Axis(0), width).enumerate() {
            let place = arc * width..(arc + 1) * width;
            curvature.slice_mut(s![place.clone(), place]).scaled_add(1.0, &block);
        }
    }
}

/// The arcs of each state that has any, with its gradient (a row) above its curvature.
pub(crate) fn regressions<'a>(
    logits: &'a Logits,
    mut sums: &'a [f64],
) -> impl Iterator<Item = (&'a Range<usize>, ArrayView2<'a, f64>)> {
    logits.rows.iter().filter(|arcs| !arcs.is_empty()).map(move |arcs| {
        let size = coefficients(logits, arcs);
        let own = sums.split_off(..size * (size + 1)).expect("the sums are the model's");
        (arcs, ArrayView2::from_shape((size + 1, size), own).expect("the length is right"))
    })
}

pub(super) fn update<E: Learn>(
    logits: &Logits,
    sums: &[f64],
    rule: &Rule<E>,
    arcs: &mut [Transition],
    covariates: &mut Covariates,
) {
    for (range, own) in regressions(logits, sums) {
        let (arcs, old) =
            (&mut arcs[range.clone()], logits.coefficients.slice(s![range.clone(), ..]));
        let new =
            &old + &newton_step(own, old, arcs, &rule.arc_counts[range.clone()], &rule.effects);
        let total = log_sum_exp(new.column(0).to_vec());
        for ((arc, effects), new) in
            arcs.iter_mut().zip(&mut covariates.effects[range.clone()]).zip(new.outer_iter())
        {
            arc.probability = (new[0] - total).exp().max(f64::MIN_POSITIVE);
            *effects = new.slice(s![1..]).to_vec();
        }
    }
}

/// The change in one state's coefficients (arcs × regressors).
fn newton_step(
    sums: ArrayView2<f64>,
    old: ArrayView2<f64>,
    arcs: &[Transition],
    imagined: &[f64],
    rule: &EffectRule,
) -> Array2<f64> {
    let width = old.ncols();
    let (mut gradient, mut curvature) =
        (sums.row(0).to_owned(), sums.slice(s![1.., ..]).to_owned());
    // Imaginary transitions happen at the centre, where only the intercepts count.
    let (visits, total) =
        (imagined.iter().sum::<f64>(), arcs.iter().map(|arc| arc.probability).sum::<f64>());
    for (j, arc) in arcs.iter().enumerate() {
        let chance = arc.probability / total;
        gradient[j * width] += imagined[j] - visits * chance;
        for (l, other) in arcs.iter().enumerate() {
            curvature[[j * width, l * width]] +=
                visits * chance * (f64::from(j == l) - other.probability / total);
        }
        for (k, precision) in rule.precision.iter().enumerate() {
            gradient[j * width + k] -= precision * old[[j, k]];
            curvature[[j * width + k, j * width + k]] += precision;
        }
    }

    let reference = arcs.iter().position(|arc| arc.from == arc.to).unwrap_or(0);
    let free: Vec<_> = (0..gradient.len())
        .filter(|&c| c / width != reference && curvature[[c, c]] > f64::MIN_POSITIVE)
        .collect();
    let scales: Array1<f64> = free.iter().map(|&c| curvature[[c, c]].sqrt().recip()).collect();
    let system = Array2::from_shape_fn((free.len(), free.len()), |(r, c)| {
        curvature[[free[r], free[c]]] * scales[r] * scales[c] + if r == c { DAMPING } else { 0.0 }
    });
    let right = (gradient.select(Axis(0), &free) * &scales).insert_axis(Axis(1));
    let mut step = Array2::zeros(old.dim());
    if let Some(Ok(solution)) = (!free.is_empty()).then(|| solve(system.view(), right.view())) {
        free.iter()
            .zip(&solution.column(0) * &scales)
            .for_each(|(c, change)| step[[c / width, c % width]] = change);
    }

    let mut reach = 0.0f64;
    for (first, second) in
        step.outer_iter().flat_map(|first| step.outer_iter().map(move |second| (first, second)))
    {
        reach = reach.max((&first - &second).abs().dot(&ndarray::aview1(&rule.reach)));
    }
    step * if reach > 0.0 { reach.ln_1p() / reach } else { 0.0 }
}
