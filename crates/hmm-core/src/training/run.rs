//! One run of expectation-maximisation, an update at a time.

use super::leap::Leap;
use super::{Fit, Report, Rule, Statistics, Training};
use crate::{Alignment, Error, Hmm, Learn, Result, Sequences};

/// Leaps begin once an update gains more than this share of what the one before it did.
const SLOW: f64 = 0.2;
/// The first leap goes at most this many plain steps' worth, and the limit moves by this factor.
const STRIDE: f64 = 4.0;
/// A run that leaps has converged when this many updates together gain less than the tolerance.
const SETTLED: usize = 3;
/// A run creeps along a ridge, and is ended, when the first number of updates gain less than the
/// second number of tolerances.
const CREEPING: (usize, f64) = (16, 200.0);
/// Fewer frames than this have the tolerance of this many.
const LEAST_FRAMES: usize = 100;

/// A model and what it makes of the data.
struct Point<E> {
    model: Hmm<E>,
    statistics: Statistics,
    objective: f64,
}

/// A run in progress. Its objective never falls.
pub(crate) struct Run<'a, E: Learn> {
    training: &'a Training,
    data: &'a Sequences<'a>,
    rule: &'a Rule<E>,
    at: Point<E>,
    /// The model of which the present one is the plain update, if a leap may follow.
    before: Option<Hmm<E>>,
    /// The longest leap, once leaps have begun.
    reach: Option<f64>,
    report: Report,
}

impl<E: Learn> Point<E> {
    fn new(model: Hmm<E>, data: &Sequences, alignment: Alignment, rule: &Rule<E>) -> Result<Self> {
        let statistics = model.statistics(data, alignment)?;
        if statistics.left_out.len() == data.count() {
            return Err(model.trellis().impossible(data, 0));
        }
        let objective = statistics.log_likelihood + model.log_prior(rule);
        Ok(Self { model, statistics, objective })
    }
}

impl<'a, E: Learn> Run<'a, E> {
    /// Makes the first pass over the data.
    pub fn new(
        training: &'a Training,
        model: &Hmm<E>,
        data: &'a Sequences<'a>,
        rule: &'a Rule<E>,
    ) -> Result<Self> {
        if data.rows() == 0 {
            return Err(Error::InvalidData("there are no frames to train on".into()));
        }
        let at = Point::new(model.conformed(rule)?, data, training.alignment, rule)?;
        let report = Report {
            log_likelihood: at.statistics.log_likelihood,
            objectives: vec![at.objective],
            converged: false,
            left_out: at.statistics.left_out.clone(),
        };
        Ok(Self { training, data, rule, at, before: None, reach: None, report })
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn model(&self) -> &Hmm<E> {
        &self.at.model
    }

    pub fn objective(&self) -> f64 {
        self.at.objective
    }

    pub fn into_fit(self) -> Fit<E> {
        Fit { model: self.at.model, report: self.report }
    }

    pub fn is_over(&self) -> bool {
        self.report.converged || self.report.iterations() >= self.training.iterations
    }

    /// What the latest updates gained, or infinity if there have not been so many.
    pub fn gain(&self, updates: usize) -> f64 {
        let earlier = self.report.objectives.iter().nth_back(updates);
        earlier.map_or(f64::INFINITY, |earlier| self.at.objective - earlier)
    }

    /// Makes one update.
    pub fn step(&mut self) -> Result<()> {
        let next = self.at.model.update(&self.at.statistics, self.rule)?;
        let before = self.before.take();
        let leap = before.zip(self.reach).and_then(|(before, reach)| {
            Leap::along([&before, &self.at.model], &next, self.rule, reach)
        });
        let is_plain = leap.is_none();
        let point = match leap.and_then(|leap| self.land(leap)) {
            Some(point) => point,
            None => self.point(next)?,
        };
        // A sequence that has just become possible lowers the objective, yet is progress.
        let same_data = self.report.left_out == point.statistics.left_out;
        self.report.objectives.push(point.objective);
        self.report.log_likelihood = point.statistics.log_likelihood;
        self.report.left_out.clone_from(&point.statistics.left_out);
        self.before = is_plain.then_some(std::mem::replace(&mut self.at, point).model);
        self.report.converged = same_data && self.has_converged();
        let may_leap = self.training.accelerated && self.training.alignment == Alignment::Soft;
        if may_leap && self.gain(1) > SLOW * (self.gain(2) - self.gain(1)) {
            self.reach.get_or_insert(STRIDE);
        }
        Ok(())
    }

    fn point(&self, model: Hmm<E>) -> Result<Point<E>> {
        Point::new(model, self.data, self.training.alignment, self.rule)
    }

    /// Follows a leap with a plain update, and keeps the result if it gains and crosses no floor.
    fn land(&mut self, leap: Leap<E>) -> Option<Point<E>> {
        let landed = (leap.model.statistics(self.data, Alignment::Soft))
            .and_then(|statistics| self.point(leap.model.update(&statistics, self.rule)?))
            .ok()
            .filter(|point| point.objective >= self.at.objective && !leap.is_stuck(&point.model))
            .filter(|point| point.statistics.left_out == self.report.left_out);
        self.reach = self.reach.map(|reach| match landed {
            Some(_) => reach.max(leap.length * STRIDE),
            None => (leap.length / STRIDE).max(STRIDE / 2.0),
        });
        landed
    }

    fn has_converged(&self) -> bool {
        let frames = self.data.rows().max(LEAST_FRAMES);
        let tolerance = self.training.tolerance * frames as f64 / 1000.0;
        let (last, earlier) = (self.gain(1), self.gain(2) - self.gain(1));
        let to_come = match self.reach {
            _ if last <= f64::EPSILON * self.at.objective.abs() => 0.0,
            Some(_) => self.gain(SETTLED).abs(),
            // What is left if the gains keep shrinking at their latest rate.
            None if last < earlier && earlier.is_finite() => last / (1.0 - last / earlier),
            None => f64::INFINITY,
        };
        to_come < tolerance || self.gain(CREEPING.0).abs() < CREEPING.1 * tolerance
    }
}
