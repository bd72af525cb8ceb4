//! The options of every command that reads a trace file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pdfa_core::traces::{
    BlankLines, DateOrder, Format, Log, ModelSymbols, Order, ReadOptions, Report, Trace,
    TraceReader,
};
use pdfa_core::{Alphabet, Sample};

use crate::options::source::Source;
use crate::system::terminal;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading traces")]
pub struct TraceOptions {
    /// The traces' format [default: by the first rows and the extension, else lines]
    #[arg(long, ignore_case = true, value_parser = format_parser())]
    format: Option<Format>,
    /// What a blank line between traces means: nothing, or the empty trace
    #[arg(long, value_name = "MEANING", value_parser = blank_lines_parser())]
    blank_lines: Option<BlankLines>,
    /// The column (or XES key) with the case id [default: the one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    case: Option<String>,
    /// The column (or XES key) with the symbol [default: the one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    symbol: Option<String>,
    /// The column that orders a case's rows, or "none" for file order; repeat it to join a date
    /// and a time [default: the one with a usual name]
    #[arg(long, value_name = "COLUMN")]
    time: Vec<String>,
    /// How to read dates such as 01/02/03 [default: the only way that fits every row]
    #[arg(long, value_name = "ORDER", value_parser = date_order_parser())]
    date_order: Option<DateOrder>,
    /// A strftime pattern for times in an unusual spelling, such as '%Y-%j %H%M', or "number"
    #[arg(long, value_name = "PATTERN", conflicts_with = "date_order")]
    time_format: Option<String>,
    #[arg(skip)]
    lifecycle: bool,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .map(|name| Format::from_name(&name).expect("the name is a format's"))
}

fn blank_lines_parser() -> impl TypedValueParser<Value = BlankLines> {
    PossibleValuesParser::new(["skip", "empty"])
        .map(|name| if name == "skip" { BlankLines::Skip } else { BlankLines::Empty })
}

fn date_order_parser() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(DateOrder::ALL.map(DateOrder::name)).map(|name| {
        DateOrder::ALL
            .into_iter()
            .find(|order| order.name() == name)
            .expect("it is an order's name")
    })
}

/// Parses a length of time, such as `30s` or `5m`.
#[allow(dead_code)]
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let unit = match unit {
        "ms" => 0.001,
        "" | "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        _ => 0.0,
    };
    let length = Duration::try_from_secs_f64(number.parse().unwrap_or(0.0) * unit).ok();
    length.filter(|length| !length.is_zero()).ok_or("expected a length of time, such as 30s or 5m")
}

#[allow(dead_code)]
impl TraceOptions {
    pub fn open(&self, path: &Path, source: &Source) -> Result<TraceFile> {
        self.stream(&[path.to_owned()], source)
    }

    pub fn sample(&self, path: &Path) -> Result<(Sample, Report)> {
        self.read_sample(&[path.to_owned()])
    }

    pub fn with_lifecycle(&self) -> Self {
        Self { lifecycle: true, ..self.clone() }
    }

    pub fn read_sample(&self, paths: &[PathBuf]) -> Result<(Sample, Report)> {
        Ok(Sample::read(paths, &self.options())?)
    }

    pub fn read_log(&self, paths: &[PathBuf]) -> Result<Log> {
        Ok(Log::read(paths, &self.options())?)
    }

    pub fn stream(&self, paths: &[PathBuf], source: &Source) -> Result<TraceFile> {
        self.live(paths, source, None)
    }

    pub fn live(
        &self,
        paths: &[PathBuf],
        source: &Source,
        idle: Option<Duration>,
    ) -> Result<TraceFile> {
        let model = ModelSymbols {
            alphabet: source.alphabet(),
            separator: source.separator(),
            reading: None,
        };
        let reader = TraceReader::open_for(paths, &ReadOptions { idle, ..self.options() }, model)?;
        let may_be_text = model.separator.is_empty()
            && self.format.is_none()
            && reader.report().format == Format::Lines;
        Ok(TraceFile { reader, may_be_text })
    }

    fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            lifecycle: self.lifecycle,
            blank_lines: self.blank_lines,
            case: self.case.clone(),
            symbol: self.symbol.clone(),
            order: match &self.time[..] {
                [] => Order::Usual,
                [only] if only == "none" => Order::File,
                columns => Order::Columns(columns.to_vec()),
            },
            date_order: self.date_order,
            time_format: self.time_format.clone(),
            ..ReadOptions::default()
        }
    }
}

/// A reader whose errors name its file.
pub struct TraceFile {
    reader: TraceReader<'static>,
    /// Whether it is read as `lines` by default, for a source whose symbols join with no spaces.
    may_be_text: bool,
}

#[allow(dead_code)]
impl TraceFile {
    pub fn next_batch(&mut self, batch: &mut Vec<Trace>, most: usize) -> Result<bool> {
        Ok(self.reader.read_batch(batch, most)?)
    }

    pub fn is_ready(&mut self) -> bool {
        self.reader.is_ready()
    }

    pub fn report(&self) -> &Report {
        self.reader.report()
    }

    pub fn reader(&mut self) -> &mut TraceReader<'static> {
        &mut self.reader
    }

    /// Reads the next trace. Returns false at the end.
    #[inline]
    pub fn read(&mut self, trace: &mut Trace) -> Result<bool> {
        Ok(self.reader.read(trace)?)
    }

    /// Reads up to `most` traces, for a model that takes batches. Gives none at the end.
    pub fn read_batch(&mut self, most: usize) -> Result<Vec<Trace>> {
        const MOST_SYMBOLS: usize = 1 << 20;
        let (mut batch, mut trace, mut symbols) = (Vec::new(), Trace::default(), 0);
        while batch.len() < most && symbols < MOST_SYMBOLS && self.read(&mut trace)? {
            symbols += trace.symbols.len();
            batch.push(std::mem::take(&mut trace));
        }
        Ok(batch)
    }

    pub fn alphabet(&self) -> &Alphabet {
        self.reader.alphabet()
    }

    /// Takes the progress bar away, and says how many rows were `what`, and how the file was read.
    pub fn close(self, count: u64, what: &str) {
        let report = self.reader.report().clone();
        drop(self.reader);
        terminal::say(format_args!("{count} of {} {what} ({report})", report.rows));
        if self.may_be_text {
            terminal::say(format_args!(
                "symbols are split on white space, and a space in a symbol is written <0x20>; \
                 --format chars reads a symbol a character, and `pdfa probability --pattern` \
                 takes plain text"
            ));
        }
    }
}
