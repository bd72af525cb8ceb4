//! The map of a process: a small automaton learned from a log, with the log replayed on it.
//!
//! Each state stands for an activity that has just happened, so that it can be drawn as a box with
//! that name. An activity has several states where what follows it depends on the way there. Every
//! figure is counted in the log. With the feature `export`, `Picture::of_map` draws the map.
//!
//! ```
//! use pdfa_core::map::{self, ProcessMap};
//! use pdfa_core::traces::{Log, ReadOptions};
//!
//! let lines = "approve ship invoice\npay ship\n".repeat(50);
//! let log = Log::from_reader(lines.as_bytes(), &map::reading(ReadOptions::default()))?;
//! let map = ProcessMap::new(&log);
//!
//! // An order that was paid for is not invoiced, so there are two states for `ship`.
//! let ship = log.alphabet().get("ship").unwrap();
//! let ships = map.states().iter().filter(|state| state.activities.iter().any(|a| a.symbol == ship));
//! assert_eq!(ships.map(|state| state.endings).sum::<u64>(), 50);
//! assert_eq!(map.states().len(), 6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `groups` decides which activities share a box, `split` which boxes come more than once, and
//! `replay` counts, and `timing` finds the work and the waits. [`reduce`](crate::reduce) finds automata that predict better, but their states
//! have no names.

mod counts;
mod groups;
mod replay;
mod split;
#[cfg(test)]
mod tests;
mod timing;
mod together;
mod variants;

use crate::job::{begin, checkpoint};
use crate::log::{Cuts, Log, Report, Trace};
use crate::traces::ReadOptions;
use crate::{Sample, StateId, Symbol};
#[cfg(feature = "export")]
pub(crate) use counts::main_share;
use groups::Grouping;
use split::Automaton;
use variants::Variants;

/// A map has at most this many states, unless the log has too many common activities for that.
pub const MAX_STATES: usize = 40;
/// A default picture shows at least this share of the steps, and of the endings.
pub const SHOWN_SHARE: f64 = 0.9;

/// Whether an activity that so many cases have is common: a map names every common one.
fn is_common(cases: u64, all_cases: u64) -> bool {
    20 * cases >= all_cases
}

/// These options, as a file is read for its map: an XES log's first classifier of activities names
/// them, and a time at which they start is paired with the time at which they end.
pub fn reading(options: ReadOptions) -> ReadOptions {
    ReadOptions { for_map: true, without_values: true, ..options }
}

/// Where the cases of a log go, and where they wait.
#[derive(Clone, Debug)]
pub struct ProcessMap {
    variants: Variants,
    report: Report,
    grouping: Grouping,
    automaton: Automaton,
    states: Vec<State>,
    transitions: Vec<Transition>,
    /// The state that cases pass first if they began before the log did.
    earlier: Option<StateId>,
    bottlenecks: Vec<Bottleneck>,
    median_duration: Option<f64>,
    unusual: Vec<UnusualCase>,
}

/// How often something happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// The cases in which it happened.
    pub cases: u64,
    /// The times that it happened, repeats within a case included.
    pub times: u64,
}

/// A box of the map.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct State {
    /// The activities that lead here: in the order in which they come if they are few and common,
    /// and else the commonest first. Most states have one. The start has none, and nor has
    /// [`ProcessMap::earlier`]. Activities share a state
    /// if they are rare, come together, or would make a tangle.
    pub activities: Vec<Activity>,
    /// The visits to it.
    pub count: Count,
    /// The cases that end here.
    pub endings: u64,
    /// The cases that were here, and still running, when the log ended.
    pub running: u64,
    /// The working time of its activities, if the log tells when they start.
    pub work: Option<Durations>,
}

/// An activity in one state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// Its symbol in the log's alphabet.
    pub symbol: Symbol,
    /// How often it led to this state.
    pub count: Count,
    /// Whether a twentieth of the cases have it, here or elsewhere.
    pub is_common: bool,
    /// Whether its box has a line for it. Those that have come first.
    pub is_named: bool,
    /// Its working time in this state.
    pub work: Option<Durations>,
}

/// The steps from one state to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transition {
    /// Where they start.
    pub source: StateId,
    /// Where they lead.
    pub target: StateId,
    /// How often they were taken.
    pub count: Count,
    /// How many of those times a box does not name the activity before or after.
    pub unnamed: u64,
    /// The waits between their two activities, if the log has times.
    pub wait: Option<Durations>,
    /// The commonest whole variant that takes it, as an index in [`ProcessMap::sample`].
    pub example: Option<usize>,
}

/// Some waits or working times: in seconds if the log [has dates](Report::has_dates), and else in
/// its own unit.
///
/// An activity waits from the latest end of an earlier one to its own start. It has waited 0 if the
/// one before it has not ended by then.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Durations {
    /// How many there are.
    pub count: usize,
    /// Their median.
    pub median: f64,
    /// Their sum.
    pub total: f64,
    /// Their sum's share of all the time in the log: work, waiting and suspension.
    pub share: f64,
}

/// What time is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spent {
    /// Waiting from the first activity to the second.
    Waiting(Symbol, Symbol),
    /// Working on an activity.
    Working(Symbol),
    /// Waiting while an activity is suspended.
    Suspended(Symbol),
}

/// The time that is spent on one thing, in whichever states that happens.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bottleneck {
    /// The thing.
    pub spent: Spent,
    /// The source and target of each step that waits so. For time within a state, both are that state.
    pub places: Vec<[StateId; 2]>,
    /// The time that it took.
    pub time: Durations,
}

/// A case that stands out from the others.
#[derive(Clone, Debug)]
pub struct UnusualCase {
    /// The case.
    pub case: Trace,
    /// What is odd about it, as a sentence.
    pub reason: String,
    /// The indices of the odd events. The case's length stands for its end.
    pub odd_steps: Vec<usize>,
}

impl ProcessMap {
    /// Learns the map of a log's [activities](Log::activities). `pdfa_sq_learner::map::learn` also
    /// finds its unusual cases.
    pub fn new(log: &Log) -> Self {
        begin("mapping");
        let log = &*log.activities();
        let variants = Variants::of(log);
        let grouping = Grouping::new(log, &variants);
        let automaton = Automaton::learn(&variants, &grouping);
        let size = automaton.visited;
        let earlier = variants.iter().any(|it| it.cut.start).then(|| StateId::new(size));
        let mut map = Self {
            variants,
            report: log.report().clone(),
            states: vec![State::default(); size + usize::from(earlier.is_some())],
            grouping,
            automaton,
            transitions: Vec::new(),
            earlier,
            bottlenecks: Vec::new(),
            median_duration: None,
            unusual: Vec::new(),
        };
        map.count();
        map.time(log);
        map
    }

    /// The same map, with cases for its page to list as the most unusual.
    pub fn with_unusual_cases(self, unusual: Vec<UnusualCase>) -> Self {
        Self { unusual, ..self }
    }

    /// The traces of the log's whole cases. The map also counts the steps of those that are cut.
    pub fn sample(&self) -> &Sample {
        &self.variants.whole
    }

    /// The state that stands for whatever cases did before the log began, if any did.
    pub fn earlier(&self) -> Option<StateId> {
        self.earlier
    }

    /// The activities that were carried out, in all cases.
    pub fn event_count(&self) -> u64 {
        self.variants.iter().map(|it| it.count * it.trace.len() as u64).sum()
    }

    /// How that log was read.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The states, by their index. The first is the start.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// Every pair of states that some case steps between, by source and then by target.
    pub fn transitions(&self) -> &[Transition] {
        &self.transitions
    }

    /// Where time goes, the most first. There are none if the log has no times.
    pub fn bottlenecks(&self) -> &[Bottleneck] {
        &self.bottlenecks
    }

    /// The median time from the start of a whole case to its end, in the unit of [`Durations`].
    pub fn median_duration(&self) -> Option<f64> {
        self.median_duration
    }

    /// The cases given to [`Self::with_unusual_cases`].
    pub fn unusual_cases(&self) -> &[UnusualCase] {
        &self.unusual
    }

    /// The start, and then the state after each activity of one of the log's whole traces.
    pub fn path(&self, trace: &[Symbol]) -> Vec<StateId> {
        self.path_of_cut(trace, Cuts::default())
    }

    /// Likewise for any trace. One whose start is cut begins at [`Self::earlier`].
    pub fn path_of_cut(&self, trace: &[Symbol], cut: Cuts) -> Vec<StateId> {
        checkpoint();
        let groups = trace.iter().map(|&symbol| self.grouping.of(symbol));
        let first = self.earlier.filter(|_| cut.start).unwrap_or_default();
        let mut path = Vec::with_capacity(trace.len() + 1);
        path.push(first);
        path.extend(self.automaton.walk(groups, cut).map(StateId::new));
        path
    }
}
