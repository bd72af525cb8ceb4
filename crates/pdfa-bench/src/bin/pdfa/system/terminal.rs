//! What goes to standard error: summaries, and progress on a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line. A closed standard error is no reason to fail.
pub fn say(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A bar, or a counter if the total is unknown. It shows only on a terminal, and goes when dropped.
pub fn progress(label: &'static str, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{prefix} {bar:30} {percent}% {msg} ({elapsed})"),
        None => (ProgressBar::no_length(), "{prefix} {spinner} {human_pos} {msg} ({elapsed})"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_prefix(label).with_finish(ProgressFinish::AndClear)
}

/// A sign of life, for work that cannot be counted.
pub fn spinner(label: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {spinner} ({elapsed})");
    let bar = progress(label, None).with_style(style.expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(200));
    }
    bar
}
