//! Forecasts of one series by regimes, and back-tests that say whether to believe them.
//!
//! A value is an autoregression's mean plus a scale times Student's t, whose location and width
//! depend on a hidden regime. In the plain model the scale is fixed and regimes are a Markov chain.
//! In the hybrid the scale follows recent volatility, and a network reads the past and the previous
//! regime to give the next regime's chances. Nothing sees the future.
//!
//! ```
//! use hmm_forecast::{Forecaster, Series, Settings};
//!
//! // Calm and stormy stretches by turns, ending in a storm.
//! let value = |t: usize| (t as f64 * t as f64).sin() * if t / 50 % 2 == 0 { 1.0 } else { 5.0 };
//! let values: Vec<_> = (0..400).map(value).collect();
//! let mut forecaster = Forecaster::fit(&Series::new(&values), &Settings::default())?;
//!
//! let stormy = forecaster.predictive().quantile(0.95);
//! (400..440).try_for_each(|t| forecaster.push(value(t), &[]))?;
//! assert!(forecaster.predictive().quantile(0.95) < stormy / 2.0);
//! # Ok::<(), hmm_core::Error>(())
//! ```

mod backtest;
mod baselines;
mod forecaster;
mod gate;
mod likelihood;
mod mean;
mod outlook;
mod past;
mod plain;
mod predictive;
mod regimes;
mod series;
mod significance;
mod simulation;
mod training;
mod wandering;

pub use backtest::{Backtest, Prediction, Record, Scores};
pub use forecaster::{Estimator, Forecaster, Regime, Settings};
pub use outlook::{Outlook, Request, Summary};
pub use predictive::Predictive;
pub use series::Series;
pub use significance::Difference;
pub use wandering::jumps;
