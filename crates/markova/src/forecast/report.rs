//! What a back-test shows, in words and as JSON.

use hmm_forecast::{Backtest, Record};
use serde_json::{Map, Value, json};

fn title(record: &Record) -> &'static str {
    match record.name {
        "hybrid" => "the hybrid",
        "hmm" => "the plain HMM",
        "random_walk" => "a random walk",
        "autoregression" => "an autoregression",
        _ => "exponentially weighted variance",
    }
}

fn rivals(tested: &Backtest) -> impl Iterator<Item = &Record> {
    tested.records.iter().filter(|own| own.name != tested.records[tested.chosen].name)
}

/// What the tests allow to be said, and no more.
pub fn verdict(tested: &Backtest) -> Vec<String> {
    let (own, mut lines) = (&tested.records[tested.chosen], Vec::new());
    let mut groups = [
        ("is clearly better than", vec![]),
        ("is not clearly better than", vec![]),
        ("is clearly WORSE than", vec![]),
    ];
    for rival in rivals(tested) {
        let difference = own.density_against(rival);
        groups[if !difference.is_clear() { 1 } else { 2 * usize::from(difference.gain < 0.0) }]
            .1
            .push(title(rival));
    }
    for (at, (relation, names)) in
        groups.iter().enumerate().filter(|(_, group)| !group.1.is_empty())
    {
        let moral = if at == 1 { ": on this evidence a simpler forecast is as good" } else { "" };
        lines.push(format!(
            "As a distribution, {} {relation} {}{moral}.",
            title(own),
            names.join(", ")
        ));
    }
    let walk = rivals(tested).find(|rival| rival.name == "random_walk").expect("it is a baseline");
    lines.push(match own.mean_against(walk) {
        mean if !mean.is_clear() => "Its mean is no better than a random walk's, so it shows no skill at the direction of change.",
        mean if mean.gain < 0.0 => "Its mean is clearly WORSE than a random walk's.",
        _ => "Its mean has a clearly lower squared error than a random walk's.",
    }.into());
    if own.is_miscalibrated() {
        let coverage = own.scores().coverage_95;
        let fault = if coverage < 0.95 { "too narrow" } else { "too wide" };
        lines.push(format!(
            "Its 95% intervals held {:.1}% of the values: they were {fault}.",
            100.0 * coverage
        ));
    }
    lines
}

/// Each method's scores and tests under `backtest`, the number of steps, and the [`verdict`].
pub fn report(tested: &Backtest) -> Value {
    let own = &tested.records[tested.chosen];
    let entry = |record: &Record| {
        let mut entry = json!(record.scores());
        if record.name != own.name {
            entry["diebold_mariano"] = json!({ "log_score": own.density_against(record), "squared_error": own.mean_against(record) });
        }
        (record.name.to_owned(), entry)
    };
    json!({
        "backtest": tested.records.iter().map(entry).collect::<Map<_, _>>(),
        "backtest_steps": own.predictions.len(),
        "verdict": verdict(tested),
    })
}
