//! Events in, cases out. Every reader and the builder use this one grouper.
//!
//! Events are kept in columns in the order in which they come, and each points to the next one of
//! its case. A case waits there until it ends: when the input does, when its reader says so, or in
//! a [`live`] log when it has been silent for long enough. It then comes out with its events in
//! [`order`], and with a mark if it was [`running`] at either end of the log.

mod live;
mod order;
mod parts;
mod running;

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::iter::successors;
use std::mem;
use std::time::Duration;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use self::live::Live;
pub(crate) use self::order::Sorting;
use self::parts::Parts;
use self::running::Margins;
use super::case::{Cuts, Trace};
use super::columns::LogError;
use super::event::{Details, Event, FileLine};
use super::pace::Pace;
use super::report::Report;
use super::time::Time;
use crate::Symbol;
use crate::internal::spread;

const MAX_EVENTS: usize = 4_000_000_000;
/// In place of an event's index: there is no such event.
const NO_EVENT: u32 = u32::MAX;

crate::define_id! {
    /// What a [`LogBuilder`](super::LogBuilder) calls a case, so that its id is looked up once.
    pub struct CaseKey
}

/// A case that has not come out yet.
struct HeldCase {
    id: Box<str>,
    line: FileLine,
    /// The indices of its first and last events.
    first: u32,
    last: u32,
    cut: Cuts,
}

#[derive(Default)]
pub(crate) struct Grouper {
    /// The events' columns. Until the input ends, their indices count the events from 0 unless a
    /// case has come out.
    pub symbols: Vec<Symbol>,
    pub details: Details,
    /// For each event, the next one of its case.
    links: Vec<u32>,
    /// How many events in the columns are of cases that have come out.
    spent: usize,
    /// Whether to keep only the line of each case's first event.
    drops_lines: bool,

    cases: Vec<HeldCase>,
    /// The keys of cases that have come out, for use again.
    vacant: Vec<CaseKey>,
    /// The cases that have not ended, each with the hash of its id, so that growing needs no id.
    open: HashTable<(CaseKey, u32)>,
    hasher: RandomState,
    /// The case of the last event, while it is open.
    current: Option<CaseKey>,
    /// The cases that are to come out.
    ended: VecDeque<CaseKey>,
    /// The ends of the log at which no more cut cases are to be looked for.
    settled: Cuts,
    pub margins: Margins,
    /// Whether each file is a log of its own, with its own start and end.
    pub keeps_files_apart: bool,
    /// That of the model that the cases are for.
    pub pace: Pace,
    /// Whether the cases are for a [`Log`](super::Log), which must have a whole one.
    pub needs_whole_case: bool,

    sorting: Sorting,
    pub parts: Parts,
    is_newest_first: bool,
    /// The events of the case that is coming out, in order, and how many of them have come out.
    arranged: Vec<(Option<Time>, u32)>,
    given: usize,
    /// How many of them came before the last trace.
    given_before: usize,
    /// How many cases came out in another order than their events came in.
    pub reordered: u64,
    /// How many went on after a silence had ended them.
    pub resumed: u64,

    /// How long a silence ends a case.
    idle: Option<Duration>,
    /// The last time of a log that was held whole, once its input has ended.
    last_time: Option<Time>,
    live: Live,
}

impl Grouper {
    /// A grouper that holds every case until it is told to end it. A case with a silence longer
    /// than `idle` then comes out as two.
    pub fn new(sorting: Sorting, idle: Option<Duration>) -> Self {
        Self { sorting, idle, ..Self::default() }
    }

    /// The same grouper, for a caller that has no use for the events' lines.
    pub fn without_lines(self) -> Self {
        Self { drops_lines: true, ..self }
    }

    /// The open case with this id, which is opened if there is none.
    #[inline]
    pub fn open(&mut self, id: &str) -> CaseKey {
        self.find(id).unwrap_or_else(|| {
            let (line, first, last) = (FileLine::default(), NO_EVENT, NO_EVENT);
            let case = HeldCase { id: id.into(), line, first, last, cut: Cuts::default() };
            let key = self.vacant.pop().unwrap_or(CaseKey::new(self.cases.len()));
            match self.cases.get_mut(key.index()) {
                Some(vacant) => *vacant = case,
                None => self.cases.push(case),
            }
            let hash = self.hash(id);
            self.open.insert_unique(spread(hash), (key, hash), |entry| spread(entry.1));
            key
        })
    }

    #[inline]
    fn find(&self, id: &str) -> Option<CaseKey> {
        let has_id = |&key: &CaseKey| *self.cases[key].id == *id;
        let look_up = || Some(self.open.find(spread(self.hash(id)), |it| has_id(&it.0))?.0);
        self.current.filter(has_id).or_else(look_up)
    }

    #[inline]
    fn hash(&self, id: &str) -> u32 {
        self.hasher.hash_one(id) as u32
    }

    /// Whether the last event was of the case with this id.
    pub fn was_last(&self, id: &str) -> bool {
        self.live.undecided_id().or(self.current.map(|key| self.id(key))) == Some(id)
    }

    /// Adds an event to the case with this id.
    #[inline]
    pub fn add(&mut self, id: &str, event: Event<'_>) -> Result<(), LogError> {
        let index = self.store(event)?;
        if self.is_live() {
            self.join_live(id, index, event.line);
        } else {
            let key = self.open(id);
            self.link(key, index, event.line);
        }
        Ok(())
    }

    /// Adds an event to an open case of a log that is not live.
    #[inline]
    pub fn add_to(&mut self, key: CaseKey, event: Event<'_>) -> Result<(), LogError> {
        self.store(event).map(|index| self.link(key, index, event.line))
    }

    #[inline]
    fn store(&mut self, mut event: Event<'_>) -> Result<u32, LogError> {
        let index = self.symbols.len();
        if index == MAX_EVENTS {
            return Err(LogError::TooManyEvents);
        }
        if self.drops_lines {
            event.line = FileLine::default();
        }
        self.symbols.push(event.symbol);
        self.details.push(index, &event);
        self.links.push(NO_EVENT);
        Ok(index as u32)
    }

    #[inline]
    fn link(&mut self, key: CaseKey, event: u32, line: FileLine) {
        let case = &mut self.cases[key];
        match mem::replace(&mut case.last, event) {
            NO_EVENT => (case.first, case.line) = (event, line),
            last => self.links[last as usize] = event,
        }
        self.current = Some(key);
    }

    /// Forgets which case each event is in. [`Self::rejoin`] must follow for each, in their order.
    pub fn ungroup(&mut self) {
        (self.cases, self.open, self.current) = Default::default();
        self.links.fill(NO_EVENT);
    }

    pub fn rejoin(&mut self, id: &str, event: usize) {
        let key = self.open(id);
        self.link(key, event as u32, self.details.lines[event]);
    }

    /// The cases of a log that is held whole.
    pub fn keys(&self) -> impl Iterator<Item = CaseKey> + Clone + use<> {
        (0..self.cases.len()).map(CaseKey::new)
    }

    pub fn id(&self, key: CaseKey) -> &str {
        &self.cases[key].id
    }

    /// The indices of a case's events, in the order in which they came.
    #[inline]
    pub fn events(&self, key: CaseKey) -> impl Iterator<Item = usize> + Clone {
        let event = |index: u32| (index != NO_EVENT).then_some(index as usize);
        successors(event(self.cases[key].first), move |&before| event(self.links[before]))
    }

    pub fn spans_files(&self, key: CaseKey) -> bool {
        let HeldCase { line, last, .. } = self.cases[key];
        self.details.lines.get(last as usize).is_some_and(|last| last.file() != line.file())
    }

    fn end(&mut self, key: CaseKey, is_cut: bool) {
        let hash = spread(self.hash(self.id(key)));
        self.open.find_entry(hash, |other| other.0 == key).expect("the case is open").remove();
        self.current.take_if(|current| *current == key);
        self.cases[key].cut.end |= is_cut;
        self.ended.push_back(key);
    }

    /// Ends the case whose events were added with an empty id, and says which it is. It may have none.
    pub fn end_as(&mut self, id: &str, line: FileLine) {
        let key = self.open("");
        self.end(key, false);
        (self.cases[key].id, self.cases[key].line) = (id.into(), line);
    }

    /// Ends every open case, in the order in which they started.
    pub fn end_all(&mut self, are_cut: bool) {
        self.end_sessions();
        let mut keys: Vec<_> = mem::take(&mut self.open).into_iter().map(|it| it.0).collect();
        // A case that was only named has no events.
        keys.retain(|&key| self.cases[key].first != NO_EVENT);
        // Keys mostly have that order already, and sorting them first saves visits to memory.
        keys.sort_unstable();
        match self.is_live() {
            // Compacting has moved the events.
            true => keys.sort_by_key(|&key| self.cases[key].line),
            false => keys.sort_by_key(|&key| self.cases[key].first),
        }
        keys.iter().for_each(|&key| self.cases[key].cut.end |= are_cut);
        self.ended.extend(keys);
        self.current = None;
    }

    /// The input has ended, and so does every case. `are_cut` says that it was stopped early.
    pub fn finish(&mut self, are_cut: bool, report: &mut Report) {
        if !self.is_live() {
            self.settle_direction();
            report.newest_first |= self.is_newest_first;
            report.spanning += self.keys().filter(|&key| self.spans_files(key)).count() as u64;
            self.last_time = self.idle.and_then(|_| *self.details.times.iter().max()?);
        }
        report.first_restart = self.parts.starts.first().copied();
        // With no times to tell how long a case has been silent, any may still be running.
        self.end_all(are_cut || self.idle.is_some() && self.last_time.is_none());
        self.mark_cuts(true);
    }

    /// Puts the next case that has ended into `trace`. Returns false if there is none.
    #[inline]
    pub fn next(&mut self, trace: &mut Trace) -> bool {
        let Some(&key) = self.ended.front() else { return self.next_preview(trace) };
        // In a live log, every case that its start may have cut is still held at this point.
        if !self.settled.start {
            self.mark_cuts(false);
        }
        self.give(key, trace);
        true
    }

    fn give(&mut self, key: CaseKey, trace: &mut Trace) {
        let mut arranged = mem::take(&mut self.arranged);
        if self.given == 0 {
            self.arrange(key, self.sorting, |event| self.details.time(event), &mut arranged);
            self.reordered += u64::from(!arranged.is_sorted_by_key(|event| event.1));
        }
        let (length, is_running) = self.until_silence(&arranged[self.given..]);
        self.fill(trace, key, &arranged[self.given..][..length]);
        trace.cut.start = self.given == 0 && self.cases[key].cut.start;
        self.resumed += u64::from(self.given > 0);
        (self.given_before, self.given) = (self.given, self.given + length);
        if self.given == arranged.len() {
            trace.cut.end = self.cases[key].cut.end || is_running;
            self.ended.pop_front();
            self.spent += mem::take(&mut self.given);
            self.cases[key].first = NO_EVENT;
            // While a whole log comes out, nothing more is added that could use the room.
            if self.is_live() || self.ended.is_empty() {
                self.vacant.push(key);
                self.compact();
            }
        }
        self.arranged = arranged;
    }

    /// In a log that is held whole, the index that a step of the last trace had when it was added.
    #[cfg(feature = "raw-logs")]
    #[inline]
    pub fn event_given(&self, step: usize) -> usize {
        self.arranged[self.given_before + step].1 as usize
    }

    /// Makes a trace of some events of a case.
    #[inline]
    fn fill(&self, trace: &mut Trace, key: CaseKey, events: &[(Option<Time>, u32)]) {
        trace.clear();
        for (step, &(_, event)) in events.iter().enumerate() {
            trace.symbols.push(self.symbols[event as usize]);
            trace.details.copy(step, &self.details, event as usize);
        }
        trace.id.push_str(self.id(key));
        let resumed = trace.details.lines.first().filter(|_| self.given > 0);
        let line = resumed.copied().unwrap_or(self.cases[key].line);
        (trace.file, trace.line) = (line.file(), line.line());
    }

    /// Frees the events of the cases that have come out, once they are most of what is held.
    fn compact(&mut self) {
        let in_use = self.symbols.len() - self.spent + self.cases.len() - self.vacant.len();
        if self.spent < in_use.max(self.vacant.len()).max(4_096)
            || self.live.undecided_id().is_some()
        {
            return;
        }
        let (symbols, details) = (mem::take(&mut self.symbols), mem::take(&mut self.details));
        let links = mem::take(&mut self.links);
        for case in self.cases.iter_mut().filter(|case| case.first != NO_EVENT) {
            let mut event = mem::replace(&mut case.first, self.symbols.len() as u32);
            while event != NO_EVENT {
                case.last = self.symbols.len() as u32;
                self.details.copy(self.symbols.len(), &details, event as usize);
                self.symbols.push(symbols[event as usize]);
                event = links[event as usize];
                self.links.push(if event == NO_EVENT { NO_EVENT } else { case.last + 1 });
            }
        }
        self.spent = 0;
    }
}
