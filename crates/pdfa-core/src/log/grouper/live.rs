//! Following a live log, whose cases end when they have been silent for long enough.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::mem;
use std::time::Duration;

use hashbrown::HashMap;

use super::{CaseKey, Grouper, NO_EVENT};
use crate::log::{Cuts, FileLine, Report, Time, Trace};

/// What the open cases may take in memory. Past it, the one that has been silent longest is cut off.
/// They get more if no silence can end them.
const MAX_BYTES: usize = 128 << 20;
const MAX_BYTES_UNENDING: usize = 1 << 30;
/// At most what a case takes, apart from its id, and about what an event takes.
const CASE_BYTES: usize = 512;
const EVENT_BYTES: usize = 30;
/// A log whose time goes back by so many seconds has started over.
const RESTART: f64 = 12.0 * 3_600.0;
/// The most ended cases that are remembered, to tell when one ended too early.
const REMEMBERED: usize = 50_000;
/// The open cases are shown each time that the reader has waited for so long in all. A file or a
/// fast pipe never makes it wait.
const PREVIEW_WAIT: Duration = Duration::from_millis(200);

/// How long the log has run, and a count of events that puts equal lengths in order.
type Moment = (Duration, u64);

#[derive(Clone, Copy, Default)]
struct Session {
    last: Moment,
    last_time: Option<Time>,
    bytes: usize,
}

/// A line whose time is far from the log's latest. No time passes until the next line shows whether
/// the log has moved on or this time is a stray one.
struct Jump {
    time: Time,
    /// How much time would pass.
    length: Duration,
    /// How long the reader had waited before the line came.
    waited: Duration,
    /// The line's event, which is in no case yet: its case's id, its index and its line.
    event: Option<(Box<str>, u32, FileLine)>,
}

#[derive(Default)]
pub(super) struct Live {
    is_on: bool,
    /// By the key of each case.
    sessions: Vec<Session>,
    /// Each open case once, with a moment no later than its last event, which so need not move it.
    by_silence: BinaryHeap<Reverse<(Moment, CaseKey)>>,
    bytes: usize,
    /// It runs with the log's own times, and also while the reader waits for input.
    now: Moment,
    /// The log's latest time, and how long the reader has waited since it came.
    latest: Option<Time>,
    waited: Duration,
    jump: Option<Jump>,
    /// The last times of some ended cases, by the hashes of their ids.
    recently_ended: HashMap<u64, Time>,
    evicted: u64,
    split: u64,
    split_in_a_row: u64,
    previews: Option<Previews>,
}

/// Which open cases are to be shown.
#[derive(Default)]
struct Previews {
    /// How long the reader has waited since they were last shown, and the count of events then.
    waited: Duration,
    events: u64,
    /// Those that have had an event since, with the next one last.
    due: Vec<CaseKey>,
}

impl Live {
    /// The id of the case whose event waits for a jump in time to be settled.
    pub fn undecided_id(&self) -> Option<&str> {
        Some(&self.jump.as_ref()?.event.as_ref()?.0)
    }
}

impl Grouper {
    /// The same grouper, which now ends each case as soon as it can, and takes bounded memory.
    pub fn live(self) -> Self {
        Self { live: Live { is_on: true, ..Live::default() }, ..self }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.live.is_on
    }

    /// Adds to a report the cases that ended too early since the last call. Returns how many of the
    /// latest cases to start were all the rest of one that had ended.
    #[inline]
    pub fn report_early_ends(&mut self, report: &mut Report) -> u64 {
        report.evicted += mem::take(&mut self.live.evicted);
        report.split += mem::take(&mut self.live.split);
        self.live.split_in_a_row
    }

    /// No input came for so long.
    pub fn wait(&mut self, length: Duration) {
        if !self.is_live() {
            return;
        }
        self.live.waited += length;
        if self.live.jump.is_none() {
            self.pass(length);
        } else if self.idle.is_some_and(|idle| self.live.waited > idle) {
            self.settle_jump(None);
        }
        let Live { previews: Some(previews), sessions, now, .. } = &mut self.live else { return };
        previews.waited += length;
        if previews.waited >= PREVIEW_WAIT && previews.events < now.1 {
            let has_grown = |&key: &CaseKey| sessions[key].last.1 > previews.events;
            let mut due: Vec<_> = self.open.iter().map(|it| it.0).filter(has_grown).collect();
            due.sort_unstable_by_key(|&key| Reverse(self.cases[key].line));
            *previews = Previews { waited: Duration::ZERO, events: now.1, due };
        }
    }

    /// From now on, if a silence ends cases, those that have grown also come out while they are open.
    pub fn preview_open_cases(&mut self) {
        self.live.previews = self.idle.map(|_| Previews::default());
    }

    /// They all come out before another event is added, so none has ended meanwhile.
    #[inline]
    pub(super) fn next_preview(&mut self, trace: &mut Trace) -> bool {
        let Some(key) = self.live.previews.as_mut().and_then(|it| it.due.pop()) else {
            return false;
        };
        let mut events = Vec::new();
        self.arrange(key, self.sorting, |event| self.details.time(event), &mut events);
        self.fill(trace, key, &events);
        // Until the log's start has been judged, any case may have begun before it.
        trace.cut = Cuts { start: self.cases[key].cut.start || !self.settled.start, end: true };
        trace.is_preview = true;
        true
    }

    /// A line has come, and this is the log's last known time. Its event, if any, is added next.
    #[inline]
    pub fn advance(&mut self, time: Option<Time>) {
        let Some(time) = time.filter(|_| self.is_live()) else { return };
        if self.live.jump.is_some() {
            self.settle_jump(Some(time));
        }
        let live = &mut self.live;
        let step = time.since(*live.latest.get_or_insert(time));
        if !(-RESTART..=0.0).contains(&step) {
            let waited = mem::take(&mut live.waited);
            let length =
                Duration::try_from_secs_f64(step).unwrap_or_default().saturating_sub(waited);
            if self.idle.is_some_and(|idle| step < 0.0 || length.saturating_mul(2) > idle) {
                live.jump = Some(Jump { time, length, waited, event: None });
            } else {
                live.latest = Some(time);
                self.pass(length);
            }
        }
    }

    /// Follows the jump, unless the `next` line's time is nearer to the time before it.
    #[cold]
    fn settle_jump(&mut self, next: Option<Time>) {
        let Some(Jump { time, length, waited, event }) = self.live.jump.take() else { return };
        let waited_since = self.live.waited;
        let goes_back =
            |(next, latest): (Time, _)| next.since(latest).abs() < next.since(time).abs();
        if next.zip(self.live.latest).is_some_and(goes_back) {
            self.live.waited += waited;
        } else {
            self.live.latest = Some(time);
            self.pass(length);
        }
        if let Some((id, event, line)) = event {
            self.join_live(&id, event, line);
        }
        self.pass(waited_since);
    }

    fn pass(&mut self, length: Duration) {
        self.live.now.0 = self.live.now.0.saturating_add(length);
        if let Some(since) = self.idle.and_then(|idle| self.live.now.0.checked_sub(idle)) {
            while self.end_longest_silent(since, false) {}
        }
    }

    /// Puts a stored event into the case with this id.
    #[inline]
    pub(super) fn join_live(&mut self, id: &str, event: u32, line: FileLine) {
        if let Some(jump) = &mut self.live.jump {
            jump.event = Some((id.into(), event, line));
            return;
        }
        let (key, time) = (self.open(id), self.details.time(event as usize));
        let mut bytes = EVENT_BYTES;
        self.live.now.1 += 1;
        if self.cases[key].first == NO_EVENT {
            bytes += CASE_BYTES + id.len();
            self.start_session(key, time);
        }
        self.link(key, event, line);
        let live = &mut self.live;
        let session = &mut live.sessions[key];
        (session.last, session.last_time) = (live.now, time.or(session.last_time));
        session.bytes += bytes;
        live.bytes += bytes;
        let most = if self.idle.is_some() { MAX_BYTES } else { MAX_BYTES_UNENDING };
        while self.live.bytes > most && self.end_longest_silent(Duration::MAX, true) {
            self.live.evicted += 1;
        }
    }

    /// If a silence ended a case with its id, also counts it: as split if this event falls into that
    /// silence, and else as resumed.
    fn start_session(&mut self, key: CaseKey, time: Option<Time>) {
        let live = &mut self.live;
        live.sessions.resize(self.cases.len(), Session::default());
        live.sessions[key] = Session::default();
        live.by_silence.push(Reverse((live.now, key)));
        let ended = live.recently_ended.get(&self.hasher.hash_one(&*self.cases[key].id));
        let silence = time.zip(ended).map(|(time, &last)| time.since(last).abs());
        let is_split = silence.zip(self.idle).is_some_and(|(it, idle)| it <= idle.as_secs_f64());
        self.resumed += u64::from(silence.is_some() && !is_split);
        live.split += u64::from(is_split);
        live.split_in_a_row = if is_split { live.split_in_a_row + 1 } else { 0 };
    }

    /// Returns false if no case has been silent since before the log had run for so long.
    fn end_longest_silent(&mut self, since: Duration, is_cut: bool) -> bool {
        while self.live.by_silence.peek().is_some_and(|Reverse((moment, _))| moment.0 < since) {
            let Reverse((moment, key)) = self.live.by_silence.pop().expect("one was seen");
            let Session { last, bytes, .. } = self.live.sessions[key];
            if last == moment {
                self.live.bytes -= bytes;
                self.remember(key);
                self.end(key, is_cut);
                return true;
            }
            self.live.by_silence.push(Reverse((last, key)));
        }
        false
    }

    /// Remembers a case that is ending, if the log's own times show its silence. A case that ends
    /// while the reader waits for a slow pipe says nothing about the order of the log's lines.
    fn remember(&mut self, key: CaseKey) {
        let live = &mut self.live;
        let times = live.sessions[key].last_time.zip(live.latest).zip(self.idle);
        if let Some(((last, latest), idle)) = times
            && latest.since(last) > idle.as_secs_f64()
        {
            if live.recently_ended.len() == REMEMBERED {
                live.recently_ended.clear();
            }
            live.recently_ended.insert(self.hasher.hash_one(&*self.cases[key].id), last);
        }
    }

    /// Every case is about to end.
    pub(super) fn end_sessions(&mut self) {
        self.settle_jump(None);
        self.live.by_silence.clear();
        self.live.bytes = 0;
    }
}
