//! The table of results, printed in Markdown as it grows.

use markova_benches::peers::Peer;
use markova_benches::timing::{Ours, Timing};

/// Answers agree when they differ by no more than this share.
const AGREEMENT: f64 = 1e-6;

pub struct Table {
    agreed: bool,
}

impl Table {
    pub fn begin() -> Self {
        println!("| work | Markova | on two threads | fastest peer | ratio | other peers |");
        println!("| --- | --: | --: | --- | --: | --- |");
        Self { agreed: true }
    }

    /// Prints a row, and returns how many times faster than the fastest peer Markova is.
    pub fn row(
        &mut self,
        work: &str,
        ours: &Ours,
        peers: impl IntoIterator<Item = (Peer, Timing)>,
    ) -> Option<f64> {
        let mut peers: Vec<_> = peers.into_iter().collect();
        peers.sort_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds));
        for (peer, timing) in &peers {
            if let (Some(own), Some(other)) = (ours.one_thread.answer, timing.answer)
                && !approx::relative_eq!(own, other, max_relative = AGREEMENT)
            {
                eprintln!("{work}: Markova's answer is {own}, but that of {peer} is {other}");
                self.agreed = false;
            }
        }
        let ratio = peers.first().map(|(_, fastest)| fastest.seconds / ours.one_thread.seconds);
        let mut cells =
            peers.iter().map(|(peer, timing)| format!("{peer} {}", time(timing.seconds)));
        println!(
            "| {work} | {} | {} | {} | {} | {} |",
            time(ours.one_thread.seconds),
            ours.seconds_on_two.map(time).unwrap_or_default(),
            cells.next().unwrap_or_default(),
            ratio.map_or_else(String::new, |ratio| format!("{ratio:.1}x")),
            cells.collect::<Vec<_>>().join(", "),
        );
        ratio
    }

    /// Prints a row for the same work through Markova's Python package, if that was run.
    pub fn row_from_python(
        &mut self,
        work: &str,
        ours: Option<&Timing>,
        hmmlearn: Option<&Timing>,
    ) {
        if let Some(&one_thread) = ours {
            let ours = Ours { one_thread, seconds_on_two: None };
            self.row(
                &format!("{work}, from Python"),
                &ours,
                hmmlearn.map(|&own| (Peer::Hmmlearn, own)),
            );
        }
    }

    /// Prints a row that sums up the ratios of others.
    pub fn geometric_mean(&self, work: &str, ratios: &[f64]) {
        let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        if mean.is_finite() {
            println!("| {work}, geometric mean | | | | {:.1}x | |", mean.exp());
        }
    }

    /// Whether every peer's answer was Markova's.
    pub fn agreed(&self) -> bool {
        self.agreed
    }
}

fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
