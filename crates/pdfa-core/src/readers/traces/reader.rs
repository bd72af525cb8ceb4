//! The reader that all formats share.

use std::collections::VecDeque;
use std::io::Read;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Format;
use super::ReadOptions;
use super::degenerate::{self, Suspicion};
use super::error::{Fault, TraceError};
use super::input::{Feed, Head, Meter, Patience, is_pipe};
use super::source::{File, Inputs, Names, Next, Plan, Profile, Purpose, Source};
use super::{Frame, ModelSymbols, SavedReading};
use super::{logs, recognize, rows};
use crate::Alphabet;
use crate::log::Report;
use crate::log::{Cuts, Slots, Trace};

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
    purpose: Purpose,
    meter: Meter,
    names: Names,
    report: Report,
    /// The present source's.
    profile: Profile,
    /// What a model of these traces should remember.
    reading: Option<SavedReading>,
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
        Self::unopened(options, None, Purpose::default()).start_paths(paths)
    }

    /// Opens some files to read them in a model's symbols, and as its training files were read.
    /// Names that it lacks are added after its own. On a pipe, each trace comes as soon as it is known.
    pub fn open_for<'m>(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        Self::unopened(options, Some(model.into()), Purpose::default()).start_paths(paths)
    }

    pub(super) fn start_paths(mut self, paths: &[impl AsRef<Path>]) -> Result<Self, TraceError> {
        self.paths = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        if self.paths.iter().filter(|path| *path == "-").count() > 1 {
            return Err(Fault::StandardInputTwice.into());
        }
        for (index, path) in self.paths.iter().enumerate() {
            let (is_standard, report) = (path == "-", &mut self.report);
            let name = if is_standard { Path::new("standard input") } else { path };
            report.files.push(name.display().to_string());
            // A slip in the last name should show before the first file is read.
            if self.options.frame(path).is_some() {
                report.frames.push(index);
            } else if !is_standard && let Err(error) = path.metadata() {
                return Err(report.blame(Fault::Open(error).into(), index));
            }
        }
        let size = |path: &PathBuf| Some(path.metadata().ok().filter(|_| !is_pipe(path))?.len());
        self.meter.total = self.paths.iter().map(size).sum();
        self.purpose.inputs = match (self.paths.len(), self.meter.total) {
            (0 | 1, _) => Inputs::One,
            (_, Some(_)) => Inputs::Files,
            (_, None) => Inputs::FilesAndPipes,
        };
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
        Self::unopened(options, Some(model.into()), Purpose::default()).start_bytes(input)
    }

    pub(super) fn start_bytes(mut self, input: impl Read + 'a) -> Result<Self, TraceError> {
        let feed = Feed::from_reader(input, &self.options)?;
        self.start(self.recognize(feed, 0, self.options.extension)?)?;
        Ok(self)
    }

    pub(super) fn unopened(
        options: &ReadOptions,
        model: Option<ModelSymbols<'_>>,
        purpose: Purpose,
    ) -> Self {
        let (saved, mut options) = (model.and_then(|model| model.reading), options.clone());
        options.ignore.extend(saved.iter().flat_map(|saved| saved.ignore.iter().cloned()));
        Self {
            paths: Vec::new(),
            options,
            purpose: Purpose {
                is_for_model: model.is_some_and(|it| !it.alphabet.is_empty()),
                ..purpose
            },
            saved: saved.filter(|saved| saved.has_layout()).cloned(),
            is_live: model.is_some(),
            meter: Meter::default(),
            names: Names::new(model.unwrap_or(ModelSymbols::of(&Alphabet::default()))),
            report: Report::default(),
            profile: Profile::default(),
            reading: None,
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

    /// From now on, while a log with [`ReadOptions::idle`] waits for input, the cases that have grown
    /// come out as [previews](Trace::is_preview). Each still comes out whole when it ends.
    pub fn preview_open_cases(&mut self) {
        self.source.iter_mut().for_each(|source| source.preview_open_cases());
    }

    /// Whether no trace will come before the input ends, as in a log with no [`ReadOptions::idle`].
    pub fn holds_cases(&self) -> bool {
        self.profile.holds_cases
    }

    /// Whether the traces are plain text: the options say so, or the first file is read as characters.
    pub fn reads_text(&self) -> bool {
        self.options.is_text || self.report().format == Format::Chars
    }

    /// The model's alphabet, if there is one, and then the other names met so far.
    pub fn alphabet(&self) -> &Alphabet {
        &self.names.alphabet
    }

    /// What has been found so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The names of the slots that the events' values are in.
    pub fn slots(&self) -> &Slots {
        &self.names.slots
    }

    /// Whether the files must be read together, since their templates are mined from them all. If
    /// not, the reader now leaves out all but the first.
    pub(super) fn keep_only_files_to_mine(&mut self) -> bool {
        if !self.profile.mines {
            self.paths.truncate(1);
            self.report.files.truncate(1);
        }
        self.profile.mines
    }

    /// The names, the report, and what a model of the traces should remember.
    pub(super) fn into_parts(mut self) -> (Names, Report, Option<SavedReading>) {
        if !self.options.ignore.is_empty() {
            self.reading.get_or_insert_default().ignore = self.options.ignore;
        }
        (self.names, self.report, self.reading)
    }

    /// Gives out the next trace, with its number.
    #[inline]
    fn next(&mut self, trace: &mut Trace, patience: Patience) -> Result<Next, TraceError> {
        let next = self.fetch(trace, patience)?;
        if next == Next::Trace && !trace.is_preview {
            if self.options.complete {
                trace.cut = Cuts::default();
            }
            self.report.count(trace.cut);
            trace.number = self.report.rows;
            // Cases that were held come out with no more reading, which would notice a cancellation.
            if trace.number.is_multiple_of(4_096) {
                self.options.run.check().map_err(Fault::from)?;
            }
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
                Next::Trace if trace.is_preview => return Ok(Next::Trace),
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
        let (mut steps, mut previews) = (0, Vec::new());
        while steps < degenerate::STEPS_JUDGED {
            let mut trace = Trace::default();
            match self.parse(&mut trace, patience) {
                Ok(Next::Trace) if trace.is_preview => {
                    previews.push(trace);
                    continue;
                }
                Ok(Next::Trace) => steps += trace.symbols.len() + 1,
                other => {
                    self.failure = other.err();
                    break;
                }
            }
            self.ahead.push_back(trace);
        }
        if let Err(error) =
            suspicion.judge(self.ahead.make_contiguous(), &self.names, &self.profile.guesses)
        {
            self.failure = Some(self.report().blame(error, self.ahead[0].file));
            self.ahead.clear();
        }
        // A case's preview must not come after the case.
        previews.into_iter().rev().for_each(|preview| self.ahead.push_front(preview));
    }

    /// The source's next trace.
    #[inline]
    fn parse(&mut self, trace: &mut Trace, patience: Patience) -> Result<Next, TraceError> {
        let Some(source) = &mut self.source else { return Ok(Next::End) };
        trace.clear();
        trace.file = self.file;
        source
            .read(trace, &mut self.names, &mut self.report, patience)
            .map_err(|error| self.blame(error))
    }

    /// Takes the next step after the source has run dry. Returns false if there is none.
    #[cold]
    fn advance(&mut self) -> Result<bool, TraceError> {
        let Some(mut source) = self.source.take() else { return Ok(false) };
        if mem::take(&mut self.is_closed) {
            let is_empty = self.report().rows == 0 && !self.options.stop.is_raised();
            return match self.upcoming.take() {
                Some(file) => self.start(file).map(|()| true),
                None if is_empty => Err(Fault::Empty.into()),
                None => Ok(false),
            };
        }
        let next = self.file + 1;
        if let Some(file) = self.open_file(next)? {
            let refused = source.continue_with(file);
            self.upcoming = refused.map_err(|error| self.report().blame(error, next))?;
            if self.upcoming.is_none() {
                (self.file, self.source) = (next, Some(source));
                return Ok(true);
            }
        }
        source.close(&mut self.names, &mut self.report)?;
        self.reading = self.reading.take().or_else(|| source.reading());
        (self.is_closed, self.source) = (true, Some(source));
        Ok(true)
    }

    fn blame(&self, error: TraceError) -> TraceError {
        // A parser may have taken the end of a cancelled read for a fault of the file.
        let error = self.options.run.check().err().map_or(error, |it| Fault::from(it).into());
        self.report().blame(error, self.file)
    }

    /// The file with this index, unless the input ends before it.
    fn open_file(&self, index: usize) -> Result<Option<File<'a>>, TraceError> {
        let path = self.paths.get(index).filter(|_| index == 0 || !self.options.stop.is_raised());
        let open = |path: &PathBuf| {
            if let Some(frame) = self.options.frame(path) {
                return self.open_frame(frame, index);
            }
            let extension = Format::from_path(path).or(self.options.extension);
            self.recognize(Feed::open(path, &self.options, &self.meter)?, index, extension)
        };
        path.map(open).transpose().map_err(|error| self.report().blame(error, index))
    }

    /// A frame is read as a CSV file whose text is never looked at.
    fn open_frame(&self, frame: &Arc<dyn Frame>, index: usize) -> Result<File<'a>, TraceError> {
        let (options, saved) =
            logs::frame_options(&**frame, self.options.clone(), self.saved.as_ref())?;
        let mut feed = Feed::from_reader(&b"frame"[..], &options)?;
        let (head, purpose) = (Head::read(&mut feed, false)?, self.purpose);
        let (format, saved, frame) = (Format::Csv, saved.cloned(), Some(Arc::clone(frame)));
        let pace = self.names.pace.clone();
        Ok(File { feed, plan: Plan { index, purpose, head, format, options, saved, frame, pace } })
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
            recognize::plan(index, self.purpose, head, options, &self.names, self.saved.as_ref())?;
        Ok(File { feed, plan })
    }

    fn start(&mut self, File { feed, plan }: File<'a>) -> Result<(), TraceError> {
        self.file = plan.index;
        self.suspicion = Some(Suspicion::new(&plan, &self.names)?);
        let (format, separator) = (plan.format, plan.options.separator.clone());
        // A log with an event a row leaves out what is ignored before it makes cases.
        let gives_rows = format.has_event_rows() && plan.options.trace.is_none();
        let ignore = if gives_rows { &[] } else { &self.options.ignore[..] };
        let source = if format.has_event_rows() || format == Format::Xes {
            logs::open(File { feed, plan })?
        } else {
            rows::open(feed, &plan)?
        };
        let source = logs::ignoring(source, ignore, &self.names)?;
        (self.profile, self.source) = (source.profile(), Some(source));
        // The first file speaks for all.
        if self.file == 0 {
            let layout = mem::take(&mut self.profile.layout);
            let split =
                separator.filter(|_| layout.is_empty()).map(|it| format!("split at {it:?}"));
            (self.report.format, self.report.layout) = (format, split.unwrap_or(layout));
        }
        Ok(())
    }
}
