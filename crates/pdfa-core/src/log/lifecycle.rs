//! From events to activities that take time.
//!
//! A log tells when work starts in one of two ways: an event has a start beside its time, or an
//! activity has an event for each *transition* of its lifecycle, as the XES standard names them.

use std::borrow::Cow;
use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::{Case, Collector, Event, Log, Time, Trace};
use crate::job::checkpoint;
use crate::{Alphabet, Symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Transition {
    /// The activity is planned, and nobody works on it yet.
    Queue,
    Start,
    Suspend,
    Resume,
    Complete,
    /// It ends without having been completed.
    Abort,
    /// The text is no transition, but a status such as `In Progress`.
    Status,
}

impl Transition {
    fn parse(text: &str) -> Self {
        use Transition::*;
        const NAMES: [(Transition, &[&str]); 6] = [
            (Complete, &["", "complete", "completed", "end", "ended", "finish", "finished"]),
            (Start, &["start", "started", "begin"]),
            (Queue, &["schedule", "assign", "reassign"]),
            (Suspend, &["suspend", "suspended"]),
            (Resume, &["resume", "resumed"]),
            (
                Abort,
                &[
                    "ate_abort",
                    "pi_abort",
                    "abort_activity",
                    "abort_case",
                    "withdraw",
                    "autoskip",
                    "manualskip",
                ],
            ),
        ];
        let has_text = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(text));
        NAMES.iter().find(|(_, names)| has_text(names)).map_or(Status, |found| found.0)
    }

    fn is_end(self) -> bool {
        matches!(self, Self::Complete | Self::Abort)
    }
}

/// Whether a text names a transition of an activity's lifecycle, such as `start`, and not a status.
pub fn is_standard_transition(text: &str) -> bool {
    Transition::parse(text) != Transition::Status
}

impl Log {
    /// The same log with one event for each activity that was carried out, in the order in which
    /// they started. An event's time is when its activity ended.
    ///
    /// A `start` is paired with the `complete` of the same instance, or if the log names no
    /// instances, with the next one of its activity. A start that never completes has no end, and a
    /// completion with no start has no working time. An abort, and any status that is not a standard
    /// transition, becomes part of the name, as in `Accepted+In Progress`.
    ///
    /// ```
    /// use pdfa_core::log::{Event, LogBuilder, Time};
    ///
    /// let mut builder = LogBuilder::default();
    /// let (case, weld) = (builder.case("A"), builder.symbol("weld"));
    /// for (transition, second) in [("start", 0), ("suspend", 10), ("resume", 50), ("complete", 70)] {
    ///     let time = Some(Time::from_seconds(second));
    ///     builder.add_event(case, Event { time, transition, ..Event::new(weld) })?;
    /// }
    /// let log = builder.build()?;
    /// assert_eq!(log.activities().case(0).work(0), Some(30.0));
    /// # Ok::<(), pdfa_core::log::LogError>(())
    /// ```
    pub fn activities(&self) -> Cow<'_, Self> {
        let Some(habits) = Habits::of(self) else { return Cow::Borrowed(self) };
        let (mut collector, mut names) = (Collector::default(), Alphabet::default());
        let mut symbols: HashMap<(Symbol, &str), Symbol> = HashMap::new();
        let mut trace = Trace::default();
        for case in self.cases() {
            checkpoint();
            trace.clear();
            for (step, activity) in habits.activities(case).into_iter().enumerate() {
                let Activity { first, suffix, start, end, suspended, .. } = activity;
                let name = self.alphabet().name(case.symbols[first]);
                let symbol = *symbols.entry((case.symbols[first], suffix)).or_insert_with(|| {
                    names.intern(&if suffix.is_empty() {
                        name.into()
                    } else {
                        format!("{name}+{suffix}")
                    })
                });
                let values = &case.values(first).collect::<Vec<_>>();
                let line = case.line_of(first);
                trace.symbols.push(symbol);
                trace
                    .details
                    .push(step, &Event { time: end, start, line, values, ..Event::new(symbol) });
                trace.details.set_suspended(step, suspended);
            }
            let Case { id, count, number, file, line, cut, .. } = case;
            let paired = Case { id, count, number, file, line, cut, ..trace.case() };
            collector.add(paired).expect("no case has grown");
        }
        let paired = collector.finish(&names, self.slots().clone(), self.report().clone());
        Cow::Owned(paired.expect("the cases are the same"))
    }
}

/// One execution of an activity.
#[derive(Clone, Copy, Default)]
struct Activity<'a> {
    /// The index of its first event.
    first: usize,
    /// What is added to its name.
    suffix: &'a str,
    start: Option<Time>,
    end: Option<Time>,
    /// The seconds for which it was suspended, and when that last began if it still is.
    suspended: f64,
    suspended_at: Option<Time>,
    /// Whether it only announced an activity that then came.
    is_replaced: bool,
}

impl Activity<'_> {
    fn resume(&mut self, time: Option<Time>) {
        if let (Some(from), Some(to)) = (self.suspended_at.take(), time) {
            self.suspended += to.since(from).max(0.0);
        }
    }
}

/// The executions of one activity, or of one instance of it, as indices in a case's activities.
#[derive(Default)]
struct Executions {
    queued: Option<usize>,
    /// Those that have started and not ended, the oldest first.
    open: VecDeque<usize>,
    /// The latest that ended with no start.
    unstarted: Option<usize>,
    /// How many more starts than ends the case has.
    surplus: isize,
}

/// How a whole log writes its activities.
struct Habits {
    /// Most transitions are statuses, so that even `Start` is one.
    has_statuses: bool,
    /// Some instance has several events. Ids that differ in every row pair nothing.
    has_instances: bool,
    /// The events' starts are their own, and not the start of their case.
    has_starts: bool,
    /// For each symbol, whether it ever ends. If not, its start is all there is to it.
    ends: Vec<bool>,
}

impl Habits {
    /// There are none if the events are activities already.
    fn of(log: &Log) -> Option<Self> {
        let (mut with_one_start, mut with_more, mut is_in_order) = (0, 0, true);
        for case in log.cases().filter(|case| case.starts.len() > 1) {
            match case.starts.iter().all(|&start| start == case.starts[0]) {
                true => with_one_start += usize::from(case.starts[0].is_some()),
                false => with_more += 1,
            }
            is_in_order &= (0..case.symbols.len()).filter_map(|step| case.began(step)).is_sorted();
        }
        // One case whose activities all start at once may be just that.
        let has_starts = with_one_start <= (10 * with_more).max(1);
        if has_starts && is_in_order && !log.case_details().has_lifecycle() {
            return None;
        }

        let mut ends = vec![false; log.alphabet().len()];
        let (mut statuses, mut transitions, mut has_instances) = (0, 0, false);
        for case in log.cases() {
            let mut instances = HashSet::new();
            for (step, &symbol) in case.symbols.iter().enumerate() {
                let (text, instance) = case.lifecycle(step);
                let transition = Transition::parse(text);
                ends[symbol.index()] |= transition.is_end();
                statuses += usize::from(transition == Transition::Status);
                transitions += usize::from(transition != Transition::Status);
                has_instances =
                    has_instances || !instance.is_empty() && !instances.insert((symbol, instance));
            }
        }
        Some(Self { has_statuses: statuses > transitions, has_instances, has_starts, ends })
    }

    /// An event's transition with its text, and the key that all events of its execution have.
    fn read<'a>(&self, case: Case<'a>, step: usize) -> (Transition, &'a str, (Symbol, &'a str)) {
        let (text, instance) = case.lifecycle(step);
        let is_status =
            self.has_statuses && !text.is_empty() && !text.eq_ignore_ascii_case("complete");
        let transition = if is_status { Transition::Status } else { Transition::parse(text) };
        (transition, text, (case.symbols[step], if self.has_instances { instance } else { "" }))
    }

    fn activities<'a>(&self, case: Case<'a>) -> Vec<Activity<'a>> {
        let mut by_key: HashMap<_, Executions> = HashMap::new();
        for (transition, _, key) in (0..case.symbols.len()).map(|step| self.read(case, step)) {
            by_key.entry(key).or_default().surplus +=
                isize::from(transition == Transition::Start) - isize::from(transition.is_end());
        }
        let mut all: Vec<Activity<'_>> = Vec::new();
        for step in 0..case.symbols.len() {
            let (transition, text, key) = self.read(case, step);
            let own = by_key.entry(key).or_default();
            let time = case.times.get(step).copied().flatten();
            let start = case.starts.get(step).copied().flatten().filter(|_| self.has_starts);
            let suspended = case.suspended(step);
            let whole =
                Activity { first: step, start, end: time, suspended, ..Activity::default() };
            if transition != Transition::Status
                && let Some(queued) = own.queued.take()
            {
                all[queued].is_replaced = true;
            }
            // Where a case has starts to spare, it is the older ones that were given up.
            while transition != Transition::Start && own.surplus > 0 && own.open.len() > 1 {
                own.open.pop_front();
                own.surplus -= 1;
            }
            match (transition, own.open.front().copied()) {
                (Transition::Status, _) => all.push(Activity { suffix: text, ..whole }),
                (Transition::Queue, None) => {
                    own.queued = Some(all.len());
                    all.push(Activity { suffix: text, ..whole });
                }
                (Transition::Queue, Some(_)) => {}
                (Transition::Suspend, Some(open)) => {
                    all[open].suspended_at = all[open].suspended_at.or(time)
                }
                (Transition::Resume, Some(open)) => all[open].resume(time),
                (Transition::Start, _) if !self.ends[key.0.index()] => all.push(whole),
                // Rows with one time may come in either order.
                (Transition::Start, _)
                    if own.surplus <= 0
                        && let Some(ended) =
                            own.unstarted.take_if(|at| time.is_some() && all[*at].end == time) =>
                {
                    all[ended].start = time;
                }
                (Transition::Start, _) => {
                    own.open.push_back(all.len());
                    all.push(Activity { start: time, end: None, ..whole });
                }
                // Its start is not in the log, so its working time stays unknown.
                (Transition::Suspend | Transition::Resume, None) => {
                    own.queued = Some(all.len());
                    all.push(Activity { suffix: text, ..whole });
                }
                (Transition::Complete | Transition::Abort, open) => {
                    let suffix = if transition == Transition::Abort { text } else { "" };
                    let Some(open) = open else {
                        own.unstarted = Some(all.len());
                        all.push(Activity { suffix, ..whole });
                        continue;
                    };
                    own.open.pop_front();
                    all[open].resume(time);
                    (all[open].end, all[open].suffix) = (time, suffix);
                }
            }
        }
        all.retain(|activity| !activity.is_replaced);
        // A case that is not in the order of its times was asked to keep that of its file.
        if self.has_starts && !case.starts.is_empty() && case.times.iter().flatten().is_sorted() {
            sort_by_start(&mut all);
        }
        all
    }
}

/// An activity with no time stays behind the one before it.
fn sort_by_start(activities: &mut Vec<Activity<'_>>) {
    let timed = activities.drain(..).scan(None, |before, activity| {
        *before = activity.start.or(activity.end).or(*before);
        Some((*before, activity))
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by_key(|pair| pair.0);
    activities.extend(timed.into_iter().map(|pair| pair.1));
}
