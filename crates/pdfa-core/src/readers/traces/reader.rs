//! The reader that all formats share.

use std::collections::VecDeque;
use std::io::Read;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Format;
use super::ReadOptions;
use super::degenerate::{self, Suspicion};
use super::error::{Fault, TraceError};
use super::input::{Feed, Head, Patience};
use super::source::{File, Findings, Guesses, Names, Need, Next, Source};
use super::{ModelSymbols, SavedReading};
use super::{logs, recognize, rows};
use crate::Alphabet;
use crate::log::Report;
use crate::log::Trace;

/// How long a batch, or the check of a reading, waits on a pipe for more traces after its first.
const GRACE: Duration = Duration::from_millis(50);
const BATCH_SYMBOLS: usize = 1 << 20;

/// Reads trace files, a trace at a time. It does its own buffering.
///
/// Several files are read as if they were one: each may have its own format, and a case of an event
/// log may go on in the next file.
pub struct TraceReader<'a> {
    paths: Vec<PathBuf>,
    options: ReadOptions,
    /// How the model's training files were read.
    saved: Option<SavedReading>,
    /// Whether to decide how to read a pipe by what has come so far, as a reader for a model does.
    is_live: bool,
    findings: Findings,
    /// The index of the file that the source reads.
    file: usize,
    source: Option<Box<dyn Source<'a> + 'a>>,
    /// Whether the source has had all its input.
    is_closed: bool,
    /// The file for the next source.
    upcoming: Option<File<'a>>,
    /// Present until the source's first traces have been checked.
    suspicion: Option<Suspicion>,
    /// Traces that were read early, and the error that came after them.
    ahead: VecDeque<Trace>,
    failure: Option<TraceError>,
}

impl TraceReader<'static> {
    /// Opens some files, of which `-` is standard input. Gzip is unzipped.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self, TraceError> {
        let reader = Self::unopened(options, ModelSymbols::of(&Alphabet::default()));
        Self { is_live: false, ..reader }.start_paths(paths)
    }

    /// Opens some files to read them in a model's symbols, and as its training files were read.
    /// Names that it lacks are added after its own. On a pipe, each trace comes as soon as it is known.
    pub fn open_for<'m>(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        Self::unopened(options, model.into()).start_paths(paths)
    }

    fn start_paths(mut self, paths: &[impl AsRef<Path>]) -> Result<Self, TraceError> {
        self.paths = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        if self.paths.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Fault::StandardInputTwice.into());
        }
        for (index, path) in self.paths.iter().enumerate() {
            let (is_standard, report) = (path == "-", &mut self.findings.report);
            let name = if is_standard { Path::new("standard input") } else { path };
            report.files.push(name.display().to_string());
            // A slip in the last name should show before the first file is read.
            if !is_standard && let Err(error) = path.metadata() {
                return Err(report.blame(Fault::Open(error).into(), index));
            }
        }
        let file = self.open_file(0)?.ok_or(Fault::Empty)?;
        self.start(file).map_err(|error| self.report().blame(error, 0))?;
        Ok(self)
    }
}

impl<'a> TraceReader<'a> {
    /// Reads bytes that have no path. Names that are not in `alphabet` are added at its end.
    pub fn new(
        input: impl Read + 'a,
        options: &ReadOptions,
        alphabet: Alphabet,
    ) -> Result<Self, TraceError> {
        Self::new_for(input, options, ModelSymbols::of(&alphabet))
    }

    /// Like [`Self::open_for`], for bytes that have no path. It takes them 64 KiB at a time.
    pub fn new_for<'m>(
        input: impl Read + 'a,
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        let mut reader = Self::unopened(options, model.into());
        let file = reader.recognize(Feed::from_reader(input, options)?, 0, options.extension)?;
        reader.start(file)?;
        Ok(reader)
    }

    fn unopened(options: &ReadOptions, model: ModelSymbols<'_>) -> Self {
        Self {
            paths: Vec::new(),
            options: options.clone(),
            saved: model.reading.cloned(),
            is_live: true,
            findings: Findings { names: Names::new(model), ..Findings::default() },
            file: 0,
            source: None,
            is_closed: false,
            upcoming: None,
            suspicion: None,
            ahead: VecDeque::new(),
            failure: None,
        }
    }

    /// Reads the next trace into `trace`. Returns false at the end; having no traces is an error.
    #[inline]
    pub fn read(&mut self, trace: &mut Trace) -> Result<bool, TraceError> {
        Ok(self.next(trace, Patience::Endless)? == Next::Trace)
    }

    /// Replaces `batch` with up to `most` traces, and uses its buffers again. After the first trace it
    /// waits only a moment for a pipe. Returns false at the end. An error that follows some traces
    /// comes with the next call.
    pub fn read_batch(&mut self, batch: &mut Vec<Trace>, most: usize) -> Result<bool, TraceError> {
        let (mut filled, mut symbols, mut patience) = (0, 0, Patience::Endless);
        while filled < most && symbols < BATCH_SYMBOLS {
            if filled == batch.len() {
                batch.push(Trace::default());
            } else if batch[filled].symbols.capacity() > 1_024 {
                // Otherwise every place in the batch could come to hold a long trace's buffers.
                batch[filled] = Trace::default();
            }
            match self.next(&mut batch[filled], patience) {
                Ok(Next::Trace) => symbols += batch[filled].symbols.len(),
                other => {
                    self.failure = other.err();
                    break;
                }
            }
            if filled == 0 {
                patience = Patience::of(GRACE);
            }
            filled += 1;
        }
        batch.truncate(filled);
        self.failure.take_if(|_| filled == 0).map_or(Ok(filled > 0), Err)
    }

    /// Whether [`Self::read`] can return without waiting for a pipe.
    pub fn is_ready(&mut self) -> bool {
        let mut trace = Trace::default();
        match self.fetch(&mut trace, Patience::of(Duration::ZERO)) {
            Ok(Next::Trace) => self.ahead.push_front(trace),
            Ok(Next::Waiting) => return false,
            other => self.failure = other.err(),
        }
        true
    }

    /// Whether no trace will come before the input ends, as in a log with no [`ReadOptions::idle`].
    pub fn holds_cases(&self) -> bool {
        self.findings.holds_cases
    }

    /// Whether the traces are plain text: the options say so, or the first file is read as characters.
    pub fn reads_text(&self) -> bool {
        self.options.is_text || self.report().format == Format::Chars
    }

    /// The model's alphabet, if there is one, and then the other names met so far.
    pub fn alphabet(&self) -> &Alphabet {
        &self.findings.names.alphabet
    }

    /// What has been found so far.
    pub fn report(&self) -> &Report {
        &self.findings.report
    }

    pub(super) fn needing(mut self, need: Need) -> Self {
        self.findings.need = need;
        self
    }

    /// Makes each file a log of its own. Returns false, and reads only the first, unless they are raw
    /// logs, whose templates must be mined together.
    pub(super) fn keep_files_apart(&mut self) -> bool {
        if !self.findings.mines {
            self.paths.truncate(1);
            self.findings.report.files.truncate(1);
        }
        self.findings.keeps_files_apart = true;
        self.findings.mines
    }

    pub(super) fn into_findings(self) -> Findings {
        self.findings
    }

    /// Gives out the next trace, with its number.
    #[inline]
    fn next(&mut self, trace: &mut Trace, patience: Patience) -> Result<Next, TraceError> {
        let next = self.fetch(trace, patience)?;
        if next == Next::Trace {
            self.findings.report.rows += 1;
            trace.number = self.findings.report.rows;
        }
        Ok(next)
    }

    /// The next trace of any file, or one that was read early.
    #[inline]
    fn fetch(&mut self, trace: &mut Trace, patience: Patience) -> Result<Next, TraceError> {
        loop {
            if let Some(early) = self.ahead.pop_front() {
                *trace = early;
                return Ok(Next::Trace);
            }
            if let Some(error) = self.failure.take() {
                return Err(error);
            }
            match self.parse(trace, patience)? {
                Next::Trace if let Some(suspicion) = self.suspicion.take() => {
                    self.judge(mem::take(trace), &suspicion);
                }
                Next::End if self.advance().map_err(|error| self.blame(error))? => {}
                next => return Ok(next),
            }
        }
    }

    /// Reads ahead from a source's first trace, far enough to judge the reading.
    fn judge(&mut self, first: Trace, suspicion: &Suspicion) {
        self.ahead.push_back(first);
        let patience = if self.is_live { Patience::of(GRACE) } else { Patience::Endless };
        let mut steps = 0;
        while steps < degenerate::STEPS_JUDGED {
            let mut trace = Trace::default();
            match self.parse(&mut trace, patience) {
                Ok(Next::Trace) => steps += trace.symbols.len() + 1,
                other => {
                    self.failure = other.err();
                    break;
                }
            }
            self.ahead.push_back(trace);
        }
        if let Err(error) = suspicion.judge(self.ahead.make_contiguous(), &self.findings) {
            self.failure = Some(self.report().blame(error, self.ahead[0].file));
            self.ahead.clear();
        }
    }

    /// The source's next trace.
    #[inline]
    fn parse(&mut self, trace: &mut Trace, patience: Patience) -> Result<Next, TraceError> {
        let Some(source) = &mut self.source else { return Ok(Next::End) };
        trace.clear();
        trace.file = self.file;
        source.read(trace, &mut self.findings, patience).map_err(|error| self.blame(error))
    }

    /// Takes the next step after the source has run dry. Returns false if there is none.
    #[cold]
    fn advance(&mut self) -> Result<bool, TraceError> {
        let Some(mut source) = self.source.take() else { return Ok(false) };
        if mem::take(&mut self.is_closed) {
            let is_empty = self.report().rows == 0 && !self.options.is_interrupted();
            return match self.upcoming.take() {
                Some(file) => self.start(file).map(|()| true),
                None if is_empty => Err(Fault::Empty.into()),
                None => Ok(false),
            };
        }
        let next = self.file + 1;
        if let Some(file) = self.open_file(next)? {
            let refused = source.continue_with(file, &mut self.findings);
            self.upcoming = refused.map_err(|error| self.report().blame(error, next))?;
            if self.upcoming.is_none() {
                (self.file, self.source) = (next, Some(source));
                return Ok(true);
            }
        }
        source.close(&mut self.findings)?;
        (self.is_closed, self.source) = (true, Some(source));
        Ok(true)
    }

    fn blame(&self, error: TraceError) -> TraceError {
        self.report().blame(error, self.file)
    }

    /// The file with this index, unless the input ends before it.
    fn open_file(&self, index: usize) -> Result<Option<File<'a>>, TraceError> {
        let path = self.paths.get(index).filter(|_| index == 0 || !self.options.is_interrupted());
        let open = |path: &PathBuf| {
            let extension = Format::from_path(path).or(self.options.extension);
            self.recognize(Feed::open(path, &self.options)?, index, extension)
        };
        path.map(open).transpose().map_err(|error| self.report().blame(error, index))
    }

    fn recognize(
        &self,
        mut feed: Feed<'a>,
        index: usize,
        extension: Option<Format>,
    ) -> Result<File<'a>, TraceError> {
        let head = Head::read(&mut feed, self.is_live)?;
        let options = ReadOptions { extension, ..self.options.clone() };
        let plan =
            recognize::plan(index, head, options, &self.findings.names, self.saved.as_ref())?;
        Ok(File { feed, plan })
    }

    fn start(&mut self, File { feed, plan }: File<'a>) -> Result<(), TraceError> {
        self.file = plan.index;
        if plan.index == 0 {
            self.findings.report.format = plan.format;
        }
        self.suspicion = Some(Suspicion::new(&plan, &self.findings.names)?);
        self.findings.guesses = Guesses::default();
        if self.findings.reading.is_none() {
            self.findings.reading = SavedReading::of(plan.format, &plan.options);
        }
        self.source = Some(if plan.format.has_event_rows() || plan.format == Format::Xes {
            logs::open(File { feed, plan }, &mut self.findings)?
        } else {
            rows::open(feed, &plan, &mut self.findings)?
        });
        Ok(())
    }
}
