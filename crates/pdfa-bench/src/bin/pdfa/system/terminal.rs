//! What goes to standard error: summaries, and progress on a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pdfa_core::job::{Progress, Run};

use crate::system::{host, signals};

/// Prints a line, in place of any bar. A closed standard error is no reason to fail.
pub fn say(line: impl Display) {
    if host::with(|host| host.said.push(line.to_string())).is_none() {
        clear();
        _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }
}

/// What Ctrl-C, SIGTERM or SIGHUP does to a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnSignal {
    /// It ends the program at once and leaves no file, for a job that has no partial result.
    Abort,
    /// It cancels the run, so that the job finishes with what it has. A second signal aborts.
    Cancel,
}

/// The run for a job, with its progress shown if standard error is a terminal.
pub fn run(on_signal: OnSignal) -> Run {
    if let Some(run) = host::with(|host| host.run.clone()) {
        return run;
    }
    let run = Run::default();
    if on_signal == OnSignal::Cancel {
        signals::next_cancels(&run);
    }
    if io::stderr().is_terminal() { run.with_progress(show) } else { run }
}

/// Takes the bar away, until there is more progress.
pub fn clear() {
    if let Some(bar) = shown().take() {
        bar.finish_and_clear();
    }
}

fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn show(Progress { stage, done, total, unit }: Progress<'_>) {
    let template = match (total, unit) {
        (Some(_), _) => "{prefix} {bar:30} {percent}% ({elapsed})",
        // What comes through a pipe may never end, and a counter would get between its rows.
        (None, "bytes") => return,
        (None, "") => "{prefix} {spinner} ({elapsed})",
        (None, _) => "{prefix} {spinner} {human_pos} {msg} ({elapsed})",
    };
    let mut shown = shown();
    if let Some(earlier) = shown.take_if(|bar| bar.prefix() != stage) {
        earlier.finish_and_clear();
    }
    let bar = shown.get_or_insert_with(|| {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_prefix(stage.to_owned());
        let bar = bar.with_message(unit.to_owned());
        bar.enable_steady_tick(Duration::from_millis(200));
        bar
    });
    total.inspect(|&total| bar.set_length(total));
    bar.set_position(done);
}
