//! Standard errors and confidence intervals from the observed information.

use std::f64::consts::TAU;

use super::complete::Probe;
use super::covariance::Covariance;
use super::quantity::reported;
use super::{Chart, Quantity};
use crate::{Domain, Error, Group, Hmm, Learn, Parameter, Result, Rule, Sequences, normal};

/// The most free parameters. Time grows with the cube of their number.
const MOST_PARAMETERS: usize = 2000;
/// A logarithm or log odds with a larger error than this could be anything.
const WIDEST: f64 = 10.0;

/// One number of a fitted model, and how well the data determines it.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The number.
    pub quantity: Quantity,
    /// Its error, or why it has none.
    pub uncertainty: Result<Interval, Withheld>,
}

/// A standard error and a confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The standard error, in the quantity's own units.
    pub error: f64,
    /// The lower limit.
    pub lower: f64,
    /// The upper limit.
    pub upper: f64,
}

/// Why a quantity has no standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    /// It is frozen, or the model's structure settles it.
    #[error("not estimated")]
    Fixed,
    /// It is a chance of about 0 or 1, or a floor or a prior holds it away from a maximum. The
    /// other errors take it as known.
    #[error("on a boundary")]
    Boundary,
    /// Other values fit the data about as well.
    #[error("not determined by the data")]
    Unidentified,
}

/// The scale on which an interval is symmetric.
#[derive(Clone, Copy)]
enum Link {
    Identity,
    Log,
    Logit,
}

impl Link {
    fn of(parameter: &Parameter, at: usize) -> Self {
        match parameter.domain {
            Domain::Simplex => Self::Logit,
            Domain::Positive => Self::Log,
            Domain::Covariance if at.is_multiple_of(parameter.values.len().isqrt() + 1) => {
                Self::Log
            }
            _ => Self::Identity,
        }
    }

    /// The distances from a value down and up to its limits, at `z` errors.
    fn reach(self, value: f64, error: f64, z: f64) -> Result<[f64; 2], Withheld> {
        let linked = match self {
            Self::Identity => return Ok([-z * error, z * error]),
            Self::Log => error / value,
            Self::Logit => error / (value * (1.0 - value)),
        };
        let limit = |factor: f64| match self {
            Self::Logit => value * factor / (1.0 - value + value * factor),
            _ => value * factor,
        };
        let reach = [-z, z].map(|z| limit((z * linked).exp()) - value);
        (0.0..WIDEST).contains(&linked).then_some(reach).ok_or(Withheld::Unidentified)
    }
}

impl<E: Learn> Probe<'_, E> {
    /// For each quantity, the coordinates that move it, and how far a step does.
    fn quantity_slopes(&self) -> Result<Vec<Vec<(usize, f64)>>> {
        let chart = self.chart;
        let count = chart.parameters.iter().flat_map(reported).count();
        let mut slopes = vec![Vec::new(); count];
        for at in 0..self.steps.len() {
            let list = |steps: f64| chart.list(&self.point(&[(at, steps)]));
            let (up, down) = (list(1.0)?, list(-1.0)?);
            let changes = up.iter().zip(&down).flat_map(|(up, down)| {
                reported(up).map(move |place| match up.values[place] - down.values[place] {
                    change if up.domain == Domain::Angle => change - TAU * (change / TAU).round(),
                    change => change,
                })
            });
            for (slopes, change) in slopes.iter_mut().zip(changes) {
                slopes.extend((change != 0.0).then_some((at, change / 2.0)));
            }
        }
        Ok(slopes)
    }
}

impl<E: Learn> Hmm<E> {
    /// Every [quantity](Self::quantities) of a model that was fitted to `data` by `rule`, with its
    /// standard error and its confidence interval at a `level` such as 0.95.
    ///
    /// Errors come from the observed information. Intervals are symmetric in the logarithm of a
    /// positive quantity and in the log odds of a chance, and so respect their bounds.
    pub fn estimates(&self, data: &Sequences, rule: &Rule<E>, level: f64) -> Result<Vec<Estimate>> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::Unsupported(format!(
                "a confidence level lies between 0 and 1, such as 0.95; {level} does not"
            )));
        }
        self.check_rule(rule)?;
        let chart = Chart::new(self, rule)?;
        if chart.origin().len() > MOST_PARAMETERS {
            return Err(Error::Unsupported(format!(
                "standard errors are found for up to {MOST_PARAMETERS} free parameters, but there are {}",
                chart.origin().len()
            )));
        }
        let probe = Probe::new(&chart, data)?;
        let complete = probe.complete()?;
        let observed = probe.observed(&complete)?;
        let covariance = Covariance::new(&complete, &observed, chart.scales(), &probe.steps)?;
        let z = -normal::quantile((1.0 - level) / 2.0);

        let places = chart.parameters.iter().flat_map(|own| reported(own).map(move |at| (own, at)));
        let rows = self.quantities().into_iter().zip(places).zip(probe.quantity_slopes()?);
        let estimate =
            |((quantity, (parameter, at)), slopes): ((Quantity, (&Parameter, _)), Vec<_>)| {
                let interval = covariance.error(&slopes).and_then(|error| {
                    let [down, up] =
                        Link::of(parameter, at).reach(parameter.values[at], error, z)?;
                    Ok(Interval { error, lower: quantity.value + down, upper: quantity.value + up })
                });
                // A zero that training may have reached looks just like a structural one.
                let may_vary =
                    rule.estimates(parameter.group) && parameter.group != Group::Transitions;
                let is_corner = parameter.domain == Domain::Simplex && parameter.values.len() > 1;
                let uncertainty = match interval {
                    Err(Withheld::Fixed) if may_vary && is_corner => Err(Withheld::Boundary),
                    other => other,
                };
                Estimate { quantity, uncertainty }
            };
        Ok(rows.map(estimate).collect())
    }
}
