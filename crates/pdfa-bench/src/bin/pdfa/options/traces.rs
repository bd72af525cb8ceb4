//! The options of every command that reads a trace file.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pdfa_core::traces::{
    BlankLines, DateOrder, Format, Order, ReadOptions, Report, Trace, TraceReader, read_sample,
};
use pdfa_core::{Alphabet, Sample};

use crate::options::source::Source;
use crate::system::{input, terminal};

#[derive(clap::Args)]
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

impl TraceOptions {
    /// Opens a file to read a trace at a time, in a source's symbols. New names are added after them.
    pub fn open(&self, path: &Path, source: &Source) -> Result<TraceFile> {
        let name = input::name(path);
        let empty_separator = source.separator().is_empty();
        let options = ReadOptions { empty_separator, ..self.for_file(path) };
        let reader = TraceReader::new(text(path)?, &options, source.alphabet().clone())
            .with_context(|| name.clone())?;
        let may_be_text = empty_separator
            && options.leaves_format_open()
            && reader.report().format == Format::Lines;
        Ok(TraceFile { reader, name, may_be_text })
    }

    /// The traces to learn from in a file, and how it was read.
    pub fn sample(&self, path: &Path) -> Result<(Sample, Report)> {
        read_sample(text(path)?, &self.for_file(path)).with_context(|| input::name(path))
    }

    fn for_file(&self, path: &Path) -> ReadOptions {
        ReadOptions {
            format: self.format,
            extension: Format::from_path(path),
            empty_separator: false,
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
        }
    }
}

/// A file's text, with a bar that lasts as long as the reader.
fn text(path: &Path) -> Result<impl Read + use<>> {
    let size = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    input::open_showing(path, &terminal::progress("reading", size))
}

/// A reader whose errors name its file.
pub struct TraceFile {
    reader: TraceReader<'static>,
    name: String,
    /// Whether it is read as `lines` by default, for a source whose symbols join with no spaces.
    may_be_text: bool,
}

impl TraceFile {
    /// Reads the next trace. Returns false at the end.
    #[inline]
    pub fn read(&mut self, trace: &mut Trace) -> Result<bool> {
        self.reader.read(trace).with_context(|| self.name.clone())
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
