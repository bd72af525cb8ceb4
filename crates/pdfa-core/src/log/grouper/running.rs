//! Which cases were under way when a log began or ended.
//!
//! Take a case whose last symbol is s, and which has been silent for t when the log ends. Of the
//! cases that got to s, some *ended* there, and some went on *later* than t after it. So this one
//! is still running with the probability later / (ended + later). Both counts depend on which other
//! cases are running. They are found by expectation-maximisation, from "all have ended".
//!
//! A case that has been silent for longer than any wait after s has ended, however odd its ending.
//! The log's start is the mirror image.
//!
//! A short log cannot show long waits. So under a model, a case is also running if its silence is
//! within the model's [pace](crate::log::Pace).

use std::mem;
use std::ops::Range;

use super::{CaseKey, Grouper, NO_EVENT};
use crate::Symbol;
use crate::internal::both;
use crate::log::pace::PRIOR_ENDINGS;
use crate::log::{Cuts, Pace, Time};

/// This share is added to the cases that ended at each symbol. Else a few reopened cases would,
/// round by round, make all the closed ones running in a log too short to show that they stay closed.
const PRIOR_SHARE: f64 = 0.02;
/// The rounds stop when the expected number of running cases grows by less than this.
const SETTLED: f64 = 1e-3;
const MOST_ROUNDS: usize = 1_000;
/// Neighbouring silences are taken as equal, up to one for so many shorter ones. So a round takes
/// some hundreds of steps however many cases there are.
const SHORTER_PER_TIE: usize = 200;

/// The seconds for which a log ran before the first event of any case, and after the last.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Margins {
    pub before: f64,
    pub after: f64,
}

/// A case, as one end of the log sees it.
struct Silence {
    /// The case's symbol that is nearest to that end, and the seconds between them.
    symbol: Symbol,
    seconds: f64,
    case: CaseKey,
}

/// One end of a log.
struct Boundary {
    /// By symbol, and then the shortest first.
    silences: Vec<Silence>,
    by_symbol: Vec<Silences>,
}

/// The silences next to one symbol, in *ties* of those that are about equally long, and the waits there.
#[derive(Clone, Default)]
struct Silences {
    /// Where they are among the boundary's.
    range: Range<usize>,
    /// Each tie's shortest silence.
    shortest: Vec<f64>,
    /// For each tie, the waits that are at least as long as that, but shorter than the next tie's.
    waits: Vec<u32>,
    longest_wait: f64,
}

impl Boundary {
    /// Takes each case's nearest event, with the seconds from that to this end of the log.
    fn new(events: impl Iterator<Item = (CaseKey, Symbol, f64)>) -> Self {
        let silence = |(case, symbol, seconds)| Silence { symbol, seconds, case };
        let mut silences: Vec<_> = events.map(silence).collect();
        // Times that count from each case's own start, or are all the same, show no cut.
        let least = silences.iter().map(|it| it.seconds).fold(f64::INFINITY, f64::min);
        if 2 * silences.iter().filter(|it| it.seconds == least).count() > silences.len() {
            silences.clear();
        }
        // Floats that are not negative have the order of their bits, which are quicker to compare.
        silences.sort_unstable_by_key(|it| (it.symbol, it.seconds.to_bits()));
        let symbols = silences.last().map_or(0, |last| last.symbol.index() + 1);
        let (mut by_symbol, mut start) = (vec![Silences::default(); symbols], 0);
        for own in silences.chunk_by(|a, b| a.symbol == b.symbol) {
            let shortest: Vec<_> = ties(own).map(|tie| tie[0].seconds).collect();
            let (range, waits) = (start..start + own.len(), vec![0; shortest.len()]);
            start = range.end;
            by_symbol[own[0].symbol] = Silences { range, shortest, waits, longest_wait: -1.0 };
        }
        Self { silences, by_symbol }
    }

    /// Counts a wait between a symbol and its neighbour on this side.
    #[inline]
    fn add_wait(&mut self, symbol: Symbol, seconds: f64) {
        if let Some(own) = self.by_symbol.get_mut(symbol.index())
            && own.shortest.first().is_some_and(|&shortest| shortest <= seconds)
        {
            own.waits[own.shortest.partition_point(|&shortest| shortest <= seconds) - 1] += 1;
            own.longest_wait = own.longest_wait.max(seconds);
        }
    }

    /// The cases that have been silent for no longer than a model allows at their symbols.
    fn excused_cases(&self, longest: &[(u32, f64)]) -> impl Iterator<Item = CaseKey> {
        let is_excused = move |silence: &&Silence| {
            let found = longest.binary_search_by_key(&silence.symbol.index(), |it| it.0 as usize);
            found.is_ok_and(|at| silence.seconds <= longest[at].1)
        };
        self.silences.iter().filter(is_excused).map(|silence| silence.case)
    }

    /// The cases that more likely than not go on past this end.
    fn cut_cases(&self) -> impl Iterator<Item = CaseKey> {
        let judge = |own: &Silences| running_probabilities(&self.silences[own.range.clone()], own);
        let cut = self.by_symbol.iter().flat_map(judge).filter(|tie| tie.running > 0.5);
        cut.flat_map(|tie| tie.silences).map(|silence| silence.case)
    }
}

/// Silences that are about equally long.
struct Tie<'a> {
    silences: &'a [Silence],
    /// See [`Silences::waits`].
    waits: f64,
    /// The probability that each one's case is running.
    running: f64,
}

/// For the cases that are silent after one symbol, the probability that each is running. Those that
/// have been silent for longer than any wait are left out.
fn running_probabilities<'a>(silences: &'a [Silence], counted: &Silences) -> Vec<Tie<'a>> {
    let in_doubt = silences.partition_point(|it| it.seconds <= counted.longest_wait);
    let tie = |(silences, &waits)| Tie { silences, waits: f64::from(waits), running: 0.0 };
    let mut ties: Vec<_> = ties(&silences[..in_doubt]).zip(&counted.waits).map(tie).collect();
    let (all_waits, mut expected) = (ties.iter().map(|tie| tie.waits).sum::<f64>(), 0.0);
    for _ in 0..MOST_ROUNDS {
        let ended = (1.0 + PRIOR_SHARE) * silences.len() as f64 - expected + PRIOR_ENDINGS;
        // The waits that are known to last as long as the silence at hand, and the running cases
        // with shorter silences that will wait so long too, by the Kaplan-Meier estimate.
        let (mut known, mut carried, mut total) = (all_waits + expected, 0.0, 0.0);
        for tie in &mut ties {
            let (later, cases) = (known + carried, tie.silences.len() as f64);
            let before = cases * mem::replace(&mut tie.running, later / (later + ended));
            total += cases * tie.running;
            let at_risk = (known - before).max(1.0);
            known = (at_risk - tie.waits).max(0.0);
            carried = (carried + before) * known / at_risk;
        }
        if total - mem::replace(&mut expected, total) < SETTLED {
            break;
        }
    }
    ties
}

/// Splits sorted silences into ties.
fn ties(mut rest: &[Silence]) -> impl Iterator<Item = &[Silence]> {
    let all = rest.len();
    std::iter::from_fn(move || {
        let last = ((all - rest.len()) / SHORTER_PER_TIE).min(rest.len().checked_sub(1)?);
        let (longest, tie) = (rest[last].seconds, rest);
        rest = &rest[rest.partition_point(|it| it.seconds <= longest)..];
        Some(&tie[..tie.len() - rest.len()])
    })
}

impl Grouper {
    /// The same grouper, which takes no case for cut because of its times.
    pub fn complete(self) -> Self {
        Self { settled: Cuts { start: true, end: true }, ..self }
    }

    /// Marks the held cases that the log's start has cut and, if `has_ended`, those that its end
    /// has. Each end is judged once.
    #[cold]
    pub fn mark_cuts(&mut self, has_ended: bool) {
        // Where a silence ends a case, that says which are running.
        let end = has_ended && self.idle.is_none() && !self.settled.end;
        let ends = Cuts { start: !self.settled.start, end };
        self.settled = Cuts { start: true, end: self.settled.end || has_ended };
        if !ends.any() || self.details.times.is_empty() {
            return;
        }
        let log_of = |&key: &CaseKey| self.keeps_files_apart.then(|| self.cases[key].line.file());
        let mut keys: Vec<_> = self.keys().filter(|&it| self.cases[it].first != NO_EVENT).collect();
        keys.sort_by_key(log_of);
        let logs = keys.chunk_by(|a, b| log_of(a) == log_of(b));
        for (key, cut) in logs.flat_map(|keys| self.find_cuts(keys, ends)).collect::<Vec<_>>() {
            let own = &mut self.cases[key].cut;
            *own = Cuts { start: own.start || cut.start, end: own.end || cut.end };
        }
    }

    /// The cuts at these ends of the log that these cases make up.
    fn find_cuts(&self, keys: &[CaseKey], ends: Cuts) -> Vec<(CaseKey, Cuts)> {
        let mut events = Vec::new();
        let symbol = |event: u32| self.symbols[event as usize];
        let mut spans: Vec<(CaseKey, [(Symbol, Time); 2])> = Vec::with_capacity(keys.len());
        for &key in keys {
            self.arrange(key, self.sorting, |event| self.details.time(event), &mut events);
            if let (Some(&(Some(from), first)), Some(&(Some(to), last))) =
                (events.first(), events.last())
            {
                spans.push((key, [(symbol(first), from), (symbol(last), to)]));
            }
        }
        let from = spans.iter().map(|(_, [first, _])| first.1).min();
        let Some((from, to)) = from.zip(spans.iter().map(|(_, [_, last])| last.1).max()) else {
            return Vec::new();
        };
        let Margins { before, after } = self.margins;
        let firsts = spans.iter().map(|&(key, [it, _])| (key, it.0, it.1.since(from) + before));
        let lasts = spans.iter().map(|&(key, [_, it])| (key, it.0, to.since(it.1) + after));
        let Pace { before, after } = &self.pace;
        let judge_start =
            || self.judge_end(keys, Boundary::new(firsts.filter(|_| ends.start)), 1, before);
        let judge_end =
            || self.judge_end(keys, Boundary::new(lasts.filter(|_| ends.end)), 0, after);
        let ([cut_starts, excused_starts], [cut_ends, excused_ends]) = both(judge_start, judge_end);

        let are_all_cut = |cuts: &mut [(CaseKey, Cuts)]| {
            cuts.sort_unstable_by_key(|cut| cut.0);
            cuts.chunk_by(|a, b| a.0 == b.0).count() == keys.len()
        };
        let mut cuts: Vec<_> = marks(cut_starts, cut_ends).collect();
        // With no whole case, nothing in the log shows what a cut one lacks.
        if are_all_cut(&mut cuts) {
            cuts.clear();
        }
        let mut with_model: Vec<_> = marks(excused_starts, excused_ends).collect();
        with_model.extend(&cuts);
        if self.needs_whole_case && are_all_cut(&mut with_model) { cuts } else { with_model }
    }

    /// The cases that one end of their log cuts, and those that a model's longest silences excuse
    /// there. A wait counts for the symbol before it if `side` is 0, and for the one after it if 1.
    fn judge_end(
        &self,
        keys: &[CaseKey],
        mut boundary: Boundary,
        side: usize,
        pace: &[(u32, f64)],
    ) -> [Vec<CaseKey>; 2] {
        let (longest, mut events) =
            (self.idle.map_or(f64::INFINITY, |idle| idle.as_secs_f64()), Vec::new());
        for &key in if boundary.silences.is_empty() { &[] } else { keys } {
            self.arrange(key, self.sorting, |event| self.details.time(event), &mut events);
            for pair in events.windows(2) {
                if let [(Some(from), _), (Some(to), _)] = *pair
                    && let wait = to.since(from).max(0.0)
                    && wait <= longest
                {
                    boundary.add_wait(self.symbols[pair[side].1 as usize], wait);
                }
            }
        }
        [boundary.cut_cases().collect(), boundary.excused_cases(pace).collect()]
    }
}

/// The marks of the cases that are cut at their starts, and of those that are cut at their ends.
fn marks(starts: Vec<CaseKey>, ends: Vec<CaseKey>) -> impl Iterator<Item = (CaseKey, Cuts)> {
    let starts = starts.into_iter().map(|key| (key, Cuts { start: true, end: false }));
    starts.chain(ends.into_iter().map(|key| (key, Cuts { start: false, end: true })))
}
