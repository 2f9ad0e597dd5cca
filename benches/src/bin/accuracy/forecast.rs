//! Forecasts of the second half of each series, one step ahead, beside GJR-GARCH.

use std::time::Instant;

use anyhow::Result;
use markova::forecast::{Difference, Forecaster, History, Record, Series, Settings};
use markova::io::Options;
use markova_benches::peers::{Peer, Peers, inputs};
use ndarray::{arr0, aview1};

use crate::{Arguments, in_data};

/// Each series' name, file and column, and whether it holds prices.
const SERIES: [(&str, &str, &str, bool); 5] = [
    ("sp500", "sp500.csv", "Adj Close", true),
    ("wti", "wti.csv", "DCOILWTICO", true),
    ("GNP growth", "hamilton_gnp.csv", "rgnp_growth", false),
    ("inflation", "macrodata.csv", "infl", false),
    ("unemployment", "macrodata.csv", "unemp", false),
];

/// GJR-GARCH's log density for each value from `first` on, with the hybrid's kind of mean.
fn garch(peers: &Peers, values: &[f64], first: usize, settings: &Settings) -> Result<Vec<f64>> {
    let like = Forecaster::fit(&Series::new(&values[..first]), settings)?;
    let changes = values.array_windows();
    let modelled: Vec<_> = match (settings.returns, like.wanders()) {
        (true, _) => changes.map(|[old, new]| (new / old).ln()).collect(),
        (false, true) => changes.map(|[old, new]| new - old).collect(),
        (false, false) => values.to_vec(),
    };
    let half = first + modelled.len() - values.len();
    let [half, lags] = [half, like.lags()].map(|count| arr0(count as f64).into_dyn());
    let arrays =
        [("values", aview1(&modelled).into_dyn()), ("half", half.view()), ("lags", lags.view())];
    let mut found = peers.ask(Peer::Arch, "forecast_arch", &inputs(arrays)?)?;
    Ok(found.remove("log_densities").unwrap_or_default())
}

pub fn print(arguments: &Arguments) -> Result<()> {
    let peers = Peers::install(Some(vec![Peer::Arch]), arguments.python.clone())?;
    println!(
        "| series | steps | hybrid | plain HMM | random walk | autoregression | EWMA | GJR-GARCH-t | p against that | 95% coverage | back-test |"
    );
    println!("| --- |{}", " --: |".repeat(10));
    for (name, file, column, returns) in SERIES.into_iter().filter(|own| arguments.wants(own.0)) {
        let options = Options { columns: vec![column.into()], ..Default::default() };
        let history =
            History::new(markova::io::read(in_data("timeseries")?.join(file), &options)?)?;
        let (settings, began) = (Settings { returns, ..Settings::default() }, Instant::now());
        let tested = history.backtest(&settings, None)?;
        let (seconds, own) = (began.elapsed().as_secs_f64(), &tested.records[tested.chosen]);
        let theirs = garch(&peers, history.values(), tested.first, &settings)?;
        let gains =
            own.predictions.iter().zip(&theirs).map(|(own, theirs)| own.log_density - theirs);
        let (lead, scores) = (Difference::of(gains), own.scores());
        let cell = |record: &Record| format!(" {:.4} |", record.scores().log_score);
        println!(
            "| {name} | {} |{} {:.4} | {:.3} | {:.1}% | {seconds:.1} s |",
            theirs.len(),
            tested.records.iter().map(cell).collect::<String>(),
            scores.log_score - lead.gain,
            lead.p_value,
            100.0 * scores.coverage_95,
        );
    }
    Ok(())
}
