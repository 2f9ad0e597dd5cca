//! A back-test as a report and as a table for a file.

use markova::forecast::{Backtest, History, Prediction, Request, Scores, verdict};
use markova::io::Column;
use rayon::prelude::*;

use crate::output::{Table, significant};

pub fn text(tested: &Backtest, history: &History) -> String {
    let own = &tested.records[tested.chosen];
    let mut table =
        Table::new(["method", "log score", "CRPS", "RMSE", "95% coverage", "Diebold-Mariano p"]);
    for record in &tested.records {
        let Scores { log_score, crps, rmse, coverage_95 } = record.scores();
        let p_value = if record.name == own.name {
            "-".into()
        } else {
            format!("{:.3}", own.density_against(record).p_value)
        };
        let coverage = format!("{:.1}%", 100.0 * coverage_95);
        table.row([
            record.name.into(),
            format!("{log_score:.4}"),
            significant(crps, 4),
            significant(rmse, 4),
            coverage,
            p_value,
        ]);
    }
    let from = history.date(tested.first).map_or(String::new(), |date| format!(", from {date}"));
    let steps = own.predictions.len();
    format!(
        "back-test of the last {steps} values{from}, each one step ahead\n{table}\n\n{}",
        verdict(tested).join("\n")
    )
}

/// A row for each predicted step.
pub fn columns(tested: &Backtest, history: &History, request: &Request) -> Vec<Column> {
    let predictions = &tested.records[tested.chosen].predictions;
    let steps = || tested.first..tested.first + predictions.len();
    let column = |name: &str, of: &(dyn Fn(&Prediction) -> f64 + Sync)| {
        Column::of_numbers(name, predictions.par_iter().map(of).collect())
    };
    let mut columns = vec![match history.date(tested.first) {
        Some(_) => Column::of_symbols("date", steps().map(|at| history.date(at)).collect()),
        None => Column::of_numbers("step", steps().map(|at| (at + 1) as f64).collect()),
    }];
    columns.extend([
        column("actual", &|own| own.actual),
        column("mean", &|own| own.predictive.mean()),
        column("log_density", &|own| own.log_density),
        column("crps", &|own| own.crps),
        column("cumulative", &|own| own.cumulative),
    ]);
    let quantile =
        |&chance: &f64| column(&format!("q{chance}"), &|own| own.predictive.quantile(chance));
    columns.extend(request.quantiles.iter().map(quantile));
    columns
}
