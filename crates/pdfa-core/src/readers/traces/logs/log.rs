//! From the rows of one or more files to the grouper, and from there to the reader.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use regex_automata::meta::Regex;

use super::case_pattern::CasePattern;
use super::events::{EventFile, EventRow, Mark, Row, Timing};
use super::ignore;
use super::raw;
use super::settle::{Unsettled, run_into_next_year};
use super::table::Table;
use super::templater::{MinedValues, Templater};
use super::time::change::ChangeFinder;
use super::time::clock::{Clock, Times};
use super::time::stamp::{Kind, Stamp};
use super::values::ValueReader;
use super::windows::{Cutting, Windows, cuts_across_days};
use crate::log::grouper::Grouper;
use crate::log::{Event, FileLine, Report, Time, Trace, Value};
use crate::templates::Level;
use crate::traces::error::{Fault, Setting, TraceError, malformed, quote};
use crate::traces::input::Patience;
use crate::traces::source::{File, Inputs, Names, Need, Next, Profile, Purpose, Source};
use crate::traces::{ReadOptions, SavedReading, Window};

/// How often idle sessions are looked for while no input comes.
const TICK: Duration = Duration::from_millis(25);
/// When so many sessions in a row turn out to have been ended too early, the lines are out of order.
const MAX_SPLIT_IN_A_ROW: u64 = 10;

pub(super) struct LogSource<'a> {
    file: EventFile<'a>,
    index: usize,
    pattern: Option<CasePattern>,
    cases: Cases,
    opened: Instant,
    is_closed: bool,
}

/// What makes cases of rows. It outlasts each file.
struct Cases {
    options: ReadOptions,
    purpose: Purpose,
    timing: Timing,
    templater: Option<Templater>,
    mined_values: Option<MinedValues>,
    values: ValueReader,
    ignored: Option<Regex>,
    /// Only a service's log that is cut into sessions has one.
    clock_changes: Option<ChangeFinder>,
    windows: Option<Windows>,
    clock: Clock,
    /// It reads the column of starts, whose dates are then settled as the times' are.
    start_clock: Clock,
    grouper: Grouper,
    reading: Option<SavedReading>,
    events: u64,
    /// The time of the last line, while none is in a case, and then that of the last one that is.
    last_time: Option<Time>,
    /// What was wrong with the first time that could not be read, and how many there are.
    unreadable: Option<(TraceError, u64)>,
}

/// Whether cases can come out as they end. If not, the whole log is held until the input ends.
fn is_live(options: &ReadOptions, inputs: Inputs, file: &EventFile<'_>) -> bool {
    let is_in_order = matches!(file.timing, Timing::None | Timing::Logged);
    match (options.window, options.idle) {
        (Some(Window::Events(_)), _) => true,
        // Files are merged by their times. A pipe may never end, so it cannot wait for that.
        _ if inputs == Inputs::Files && file.timing != Timing::None => false,
        (_, Some(_)) => true,
        (Some(Window::Milliseconds(_)), None) => is_in_order,
        // Nothing ends a case early here, but a live grouper bounds the memory of an endless log.
        (None, None) => is_in_order && file.has_messages && inputs == Inputs::One,
    }
}

impl<'a> LogSource<'a> {
    pub fn new(file: File<'a>) -> Result<Self, TraceError> {
        let (index, options) = (file.plan.index, file.plan.options.clone());
        let mut purpose = file.plan.purpose;
        let templates = file.plan.saved.as_ref().and_then(|saved| saved.templates.clone());
        // A model that was learned without empty windows would flag them all.
        let saved = file.plan.saved.as_ref();
        let keeps_empty =
            saved.is_none_or(|saved| saved.window.is_none() || saved.longest_silence.is_some());
        let (keeps_values, edition) = (file.plan.keeps_values(), file.plan.edition());
        let pace = file.plan.pace.clone();
        let (mut file, pattern) = open(file)?;
        let timing = file.timing.clone();
        let idle = match options.window {
            None => options.idle,
            Some(Window::Events(_)) => None,
            Some(Window::Milliseconds(_)) if timing == Timing::None => {
                return Err(malformed("no times were found, by which to cut windows")
                    .or_set(Setting::Time, "", "names their column")
                    .or_set(Setting::Window, "100", "cuts by the number of lines"));
            }
            Some(Window::Milliseconds(size)) => Some(Duration::from_millis(size.get())),
        };
        let templater = file
            .has_messages
            .then(|| Templater::new(templates, keeps_values, edition))
            .transpose()?;
        // No line has its symbol until the templates have been mined from all of them.
        let mines = templater.as_ref().is_some_and(Templater::mines);
        if purpose.keeps_files_apart && !mines {
            purpose.inputs = Inputs::One;
        }
        let sorting = timing.sorting();
        let (grouper, times) = if !mines && is_live(&options, purpose.inputs, &file) {
            (Grouper::new(sorting, idle).live(), Times::Live)
        } else {
            let grouper = Grouper::new(sorting, idle.filter(|_| options.window.is_none()));
            let needs_lines = purpose.needs_details() || idle.is_some() || timing == Timing::Logged;
            let is_column = matches!(timing, Timing::Sorted | Timing::Watched(_));
            let times = if is_column { Times::Column } else { Times::Logged };
            (if needs_lines { grouper } else { grouper.without_lines() }, times)
        };
        let is_complete = options.complete || options.window.is_some();
        let mut grouper = if is_complete { grouper.complete() } else { grouper };
        grouper.keeps_files_apart = purpose.keeps_files_apart;
        (grouper.pace, grouper.needs_whole_case) = (pace, purpose.needs_whole_case);
        let ends_cases = options.window.is_some() || options.idle.is_some();
        (file.profile.mines, file.profile.holds_cases) =
            (mines, !(grouper.is_live() && ends_cases));
        let cutting = |size| Cutting {
            size,
            is_in_order: timing == Timing::Logged || grouper.is_live(),
            is_live: grouper.is_live(),
            keeps_empty,
            keeps_files_apart: purpose.keeps_files_apart,
        };
        let has_sessions = file.has_messages && options.window.is_none();
        let cases = Cases {
            mined_values: None,
            values: ValueReader::default(),
            ignored: ignore::compile(&options.ignore)?,
            // Files are merged by their times, which must so stay as they are.
            clock_changes: has_sessions.then(|| ChangeFinder::new(purpose.inputs == Inputs::One)),
            windows: options.window.map(cutting).map(Windows::new),
            clock: Clock::new(&options, times),
            start_clock: Clock::new(&options, times),
            reading: file.reading.take(),
            options,
            purpose,
            timing,
            templater,
            grouper,
            events: 0,
            last_time: None,
            unreadable: None,
        };
        Ok(Self { file, index, pattern, cases, opened: Instant::now(), is_closed: false })
    }
}

fn open(File { feed, plan }: File<'_>) -> Result<(EventFile<'_>, Option<CasePattern>), TraceError> {
    let file = if plan.format.is_table() {
        Table::open(feed, &plan)?.into_events(&plan)?
    } else {
        raw::open(feed, &plan)?
    };
    Ok((file, plan.options.case_pattern.as_deref().map(CasePattern::new).transpose()?))
}

/// Names the column in an error about a time.
fn in_column(mut error: TraceError, column: Option<&str>) -> TraceError {
    let is_about_time = error.remedies.iter().any(|remedy| remedy.setting == Setting::Time);
    if let (Fault::Malformed(problem), Some(column), true) =
        (&mut error.fault, column, is_about_time)
    {
        *problem += &format!(" (column {})", quote(column));
    }
    error
}

fn is_error(row: &EventRow<'_>) -> bool {
    row.raw.level.or_else(|| Level::of_line(row.symbol)).is_some_and(Level::is_error)
}

impl<'a> Source<'a> for LogSource<'a> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        // A deadline that has passed makes waiting a look at what has come.
        let at_once = Patience::Until(self.opened);
        while !self.cases.next(trace, names, report) {
            if self.is_closed {
                return Ok(Next::End);
            }
            if !self.file.events.wait(at_once) {
                let start = Instant::now();
                if matches!(patience, Patience::Until(deadline) if deadline <= start) {
                    return Ok(Next::Waiting);
                }
                self.file.events.wait(Patience::of(TICK));
                self.cases.wait(start.elapsed());
                continue;
            }
            let mut row = match self.file.events.next(report)? {
                Row::Event(row) => row,
                Row::Skipped => continue,
                Row::End => return Ok(Next::End),
            };
            if let Some(pattern) = &mut self.pattern {
                row.case = match pattern.find(row.case) {
                    // JSON may spell the message in escapes or as bytes.
                    "" if row.symbol.as_ptr() != row.case.as_ptr() && row.case == row.raw.text => {
                        pattern.find(row.symbol)
                    }
                    id => id,
                };
            }
            let line = FileLine::new(self.index, row.line);
            let added = self.cases.add(&row, line, names, report);
            added.map_err(|error| in_column(error, self.file.events.time_column()))?;
        }
        Ok(Next::Trace)
    }

    fn continue_with(&mut self, file: File<'a>) -> Result<Option<File<'a>>, TraceError> {
        if file.plan.head.text.trim().is_empty() {
            return Ok(None);
        }
        if !file.plan.format.has_event_rows() {
            return Ok(Some(file));
        }
        let (index, (next, pattern)) = (file.plan.index, open(file)?);
        let has_times = |file: &EventFile<'_>| file.timing == Timing::Sorted;
        if next.has_messages != self.file.has_messages || has_times(&next) != has_times(&self.file)
        {
            return Err(malformed(
                "this log and the one before cannot be read as one: only one has messages, or times to sort by",
            ));
        }
        if let Some(windows) = &mut self.cases.windows {
            windows.end_file(self.index);
        }
        (self.file, self.index, self.pattern) = (next, index, pattern);
        Ok(None)
    }

    fn close(&mut self, names: &mut Names, report: &mut Report) -> Result<(), TraceError> {
        self.is_closed = true;
        self.cases.close(self.index, names, report)
    }

    fn preview_open_cases(&mut self) {
        if self.cases.windows.is_none() {
            self.cases.grouper.preview_open_cases();
        }
    }

    fn profile(&self) -> Profile {
        self.file.profile.clone()
    }

    fn reading(&self) -> Option<SavedReading> {
        self.cases.reading.clone()
    }
}

impl Cases {
    /// Puts the next case into a cleared trace. Returns false if none has ended.
    #[inline]
    fn next(&mut self, trace: &mut Trace, names: &mut Names, report: &mut Report) -> bool {
        if self.windows.as_mut().is_some_and(|windows| windows.give_empty(trace, report)) {
            return true;
        }
        report.resumed = self.grouper.resumed;
        if !self.grouper.next(trace) {
            return false;
        }
        if let Some(values) = &mut self.mined_values {
            values.add_to(trace, &self.grouper, &mut self.values, &mut names.slots);
        }
        if let Some(windows) = &mut self.windows {
            // An id may start with its file, to keep the files apart.
            let id = trace.id.rsplit('\0').next().unwrap_or_default().to_owned();
            windows.give(&id, trace);
        }
        true
    }

    /// No input came for so long.
    fn wait(&mut self, length: Duration) {
        self.grouper.wait(length);
        self.windows.iter_mut().for_each(|windows| windows.wait(length));
    }

    /// A case's id, with its file if the same id in another file stands for another case.
    #[inline]
    fn qualified(purpose: Purpose, id: &str, file: usize) -> Cow<'_, str> {
        if purpose.keeps_files_apart && file > 0 {
            format!("{file}\0{id}").into()
        } else {
            id.into()
        }
    }

    /// Whether a line is only more of the entry before it.
    fn is_continuation(&self, row: &EventRow<'_>, file: usize) -> bool {
        match row.mark {
            Mark::Entry => false,
            // It is counted as an error that was left out.
            Mark::Missing if self.windows.is_none() && is_error(row) => false,
            _ if row.case.is_empty() || self.windows.is_some() => true,
            Mark::Missing => false,
            Mark::InStackTrace => {
                self.grouper.was_last(&Self::qualified(self.purpose, row.case, file))
            }
        }
    }

    /// Whether anything depends on the times. A text log is read much faster without them.
    fn needs_times(&self) -> bool {
        let ends_cases = self.windows.is_some() || self.options.idle.is_some();
        match self.timing {
            Timing::None => ends_cases,
            Timing::Logged => ends_cases || self.purpose.needs_details() || !self.options.complete,
            Timing::Sorted | Timing::Watched(_) => true,
        }
    }

    #[inline]
    fn add(
        &mut self,
        row: &EventRow<'_>,
        line: FileLine,
        names: &mut Names,
        report: &mut Report,
    ) -> Result<(), TraceError> {
        if self.is_continuation(row, line.file()) {
            report.continuations += 1;
            return Ok(());
        }
        let is_ignored = |regex: &Regex| {
            regex.is_match(row.symbol)
                || (row.raw.text.len() > row.symbol.len() && regex.is_match(row.raw.text))
        };
        if self.ignored.as_ref().is_some_and(is_ignored) {
            report.ignored += 1;
            return Ok(());
        }
        let mut stamp = if self.needs_times() {
            self.clock.read_cell(row.time, row.typed[0], line)
        } else {
            Ok(None)
        };
        report.has_dates = self.clock.has_dates;
        let mut now = self.clock.now;
        if let (Some(changes), Some(now), true) =
            (&mut self.clock_changes, &mut now, self.clock.is_local)
        {
            let seconds = changes.correction(*now, line, report);
            *now = now.plus_seconds(seconds);
            stamp.iter_mut().flatten().for_each(|stamp| stamp.seconds += seconds);
        }
        if let (Timing::Logged, Some(now)) = (&self.timing, now) {
            self.grouper.parts.see(now, line);
        }
        let (case, starts_window) = match &mut self.windows {
            Some(windows) => windows.of(self.clock.now, self.clock.knows_day, line.file()),
            None => (row.case, false),
        };
        if starts_window && self.grouper.is_live() {
            self.grouper.end_all(false);
        }
        let has_case = !case.is_empty();
        self.grouper.advance(now);
        self.measure_margins(has_case);
        if !has_case {
            report.sessionless += 1;
            if is_error(row) {
                report.sessionless_errors += 1;
                report.first_sessionless_error.get_or_insert(line);
            }
            return Ok(());
        }

        let stamp = match stamp {
            Ok(Some(stamp)) => Some(stamp),
            unknown => self.go_without_time(unknown, row, report)?,
        };
        let case = self.windows.as_ref().map_or(row.case, Windows::id);
        let (index, start) =
            (self.grouper.symbols.len(), self.start_clock.read_cell(row.start, row.typed[1], line));
        let mut values = Vec::new();
        for &(name, text) in &row.values {
            let slot = names.slots.intern(name);
            match row.raw.text {
                // A table's cells are as the user asked for them.
                "" => values.push((slot, Value::parse(text))),
                _ if text == row.case => {}
                _ => values.extend(self.values.read(slot, text, &mut names.slots)),
            }
        }
        let symbol = match &mut self.templater {
            Some(templater) => templater.read(row, names, &mut self.values, &mut values),
            None => names.intern(row.symbol),
        };
        let values = &values;
        let event = Event {
            symbol,
            time: self.clock.hold(index, stamp),
            start: self.start_clock.hold(index, start.unwrap_or_default()),
            transition: row.lifecycle[0],
            instance: row.lifecycle[1],
            line,
            values,
        };
        self.events += 1;
        let added = self.grouper.add(&Self::qualified(self.purpose, case, line.file()), event);
        added.map_err(|error| TraceError::from(error).at(row.line))?;
        if self.grouper.is_live() {
            if let Some(windows) = &self.windows {
                windows.check_order(report).map_err(|error| error.at(row.line))?;
                if windows.is_full() {
                    self.grouper.end_all(false);
                }
            }
            if self.grouper.report_early_ends(report) >= MAX_SPLIT_IN_A_ROW {
                return Err(malformed(
                    "the times go back to sessions that have ended as idle, as in files that were joined into one; give the files separately, or end no session as idle",
                )
                .at(row.line));
            }
        }
        Ok(())
    }

    /// The lines that are in no case also show when a file starts and ends.
    #[inline]
    fn measure_margins(&mut self, has_case: bool) {
        let Some(now) = self.clock.now.filter(|_| self.purpose.inputs == Inputs::One) else {
            return;
        };
        let margins = &mut self.grouper.margins;
        if self.events == 0 {
            margins.before += self.last_time.replace(now).map_or(0.0, |last| now.since(last));
            margins.before = margins.before.max(0.0);
        } else if has_case {
            (self.last_time, margins.after) = (Some(now), 0.0);
        } else {
            margins.after = self.last_time.map_or(0.0, |last| now.since(last).max(0.0));
        }
    }

    /// Decides whether an event whose time is missing or bad may go on with an unknown one.
    fn go_without_time(
        &mut self,
        read: Result<Option<Stamp>, TraceError>,
        row: &EventRow<'_>,
        report: &mut Report,
    ) -> Result<Option<Stamp>, TraceError> {
        match (&self.timing, read) {
            (Timing::None | Timing::Logged, _) => {}
            // A live log has been judged in part already, and goes on.
            (_, _) if self.grouper.is_live() => report.untimed += 1,
            // The column was only a guess.
            (Timing::Watched(_), _) => {
                (self.timing, self.grouper.details.times) = (Timing::None, Vec::new());
            }
            (Timing::Sorted, Ok(_)) => report.untimed += 1,
            // A raw log may have damaged lines, but an event log may not.
            (_, Err(error)) if self.templater.is_some() && self.clock.is_unreadable(row.time) => {
                self.unreadable.get_or_insert((error, 0)).1 += 1;
                report.untimed += 1;
            }
            (_, Err(error)) => return Err(error),
        }
        Ok(None)
    }

    /// Ends every case. The last file has this index.
    fn close(
        &mut self,
        file: usize,
        names: &mut Names,
        report: &mut Report,
    ) -> Result<(), TraceError> {
        let is_stopped = self.options.stop.is_raised();
        if self.events == 0 && report.sessionless > 0 && !is_stopped {
            return Err(self.no_case_found());
        }
        if let Some((error, _)) =
            self.unreadable.take().filter(|(_, count)| 2 * count > self.events)
        {
            return Err(error);
        }
        let finished = self.templater.take().and_then(|it| it.finish(&mut self.grouper, names));
        if let Some((templates, values)) = finished {
            self.mined_values = values;
            self.reading.get_or_insert_default().templates = Some(templates);
        }
        if !self.grouper.is_live() {
            self.settle_times(report)?;
        }
        if let Some(windows) = &mut self.windows {
            windows.end_log(file);
            self.reading.iter_mut().for_each(|it| it.longest_silence = windows.longest_silence());
        }
        let are_cut = match self.windows {
            Some(_) => self.grouper.is_live(),
            None => is_stopped,
        };
        self.grouper.finish(are_cut, report);
        self.grouper.report_early_ends(report);
        Ok(())
    }

    fn no_case_found(&self) -> TraceError {
        let ReadOptions { date_order, window, case_pattern, case, .. } = &self.options;
        if let (Some(order), Some(_)) = (date_order, window) {
            let problem = format!("no line has a time with a date in the order {}", order.name());
            return malformed(problem).or_set(Setting::DateOrder, "", "gives another");
        }
        malformed(match (case_pattern, case) {
            (Some(pattern), _) => format!("no line matches the case pattern `{pattern}`"),
            (_, Some(field)) => format!("no line has the field {field:?} for its case"),
            _ => "no line has a case or a time".to_owned(),
        })
    }

    /// Gives the events of a whole log their final times, now that all its dates have had a say.
    fn settle_times(&mut self, report: &mut Report) -> Result<(), TraceError> {
        report.has_dates &= !self.grouper.details.times.is_empty();
        if self.timing == Timing::Logged {
            self.clock.rule_out_stretched_orders(&self.grouper.details.times);
        } else if self.timing == Timing::Sorted && self.options.message.is_none() {
            self.clock.check_placeholders(report)?;
        }
        if self.clock.kind() == Some(Kind::Yearless) {
            run_into_next_year(&mut self.grouper);
        }
        if self.options.date_order.is_none() && self.clock.has_open_dates() {
            self.cut_windows_again();
        }
        let log = Unsettled { grouper: &self.grouper, clock: &self.clock, report };
        log.check_order(&self.timing)?;
        if let Some(Window::Milliseconds(size)) =
            self.options.window.filter(|&it| cuts_across_days(it))
        {
            log.check_windows(size)?;
        }
        if self.purpose.need == Need::Waits {
            log.check_waits()?;
        }
        let details = &mut self.grouper.details;
        let order = self.clock.likeliest_order(&details.times);
        let is_guess = self.clock.has_open_dates() && self.clock.orders.len() > 1;
        report.guessed_date_order = is_guess.then_some(order);
        self.clock.resolve_all(&mut details.times, order);
        self.start_clock.resolve_all(&mut details.starts, order);
        Ok(())
    }

    /// Windows of time were cut as the events came, by a guess at the order of each date's parts.
    /// This cuts them by what all the dates show.
    fn cut_windows_again(&mut self) {
        let Self { grouper, clock, purpose, .. } = self;
        let Some(window @ Window::Milliseconds(_)) = self.options.window else { return };
        let Some(windows) = &mut self.windows else { return };
        *windows = Windows::new(windows.cutting);
        // Orders that are still open differ only in the windows' numbers, or else are an error.
        let order = clock.likeliest_order(&grouper.details.times);
        grouper.ungroup();
        for event in 0..grouper.symbols.len() {
            let lines = &grouper.details.lines;
            let (file, before) = (lines[event].file(), lines[event.saturating_sub(1)].file());
            if file != before {
                windows.end_file(before);
            }
            let time = grouper.details.time(event).and_then(|it| clock.resolve(event, it, order));
            let (id, _) = windows.of(time, !clock.is_open(event), file);
            grouper.rejoin(&Self::qualified(*purpose, id, file), event);
        }
        // A model reads a text log as it comes, and must cut it in the same places.
        if self.timing == Timing::Logged
            && cuts_across_days(window)
            && let ([order], Some(reading)) = (&clock.orders[..], &mut self.reading)
        {
            reading.date_order = Some(*order);
        }
    }
}
