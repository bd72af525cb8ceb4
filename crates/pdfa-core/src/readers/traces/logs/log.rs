//! From the events of one or more files to their traces.

use std::time::{Duration, Instant};

use super::cases::Cases;
use super::cuts::{CasePattern, Windows, cuts_across_days};
use super::events::{Event, EventFile, Mark, Row, Timing};
use super::gathered::Gathered;
use super::raw;
use super::sessions::Sessions;
use super::table::Table;
use super::templater::Templater;
use super::time::running::RunningClock;
use crate::log::{FileLine, Trace};
use crate::traces::error::{Setting, TraceError, malformed};
use crate::traces::input::Patience;
use crate::traces::source::{File, Findings, Need, Next, Source};
use crate::traces::{ReadOptions, Window};

/// How often idle sessions are looked for while no input comes.
const TICK: Duration = Duration::from_millis(25);

enum Store {
    /// Every event, until the input ends.
    Whole(Box<Gathered>),
    Live(Box<Sessions>),
}

pub(super) struct LogSource<'a> {
    file: EventFile<'a>,
    index: usize,
    pattern: Option<CasePattern>,
    grouper: Grouper,
    is_closed: bool,
    /// What a store of every event turns into when the input ends.
    cases: Option<Cases>,
}

/// All that outlasts a file.
struct Grouper {
    options: ReadOptions,
    templater: Option<Templater>,
    windows: Option<Windows>,
    clock: RunningClock,
    store: Store,
    has_events: bool,
    is_text_log: bool,
}

impl<'a> LogSource<'a> {
    pub fn new(file: File<'a>, findings: &mut Findings) -> Result<Self, TraceError> {
        let (index, options) = (file.plan.index, file.plan.options.clone());
        let templates = file.plan.saved.as_ref().and_then(|saved| saved.templates.clone());
        let (file, pattern) = open(file, findings)?;
        let templater = file.has_messages.then(|| Templater::new(templates)).transpose()?;
        findings.mines = matches!(templater, Some(Templater::Mining(_)));
        if matches!(options.window, Some(Window::Milliseconds(_))) && file.timing == Timing::None {
            return Err(malformed("no times were found, by which to cut windows")
                .or_set(Setting::Time, "", "names their column")
                .or_set(Setting::Window, "100", "cuts by the number of lines"));
        }
        // Windows of time need every row only if the rows may be out of order.
        let ends_early = match options.window {
            Some(Window::Events(_)) => true,
            Some(Window::Milliseconds(_)) if file.timing == Timing::Logged => true,
            _ => options.idle.is_some(),
        };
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
            Store::Whole(Box::new(Gathered::new(&options, &file)))
        };
        let windows = options.window.map(|size| Windows::new(size, ends_early));
        let (clock, is_text_log) = (RunningClock::new(&options), file.timing == Timing::Logged);
        let grouper =
            Grouper { options, templater, windows, clock, store, has_events: false, is_text_log };
        Ok(Self { file, index, pattern, grouper, is_closed: false, cases: None })
    }
}

fn open<'a>(
    File { feed, plan }: File<'a>,
    findings: &mut Findings,
) -> Result<(EventFile<'a>, Option<CasePattern>), TraceError> {
    let file = if plan.format.is_table() {
        Table::open(feed, &plan)?.into_events(&plan, findings)?
    } else {
        raw::open(feed, &plan, findings)?
    };
    Ok((file, plan.options.case_pattern.as_deref().map(CasePattern::new).transpose()?))
}

impl<'a> Source<'a> for LogSource<'a> {
    fn read(
        &mut self,
        trace: &mut Trace,
        findings: &mut Findings,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        if let Some(cases) = &mut self.cases {
            return Ok(cases.next(trace));
        }
        // A deadline that has passed makes waiting a look at what has come.
        let at_once = Patience::of(Duration::ZERO);
        loop {
            if let Store::Live(sessions) = &mut self.grouper.store
                && let Some(ended) = sessions.ended.pop_front()
            {
                *trace = ended;
                return Ok(Next::Trace);
            }
            if self.is_closed {
                return Ok(Next::End);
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
            let mut event = match self.file.events.next(&mut findings.report)? {
                Row::Event(event) => event,
                Row::Skipped => continue,
                Row::End => return Ok(Next::End),
            };
            if let Some(pattern) = &mut self.pattern {
                event.case = pattern.find(event.case);
            }
            self.grouper.add(&event, self.index, findings)?;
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
        let (index, (next, pattern)) = (file.plan.index, open(file, findings)?);
        let has_times = |file: &EventFile<'_>| file.timing == Timing::Sorted;
        if next.has_messages != self.file.has_messages || has_times(&next) != has_times(&self.file)
        {
            return Err(malformed(
                "this log and the one before cannot be read as one: only one has messages, or times to sort by",
            ));
        }
        (self.file, self.index, self.pattern) = (next, index, pattern);
        if let Some(windows) = self.grouper.windows.as_mut().filter(|_| findings.keeps_files_apart)
        {
            windows.restart();
        }
        Ok(None)
    }

    fn close(&mut self, findings: &mut Findings) -> Result<(), TraceError> {
        self.is_closed = true;
        self.cases = self.grouper.close(findings)?;
        Ok(())
    }
}

impl Grouper {
    /// Whether a line is only more of the entry before it.
    fn is_continuation(&self, mark: Mark, case: &str, file: usize, findings: &Findings) -> bool {
        let was_last = |case: &str| match &self.store {
            Store::Whole(events) => events.was_last(case),
            Store::Live(sessions) => sessions.was_last(case),
        };
        match mark {
            Mark::Entry => false,
            _ if case.is_empty() || self.windows.is_some() => true,
            Mark::Missing => false,
            Mark::InStackTrace => was_last(&findings.qualified(case, file)),
        }
    }

    #[inline]
    fn add(
        &mut self,
        event: &Event<'_>,
        file: usize,
        findings: &mut Findings,
    ) -> Result<(), TraceError> {
        if self.is_continuation(event.mark, event.case, file, findings) {
            findings.report.continuations += 1;
            return Ok(());
        }
        let place = FileLine::new(file, event.line);
        let wants_details = findings.need != Need::Symbols || findings.report.files.len() > 1;
        let wants_seconds = self.windows.is_some()
            || matches!(self.store, Store::Live(_))
            || (wants_details && self.is_text_log);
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
        self.has_events = true;
        let case = &*findings.qualified(case, file);
        match &mut self.store {
            Store::Whole(events) => {
                let cuts_by_time = matches!(self.options.window, Some(Window::Milliseconds(_)));
                events.add(case, symbol, place, wants_details || cuts_by_time)?;
                events.add_time(event.time, &self.clock, place)?;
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
        }
        Ok(())
    }

    /// Ends the sessions of a live log, or gives the cases of a whole one.
    fn close(&mut self, findings: &mut Findings) -> Result<Option<Cases>, TraceError> {
        let is_interrupted = self.options.is_interrupted();
        if !self.has_events && findings.report.sessionless > 0 && !is_interrupted {
            if let (Some(order), Some(_)) = (self.options.date_order, &self.windows) {
                let problem =
                    format!("no line has a time with a date in the order {}", order.name());
                return Err(malformed(problem).or_set(Setting::DateOrder, "", "gives another"));
            }
            return Err(malformed(match (&self.options.case_pattern, &self.options.case) {
                (Some(pattern), _) => format!("no line matches the case pattern `{pattern}`"),
                (_, Some(field)) => format!("no line has the field {field:?} for its case"),
                _ => "no line has a case or a time".to_owned(),
            }));
        }
        let has_open_window = self.windows.as_ref().is_some_and(|windows| !windows.is_full());
        let mut events = match &mut self.store {
            Store::Whole(events) => *std::mem::take(events),
            Store::Live(sessions) => {
                sessions.end_all(is_interrupted || self.options.idle.is_some() || has_open_window);
                return Ok(None);
            }
        };
        if let Some(templater) = self.templater.take() {
            templater.finish(&mut events.symbols, findings);
        }
        events.rule_out_stretched_orders();
        if let (Some(window @ Window::Milliseconds(_)), Some(windows)) =
            (self.options.window, &mut self.windows)
            && self.options.date_order.is_none()
            && events.stamps.iter().any(|stamp| stamp.open_date.is_some())
        {
            events.cut_again(windows, findings);
            // A model reads a text log as it comes, and must cut it in the same places.
            if self.is_text_log
                && cuts_across_days(window)
                && let ([order], Some(reading)) = (&events.clock.orders[..], &mut findings.reading)
            {
                reading.date_order = Some(*order);
            }
        }
        let mut cases = Cases::new(events, self.options.window, findings)?;
        cases.leave_open(is_interrupted && self.windows.is_none(), has_open_window);
        Ok(Some(cases))
    }
}
