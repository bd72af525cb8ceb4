//! The options of every command that reads trace files.

use std::convert::Infallible;
use std::io::{self, IsTerminal};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pdfa_core::traces::{
    BlankLines, DateOrder, Encoding, Format, Log, ModelSymbols, Order, ReadOptions, Report,
    TraceReader, Window,
};

use crate::system::terminal::OnSignal;
use crate::system::{host, input, signals, terminal};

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
    /// A table's column whose values are checked too, such as a status or an amount; repeatable
    #[arg(long, value_name = "COLUMN")]
    value: Vec<String>,
    /// Leave out the events whose line or symbol matches; repeatable, and a model remembers it
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    ignore: Vec<String>,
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
    /// Every case of these files is whole [default: the times show which cases the log's start or
    /// end has cut]
    #[arg(long)]
    complete: bool,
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
    /// The same. If `is_text`, files are plain text unless their names or `--format` say otherwise.
    pub fn with_text(&self, is_text: bool) -> Self {
        Self { is_text, ..self.clone() }
    }

    /// The traces to learn from, with their times and values.
    pub fn read_to_learn(&self, paths: &[PathBuf]) -> Result<Log> {
        Ok(Log::read_to_learn(paths, &self.options())?)
    }

    /// A log for each file.
    pub fn read_apart(&self, paths: &[PathBuf]) -> Result<Vec<Log>> {
        Ok(Log::read_apart(paths, &self.options())?)
    }

    /// Every trace, with its id, lines and times, as a map needs them.
    pub fn read_for_map(&self, paths: &[PathBuf]) -> Result<Log> {
        Ok(Log::read(paths, &pdfa_core::map::reading(self.options()))?)
    }

    /// The same, where only the order of the times matters.
    pub fn read_log_without_waits(&self, paths: &[PathBuf]) -> Result<Log> {
        Ok(Log::read_without_waits(paths, &self.options())?)
    }

    /// Opens files to read a trace at a time, in a model's symbols if there is one.
    pub fn stream(&self, paths: &[PathBuf], model: Option<ModelSymbols<'_>>) -> Result<TraceFile> {
        let reader = match model {
            Some(model) => TraceReader::open_for(paths, &self.options(), model),
            None => TraceReader::open(paths, &self.options()),
        };
        Ok(TraceFile { reader: reader? })
    }

    /// Like [`Self::stream`]. On a pipe, Ctrl-C ends the input, and the open sessions still come out.
    pub fn live(
        &self,
        paths: &[PathBuf],
        model: ModelSymbols<'_>,
        idle: Option<Duration>,
    ) -> Result<TraceFile> {
        let options = ReadOptions { idle, ..self.options() };
        let reader = TraceReader::open_for(paths, &options, model)?;
        if paths.iter().any(|path| input::is_standard(path) || !path.is_file()) {
            signals::next_calls(move || {
                terminal::say("interrupted: finishing with what is known so far");
                options.stop.raise();
            });
            if reader.holds_cases() && io::stderr().is_terminal() {
                terminal::say(
                    "rows come when the input ends; --idle 30s ends silent sessions before",
                );
            }
        }
        Ok(TraceFile { reader })
    }

    /// The library's options, with a run that shows its progress.
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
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
            values: self.value.clone(),
            ignore: self.ignore.clone(),
            order: match &self.time[..] {
                [] => Order::Usual,
                [only] if only == "none" => Order::File,
                columns => Order::Columns(columns.to_vec()),
            },
            date_order: self.date_order,
            time_format: self.time_format.clone(),
            frames: host::with(|host| host.frames.clone()).unwrap_or_default(),
            complete: self.complete,
            run: terminal::run(OnSignal::Abort),
            ..ReadOptions::default()
        }
    }
}

/// Files that are read a trace at a time.
pub struct TraceFile {
    pub reader: TraceReader<'static>,
}

impl TraceFile {
    /// Takes the progress bar away, and gives how the files were read.
    pub fn into_report(self) -> Report {
        terminal::clear();
        self.reader.report().clone()
    }

    /// Says how many rows were `what`, and how the files were read.
    pub fn close(self, count: u64, what: &str) {
        let report = self.into_report();
        terminal::say(format_args!("{count} of {} {what} ({report})", report.rows));
    }
}
