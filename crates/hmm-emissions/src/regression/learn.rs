//! Training a regression: the coefficients given the noise, then the noise given the coefficients.

use hmm_core::family::{Scales, sorted_sample};
use hmm_core::{DensityId, Emission, Error, Group, Learn, Regularisation, Result, Sequences};
use hmm_kernels::series::Series;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::Rng;

use super::design::Design;
use super::least_squares::{Moments, steps};
use super::noise::floored;
use super::{Equation, Form, Regime, Regression, Term};
use crate::table::flat;

/// The number of frames, besides a few for each input, that place the floor and the prior.
const SAMPLE: usize = 256;
/// The default floor, as a share of the local variance that one regression for all states leaves.
const DEFAULT_SHARE: f64 = 1e-4;
/// The same for a shared covariance.
const SHARED_SHARE: f64 = 1e-10;
/// A mean square is known to about this share of the squares that it was computed from.
const RESOLUTION: f64 = 1e-13;
/// A regression that leaves less than this share of the variance is exact.
const EXACT: f64 = 1e-20;
/// Sums of less weight than this have lost their precision to underflow.
const LEAST_WEIGHT: f64 = 1e-200;

/// How a [`Regression`] is updated.
#[derive(Clone, Debug, PartialEq)]
pub struct RegressionRule {
    centre: Array1<f64>,
    /// The least variance of each response's noise.
    floor: Array1<f64>,
    frozen: Vec<Group>,
    /// The prior's imaginary frames, and their weight in each density.
    imagined: Option<(Array2<f64>, Array2<f64>)>,
}

/// A column of a term that an update changes.
pub struct Slot {
    pub term: Term,
    column: usize,
    /// What is taken from its input, the level making up for it.
    shift: f64,
}

impl Regression {
    /// Frames with all their inputs, evenly spaced through the data.
    fn sample_frames(&self, data: &Sequences) -> Result<Array2<f64>> {
        let width = self.columns() * (self.lags() + 1);
        let (rows, mut frames) = (self.rows_with_lags(data), Vec::new());
        let step = rows.clone().count().div_ceil(SAMPLE + 4 * width).max(1);
        let mut due = 0;
        for (position, row) in rows.enumerate() {
            if position >= due {
                let start = frames.len();
                self.append_frame(data, (row, 0), &mut frames);
                let frame = &frames[start..];
                if self.has_inputs(frame) && frame[..self.responses()].iter().any(|x| !x.is_nan()) {
                    due += step;
                } else {
                    frames.truncate(start);
                }
            }
        }
        if frames.is_empty() {
            return Err(Error::InvalidData(format!(
                "no row has a value together with its {} lags and {} regressors; use fewer",
                self.equation.lags, self.equation.regressors
            )));
        }
        Ok(Array2::from_shape_vec((frames.len() / width, width), frames).expect("whole frames"))
    }

    /// This model with each state's level and variance those of the data as a whole.
    pub(super) fn spread_over(&self, data: &Sequences) -> Result<Self> {
        hmm_core::refuse_infinite(data.frames())?;
        Self::white(self.equation.clone(), self.regimes.len(), self.sample_frames(data)?.view())
    }

    /// White noise about the medians of some frames.
    fn white(equation: Equation, states: usize, frames: ArrayView2<f64>) -> Result<Self> {
        let columns = frames.ncols() / (equation.lags + 1);
        let mut regime = Regime::standard(&equation, columns - equation.regressors);
        let mut centre = Array1::zeros(columns);
        for column in 0..columns {
            let sample = sorted_sample(frames.column(column));
            centre[column] = sample.get(sample.len() / 2).copied().unwrap_or(0.0);
            if column < regime.level.nrows() {
                regime.level[[column, 0]] = centre[column];
                regime.covariance[[column, column]] =
                    Scales::of(sample.into_iter()).or_unit().overall;
            }
        }
        Self::assemble(equation, vec![regime; states], centre)
    }

    /// The scales of what one regression for all states leaves of each response, and the columns'
    /// medians.
    fn unexplained(&self, frames: ArrayView2<f64>) -> Result<(Vec<Scales>, Array1<f64>)> {
        let equation = Equation { form: Form::Intercept, diagonal: true, ..self.equation.clone() };
        let white = Self::white(equation, 1, frames)?;
        let (centre, floor) = (white.centre.clone(), Array1::zeros(self.responses()));
        let rule = RegressionRule { centre, floor, frozen: vec![Group::Variances], imagined: None };
        let pooled = white.fit_assigned(frames, &vec![DensityId(0); frames.nrows()], &rule)?;
        let scales = |response: usize| {
            let residual = |frame: ArrayView1<f64>| {
                frame[response] - pooled.expected(DensityId(0), flat(frame), response)
            };
            let left = Scales::of(frames.outer_iter().map(residual));
            // An exact fit leaves only rounding, which is no scale.
            let own = Scales::of(frames.column(response).iter().copied());
            if left.overall > EXACT * own.local && own.local > 0.0 { left } else { own }
        };
        Ok(((0..self.responses()).map(scales).collect(), rule.centre))
    }

    /// The place among the inputs of what a slot multiplies.
    pub(super) fn input(&self, slot: &Slot, lag: usize) -> usize {
        match slot.term {
            Term::Ar => 1 + slot.column,
            Term::Coefficients => self.regressor_input(slot.column, lag),
            Term::Level | Term::Variance => 0,
        }
    }

    /// The free columns of some terms, those that switch first. The moments are of centred inputs,
    /// and are changed to those of the raw ones where the level cannot make up for the centre.
    fn slots(&self, terms: &[Term], rule: &RegressionRule, moments: &mut Moments) -> Vec<Slot> {
        let (equation, responses) = (&self.equation, self.responses());
        let free = |term: Term| !rule.frozen.contains(&term.group());
        let mut slots = Vec::new();
        for &term in terms.iter().filter(|&&term| free(term)) {
            let makes_up =
                free(Term::Level) && (equation.switches(Term::Level) || !equation.switches(term));
            for column in 0..equation.dim(term, responses).1 {
                let shift = match term {
                    Term::Ar if equation.form == Form::Intercept => self.centre[column % responses],
                    Term::Coefficients => self.centre[responses + column],
                    _ => 0.0,
                };
                let slot = Slot { term, column, shift: if makes_up { shift } else { 0.0 } };
                for lag in (0..=equation.lagged_means()).filter(|_| slot.shift != shift) {
                    let input = self.input(&slot, lag);
                    (0..self.densities()).for_each(|density| moments.add(density, input, shift, 0));
                }
                slots.push(slot);
            }
        }
        slots.sort_by_key(|slot| !equation.switches(slot.term));
        slots
    }

    /// Each state's step for slots whose inputs are the same whatever the other parameters. It is
    /// taken from the residuals in `moments`.
    fn linear_steps(&self, slots: &[Slot], moments: &mut Moments) -> Vec<Array2<f64>> {
        let inputs: Vec<_> = slots.iter().map(|slot| self.input(slot, 0)).collect();
        let (own, shared) =
            inputs.split_at(slots.partition_point(|slot| self.equation.switches(slot.term)));
        let steps = steps(&moments.pooled(self.regimes.len()), &self.noises, own, shared);
        for (density, step) in steps.iter().cycle().take(self.densities()).enumerate() {
            moments.explain(density, &inputs, step.view());
        }
        steps
    }

    fn update_coefficients(&self, moments: &mut Moments, rule: &RegressionRule) -> Vec<Regime> {
        let mut regimes = self.regimes.clone();
        let stages: &[&[Term]] = match self.equation.lagged_means() {
            0 => &[&[Term::Level, Term::Ar, Term::Coefficients]],
            _ => &[&[Term::Ar], &[Term::Level, Term::Coefficients]],
        };
        for (stage, terms) in stages.iter().enumerate() {
            let slots = self.slots(terms, rule, moments);
            let steps = match stage {
                _ if slots.is_empty() => continue,
                0 => self.linear_steps(&slots, moments),
                _ => self.mean_steps(&regimes, &slots, moments),
            };
            for (regime, step) in regimes.iter_mut().zip(steps) {
                for ((k, response), change) in step.indexed_iter() {
                    regime.term_mut(slots[k].term)[[response, slots[k].column]] += change;
                    regime.level[[response, 0]] -= change * slots[k].shift;
                }
            }
        }
        regimes
    }

    /// The next covariance of each group of states, from their moments before and after the step.
    fn update_noise(&self, moments: [Moments; 2], rule: &RegressionRule, regimes: &mut [Regime]) {
        let ([before, after], residuals) = (&moments, moments[0].residuals());
        let members = if self.equation.switches(Term::Variance) { 1 } else { regimes.len() };
        for (group, regimes) in regimes.chunks_mut(members).enumerate() {
            let weight = after.get(group, 0, 0);
            let square = after.block(group, &residuals, &residuals) / weight;
            let floor = Array1::from_shape_fn(residuals.len(), |i| {
                let rounding = RESOLUTION * before.get(group, residuals[i], residuals[i]) / weight;
                rule.floor[i].max(rounding)
            });
            let next =
                floored(square, floor.view(), regimes[0].covariance.view(), self.equation.diagonal);
            if let Some(next) = next.filter(|next| weight > LEAST_WEIGHT && next.sum().is_finite())
            {
                regimes.iter_mut().for_each(|regime| regime.covariance.assign(&next));
            }
        }
    }
}

impl Learn for Regression {
    type Rule = RegressionRule;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<RegressionRule> {
        let frames = self.sample_frames(data)?;
        let (scales, centre) = self.unexplained(frames.view())?;
        // A shared covariance cannot close in on a few frames, or on a repeated value.
        let floor = |scales: Scales| match self.equation.switches(Term::Variance) {
            true => scales.floor(regularisation.floor, DEFAULT_SHARE),
            false => Scales { grain: 0.0, ..scales }.floor(regularisation.floor, SHARED_SHARE),
        };
        // A state's imaginary frames follow a long stay in it.
        let stays =
            |density| (1..=self.memory()).all(|l| self.state(density, l) == self.state(density, 0));
        let imagined = regularisation.prior.filter(|&weight| weight > 0.0).map(|weight| {
            let each =
                |(_, density)| if stays(density) { weight / frames.nrows() as f64 } else { 0.0 };
            let weights = Array2::from_shape_fn((frames.nrows(), self.densities()), each);
            (frames, weights)
        });
        let floor = scales.into_iter().map(floor).collect();
        Ok(RegressionRule { centre, floor, frozen: regularisation.frozen.clone(), imagined })
    }

    fn sums(&self) -> usize {
        self.densities() * (self.inputs() + self.responses()).pow(2)
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        let runs = flat(posteriors).chunks(Series::RUN * self.densities());
        for (frames, posteriors) in frames.axis_chunks_iter(Axis(0), Series::RUN).zip(runs) {
            Design::new(self, frames).accumulate(posteriors, sums);
        }
    }

    fn update(&self, sums: &[f64], rule: &RegressionRule) -> Result<Self> {
        let mut sums = sums.to_vec();
        if let Some((frames, weights)) = &rule.imagined {
            self.accumulate(frames.view(), weights.view(), &mut sums);
        }
        let mut moments = Moments::new(sums, self.inputs(), self.responses());
        let groups = if self.equation.switches(Term::Variance) { self.regimes.len() } else { 1 };
        let before = moments.pooled(groups);
        let mut regimes = self.update_coefficients(&mut moments, rule);
        if !rule.frozen.contains(&Group::Variances) {
            self.update_noise([before, moments.pooled(groups)], rule, &mut regimes);
        }
        Self::assemble(self.equation.clone(), regimes, rule.centre.clone())
    }

    fn log_prior(&self, rule: &RegressionRule) -> f64 {
        rule.imagined.as_ref().map_or(0.0, |(frames, weights)| {
            let mut scores = Array2::zeros(weights.dim());
            self.log_scores(frames.view(), scores.view_mut());
            (scores * weights).sum()
        })
    }

    /// Only the present state of a history is heeded. In Hamilton's form the lags' coefficients
    /// start at 0, since the means must be placed before deviations from them mean anything.
    fn seed(
        &self,
        frames: ArrayView2<f64>,
        assignment: &[DensityId],
        rule: &RegressionRule,
        _rng: &mut dyn Rng,
    ) -> Result<Self> {
        let (mut model, mut rule) = (self.clone(), rule.clone());
        let history: usize =
            (0..=self.memory() as u32).map(|age| self.regimes.len().pow(age)).sum();
        let stay = |density: &DensityId| DensityId::new(self.state(density.index(), 0) * history);
        let assignment: Vec<_> = assignment.iter().map(stay).collect();
        model.centre = rule.centre.clone();
        if self.memory() > 0 && !rule.frozen.contains(&Group::Coefficients) {
            model.regimes.iter_mut().for_each(|regime| regime.ar.fill(0.0));
            rule.frozen.push(Group::Coefficients);
        }
        model.fit_assigned(frames, &assignment, &rule)?.fit_assigned(frames, &assignment, &rule)
    }
}
