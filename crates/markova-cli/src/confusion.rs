//! Showing how often a recogniser was right.

use std::path::Path;

use anyhow::Result;
use markova::recogniser::Confusion;
use serde_json::{Value, json};

use crate::output::Table;
use crate::plot::HeatMap;

/// The kinds of error that a report lists.
const LISTED_MISTAKES: usize = 10;

/// `99.5% (2 of 370 wrong)`.
pub fn accuracy(confusion: &Confusion) -> String {
    let (errors, total) = (confusion.errors(), confusion.total());
    format!("{:.2}% ({errors} of {total} wrong)", 100.0 * confusion.accuracy())
}

/// The accuracy under a heading, and the commonest mistakes.
pub fn report(heading: &str, confusion: &Confusion) -> String {
    let mut mistakes = Table::new(["truth", "mistaken for", "times"]);
    for (truth, hypothesis, count) in confusion.mistakes().into_iter().take(LISTED_MISTAKES) {
        mistakes.row([truth, hypothesis, &count.to_string()]);
    }
    let headline = format!("{heading}: {}", accuracy(confusion));
    if confusion.errors() == 0 { headline } else { format!("{headline}\n\n{mistakes}") }
}

/// The error rate, and each kind of mistake with its count.
pub fn json(confusion: &Confusion) -> Value {
    let mistake = |(truth, hypothesis, count)| json!({ "truth": truth, "hypothesis": hypothesis, "count": count });
    json!({
        "error_rate": confusion.error_rate(),
        "errors": confusion.errors(),
        "scored": confusion.total(),
        "mistakes": confusion.mistakes().into_iter().map(mistake).collect::<Value>(),
    })
}

/// Draws the confusion matrix.
pub fn plot(confusion: &Confusion, path: &Path) -> Result<()> {
    HeatMap {
        title: &format!("Accuracy {}", accuracy(confusion)),
        values: confusion.counts().mapv(|count| count as f64).view(),
        rows: confusion.names(),
        columns: confusion.names(),
        row_title: "truth",
        column_title: "recognised as",
        value_title: "sequences",
    }
    .save(path)
}
