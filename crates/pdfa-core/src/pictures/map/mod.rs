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
//! `replay` counts. [`reduce`](crate::reduce) finds automata that predict better, but their states
//! have no names.

mod counts;
mod groups;
mod replay;
mod split;
#[cfg(test)]
mod tests;
mod together;

use crate::job::{begin, checkpoint};
use crate::log::{Log, Report, Trace};
use crate::traces::ReadOptions;
use crate::{Sample, StateId, Symbol};
#[cfg(feature = "export")]
pub(crate) use counts::main_share;
use groups::Grouping;
use split::Automaton;

/// A map has at most this many states, unless the log has too many common activities for that.
pub const MAX_STATES: usize = 40;
/// A default picture shows at least this share of the steps, and of the endings.
pub const SHOWN_SHARE: f64 = 0.9;

/// Whether an activity that so many cases have is common: a map names every common one.
fn is_common(cases: u64, all_cases: u64) -> bool {
    20 * cases >= all_cases
}

/// These options, as a log is read for its map: an event log's classifier and lifecycle transitions
/// tell its activities apart.
pub fn reading(options: ReadOptions) -> ReadOptions {
    ReadOptions { lifecycle: true, ..options }
}

/// Where the cases of a log go, and where they wait.
#[derive(Clone, Debug)]
pub struct ProcessMap {
    sample: Sample,
    report: Report,
    grouping: Grouping,
    automaton: Automaton,
    states: Vec<State>,
    transitions: Vec<Transition>,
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
    /// and else the commonest first. The start has none, and most states have one. Activities share a state
    /// if they are rare, come together, or would make a tangle.
    pub activities: Vec<Activity>,
    /// The visits to it.
    pub count: Count,
    /// The cases that end here.
    pub endings: u64,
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
    /// The time between their two events, if the log has times.
    pub wait: Option<Wait>,
    /// The commonest variant that takes it, as an index in the log's sample.
    pub example: usize,
}

/// Times between events: in seconds if the log [has dates](crate::traces::Report::has_dates), and
/// else in its own unit. An event that is dated before the one ahead of it has waited 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wait {
    /// Their median.
    pub median: f64,
    /// Their sum.
    pub total: f64,
    /// Their sum's share of all the waits in the log.
    pub share: f64,
}

/// The waits from one activity to the next, in whichever states they happen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bottleneck {
    /// The earlier activity and the later one.
    pub activities: [Symbol; 2],
    /// How many waits there were.
    pub times: usize,
    /// The steps between the two, as indices in [`ProcessMap::transitions`].
    pub transitions: Vec<usize>,
    /// The time that they took.
    pub wait: Wait,
}

/// A case that stands out from the others.
#[derive(Clone, Debug)]
pub struct UnusualCase {
    /// The case.
    pub case: Trace,
    /// What is odd about it, as a sentence.
    pub reason: String,
}

impl ProcessMap {
    /// Learns the map of a log. `pdfa_sq_learner::map::learn` also finds its unusual cases.
    pub fn new(log: &Log) -> Self {
        begin("mapping");
        let grouping = Grouping::new(log);
        let automaton = Automaton::learn(log.sample(), &grouping);
        let mut map = Self {
            sample: log.sample().clone(),
            report: log.report().clone(),
            states: vec![State::default(); automaton.groups.len()],
            grouping,
            automaton,
            transitions: Vec::new(),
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

    /// The traces of the log that it maps.
    pub fn sample(&self) -> &Sample {
        &self.sample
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

    /// The median time from a case's first event to its last, in the unit of [`Wait`].
    pub fn median_duration(&self) -> Option<f64> {
        self.median_duration
    }

    /// The cases given to [`Self::with_unusual_cases`].
    pub fn unusual_cases(&self) -> &[UnusualCase] {
        &self.unusual
    }

    /// The start, and then the state after each event of one of the log's traces.
    pub fn path(&self, trace: &[Symbol]) -> Vec<StateId> {
        checkpoint();
        let states = self.automaton.walk(trace.iter().map(|&symbol| self.grouping.of(symbol)));
        [0].into_iter().chain(states).map(StateId::new).collect()
    }
}
