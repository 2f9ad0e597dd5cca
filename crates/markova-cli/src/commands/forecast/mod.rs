//! `markova forecast`: the distribution of a series' next values, and whether to believe it.

mod backtest;
mod outlook;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use markova::forecast::{self, Forecaster, History, Request, SavedForecaster, Settings};
use markova::io::{Cell, write_csv};

use crate::data::DataOptions;
use crate::describe::merged;
use crate::output::{print, print_json};
use crate::{Global, destination, listing, plot, progress};

/// Forecast a series: its mean, quantiles and risk, and the regime that it is in
#[derive(Args)]
pub struct Arguments {
    /// A table with a row for each step, or another file of one series
    data: PathBuf,
    /// The column to forecast [default: the only one]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The values are prices: model their log changes
    #[arg(long)]
    returns: bool,
    /// The number of steps ahead
    #[arg(long, value_name = "H", default_value_t = NonZeroUsize::MIN)]
    horizon: NonZeroUsize,
    /// What gives the next regime's chances
    #[arg(long, value_enum, ignore_case = true, default_value_t = Estimator::Mlp)]
    estimator: Estimator,
    /// Other columns for the hybrid to read, each known at its own row
    #[arg(long, alias = "inputs", value_delimiter = ',', value_name = "NAME,…")]
    covariates: Vec<String>,
    /// The number of regimes [default: from the data]
    #[arg(long, alias = "regimes", value_name = "N")]
    states: Option<usize>,
    /// The quantiles to give, as chances [default: 0.025,0.05,0.25,0.5,0.75,0.95,0.975]
    #[arg(long, value_delimiter = ',', value_name = "P,…")]
    quantiles: Vec<f64>,
    /// The chance of a loss beyond the value at risk
    #[arg(long, value_name = "P", default_value_t = Request::default().risk)]
    risk: f64,
    /// The number of simulated paths
    #[arg(long, value_name = "N", default_value_t = Request::default().paths)]
    simulations: usize,
    /// Also fit on the first half, and predict each later step from its past alone
    #[arg(long)]
    backtest: bool,
    /// In the back-test, fit again after every so many steps
    #[arg(long, value_name = "N", requires = "backtest")]
    refit: Option<NonZeroUsize>,
    /// Write the forecast, or with --backtest each predicted step, as CSV; or all as .json
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the simulated paths as CSV, one on each row; with --returns they are prices
    #[arg(long, value_name = "FILE")]
    paths: Option<PathBuf>,
    /// Draw the fan chart
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    /// Keep the fitted forecaster, for --model
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Run a saved forecaster over the data, with no new fit
    #[arg(long, value_name = "FILE", conflicts_with_all = ["backtest", "estimator", "covariates", "states"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Estimator {
    /// The plain regime-switching model
    #[value(alias = "gmm")]
    Hmm,
    /// The hybrid, with a perceptron
    #[value(alias = "hybrid")]
    Mlp,
    /// The hybrid, with a time-delay network
    Tdnn,
    /// The hybrid, with a recurrent net
    Rnn,
}

impl Arguments {
    fn settings(&self, seed: u64) -> Settings {
        let estimator = match self.estimator {
            Estimator::Hmm => forecast::Estimator::Hmm,
            Estimator::Mlp => forecast::Estimator::Mlp,
            Estimator::Tdnn => forecast::Estimator::Tdnn,
            Estimator::Rnn => forecast::Estimator::Rnn,
        };
        Settings { estimator, returns: self.returns, regimes: self.states, seed }
    }

    fn request(&self, seed: u64) -> Request {
        let quantiles = if self.quantiles.is_empty() {
            Request::default().quantiles
        } else {
            self.quantiles.clone()
        };
        Request {
            horizon: self.horizon.get(),
            quantiles,
            risk: self.risk,
            paths: self.simulations,
            seed,
        }
    }

    fn history(&self, saved: Option<&SavedForecaster>) -> Result<History> {
        let mut options = self.reading.options();
        options.columns.extend(self.column.clone());
        options.extras = saved.map_or(&self.covariates[..], |own| &own.columns[1..]).to_vec();
        options.model_columns = saved.map(|own| own.columns[..1].to_vec()).unwrap_or_default();
        let history = History::new(crate::data::read(&self.data, &options)?)?;
        history.jumps().iter().for_each(progress::note);
        if let Some(name) = saved
            .map(|own| &own.columns[0])
            .filter(|name| !name.eq_ignore_ascii_case(history.names()[0]))
        {
            progress::note(format_args!(
                "the forecaster was fitted to {name:?}, and this column is {:?}",
                history.names()[0]
            ));
        }
        let (blank, missing) = history.gaps();
        if blank > 0 {
            progress::note(format_args!(
                "rows without a value, which are passed over as holidays: {blank}"
            ));
        }
        if missing > 0 {
            progress::note(format_args!(
                "missing covariates, taken to be at their running mean: {missing}"
            ));
        }
        Ok(history)
    }
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { data, output, paths, plot, save, model, .. } = &arguments;
    let inputs: Vec<_> = [data].into_iter().chain(model).collect();
    destination::check(&[output, paths, plot, save].map(Option::as_deref), &inputs)?;
    [output, paths].into_iter().try_for_each(|path| listing::check_name(path.as_deref()))?;
    if arguments.estimator == Estimator::Hmm
        && !arguments.covariates.is_empty()
        && !arguments.backtest
    {
        return Err(crate::misuse(
            "--covariates are for a hybrid, and --estimator hmm has no network",
        ));
    }
    let (settings, request) = (arguments.settings(global.seed), arguments.request(global.seed));
    request.check()?;
    let saved = model.as_ref().map(SavedForecaster::load).transpose()?;
    if arguments.returns && saved.as_ref().is_some_and(|own| !own.forecaster.settings().returns) {
        return Err(crate::misuse("the saved forecaster was fitted without --returns"));
    }
    let history = arguments.history(saved.as_ref())?;

    let spinner = progress::spinner("fitting");
    let (forecaster, tested) = rayon::join(
        || {
            saved
                .as_ref()
                .map_or_else(|| history.fit(&settings), |own| history.followed_by(&own.forecaster))
        },
        || {
            arguments
                .backtest
                .then(|| history.backtest(&settings, arguments.refit.map(NonZeroUsize::get)))
        },
    );
    let (tested, forecaster) = (tested.transpose()?, forecaster?);
    let outlook = forecaster.forecast(&request)?;
    drop(spinner);
    note_prices(&forecaster, &history);

    let report = outlook::Report {
        history: &history,
        forecaster: &forecaster,
        request: &request,
        outlook: &outlook,
    };
    let json = || merged([report.json()].into_iter().chain(tested.as_ref().map(forecast::report)));
    match (output, &tested) {
        (Some(path), _) if listing::is_json(path) => listing::save_json(path, &json())?,
        (Some(path), Some(tested)) => {
            listing::save(path, &backtest::columns(tested, &history, &request))?
        }
        (Some(path), None) => listing::save(path, &report.columns())?,
        (None, _) => {}
    }
    let prices =
        (paths.is_some() || plot.is_some()).then(|| forecaster.prices(&outlook.paths)).flatten();
    let drawn = prices.as_ref().unwrap_or(&outlook.paths);
    if let Some(path) = paths {
        let rows = drawn.outer_iter().map(|row| row.into_iter().map(|&value| Cell::from(value)));
        write_csv(path, (1..=request.horizon).map(|step| format!("step_{step}")), rows)?;
    }
    plot.iter().try_for_each(|path| plot::fan(&history, drawn, path))?;
    if let Some(path) = save {
        let columns = history.names().into_iter().map(str::to_owned).collect();
        SavedForecaster { columns, forecaster: forecaster.clone() }.save(path)?;
    }
    if global.json {
        return print_json(&json());
    }
    let parts = [report.text()].into_iter().chain(tested.map(|own| backtest::text(&own, &history)));
    print(parts.collect::<Vec<_>>().join("\n\n"))
}

fn note_prices(forecaster: &Forecaster, history: &History) {
    if forecaster.wanders() && history.values().iter().all(|&value| value > 0.0) {
        progress::note(
            "the series wanders, so its changes are modelled; for a price, --returns models log changes, which keeps it above 0",
        );
    }
}
