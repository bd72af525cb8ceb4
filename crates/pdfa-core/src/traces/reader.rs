//! The reader that all formats share.

use std::fmt;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use super::counted::Counted;
use super::id_lines::IdLines;
use super::jsonl::Jsonl;
use super::lines::{Lines, Splitter};
#[cfg(feature = "event-logs")]
use super::logs::open as open_log;
use super::recognize::Head;
use super::text::TextLines;
use super::{Fault, Format, ModelSymbols, ReadOptions, SavedReading, Trace, TraceError};
use crate::Alphabet;
use crate::escape::EMPTY;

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
    /// The files' names, as messages give them.
    pub files: Vec<String>,
    /// Whether the events' times are in seconds, and not plain numbers.
    pub has_dates: bool,
}

impl Report {
    pub(super) fn blame(&self, error: TraceError, file: usize) -> TraceError {
        TraceError { file: self.files.get(file).cloned(), ..error }
    }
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
    paths: Vec<PathBuf>,
    options: ReadOptions,
    file: usize,
    earlier_rows: u64,
    failure: Option<TraceError>,
}

impl TraceReader<'static> {
    /// Opens some files, of which `-` is standard input.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self, TraceError> {
        let model = ModelSymbols { alphabet: &Alphabet::default(), separator: " ", reading: None };
        Self::open_for(paths, options, model)
    }

    /// Opens some files to read them in a model's symbols.
    pub fn open_for<'m>(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        let model = model.into();
        let options =
            ReadOptions { empty_separator: model.separator.is_empty(), ..options.clone() };
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        Self::open_nth(paths, 0, options, model.alphabet.clone())
    }

    fn open_nth(
        paths: Vec<PathBuf>,
        file: usize,
        options: ReadOptions,
        alphabet: Alphabet,
    ) -> Result<Self, TraceError> {
        let name = |path: &PathBuf| {
            if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
        };
        let path = paths.get(file).ok_or(Fault::Empty)?;
        let open = || {
            let mut bytes: Box<dyn Read> = if path == "-" {
                Box::new(std::io::stdin())
            } else {
                Box::new(std::fs::File::open(path)?)
            };
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
                bytes = Box::new(flate2::read::MultiGzDecoder::new(bytes));
            }
            let text =
                encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes);
            Self::new(
                text,
                &ReadOptions { extension: Format::from_path(path), ..options.clone() },
                alphabet,
            )
        };
        let mut reader = open().map_err(|error| TraceError { file: Some(name(path)), ..error })?;
        reader.report.files = paths.iter().map(name).collect();
        Ok(Self { paths, file, options, ..reader })
    }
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
            files: Vec::new(),
            has_dates: false,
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
        Ok(Self {
            source,
            alphabet,
            report,
            paths: Vec::new(),
            options: options.clone(),
            file: 0,
            earlier_rows: 0,
            failure: None,
        })
    }

    /// Reads the next trace into `trace`. Returns false at the end; a file with no traces is an error.
    #[inline]
    pub fn read(&mut self, trace: &mut Trace) -> Result<bool, TraceError> {
        trace.clear();
        (trace.number, trace.file) = (self.earlier_rows + self.report.rows + 1, self.file);
        let found = self.source.read(&mut self.alphabet, trace, &mut self.report);
        let found = found.map_err(|error| self.report.blame(error, self.file))?;
        self.report.rows += u64::from(found);
        trace
            .places
            .iter_mut()
            .for_each(|place| *place = super::Place::new(self.file, place.line()));
        if self.report.rows == 0 {
            return Err(self.report.blame(Fault::Empty.into(), self.file));
        }
        if !found && self.file + 1 < self.paths.len() {
            let next = TraceReader::open_nth(
                self.paths.clone(),
                self.file + 1,
                self.options.clone(),
                self.alphabet.clone(),
            )?;
            *self = TraceReader { earlier_rows: trace.number - 1, ..next };
            return self.read(trace);
        }
        Ok(found)
    }

    /// Replaces `batch` with up to `most` traces, and uses its buffers again. It waits for the first
    /// trace only. Returns false at the end. An error after some traces comes with the next call.
    pub fn read_batch(&mut self, batch: &mut Vec<Trace>, most: usize) -> Result<bool, TraceError> {
        const MOST_SYMBOLS: usize = 1 << 20;
        let (mut filled, mut symbols) = (0, 0);
        while self.failure.is_none()
            && filled < most
            && symbols < MOST_SYMBOLS
            && (filled == 0 || self.is_ready())
        {
            if filled == batch.len() {
                batch.push(Trace::default());
            }
            match self.read(&mut batch[filled]) {
                Ok(true) => (symbols, filled) = (symbols + batch[filled].symbols.len(), filled + 1),
                Ok(false) => break,
                Err(error) => self.failure = Some(error),
            }
        }
        batch.truncate(filled);
        self.failure.take_if(|_| filled == 0).map_or(Ok(filled > 0), Err)
    }

    /// Whether [`Self::read`] can return without waiting for more input.
    pub fn is_ready(&mut self) -> bool {
        true
    }

    pub(super) fn finish(mut self) -> Result<(Alphabet, Report, Option<SavedReading>), TraceError> {
        self.source
            .declare_symbols(&mut self.alphabet)
            .map_err(|error| self.report.blame(error, self.file))?;
        Ok((self.alphabet, self.report, None))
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
