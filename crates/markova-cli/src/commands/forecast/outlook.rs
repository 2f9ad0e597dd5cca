//! A forecast as a report, as JSON and as a table for a file.

use markova::forecast::{Estimator, Forecaster, History, Outlook, Request, Summary};
use markova::io::Column;
use serde_json::{Map, Value, json};

use crate::describe::facts;
use crate::output::{Table, significant};

/// A longer forecast shows only some of its steps.
const MOST_SHOWN: usize = 24;

pub struct Report<'a> {
    pub history: &'a History,
    pub forecaster: &'a Forecaster,
    pub request: &'a Request,
    pub outlook: &'a Outlook,
}

pub fn percent(chance: f64) -> String {
    format!("{}%", (chance * 1e8).round() / 1e6)
}

impl Report<'_> {
    fn last(&self) -> (f64, Option<String>) {
        let at = self.history.values().len() - 1;
        (self.history.values()[at], self.history.date(at))
    }

    pub fn json(&self) -> Value {
        let figures = |Summary { mean, quantiles, value_at_risk, expected_shortfall }: &Summary| {
            let quantiles = self
                .request
                .quantiles
                .iter()
                .zip(quantiles)
                .map(|(chance, own)| (chance.to_string(), json!(own)));
            json!({
                "mean": mean,
                "quantiles": quantiles.collect::<Map<_, _>>(),
                "value_at_risk": value_at_risk,
                "expected_shortfall": expected_shortfall,
            })
        };
        let step = |at: usize| {
            let mut step = crate::describe::merged([
                json!({ "step": at + 1 }),
                figures(&self.outlook.values[at]),
            ]);
            if let (Some(total), Some(price)) =
                (self.outlook.totals.get(at), self.outlook.prices.get(at))
            {
                (step["total"], step["price"]) = (figures(total), figures(price));
            }
            step
        };
        let (settings, (value, date)) = (self.forecaster.settings(), self.last());
        json!({
            "column": self.history.names()[0],
            "returns": settings.returns,
            "estimator": settings.estimator,
            "values": self.history.values().len(),
            "last": { "value": value, "date": date },
            "lags": self.forecaster.lags(),
            "differenced": self.forecaster.wanders(),
            "risk": self.request.risk,
            "regimes": self.forecaster.regimes(),
            "forecast": (0..self.request.horizon).map(step).collect::<Value>(),
        })
    }

    pub fn columns(&self) -> Vec<Column> {
        let mut columns = vec![Column::of_numbers(
            "step",
            (1..=self.request.horizon).map(|step| step as f64).collect(),
        )];
        let Outlook { values, totals, prices, .. } = self.outlook;
        for (prefix, steps) in [("", values), ("total_", totals), ("price_", prices)] {
            let mut add = |name: &str, of: &dyn Fn(&Summary) -> f64| {
                let column =
                    Column::of_numbers(format!("{prefix}{name}"), steps.iter().map(of).collect());
                columns.extend((!steps.is_empty()).then_some(column));
            };
            add("mean", &|own| own.mean);
            for (at, chance) in self.request.quantiles.iter().enumerate() {
                add(&format!("q{chance}"), &|own| own.quantiles[at]);
            }
            add("value_at_risk", &|own| own.value_at_risk);
            add("expected_shortfall", &|own| own.expected_shortfall);
        }
        columns
    }

    pub fn text(&self) -> String {
        let (name, Outlook { values, totals, prices, .. }) =
            (self.history.names()[0], self.outlook);
        let tables = match prices.is_empty() {
            true => vec![self.table(name.to_owned(), values)],
            false => vec![
                self.table(format!("log change of {name} from the last value"), totals),
                self.table(name.to_owned(), prices),
            ],
        };
        let mut regimes = Table::new(["regime", "chance now", "chance next", "mean", "deviation"]);
        for (number, own) in (1..).zip(self.forecaster.regimes()) {
            let chances =
                [own.probability, own.next_probability].map(|chance| format!("{chance:.3}"));
            let moments = [
                significant(own.mean, digits(own.mean, own.deviation)),
                significant(own.deviation, 3),
            ];
            regimes.row([format!("{number}")].into_iter().chain(chances).chain(moments));
        }
        let risk = format!(
            "VaR is the loss that is exceeded with a chance of {}, and ES the mean loss when it is.",
            percent(self.request.risk)
        );
        [vec![self.heading(), regimes.to_string()], tables, vec![risk]].concat().join("\n\n")
    }

    fn heading(&self) -> String {
        let (settings, (value, date)) = (self.forecaster.settings(), self.last());
        let kind = match settings.estimator {
            Estimator::Hmm => "plain regime switching",
            Estimator::Mlp => "hybrid (MLP)",
            Estimator::Tdnn => "hybrid (TDNN)",
            Estimator::Rnn => "hybrid (RNN)",
        };
        let of = match (settings.returns, self.forecaster.wanders()) {
            (true, _) => "log changes",
            (false, true) => "changes",
            (false, false) => "values",
        };
        let when = date.map_or(String::new(), |date| format!(", on {date}"));
        facts([
            (
                "series",
                format!(
                    "{}, {} values; the last is {value}{when}",
                    self.history.names()[0],
                    self.history.values().len()
                ),
            ),
            (
                "model",
                format!(
                    "{kind} on the {of}, with an autoregression of order {}",
                    self.forecaster.lags()
                ),
            ),
        ])
    }

    fn table(&self, title: String, steps: &[Summary]) -> String {
        let quantiles = self.request.quantiles.iter().map(|&chance| percent(chance));
        let [first, last] = [["step", "mean"], ["VaR", "ES"]].map(|names| names.map(String::from));
        let mut table = Table::new(first.into_iter().chain(quantiles).chain(last));
        let (every, spread) = (
            steps.len().div_ceil(MOST_SHOWN),
            (steps[0].expected_shortfall - steps[0].value_at_risk).abs(),
        );
        let decimals = (2.0 - spread.log10().floor()).max(0.0);
        let shown = |value: f64| match decimals < 10.0 && value.abs() < 1e12 {
            true => format!("{value:.*}", decimals as usize),
            false => significant(value, digits(value, spread)),
        };
        for (step, own) in (1..)
            .zip(steps)
            .filter(|&(step, _)| step == 1 || step % every == 0 || step == steps.len())
        {
            let figures = [own.mean].into_iter().chain(own.quantiles.iter().copied());
            let figures = figures.chain([own.value_at_risk, own.expected_shortfall]).map(shown);
            table.row([step.to_string()].into_iter().chain(figures));
        }
        format!("{title}\n{table}")
    }
}

/// Enough digits to show a value to a hundredth of some spread.
fn digits(value: f64, spread: f64) -> usize {
    3 + (value / spread).abs().log10().clamp(0.0, 12.0) as usize
}
