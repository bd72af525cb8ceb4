//! The reader that all formats share.

use std::fmt;
use std::io::{Cursor, Read};

use super::counted::Counted;
use super::id_lines::IdLines;
use super::jsonl::Jsonl;
use super::lines::{Lines, Splitter};
#[cfg(feature = "event-logs")]
use super::logs::open as open_log;
use super::recognize::Head;
use super::text::TextLines;
use super::{Fault, Format, ReadOptions, TraceError};
use crate::escape::EMPTY;
use crate::{Alphabet, Sample, SampleBuilder, Symbol};

/// A trace as a file gives it. [`TraceReader::read`] reuses its buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// Its symbols, from the reader's alphabet.
    pub symbols: Vec<Symbol>,
    /// Its case id, or nothing if the file gives it none.
    pub id: String,
    /// Its place among the file's traces, from 1.
    pub number: u64,
    /// How many traces it stands for: 1, unless JSON lines say otherwise.
    pub count: u64,
    /// Its Abbadingo label.
    pub label: Option<i64>,
    /// The line on which it starts, from 1.
    pub line: u64,
}

impl Trace {
    /// Whether to learn from it: it is not labelled as negative (0) or unknown (-1).
    pub fn is_positive(&self) -> bool {
        !matches!(self.label, Some(0 | -1))
    }
}

/// What a file turned out to be, and what was left out of it. It displays as a phrase for a
/// summary, such as `abbadingo; left out: 3 labelled 0 or -1`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The format that it was read in.
    pub format: Format,
    /// A table's headings for the case, the symbol, and then the time if it was sorted by one.
    pub columns: Vec<String>,
    /// The traces read so far, each once whatever its count or label.
    pub rows: u64,
    /// The traces labelled 0 or -1 that were kept out of the sample.
    pub negative: u64,
    /// The blank lines between traces that were skipped.
    pub blank_lines: u64,
    /// The blank lines at the ends of the file, if those between traces stand for empty traces.
    pub blank_ends: u64,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.format)?;
        if let [case, symbol, time @ ..] = &self.columns[..] {
            write!(formatter, "; case {case:?}, symbol {symbol:?}, ")?;
            match time {
                [] => write!(formatter, "in file order")?,
                _ => write!(formatter, "time {:?}", time.join(" "))?,
            }
        }
        let mut lead = "; left out:";
        for (count, what) in [(self.negative, "labelled 0 or -1"), (self.blank_lines, "blank")] {
            if count > 0 {
                write!(formatter, "{} {count} {what}", std::mem::replace(&mut lead, ","))?;
            }
        }
        if self.blank_ends > 0 {
            let (count, plural) = (self.blank_ends, if self.blank_ends == 1 { "" } else { "s" });
            write!(
                formatter,
                "; ignored {count} blank line{plural} at the ends of the file, \
                 where an empty trace is written {EMPTY}"
            )?;
        }
        Ok(())
    }
}

/// One format's parser.
pub(super) trait Source {
    /// Fills a cleared trace. Returns false at the end.
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        report: &mut Report,
    ) -> Result<bool, TraceError>;

    /// After the last trace, adds the symbols that the file declares but does not use.
    fn declare_symbols(&self, _: &mut Alphabet) -> Result<(), TraceError> {
        Ok(())
    }
}

/// Reads a trace file, a trace at a time. It does its own buffering.
pub struct TraceReader<'a> {
    source: Box<dyn Source + 'a>,
    alphabet: Alphabet,
    report: Report,
}

impl<'a> TraceReader<'a> {
    /// Reads far enough to know the format. Names that are not in `alphabet` are added at its end,
    /// so a copy of a model's alphabet gives symbols that the model can score.
    pub fn new(
        mut input: impl Read + 'a,
        options: &ReadOptions,
        alphabet: Alphabet,
    ) -> Result<Self, TraceError> {
        let head = Head::read(&mut input)?;
        let leading = head.leading();
        let may_be_chars = options.empty_separator && options.leaves_format_open();
        let format = match leading.format(options)? {
            Format::Lines if may_be_chars && leading.is_spelled_in(&alphabet) => Format::Chars,
            format => format,
        };
        check_options(format, options)?;
        let input: Box<dyn Read + 'a> = Box::new(Cursor::new(head.bytes.clone()).chain(input));
        let mut report = Report {
            format,
            columns: Vec::new(),
            rows: 0,
            negative: 0,
            blank_lines: 0,
            blank_ends: 0,
        };
        let source: Box<dyn Source> = match format {
            Format::Lines => Box::new(Lines::new(input, Splitter::words(), options.blank_lines)),
            Format::Chars => Box::new(Lines::new(input, Splitter::chars(), options.blank_lines)),
            Format::IdLines => Box::new(IdLines::new(input)),
            Format::Pautomac | Format::Abbadingo => Box::new(Counted::new(input, format)?),
            Format::Jsonl => Box::new(Jsonl(TextLines::new(input))),
            Format::Csv | Format::Tsv | Format::Xes => {
                open_log(input, &leading.rows, options, &mut report)?
            }
        };
        Ok(Self { source, alphabet, report })
    }

    /// Reads the next trace into `trace`. Returns false at the end; a file with no traces is an error.
    #[inline]
    pub fn read(&mut self, trace: &mut Trace) -> Result<bool, TraceError> {
        trace.symbols.clear();
        trace.id.clear();
        (trace.number, trace.count, trace.label) = (self.report.rows + 1, 1, None);
        let found = self.source.read(&mut self.alphabet, trace, &mut self.report)?;
        self.report.rows += u64::from(found);
        if self.report.rows == 0 { Err(Fault::Empty.into()) } else { Ok(found) }
    }

    /// The alphabet that was given, and then the other names met so far.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// What has been found so far.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

/// An option that the format has no use for must not be ignored in silence.
fn check_options(format: Format, options: &ReadOptions) -> Result<(), Fault> {
    let problem = if options.names_columns() && !format.is_table() && format != Format::Xes {
        "--case and --symbol are for csv, tsv and xes"
    } else if options.sorts_by_time() && !format.is_table() {
        "--time and --time-format are for csv and tsv"
    } else {
        return Ok(());
    };
    Err(Fault::Malformed(format!("{problem}, and this file is read as {format}")))
}

#[cfg(not(feature = "event-logs"))]
fn open_log(
    _: impl Read,
    _: &[&str],
    _: &ReadOptions,
    report: &mut Report,
) -> Result<Box<dyn Source>, TraceError> {
    let problem = format!("reading {} needs pdfa-core's event-logs feature", report.format);
    Err(Fault::Malformed(problem).into())
}

/// The traces to learn from in a file. There is at least one.
pub fn read_sample(
    input: impl Read,
    options: &ReadOptions,
) -> Result<(Sample, Report), TraceError> {
    let mut reader = TraceReader::new(input, options, Alphabet::default())?;
    let (mut builder, mut trace) = (SampleBuilder::default(), Trace::default());
    let mut any_kept = false;
    while reader.read(&mut trace)? {
        if trace.is_positive() {
            any_kept |= trace.count > 0;
            builder
                .add(&trace.symbols, trace.count)
                .map_err(|limit| Fault::TooLarge(limit.to_string()).at(trace.line))?;
        } else {
            reader.report.negative += 1;
        }
    }
    let TraceReader { source, mut alphabet, report } = reader;
    if !any_kept {
        let reason = if report.negative > 0 { "is labelled 0 or -1" } else { "has the count 0" };
        let problem = format!("there is nothing to learn from: every trace {reason}");
        return Err(Fault::Malformed(problem).into());
    }
    source.declare_symbols(&mut alphabet)?;
    drop(source);
    Ok((builder.build(&alphabet), report))
}
