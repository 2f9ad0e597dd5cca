//! `forecast`, on files as vendors write them.

use serde_json::json;

use crate::examples::{assert_near, noise, regime, table};
use crate::folder::Folder;

const FORECAST: &str = "--column Close --returns --simulations 500";

/// Dates with weekends left out, and prices.
fn days(count: usize) -> Vec<([usize; 3], String)> {
    let mut price = 1500.0;
    let day = |at: usize| {
        price *= (noise(at) * [0.01, 0.05][regime(at)]).exp();
        let (month, day) = (at / 20, at % 20);
        ([2001 + month / 12, 1 + month % 12, 1 + day + day / 5 * 2], format!("{price:.2}"))
    };
    (0..count).map(day).collect()
}

fn with_prices(count: usize) -> Folder {
    let folder = Folder::new();
    let row = |([y, m, d], price): ([usize; 3], String)| format!("{y}-{m:02}-{d:02},{price},{d}");
    folder.write("prices.csv", table("Date,Close,Volume", days(count).into_iter().map(row)));
    folder
}

#[test]
fn a_vendors_file_gives_the_clean_files_forecast() {
    let folder = with_prices(150);
    let row = |([y, m, d], price): ([usize; 3], String)| {
        let holiday = if d == 5 { format!("06.{m:02}.{y};.\r\n") } else { String::new() };
        format!("{holiday}{d:02}.{m:02}.{y};{}\r", price.replace('.', ","))
    };
    folder.write(
        "vendor.csv",
        table("Daily prices\r\n\r\nDATE;close\r", days(150).into_iter().rev().map(row)),
    );
    let [clean, vendor] = ["prices", "vendor"]
        .map(|name| folder.json(&format!("forecast {name}.csv {FORECAST} --horizon 3")));
    assert_eq!((&clean["forecast"], &clean["regimes"]), (&vendor["forecast"], &vendor["regimes"]));
    assert_eq!(clean["values"], 150);
}

#[test]
fn a_header_of_three_rows_and_a_bad_cell_do_no_harm() {
    let folder = with_prices(150);
    let clean = folder.json("forecast prices.csv --column Close");
    let text = folder
        .text("prices.csv")
        .replace("Date,Close,Volume", "Price,Close,Volume\nTicker,^X,^X\nDate,,");
    folder.write("stacked.csv", &text);
    assert_eq!(folder.json("forecast stacked.csv --column Close")["forecast"], clean["forecast"]);

    folder.write("zero.csv", text.replace(&days(150)[40].1, "0"));
    assert!(folder.succeeds("forecast zero.csv --column Close").1.contains("line 44"));
    assert_eq!(folder.json("forecast zero.csv --column Close")["differenced"], true);
    folder.write("zero.csv", text.replace(&days(150)[149].1, "0"));
    assert!(
        folder.json("forecast zero.csv --column Close")["forecast"][0]["value_at_risk"].is_f64()
    );
}

#[test]
fn a_saved_forecaster_follows_a_longer_file() {
    let (folder, longer) = (with_prices(120), with_prices(140));
    let options = "--horizon 4 --save model.json --plot fan.svg --paths paths.csv -o out.csv";
    let fitted = folder.json(&format!("forecast prices.csv {FORECAST} {options}"));
    assert!(
        folder.text("fan.svg").contains("Close") && folder.text("out.csv").lines().count() == 5
    );
    assert_eq!(folder.text("paths.csv").lines().count(), 501);
    let again = "forecast prices.csv --model model.json --horizon 4 --simulations 500";
    assert_eq!(folder.json(again), fitted);
    folder.write("prices.csv", longer.bytes("prices.csv"));
    assert_eq!(folder.json(again)["values"], 140);
}

#[test]
fn a_back_test_reports_each_step_and_claims_no_skill_at_direction() {
    let folder = with_prices(301);
    let found = folder.json(&format!("forecast prices.csv {FORECAST} --backtest -o steps.csv"));
    let steps = folder.text("steps.csv");
    let logs =
        steps.lines().skip(1).map(|row| row.split(',').nth(3).unwrap().parse::<f64>().unwrap());
    assert_eq!(found["backtest_steps"], json!(150));
    assert_near(&found["backtest"]["hybrid"]["log_score"], logs.sum::<f64>() / 150.0, 1e-9);
    assert!(
        found["verdict"].to_string().contains("no skill at the direction"),
        "{}",
        found["verdict"]
    );
}

#[test]
fn prices_without_returns_are_forecast_from_the_last_one() {
    let found = with_prices(300).json("forecast prices.csv --column Close");
    let last = found["last"]["value"].as_f64().unwrap();
    assert_near(&found["forecast"][0]["mean"], last, 0.01 * last);
}

#[test]
fn what_cannot_be_forecast_is_named() {
    let folder = with_prices(30);
    folder.fails("forecast prices.csv", &["--column", "Close", "Volume"]);
    folder.write("zero.csv", table("p", (0..30).map(|at| if at == 7 { 0 } else { at + 1 })));
    folder.fails("forecast zero.csv --returns", &["zero.csv, line 9", "above 0"]);
    folder.fails("forecast prices.csv --column Close -o prices.csv", &["input"]);
    folder.fails("forecast prices.csv --model zero.csv", &["zero.csv", "forecaster"]);
}
