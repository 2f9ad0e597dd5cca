//! Labelled sequences that rise or fall.

use std::fmt::Write;

/// Strokes as a table: `up` rises, `down` falls, and any other label stays at 40.
pub fn strokes(header: &str, takes: &[(&str, usize)]) -> String {
    let mut table = format!("{header}\n");
    for (take, &(label, steps)) in takes.iter().enumerate() {
        for t in 0..steps {
            let wobble = |rate: f64| (rate * (t + 31 * take) as f64).sin();
            let x = match label.to_lowercase().as_str() {
                "up" => 1.0 + t as f64,
                "down" => -1.0 - t as f64,
                _ => 40.0,
            };
            let cells = header.split(',').map(|column| match column {
                "sequence" | "take" => format!("t{take}"),
                "label" | "gesture" => label.to_owned(),
                "speaker" => format!("s{}", take / 4),
                "x" => format!("{:.3}", x + wobble(1.7) / 2.0),
                _ => format!("{:.3}", 100.0 + wobble(2.3)),
            });
            writeln!(table, "{}", cells.collect::<Vec<_>>().join(",")).unwrap();
        }
    }
    table
}

pub const HEADER: &str = "sequence,label,x,y";

pub fn takes() -> Vec<(&'static str, usize)> {
    (14..20).flat_map(|steps| [("up", steps), ("down", steps)]).collect()
}
