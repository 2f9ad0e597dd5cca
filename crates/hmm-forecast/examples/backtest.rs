//! Back-tests the forecasters on prices whose volatility comes in spells.

use hmm_forecast::{Backtest, Series, Settings};

fn main() -> hmm_core::Result<()> {
    let mut price = 100.0;
    let step = |day: i32| {
        price *= (f64::from(day * day).sin() * if day / 80 % 3 == 0 { 0.04 } else { 0.01 }).exp();
        price
    };
    let prices: Vec<f64> = (0..2000).map(step).collect();
    let settings = Settings { returns: true, ..Settings::default() };
    for record in Backtest::run(&Series::new(&prices), &settings, None)?.records {
        println!("{:15} log score {:.3}", record.name, record.scores().log_score);
    }
    Ok(())
}
