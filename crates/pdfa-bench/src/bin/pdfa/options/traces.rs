//! The options of every command that reads trace files.

use std::convert::Infallible;
use std::io::{self, IsTerminal};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use pdfa_core::Sample;
use pdfa_core::job::Run;
use pdfa_core::traces::{
    BlankLines, DateOrder, Encoding, Format, Log, ModelSymbols, Observer, Order, ReadOptions,
    Report, TraceError, TraceReader, Window,
};

use crate::system::{input, signals, terminal};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading traces")]
pub struct TraceOptions {
    /// The traces' format [default: by the first rows and the extension, else lines]
    #[arg(long, ignore_case = true, value_parser = one_of(Format::ALL, Format::name))]
    format: Option<Format>,
    /// The text's encoding, such as windows-1252 [default: UTF-8, or what the file declares]
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    encoding: Option<Encoding>,
    /// What stands between the symbols of a trace; \t is a tab [default: white space]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = separator)]
    separator: Option<String>,
    /// What a blank line between traces means: nothing, or the empty trace
    #[arg(long, value_name = "MEANING", value_parser = blank_lines_parser())]
    blank_lines: Option<BlankLines>,
    /// The column with the case id: a heading, a number from 1, a field or an XES key [default: the
    /// one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    case: Option<String>,
    /// Group a log's lines by the first match of this regular expression, or of its group
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    case_pattern: Option<String>,
    /// Cut a log with no sessions into pieces of so many lines (100), or of so much time (5m)
    #[arg(long, value_name = "SIZE", value_parser = window, conflicts_with_all = ["case", "case_pattern"])]
    window: Option<Window>,
    /// The column with the symbol, or an XES classifier; repeat it to join columns with + [default:
    /// the one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    symbol: Vec<String>,
    /// The column of free text whose templates are the symbols
    #[arg(long, value_name = "COLUMN", conflicts_with = "symbol")]
    message: Option<String>,
    /// The column that holds a whole trace, as a list or as words
    #[arg(long, value_name = "COLUMN")]
    trace: Option<String>,
    /// The column that orders a case's rows, or "none" for file order; repeat it to join a date
    /// and a time [default: the one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    time: Vec<String>,
    /// How to read dates such as 01/02/03 [default: the only way that fits every row]
    #[arg(long, value_name = "ORDER", value_parser = one_of(&DateOrder::ALL, DateOrder::name))]
    date_order: Option<DateOrder>,
    /// A strftime pattern for times in an unusual spelling, such as '%Y-%j %H%M', or "number"
    #[arg(long, value_name = "PATTERN", conflicts_with = "date_order")]
    time_format: Option<String>,
    #[arg(skip)]
    lifecycle: bool,
    #[arg(skip)]
    is_text: bool,
}

/// A parser that takes the name of one of these values.
fn one_of<T: Copy + Send + Sync>(
    values: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values.iter().copied().map(name)).map(move |given| {
        let is_given = |&value: &T| name(value).eq_ignore_ascii_case(&given);
        values.iter().copied().find(is_given).expect("only their names are accepted")
    })
}

fn blank_lines_parser() -> impl TypedValueParser<Value = BlankLines> {
    PossibleValuesParser::new(["skip", "empty"])
        .map(|name| if name == "skip" { BlankLines::Skip } else { BlankLines::Empty })
}

fn separator(text: &str) -> Result<String, Infallible> {
    Ok(text.replace(r"\t", "\t"))
}

fn encoding(label: &str) -> Result<Encoding, &'static str> {
    Encoding::from_label(label)
        .ok_or("expected a label such as windows-1252, shift_jis or utf-16le")
}

/// Parses a length of time, such as `30s` or `5m`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let seconds = match unit {
        "ms" => 0.001,
        "" | "s" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3_600.0,
        "d" => 86_400.0,
        _ => 0.0,
    };
    let seconds = number.trim().parse().unwrap_or(0.0) * seconds;
    let length = (0.001..=1e9).contains(&seconds).then(|| Duration::from_secs_f64(seconds));
    length.ok_or("expected a length of time, such as 500ms, 30s, 5m, 2h or 1d")
}

fn window(text: &str) -> Result<Window, &'static str> {
    let size = if text.ends_with(char::is_alphabetic) {
        let milliseconds = duration(text).unwrap_or_default().as_secs_f64() * 1e3;
        NonZeroU64::new(milliseconds.round() as u64).map(Window::Milliseconds)
    } else {
        text.parse().ok().map(Window::Events)
    };
    size.ok_or("expected a number of lines, such as 100, or a length of time, such as 5m")
}

impl TraceOptions {
    /// The same, with an event log's classifier and lifecycle transitions in its symbols.
    pub fn with_lifecycle(&self) -> Self {
        Self { lifecycle: true, ..self.clone() }
    }

    /// The same. If `is_text`, files are plain text unless their names or `--format` say otherwise.
    pub fn with_text(&self, is_text: bool) -> Self {
        Self { is_text, ..self.clone() }
    }

    /// The traces to learn from, and how they were read.
    pub fn read_sample(&self, paths: &[PathBuf]) -> Result<(Sample, Report)> {
        self.with(paths, |options| Sample::read(paths, &options)).map(|(read, _)| read)
    }

    /// A sample for each file.
    pub fn read_apart(&self, paths: &[PathBuf]) -> Result<Vec<(Sample, Report)>> {
        self.with(paths, |options| Sample::read_apart(paths, &options)).map(|(read, _)| read)
    }

    /// Every trace, with its id, lines and times.
    pub fn read_log(&self, paths: &[PathBuf]) -> Result<Log> {
        self.with(paths, |options| Log::read(paths, &options)).map(|(log, _)| log)
    }

    /// The same, where only the order of the times matters.
    pub fn read_log_without_waits(&self, paths: &[PathBuf]) -> Result<Log> {
        self.with(paths, |options| Log::read_without_waits(paths, &options)).map(|(log, _)| log)
    }

    /// Opens files to read a trace at a time, in a model's symbols if there is one.
    pub fn stream(&self, paths: &[PathBuf], model: Option<ModelSymbols<'_>>) -> Result<TraceFile> {
        let (reader, _progress) = self.with(paths, |options| match model {
            Some(model) => TraceReader::open_for(paths, &options, model),
            None => TraceReader::open(paths, &options),
        })?;
        Ok(TraceFile { reader, _progress })
    }

    /// Like [`Self::stream`]. On a pipe, Ctrl-C ends the input, and the open sessions still come out.
    pub fn live(
        &self,
        paths: &[PathBuf],
        model: ModelSymbols<'_>,
        idle: Option<Duration>,
    ) -> Result<TraceFile> {
        let open = |options| TraceReader::open_for(paths, &ReadOptions { idle, ..options }, model);
        let (reader, progress) = self.with(paths, open)?;
        if paths.iter().any(|path| input::is_standard(path) || !path.is_file()) {
            signals::next_cancels(&progress.interrupt);
            if reader.holds_cases() && io::stderr().is_terminal() {
                terminal::say(
                    "rows come when the input ends; --idle 30s ends silent sessions before",
                );
            }
        }
        Ok(TraceFile { reader, _progress: progress })
    }

    /// Reads with these options, and with a bar that lasts as long as the [`Progress`].
    fn with<T>(
        &self,
        paths: &[PathBuf],
        read: impl FnOnce(ReadOptions) -> Result<T, TraceError>,
    ) -> Result<(T, Progress)> {
        let size = |path: &PathBuf| Some(path.metadata().ok().filter(|file| file.is_file())?.len());
        // What comes through a pipe may never end, and a bar would get between its rows.
        let bar = match paths.iter().map(size).sum() {
            Some(total) => terminal::progress("reading", Some(total)),
            None => ProgressBar::hidden(),
        };
        let progress = Progress { bar, interrupt: Run::default() };
        let options = ReadOptions {
            format: self.format,
            is_text: self.is_text,
            encoding: self.encoding,
            blank_lines: self.blank_lines,
            separator: self.separator.clone(),
            case: self.case.clone(),
            case_pattern: self.case_pattern.clone(),
            window: self.window,
            symbols: self.symbol.clone(),
            message: self.message.clone(),
            trace: self.trace.clone(),
            lifecycle: self.lifecycle,
            order: match &self.time[..] {
                [] => Order::Usual,
                [only] if only == "none" => Order::File,
                columns => Order::Columns(columns.to_vec()),
            },
            date_order: self.date_order,
            time_format: self.time_format.clone(),
            observer: Some(Arc::new(progress.clone())),
            ..ReadOptions::default()
        };
        Ok((read(options)?, progress))
    }
}

#[derive(Clone, Debug)]
struct Progress {
    bar: ProgressBar,
    interrupt: Run,
}

impl Observer for Progress {
    fn advanced(&self, bytes: u64) {
        self.bar.inc(bytes);
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A reader, and the bar that shows how far it is.
pub struct TraceFile {
    pub reader: TraceReader<'static>,
    _progress: Progress,
}

impl TraceFile {
    /// Takes the progress bar away, and gives how the files were read.
    pub fn into_report(self) -> Report {
        self.reader.report().clone()
    }

    /// Says how many rows were `what`, and how the files were read.
    pub fn close(self, count: u64, what: &str) {
        let report = self.into_report();
        terminal::say(format_args!("{count} of {} {what} ({report})", report.rows));
    }
}
