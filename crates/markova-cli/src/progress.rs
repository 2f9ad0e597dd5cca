//! Progress bars and notes, on standard error. Bars show only on a terminal, and go when dropped.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::output::{printable, printable_lines};

/// Every bar, so that a note can be printed above them.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

const TICK: Duration = Duration::from_millis(100);

/// A bar for `steps` steps. `set_message` shows a figure beside it.
pub fn bar(task: &str, steps: u64) -> ProgressBar {
    show(ProgressBar::new(steps), task, "{prefix} {bar:30} {pos}/{len} {elapsed} {wide_msg}")
}

/// A sign of life for work of unknown length.
pub fn spinner(task: &str) -> ProgressBar {
    show(ProgressBar::new_spinner(), task, "{spinner} {prefix} {elapsed} {wide_msg}")
}

fn show(bar: ProgressBar, task: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = BARS.add(bar.with_style(style).with_prefix(printable(task)));
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    bar
}

/// Tells the user something that is not the result.
pub fn note(message: impl Display) {
    report("note", message);
}

/// Prints `kind: message`.
pub fn report(kind: &str, message: impl Display) {
    let message = printable_lines(&message.to_string());
    // If standard error is closed, there is nowhere to say so.
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{kind}: {message}"));
}
