//! From the events of one or more files to their traces.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::cases::{Cases, Gathered};
use super::events::{Event, EventFile, Row, Templater, Timing};
use super::sessions::Sessions;
use super::table::Table;
use super::time::running::RunningClock;
use super::windows::Windows;
use crate::traces::error::{Fault, Setting, TraceError, malformed};
use crate::traces::input::Patience;
use crate::traces::options::{ReadOptions, Window};
use crate::traces::source::{File, Findings, Next, Source};
use crate::traces::trace::{Place, Trace};

/// How often idle sessions are looked for while no input comes.
const TICK: Duration = Duration::from_millis(25);

enum Store {
    /// Every event, until the input ends.
    Gathering(Box<Gathered>),
    Gathered(Box<Cases>),
    Live(Box<Sessions>),
}

pub(super) struct LogSource<'a> {
    file: EventFile<'a>,
    index: usize,
    is_closed: bool,
    grouper: Grouper,
}

/// All that outlasts a file.
struct Grouper {
    options: ReadOptions,
    timing: Timing,
    templater: Option<Box<dyn Templater>>,
    windows: Option<Windows>,
    clock: RunningClock,
    store: Store,
    events: u64,
}

impl<'a> LogSource<'a> {
    pub fn new(file: File<'a>, findings: &mut Findings) -> Result<Self, TraceError> {
        let (index, options) = (file.plan.index, file.plan.options.clone());
        let templates = file.plan.saved.as_ref().and_then(|saved| saved.templates.clone());
        let file = open(file, findings)?;
        let templater = file.has_messages.then(|| raw::templater(templates)).transpose()?;
        findings.mines = templater.as_ref().is_some_and(|it| it.is_provisional());
        if matches!(options.window, Some(Window::Milliseconds(_))) && file.timing == Timing::None {
            return Err(malformed("no times were found, by which to cut windows")
                .or_set(Setting::Time, "", "names their column")
                .or_set(Setting::Window, "100", "cuts by the number of lines"));
        }
        // Windows of time need every row only if the rows may be out of order.
        let ends_early = options.idle.is_some()
            || options
                .window
                .is_some_and(|it| matches!(it, Window::Events(_)) || file.timing == Timing::Logged);
        // Sessions take bounded memory, so they also serve where nothing is to be sorted or merged.
        let is_in_order = file.has_messages
            && matches!(file.timing, Timing::None | Timing::Logged)
            && findings.report.files.len() < 2;
        let idle = match options.window {
            None => options.idle,
            Some(Window::Events(_)) => None,
            Some(Window::Milliseconds(size)) => Some(Duration::from_millis(size.get())),
        };
        findings.holds_cases = !ends_early || findings.mines;
        let store = if (ends_early || is_in_order) && !findings.mines {
            Store::Live(Box::new(Sessions::new(idle, file.timing == Timing::Sorted)))
        } else {
            Store::Gathering(Box::new(Gathered::new(
                &options,
                file.timing.clone(),
                file.has_messages,
            )))
        };
        let windows = options.window.map(|size| Windows::new(size, ends_early));
        let (clock, timing) = (RunningClock::new(&options), file.timing.clone());
        let grouper = Grouper { options, timing, templater, windows, clock, store, events: 0 };
        Ok(Self { file, index, is_closed: false, grouper })
    }
}

fn open<'a>(
    File { feed, plan }: File<'a>,
    findings: &mut Findings,
) -> Result<EventFile<'a>, TraceError> {
    let file = if plan.format.is_table() {
        Table::open(feed, &plan)?.into_events(&plan, findings)?
    } else {
        raw::open(feed, &plan, findings)?
    };
    match &plan.options.case_pattern {
        Some(pattern) => raw::with_case_pattern(file, pattern),
        None => Ok(file),
    }
}

impl<'a> Source<'a> for LogSource<'a> {
    fn read(
        &mut self,
        trace: &mut Trace,
        findings: &mut Findings,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        // A deadline that has passed makes waiting a look at what has come.
        let at_once = Patience::of(Duration::ZERO);
        loop {
            match &mut self.grouper.store {
                Store::Gathered(cases) => return Ok(cases.next(trace)),
                Store::Live(sessions) if !sessions.ended.is_empty() => {
                    *trace = sessions.ended.pop_front().expect("there is one");
                    return Ok(Next::Trace);
                }
                _ if self.is_closed => return Ok(Next::End),
                _ => {}
            }
            if !self.file.events.wait(at_once) {
                let start = Instant::now();
                if matches!(patience, Patience::Until(deadline) if deadline <= start) {
                    return Ok(Next::Waiting);
                }
                self.file.events.wait(Patience::of(TICK));
                if let Store::Live(sessions) = &mut self.grouper.store {
                    sessions.wait(start.elapsed());
                }
                continue;
            }
            match self.file.events.next(&mut findings.report)? {
                Row::Event(event) => self.grouper.add(&event, self.index, findings)?,
                Row::Unmarked { event, in_stack_trace } => {
                    let case = qualified(event.case, self.index, findings);
                    if event.case.is_empty()
                        || self.grouper.windows.is_some()
                        || (in_stack_trace && self.grouper.was_last(&case))
                    {
                        findings.report.continuations += 1;
                    } else {
                        self.grouper.add(&event, self.index, findings)?;
                    }
                }
                Row::Skipped => {}
                Row::End => return Ok(Next::End),
            }
        }
    }

    fn continue_with(
        &mut self,
        file: File<'a>,
        findings: &mut Findings,
    ) -> Result<Option<File<'a>>, TraceError> {
        if file.plan.head.text.trim().is_empty() {
            return Ok(None);
        }
        if !file.plan.format.has_event_rows() {
            return Ok(Some(file));
        }
        let (index, next) = (file.plan.index, open(file, findings)?);
        let has_times = |file: &EventFile<'_>| file.timing == Timing::Sorted;
        if next.has_messages != self.file.has_messages || has_times(&next) != has_times(&self.file)
        {
            return Err(malformed(
                "this log and the one before cannot be read as one: only one has messages, or times to sort by",
            ));
        }
        (self.file, self.index) = (next, index);
        if let Some(windows) = self.grouper.windows.as_mut().filter(|_| findings.keeps_files_apart)
        {
            windows.restart();
        }
        Ok(None)
    }

    fn close(&mut self, findings: &mut Findings) -> Result<(), TraceError> {
        self.is_closed = true;
        self.grouper.close(findings)
    }
}

/// A case's id, with its file if the same id in another file stands for another case.
#[inline]
fn qualified<'a>(case: &'a str, file: usize, findings: &Findings) -> Cow<'a, str> {
    if findings.keeps_files_apart && file > 0 {
        format!("{file}\0{case}").into()
    } else {
        case.into()
    }
}

impl Grouper {
    /// Whether the last event was of this case.
    fn was_last(&self, case: &str) -> bool {
        match &self.store {
            Store::Gathering(events) => events.was_last(case),
            Store::Live(sessions) => sessions.was_last(case),
            Store::Gathered(_) => false,
        }
    }

    #[inline]
    fn add(
        &mut self,
        event: &Event<'_>,
        file: usize,
        findings: &mut Findings,
    ) -> Result<(), TraceError> {
        let place = Place::new(file, event.line);
        let wants_details = findings.wants_details || findings.report.files.len() > 1;
        let wants_seconds = self.windows.is_some()
            || matches!(self.store, Store::Live(_))
            || (wants_details && self.timing == Timing::Logged);
        let seconds = if wants_seconds { self.clock.read(event.time) } else { None };
        findings.report.has_dates = self.clock.has_dates;
        let (case, starts_window) = match &mut self.windows {
            Some(windows) => windows.of(seconds, self.clock.knows_day),
            None => (event.case, false),
        };
        if case.is_empty() {
            findings.report.sessionless += 1;
            if let Store::Live(sessions) = &mut self.store {
                sessions.advance(seconds);
            }
            return Ok(());
        }
        let symbol = match &mut self.templater {
            Some(templater) => templater.symbol(event.symbol, &mut findings.names),
            None => findings.names.intern(event.symbol),
        };
        self.events += 1;
        let case = &*qualified(case, file, findings);
        match &mut self.store {
            Store::Gathering(events) => {
                events.add(case, symbol, place, wants_details, (event.time, seconds))?
            }
            Store::Live(sessions) => {
                if starts_window {
                    sessions.end_all(false);
                }
                sessions.add(case, symbol, place, seconds);
                findings.report.evicted += std::mem::take(&mut sessions.evicted);
                if self.windows.as_ref().is_some_and(Windows::is_full) {
                    sessions.end_all(false);
                }
            }
            Store::Gathered(_) => unreachable!("no event comes after the end"),
        }
        Ok(())
    }

    fn close(&mut self, findings: &mut Findings) -> Result<(), TraceError> {
        let (is_interrupted, lines) = (self.options.is_interrupted(), findings.report.sessionless);
        if self.events == 0 && lines > 0 && !is_interrupted {
            let problem = match (&self.options.case_pattern, &self.options.case) {
                (Some(pattern), _) => format!("no line matches the case pattern `{pattern}`"),
                (_, Some(field)) => format!("no line has the field {field:?} for its case"),
                _ => "no line has a case or a time".to_owned(),
            };
            return Err(Fault::Malformed(problem).into());
        }
        let is_cut_off = is_interrupted || self.options.idle.is_some();
        let has_open_window = self.windows.as_ref().is_some_and(|windows| !windows.is_full());
        match std::mem::replace(&mut self.store, Store::Live(Box::new(Sessions::new(None, false))))
        {
            Store::Gathering(mut events) => {
                if let Some(templater) = self.templater.take() {
                    templater.finish(events.symbols_mut(), findings);
                }
                let mut cases = events.into_cases(findings)?;
                cases.leave_open(is_interrupted && self.windows.is_none(), has_open_window);
                self.store = Store::Gathered(Box::new(cases));
            }
            Store::Live(mut sessions) => {
                sessions.end_all(is_cut_off || has_open_window);
                self.store = Store::Live(sessions);
            }
            Store::Gathered(_) => unreachable!("a source is closed once"),
        }
        Ok(())
    }
}

#[cfg(feature = "raw-logs")]
use super::raw;

/// What stands in for the readers of raw logs in a build without them.
#[cfg(not(feature = "raw-logs"))]
mod raw {
    use super::*;
    use crate::traces::{format::Format, input::Feed, source::Plan};

    pub fn open<'a>(_: Feed<'a>, plan: &Plan, _: &mut Findings) -> Result<EventFile<'a>, Fault> {
        Err(Fault::NeedsFeature(plan.format))
    }

    pub fn with_case_pattern<'a>(_: EventFile<'a>, _: &str) -> Result<EventFile<'a>, TraceError> {
        Err(Fault::NeedsFeature(Format::Log).into())
    }

    pub fn templater(_: Option<serde_json::Value>) -> Result<Box<dyn Templater>, Fault> {
        Err(Fault::NeedsFeature(Format::Log))
    }
}
