//! The table of results, printed in Markdown as it grows.

use markova_benches::peers::Peer;
use markova_benches::timing::{Ours, Timing};

/// Answers agree when they differ by no more than this share.
const AGREEMENT: f64 = 1e-6;

pub struct Table {
    agreed: bool,
    /// The most operations on `f64` that one core does in a second.
    limit: f64,
}

impl Table {
    pub fn begin(limit: f64) -> Self {
        println!(
            "| work | Markova | of the limit | on two threads | fastest peer | ratio | other peers |"
        );
        println!("| --- | --: | --: | --: | --- | --: | --- |");
        Self { agreed: true, limit }
    }

    /// The share of the core's arithmetic that some work makes use of.
    pub fn share(&self, ours: &Ours) -> String {
        let percent = |operations| 100.0 * operations / ours.one_thread.seconds / self.limit;
        ours.operations.map_or_default(|own: f64| format!("{:.0}%", percent(own)))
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
            "| {work} | {} | {} | {} | {} | {} | {} |",
            time(ours.one_thread.seconds),
            self.share(ours),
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
    ) -> Option<f64> {
        let ours = Ours { one_thread: *ours?, seconds_on_two: None, operations: None };
        self.row(&format!("{work}, from Python"), &ours, hmmlearn.map(|&own| (Peer::Hmmlearn, own)))
    }

    /// Prints a row that sums up the ratios of others.
    pub fn sum_up(&self, work: &str, ratios: &[f64]) {
        let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        if let Some(least) = ratios.iter().copied().reduce(f64::min) {
            println!(
                "| {work}, geometric mean | | | | | {:.1}x | the least is {least:.1}x |",
                mean.exp()
            );
        }
    }

    /// Whether every peer's answer was Markova's.
    pub fn agreed(&self) -> bool {
        self.agreed
    }
}

pub fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
