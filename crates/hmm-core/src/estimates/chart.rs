//! A model's free parameters as one vector without constraints.

use std::ops::Range;

use super::missing::Tabled;
use super::transform::{self, Scale};
use crate::{Emission, Error, Group, Hmm, Learn, Parameter, Result, Rule, StartRule};

/// Coordinates around one model. The chain's come first, then the emission's.
pub(crate) struct Chart<'a, E: Learn> {
    pub(super) hmm: &'a Hmm<E>,
    pub(super) rule: &'a Rule<E>,
    /// Every parameter, frozen or not.
    pub(super) parameters: Vec<Parameter>,
    /// How many of them are the chain's.
    pub(super) chain: usize,
    /// Each one's coordinates.
    pub(super) ranges: Vec<Range<usize>>,
    scales: Vec<Scale>,
    origin: Vec<f64>,
}

impl<E: Learn> Rule<E> {
    /// Whether training estimates a group, rather than keeping or deriving it.
    pub(super) fn estimates(&self, group: Group) -> bool {
        let settled = matches!(self.start, StartRule::Frozen | StartRule::Stationary);
        !(self.freezes(group) || (group == Group::Start && settled))
    }
}

impl<E: Learn> Hmm<E> {
    /// The number of values that training by a rule can choose freely. Frozen groups, structural
    /// zeros, a stationary start and the last of some probabilities do not count.
    pub fn free_parameters(&self, rule: &Rule<E>) -> usize {
        let mut scales = Vec::new();
        let parameters = self.chain_parameters().into_iter().chain(self.emission().parameters());
        parameters
            .filter(|parameter| rule.estimates(parameter.group))
            .for_each(|parameter| transform::push_scales(&parameter, &mut scales));
        scales.len()
    }
}

impl<'a, E: Learn> Chart<'a, E> {
    pub fn new(hmm: &'a Hmm<E>, rule: &'a Rule<E>) -> Result<Self> {
        let mut parameters = hmm.chain_parameters();
        let chain = parameters.len();
        parameters.extend(hmm.emission().parameters());
        let (mut ranges, mut scales, mut origin) = (Vec::new(), Vec::new(), Vec::new());
        for parameter in &parameters {
            let first = origin.len();
            if rule.estimates(parameter.group) {
                transform::push_scales(parameter, &mut scales);
                transform::push_coordinates(parameter, &parameter.values, &mut origin);
            }
            if !origin[first..].iter().all(|coordinate| coordinate.is_finite()) {
                let name = &parameter.name;
                return Err(Error::Unsupported(format!("a {name} lies outside its domain")));
            }
            ranges.push(first..origin.len());
        }
        Ok(Self { hmm, rule, parameters, chain, ranges, scales, origin })
    }

    /// The coordinates of the chart's own model.
    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    /// The scale of each coordinate.
    pub fn scales(&self) -> &[Scale] {
        &self.scales
    }

    /// The coordinates of another model of the same shape, if it has any.
    pub fn locate(&self, other: &Hmm<E>) -> Option<Vec<f64>> {
        let theirs = other.chain_parameters().into_iter().chain(other.emission().parameters());
        let mut point = Vec::with_capacity(self.origin.len());
        for ((own, range), theirs) in self.parameters.iter().zip(&self.ranges).zip(theirs) {
            if !range.is_empty() && own.values.len() == theirs.values.len() {
                transform::push_coordinates(own, &theirs.values, &mut point);
            }
        }
        (point.len() == self.origin.len() && point.iter().all(|x| x.is_finite())).then_some(point)
    }

    /// The model at a point.
    pub fn model(&self, point: &[f64]) -> Result<Hmm<E>> {
        self.chain(point, self.emission(point)?)
    }

    /// The emission at a point.
    pub(super) fn emission(&self, point: &[f64]) -> Result<E> {
        self.hmm.emission().with_parameters(&self.at(self.chain..self.parameters.len(), point))
    }

    /// The chain at a point, with any emission.
    pub(super) fn chain<F: Emission>(&self, point: &[f64], emission: F) -> Result<Hmm<F>> {
        self.hmm.with_chain(&self.at(0..self.chain, point), &self.rule.start, emission)
    }

    /// Every parameter at a point, a start that follows from the transitions included.
    pub(super) fn list(&self, point: &[f64]) -> Result<Vec<Parameter>> {
        let mut list = self.chain(point, Tabled::like(self.hmm.emission(), 0))?.chain_parameters();
        list.extend(self.at(self.chain..self.parameters.len(), point));
        Ok(list)
    }

    /// Some of the parameters at a point. Those that have not moved keep their bits.
    fn at(&self, which: Range<usize>, point: &[f64]) -> Vec<Parameter> {
        let mut parameters = self.parameters[which.clone()].to_vec();
        for (parameter, range) in parameters.iter_mut().zip(&self.ranges[which]) {
            if point[range.clone()] != self.origin[range.clone()] {
                parameter.values = transform::values(parameter, &point[range.clone()]);
            }
        }
        parameters
    }
}
