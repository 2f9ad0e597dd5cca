//! The information that the data would hold if its states were seen.
//!
//! It is minus the curvature of Q, the expected log-likelihood with the posteriors held still, and
//! is found by differences. Every coordinate is measured in its own small step.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::{Chart, Scale};
use crate::hmm::Graph;
use crate::{Alignment, Emission, Learn, Result, Sequences};

/// A step changes a frame's log score by about this much.
const STEP: f64 = 1.0 / 1024.0;
/// The most rounds of adjusting the steps of coordinates that have units.
const ADJUSTMENTS: usize = 8;

/// For each density, the coordinate that moves it. Densities share no parameter of their own, so
/// one pass over the data measures a coordinate of each.
pub(super) type Direction = Vec<Option<usize>>;

/// Some coordinates, each with a number of steps.
pub(super) type Moves<'a> = &'a [(usize, f64)];

/// A fitted model, ready to be differentiated.
pub(super) struct Probe<'a, E: Learn> {
    pub chart: &'a Chart<'a, E>,
    pub data: &'a Sequences<'a>,
    pub directions: Vec<Direction>,
    /// How many coordinates are the chain's.
    pub chain: usize,
    pub steps: Vec<f64>,
}

/// The gradient of Q, which by Fisher's identity is the log-likelihood's, and minus its curvature.
pub(super) struct Complete {
    pub gradient: Array1<f64>,
    pub information: Array2<f64>,
    /// The slopes of the chain's log probabilities (its coordinates × logs).
    pub slopes: Array2<f64>,
    /// What `information` holds beyond the curvature of those logs, when there are covariates.
    pub bend: Array2<f64>,
}

/// Each frame's change of score, or 0 where a density rules it out.
pub(super) fn score_changes<E: Emission>(
    emission: &E,
    frames: ArrayView2<f64>,
    before: &Array2<f64>,
) -> Array2<f64> {
    let mut changes = Array2::zeros(before.dim());
    emission.log_scores(frames, changes.view_mut());
    changes.zip_mut_with(before, |score, before| {
        *score = if (*score - before).is_finite() { *score - before } else { 0.0 };
    });
    changes
}

fn directions<E: Learn>(chart: &Chart<E>) -> Vec<Direction> {
    let emission = chart.hmm.emission();
    let (mut shared, mut own) = (Vec::new(), vec![Vec::new(); emission.densities()]);
    for (parameter, range) in chart.parameters.iter().zip(&chart.ranges).skip(chart.chain) {
        match parameter.owner.filter(|_| emission.memory() == 0) {
            Some(owner) => own[owner.index()].extend(range.clone()),
            None => shared.extend(range.clone().map(|at| vec![Some(at); emission.densities()])),
        }
    }
    let most = own.iter().map(Vec::len).max().unwrap_or(0);
    let each = (0..most).map(|place| own.iter().map(|own| own.get(place).copied()).collect());
    each.chain(shared).collect()
}

impl<'a, E: Learn> Probe<'a, E> {
    pub fn new(chart: &'a Chart<'a, E>, data: &'a Sequences<'a>) -> Result<Self> {
        let first = |(scale, at): (&Scale, &f64)| match scale {
            Scale::Units if *at != 0.0 => power_of_two(at.abs() * STEP),
            _ => STEP,
        };
        let steps = chart.scales().iter().zip(chart.origin()).map(first).collect();
        let chain = chart.ranges[chart.chain - 1].end;
        let mut probe = Self { chart, data, directions: directions(chart), chain, steps };
        probe.check_size()?;
        chart.hmm.log_likelihood(data)?;
        probe.size_effect_steps();
        for _ in 0..ADJUSTMENTS {
            if !probe.adjust_steps()? {
                break;
            }
        }
        Ok(probe)
    }

    fn size_effect_steps(&mut self) {
        let (hmm, frames) = (self.chart.hmm, self.data.frames());
        let Graph::Varying(logits) = hmm.graph() else { return };
        let regressors = logits.regressors(frames.slice(s![.., hmm.emission().columns()..]));
        let sizes = (regressors.pow2().sum_axis(Axis(0)) / frames.nrows() as f64).sqrt();
        let effects = (0..self.chain).filter(|&at| self.chart.scales()[at] == Scale::Units);
        for (at, &size) in effects.zip(sizes.iter().skip(1).cycle()) {
            self.steps[at] = power_of_two(STEP / if size > 0.0 { size } else { 1.0 });
        }
    }

    /// Brings the emission's steps nearer to [`STEP`]. Returns whether any moved far.
    fn adjust_steps(&mut self) -> Result<bool> {
        let has_units = |at: &usize| self.chart.scales()[*at] == Scale::Units;
        let directions = self.directions.iter().filter(|own| own.iter().flatten().any(has_units));
        let (mut bends, mut weights) = (vec![0.0; self.steps.len()], vec![0.0; self.steps.len()]);
        let gains =
            self.gains(directions.clone().flat_map(|own| [1.0, -1.0].map(|by| along(&[own], by))))?;
        for (index, direction) in directions.enumerate() {
            for (density, at) in entries(direction) {
                bends[at] -= gains[[2 * index + 1, density]] + gains[[2 * index + 2, density]];
                weights[at] += gains[[0, density]];
            }
        }
        let mut moved = false;
        for at in (0..self.steps.len()).filter(|at| has_units(at) && weights[*at] > 0.0) {
            let factor = STEP * (weights[at] / bends[at].abs()).sqrt();
            let factor = power_of_two(factor.clamp(STEP * STEP, 1.0 / STEP));
            self.steps[at] *= factor;
            moved |= !(0.25..=4.0).contains(&factor);
        }
        Ok(moved)
    }

    /// The point that some moves lead to.
    pub fn point(&self, moves: Moves) -> Vec<f64> {
        let mut point = self.chart.origin().to_vec();
        moves
            .iter()
            .for_each(|&(at, steps)| point[at] = self.chart.origin()[at] + steps * self.steps[at]);
        point
    }

    /// Each density's expected number of frames, then a row with its gain in Q for each move.
    fn gains(&self, moves: impl Iterator<Item = Vec<(usize, f64)>>) -> Result<Array2<f64>> {
        let emissions = moves.map(|moves| self.chart.emission(&self.point(&moves)));
        let (emissions, hmm) = (emissions.collect::<Result<Vec<_>>>()?, self.chart.hmm);
        let (rows, densities) = (1 + emissions.len(), hmm.emission().densities());
        let statistics =
            hmm.gather(self.data, Alignment::Soft, rows * densities, |frames, gammas, sums| {
                let mut before = Array2::zeros(gammas.dim());
                hmm.emission().log_scores(frames, before.view_mut());
                let changes = emissions.iter().map(|moved| score_changes(moved, frames, &before));
                let ones = std::iter::once(Array2::ones(gammas.dim()));
                for (changes, sums) in ones.chain(changes).zip(sums.chunks_exact_mut(densities)) {
                    add_weighted(sums, gammas, changes.view());
                }
            })?;
        let sums = hmm.sums(&statistics, rows * densities)?.emission.to_vec();
        Ok(Array2::from_shape_vec((rows, densities), sums).expect("the length is right"))
    }

    pub fn complete(&self) -> Result<Complete> {
        let size = self.steps.len();
        let (mut gradient, mut information) = (Array1::zeros(size), Array2::zeros((size, size)));
        self.add_emission(&mut gradient, &mut information)?;
        let (slopes, bend) = self.add_chain(&mut gradient, &mut information)?;
        Ok(Complete { gradient, information, slopes, bend })
    }

    fn add_emission(
        &self,
        gradient: &mut Array1<f64>,
        information: &mut Array2<f64>,
    ) -> Result<()> {
        let directions = &self.directions;
        // A direction with itself moves by one step, and so gives its own curvature.
        let with_earlier = |last: usize| {
            let pairs = directions[..=last].iter().map(|other| [&directions[last], other]);
            self.gains(pairs.flat_map(|pair| [1.0, -1.0].map(|by| along(&pair, by))))
        };
        let gains: Vec<_> =
            (0..directions.len()).into_par_iter().map(with_earlier).collect::<Result<_>>()?;
        let both =
            |a: usize, b: usize, k: usize| (gains[a][[2 * b + 1, k]], gains[a][[2 * b + 2, k]]);
        let bend = |a, b, density| both(a, b, density).0 + both(a, b, density).1;
        for (a, direction) in directions.iter().enumerate() {
            for (density, at) in entries(direction) {
                let (up, down) = both(a, a, density);
                gradient[at] += (up - down) / 2.0;
                information[[at, at]] -= up + down;
                for (b, other) in (0..a).filter_map(|b| Some((b, directions[b][density]?))) {
                    let mixed = (bend(a, b, density) - (up + down) - bend(b, b, density)) / 2.0;
                    information[[at, other]] -= mixed;
                    information[[other, at]] -= mixed;
                }
            }
        }
        Ok(())
    }
}

/// The nearest power of two, which adds to a coordinate without rounding.
fn power_of_two(value: f64) -> f64 {
    value.log2().round().exp2()
}

/// The densities that a direction moves, each with its coordinate.
pub(super) fn entries(direction: &Direction) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
    direction.iter().enumerate().filter_map(|(density, at)| Some((density, (*at)?)))
}

/// A move along all of some directions at once.
pub(super) fn along(directions: &[&Direction], steps: f64) -> Vec<(usize, f64)> {
    directions.iter().copied().flatten().flatten().map(|&at| (at, steps)).collect()
}

/// Adds each column's sum of `values`, weighted by the posteriors. `values` may repeat the
/// densities several times over.
pub(super) fn add_weighted(sums: &mut [f64], gammas: ArrayView2<f64>, values: ArrayView2<f64>) {
    let densities = gammas.ncols();
    let gammas = gammas.to_slice().expect("blocks are contiguous").chunks_exact(densities);
    for (gamma, values) in gammas.zip(values.outer_iter()) {
        let values = values.to_slice().expect("rows are contiguous").chunks_exact(densities);
        for (sums, values) in sums.chunks_exact_mut(densities).zip(values) {
            sums.iter_mut().zip(gamma).zip(values).for_each(|((sum, gamma), x)| *sum += gamma * x);
        }
    }
}
