//! The open sessions of a live log, which end when they have been silent for long enough.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use hashbrown::HashMap;

use crate::Symbol;
use crate::log::{FileLine, Trace};

/// What the open sessions may take in memory. Past it, the longest silent is given out as open.
/// They get more if they cannot end by being idle.
const MAX_BYTES: usize = 128 << 20;
const MAX_BYTES_UNENDING: usize = 1 << 30;
/// About what a session takes, apart from its id, and what an event takes, with its vectors' slack.
const SESSION_BYTES: usize = 512;
const EVENT_BYTES: usize = 30;
/// A log whose time goes back by so many seconds has started over.
const RESTART: f64 = 12.0 * 3_600.0;

/// The clock's reading, and a count of events that puts equal readings in order.
type Moment = (Duration, u64);

struct Session {
    trace: Trace,
    last: Moment,
}

/// A line whose time is far from the log's clock. It is held, and the clock stands, until the next
/// line shows whether the log has moved on or this time is a stray one.
struct Jump {
    seconds: f64,
    /// How far it would move the clock.
    length: Duration,
    /// How long the reader had waited before it.
    waited: Duration,
    event: Option<(Box<str>, Symbol, FileLine)>,
}

#[derive(Default)]
pub(super) struct Sessions {
    idle: Option<Duration>,
    sorts: bool,
    open: HashMap<Box<str>, Session>,
    /// Each open session once, with a moment no later than its last event. So an event need not move it.
    by_silence: BinaryHeap<Reverse<(Moment, Box<str>)>>,
    bytes: usize,
    /// The sessions to give out.
    pub ended: VecDeque<Trace>,
    /// A clock that runs with the log's own times, and also while the reader waits for input.
    now: Moment,
    /// The log's latest time, and how long the reader has waited since it came.
    latest: Option<f64>,
    waited: Duration,
    jump: Option<Jump>,
    /// How many sessions had to make room.
    pub evicted: u64,
}

impl Sessions {
    /// `sorts` says whether to put each session's events in the order of their times.
    pub fn new(idle: Option<Duration>, sorts: bool) -> Self {
        Self { idle, sorts, ..Self::default() }
    }

    /// No input came for so long.
    pub fn wait(&mut self, length: Duration) {
        self.waited += length;
        if self.jump.is_none() {
            self.pass(length);
        } else if self.idle.is_some_and(|idle| self.waited > idle) {
            self.settle_jump(None);
        }
    }

    /// A line with this time has come.
    #[inline]
    pub fn advance(&mut self, seconds: Option<f64>) {
        let Some(seconds) = seconds else { return };
        if self.jump.is_some() {
            self.settle_jump(Some(seconds));
        }
        let step = seconds - *self.latest.get_or_insert(seconds);
        if !(-RESTART..=0.0).contains(&step) {
            let length = Duration::try_from_secs_f64(step).unwrap_or_default();
            let waited = std::mem::take(&mut self.waited);
            let length = length.saturating_sub(waited);
            if self.idle.is_some_and(|idle| step < 0.0 || length.saturating_mul(2) > idle) {
                self.jump = Some(Jump { seconds, length, waited, event: None });
            } else {
                self.latest = Some(seconds);
                self.pass(length);
            }
        }
    }

    /// Follows the jump, unless the `next` line's time is nearer to where the clock stood.
    #[cold]
    fn settle_jump(&mut self, next: Option<f64>) {
        let Some(Jump { seconds, length, waited, event }) = self.jump.take() else { return };
        let waited_since = self.waited;
        let goes_back = |(next, latest): (f64, f64)| (next - latest).abs() < (next - seconds).abs();
        if next.zip(self.latest).is_some_and(goes_back) {
            self.waited += waited;
        } else {
            self.latest = Some(seconds);
            self.pass(length);
        }
        if let Some((id, symbol, place)) = event {
            self.push(&id, symbol, place, Some(seconds));
        }
        self.pass(waited_since);
    }

    /// Whether the last event was of this session.
    pub fn was_last(&self, id: &str) -> bool {
        match self.jump.as_ref().and_then(|jump| jump.event.as_ref()) {
            Some((held, ..)) => **held == *id,
            None => self.open.get(id).is_some_and(|session| session.last.1 == self.now.1),
        }
    }

    fn pass(&mut self, length: Duration) {
        self.now.0 = self.now.0.saturating_add(length);
        if let Some(since) = self.idle.and_then(|idle| self.now.0.checked_sub(idle)) {
            while self.end_longest_silent(since, false) {}
        }
    }

    #[inline]
    pub fn add(&mut self, id: &str, symbol: Symbol, place: FileLine, seconds: Option<f64>) {
        self.advance(seconds);
        match &mut self.jump {
            Some(jump) if seconds.is_some() => jump.event = Some((id.into(), symbol, place)),
            _ => self.push(id, symbol, place, seconds),
        }
    }

    #[inline]
    fn push(&mut self, id: &str, symbol: Symbol, place: FileLine, seconds: Option<f64>) {
        self.now.1 += 1;
        let session = self.open.entry_ref(id).or_insert_with(|| {
            self.by_silence.push(Reverse((self.now, id.into())));
            self.bytes += SESSION_BYTES + 3 * id.len();
            let (file, line) = (place.file(), place.line());
            let trace = Trace { id: id.to_owned(), count: 1, file, line, ..Trace::default() };
            Session { trace, last: self.now }
        });
        session.last = self.now;
        session.trace.symbols.push(symbol);
        session.trace.details.lines.push(place);
        session
            .trace
            .details
            .times
            .push(seconds.map(|it| super::time::stamp::Stamp::from_seconds(it).time()));
        self.bytes += EVENT_BYTES;
        let most = if self.idle.is_some() { MAX_BYTES } else { MAX_BYTES_UNENDING };
        while self.bytes > most && self.end_longest_silent(Duration::MAX, true) {
            self.evicted += 1;
        }
    }

    /// Ends every session, in the order in which they started.
    pub fn end_all(&mut self, as_open: bool) {
        self.settle_jump(None);
        let mut sessions: Vec<_> = self.open.drain().map(|(_, session)| session.trace).collect();
        sessions.sort_unstable_by_key(|trace| trace.case().line_of(0));
        self.by_silence.clear();
        sessions.into_iter().for_each(|trace| self.end(trace, as_open));
    }

    /// Returns false if no session has been silent since before this reading of the clock.
    fn end_longest_silent(&mut self, since: Duration, as_open: bool) -> bool {
        while self.by_silence.peek().is_some_and(|Reverse((moment, _))| moment.0 < since) {
            let Reverse((moment, id)) = self.by_silence.pop().expect("one was seen");
            let last = self.open[&id].last;
            if last == moment {
                let session = self.open.remove(&id).expect("it was just looked up");
                self.end(session.trace, as_open);
                return true;
            }
            self.by_silence.push(Reverse((last, id)));
        }
        false
    }

    fn end(&mut self, mut trace: Trace, open: bool) {
        self.bytes -= SESSION_BYTES + 3 * trace.id.len() + EVENT_BYTES * trace.symbols.len();
        if self.sorts {
            trace.sort_by_time();
        }
        trace.cut.end = open;
        self.ended.push_back(trace);
    }
}

impl Trace {
    pub(super) fn sort_by_time(&mut self) -> bool {
        let details = &mut self.details;
        if details.times.is_sorted() {
            return false;
        }
        let mut order: Vec<_> = (0..details.times.len()).collect();
        order.sort_by_key(|&event| details.times[event]);
        self.symbols = order.iter().map(|&event| self.symbols[event]).collect();
        details.lines = order.iter().map(|&event| details.lines[event]).collect();
        details.times.sort();
        true
    }
}
