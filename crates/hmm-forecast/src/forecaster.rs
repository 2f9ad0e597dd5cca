//! A fitted model, and where it stands after the values so far.

use hmm_core::{Error, Result};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::gate::Gate;
use crate::mean::Mean;
use crate::past::{OWN_INPUTS, Past};
use crate::regimes::{self, Regimes};
use crate::series::check_row;
use crate::training::{self, Rows};
use crate::{Predictive, Series, plain};

/// What gives the next regime's chances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Estimator {
    /// The previous regime alone: the plain regime-switching model.
    Hmm,
    /// A perceptron on running means of the past.
    #[default]
    Mlp,
    /// A time-delay network on the last six rows of those.
    Tdnn,
    /// Robinson's recurrent net on the last sixteen.
    Rnn,
}

/// How to fit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// What gives the next regime's chances.
    pub estimator: Estimator,
    /// Whether the values are prices, whose log changes are modelled.
    pub returns: bool,
    /// The number of regimes, from 1 to 12, if not one that suits the data.
    pub regimes: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// A model of a series, which follows it value by value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Forecaster {
    pub(crate) model: Model,
    pub(crate) state: State,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    model: Model,
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    estimator: Estimator,
    pub returns: bool,
    pub mean: Mean,
    pub regimes: Regimes,
    pub gate: Option<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct State {
    /// The number of values so far, and the last of them.
    seen: usize,
    pub last: f64,
    pub past: Past,
    /// The latest rows of a network's inputs.
    pub rows: Vec<f32>,
    /// Each regime's chance at the last step, and at the next.
    now: Vec<f64>,
    pub next: Vec<f64>,
}

/// A regime as it stands after the last value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Regime {
    /// Its chance at the last step.
    pub probability: f64,
    /// Its chance at the next.
    pub next_probability: f64,
    /// The mean of the next modelled value in it.
    pub mean: f64,
    /// That value's standard deviation.
    pub deviation: f64,
}

impl Model {
    /// The next value's centre, and the unit of its regimes' laws. See [`Past::expected`].
    pub fn place(&self, past: &Past, guess: f64) -> (f64, f64) {
        let (centre, unit) = past.expected(&self.mean, guess);
        (centre, unit * self.gate.as_ref().map_or(1.0, |gate| gate.scale(past)))
    }

    fn start(&self, others: usize) -> State {
        let even = vec![1.0 / self.regimes.count() as f64; self.regimes.count()];
        State {
            seen: 0,
            last: 0.0,
            past: Past::new(others),
            rows: Vec::new(),
            now: even.clone(),
            next: even,
        }
    }
}

impl Forecaster {
    /// The fewest modelled values that can be fitted.
    pub const MIN_VALUES: usize = 12;

    /// Fits a model to a series, and follows that to its end.
    pub fn fit(series: &Series, settings: &Settings) -> Result<Self> {
        let Settings { estimator, returns, regimes: count, seed } = *settings;
        series.check(returns)?;
        let (values, others) = (series.modelled(returns), series.others.ncols());
        if values.len() < Self::MIN_VALUES {
            let (has, needs) = (series.values.len(), Self::MIN_VALUES + usize::from(returns));
            return Err(Error::InvalidData(format!(
                "a forecast needs at least {needs} values, and there are {has}"
            )));
        }
        let most = regimes::MOST.min(values.len() / 6);
        if let Some(count) = count.filter(|count| !(1..=most).contains(count)) {
            return Err(Error::Unsupported(format!(
                "{count} regimes were asked for; for this series the range is 1 to {most}"
            )));
        }
        let mean = Mean::fit(&values, !returns, true)?;
        let (mut past, mut rows) =
            (Past::new(others), Rows { inputs: Vec::new(), errors: Vec::new() });
        let known = series.rows().skip(usize::from(returns)).map(|(_, others)| others);
        for (at, (&value, others)) in values.iter().zip(known).enumerate() {
            if at >= mean.coefficients.len() + usize::from(mean.wanders) {
                let (centre, unit) = past.expected(&mean, value);
                let volatility = if estimator == Estimator::Hmm { 1.0 } else { past.volatility() };
                rows.errors.push((value - centre) / unit / volatility);
                rows.inputs.extend(past.inputs().map(|input| input as f32));
            }
            past.push(&mean, value, &others);
        }
        let (regimes, gate) = if estimator == Estimator::Hmm {
            (plain::fit(&rows.errors, count, seed)?, None)
        } else {
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
            rayon::scope(|_| training::fit(&rows, estimator, count, rng))
                .map(|(regimes, gate)| (regimes, Some(gate)))?
        };
        let model = Model { estimator, returns, mean, regimes, gate };
        Self { state: model.start(others), model }.following(series)
    }

    /// The same model at the end of another series, such as a longer one. It is not fitted again.
    pub fn following(&self, series: &Series) -> Result<Self> {
        if series.values.len() <= usize::from(self.model.returns) {
            return Err(Error::InvalidData("there are too few values to forecast from".into()));
        }
        let mut fresh =
            Self { model: self.model.clone(), state: self.model.start(self.state.past.others()) };
        series.rows().try_for_each(|(value, others)| fresh.push(value, &others))?;
        Ok(fresh)
    }

    /// Takes in the next value, and the other columns' entries beside it. It needs no refit.
    pub fn push(&mut self, value: f64, others: &[f64]) -> Result<()> {
        let Self { model, state } = self;
        if others.len() != state.past.others() {
            return Err(Error::Columns {
                expected: 1 + state.past.others(),
                found: 1 + others.len(),
            });
        }
        check_row(state.seen, value, others, model.returns)?;
        let before = std::mem::replace(&mut state.last, value);
        state.seen += 1;
        if model.returns && state.seen == 1 {
            return Ok(());
        }
        let value = if model.returns { (value / before).ln() } else { value };
        let (centre, unit) = model.place(&state.past, value);
        state.now = model.regimes.given(&state.next, (value - centre) / unit);
        state.past.push(&model.mean, value, others);
        let factors = model.gate.as_ref().map(|gate| {
            gate.extend(&mut state.rows, &state.past);
            gate.factors([&state.rows[..]].into_iter()).row(0).to_vec()
        });
        state.next = model
            .regimes
            .advance(&state.now, &factors.unwrap_or_else(|| vec![1.0; state.now.len()]));
        Ok(())
    }

    /// The distribution of the next modelled value: the next value, or its log change.
    pub fn predictive(&self) -> Predictive {
        let (centre, unit) = self.model.place(&self.state.past, self.state.last);
        Predictive::new(
            self.state.next.iter().copied().zip(self.model.regimes.densities()),
            centre,
            unit,
        )
    }

    /// The regimes, the calmest first.
    pub fn regimes(&self) -> Vec<Regime> {
        let (centre, unit) = self.model.place(&self.state.past, self.state.last);
        let regime = |(at, &[location, scale, freedom]): (usize, &[f64; 3])| Regime {
            probability: self.state.now[at],
            next_probability: self.state.next[at],
            mean: centre + unit * location,
            deviation: unit * scale * (freedom / (freedom - 2.0)).sqrt(),
        };
        let mut regimes: Vec<_> = self.model.regimes.laws.iter().enumerate().map(regime).collect();
        regimes.sort_by(|a, b| a.deviation.total_cmp(&b.deviation));
        regimes
    }

    /// The settings that it was fitted with, but for the seed.
    pub fn settings(&self) -> Settings {
        let Model { estimator, returns, ref regimes, .. } = self.model;
        Settings { estimator, returns, regimes: Some(regimes.count()), seed: 0 }
    }

    /// The number of earlier values in its autoregression.
    pub fn lags(&self) -> usize {
        self.model.mean.coefficients.len()
    }

    /// Whether the series was found to wander, so that the autoregression is of its changes.
    pub fn wanders(&self) -> bool {
        self.model.mean.wanders
    }
}

impl TryFrom<Saved> for Forecaster {
    type Error = Error;

    fn try_from(Saved { model, state }: Saved) -> Result<Self> {
        let (count, inputs) = (model.regimes.count(), OWN_INPUTS + state.past.others());
        let fits = |gate: &Gate| {
            (gate.scaling.len(), gate.network.shape().outputs()) == (inputs, count)
                && !state.rows.is_empty()
                && state.rows.len() % inputs == 0
        };
        let sound = model.mean.is_valid()
            && model.regimes.is_valid()
            && model.gate.as_ref().is_none_or(fits)
            && [&state.now, &state.next].iter().all(|chances| chances.len() == count);
        sound
            .then_some(Self { model, state })
            .ok_or_else(|| Error::InvalidModel("its parts do not fit together".into()))
    }
}
