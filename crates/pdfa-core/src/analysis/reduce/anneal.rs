//! Simulated annealing on the transitions.
//!
//! A move redirects one edge, or all the edges with one symbol into one state. If it leads to the
//! spare state, it is a split, and two close states are merged to pay for it.

use hashbrown::HashMap;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::replay::{Replay, x_ln_x};
use super::tree::{Column, ROOT};
use crate::internal::Priority;
use crate::job::checkpoint;
use crate::{Random, StateId};

/// The [work](Replay::work) of a run, which is about half a second's. A small problem gets so much
/// for each node and state.
const WORK: f64 = 8e7;
const WORK_A_NODE_AND_STATE: f64 = 4_000.0;

/// The temperature falls to this, in nats for each step that a state has on average. The rest of
/// the run then takes only moves that lose nothing.
const COLD: f64 = 0.002;
const COOLING_SHARE: f64 = 0.85;

/// Moves get this many times the work of the survey before them.
const MOVES_A_SURVEY: u64 = 4;
/// How many of the closest pairs of states are kept as candidates for merging.
const MERGES: usize = 4;

// The chances of each kind of move. The results vary little with them.
const SPLIT: f64 = 0.2;
const ALL_SOURCES: f64 = 0.2;
const MOVE_THE_START: f64 = 0.2;
const SAME_SYMBOL: f64 = 0.3;
const ANY_STATE: f64 = 0.1;
/// The chance of measuring a move again that lost too much last time. Such moves are the slowest.
const RETRY: f64 = 0.15;

/// How long a run is, and how hot it starts.
#[derive(Clone, Copy)]
pub struct Schedule {
    length: f64,
    hot: f64,
}

impl Schedule {
    /// Hot enough to forget the start.
    pub const EXPLORE: Self = Self { length: 1.0, hot: 0.2 };
    /// Keeps the structure of a good start.
    pub const POLISH: Self = Self { length: 0.2, hot: COLD };
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Move {
    ways: Ways,
    from: StateId,
    /// `None` is the spare state.
    to: Option<StateId>,
}

/// The ways into a state that a move sends elsewhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Ways {
    Start,
    /// The edge from one source, or from all.
    Edges(Column, Option<StateId>),
}

struct Annealer<'a, 'r> {
    replay: Replay<'a>,
    random: &'r mut Random,
    max_states: usize,
    /// What each move gained when it was last measured.
    gains: HashMap<Move, f64>,

    // What the last survey found.
    /// The edges in use.
    edges: Vec<(StateId, Column)>,
    /// For each column, the states with an outcome in it.
    sources: Vec<Vec<StateId>>,
    /// A state that is not in use.
    spare: StateId,
    /// The cheapest merges with their gains, the best first. None while there is room for a state.
    merges: Vec<(f64, StateId, StateId)>,
}

/// Improves an automaton that has one spare state, and leaves it with one.
pub fn anneal<'a>(replay: Replay<'a>, schedule: Schedule, random: &mut Random) -> Replay<'a> {
    let (tree, max_states) = (replay.tree, replay.states().len() - 1);
    let size = (tree.nodes().len() * max_states) as f64;
    let budget = schedule.length * WORK.min(WORK_A_NODE_AND_STATE * size);
    let steps_a_state = tree.nodes().map(|node| tree[node].weight).sum::<f64>() / max_states as f64;
    let temperature = |progress: f64| match progress / COOLING_SHARE {
        cooled @ ..1.0 => steps_a_state * schedule.hot * (COLD / schedule.hot).powf(cooled),
        _ => 0.0,
    };
    let mut annealer = Annealer {
        replay,
        random,
        max_states,
        gains: HashMap::new(),
        edges: Vec::new(),
        sources: Vec::new(),
        spare: StateId::new(max_states),
        merges: Vec::new(),
    };
    loop {
        checkpoint();
        let before = annealer.replay.work;
        annealer.survey();
        if before as f64 >= budget || annealer.edges.is_empty() || max_states == 1 {
            return annealer.replay;
        }
        let until = annealer.replay.work + MOVES_A_SURVEY * (annealer.replay.work - before);
        let temperature = temperature(before as f64 / budget);
        while annealer.replay.work < until {
            let Some(change) = annealer.propose() else { continue };
            // After a split, another state is the spare one.
            if annealer.attempt(change, temperature) && change.to.is_none() {
                break;
            }
        }
    }
}

impl Annealer<'_, '_> {
    fn propose(&mut self) -> Option<Move> {
        self.replay.work += 20;
        let &(source, column) = self.edges.choose(self.random)?;
        let from = self.replay.row(source)[column.index()].target;
        let to = (!self.random.random_bool(SPLIT)).then(|| self.likely_target(source, column));
        let ways = if from == self.replay.state(ROOT) && self.random.random_bool(MOVE_THE_START) {
            Ways::Start
        } else {
            Ways::Edges(column, Some(source).filter(|_| !self.random.random_bool(ALL_SOURCES)))
        };
        let is_move = to.is_none_or(|to| to != from && self.replay.total(to) > 0.0);
        is_move.then_some(Move { ways, from, to })
    }

    /// Makes a move if it passes the Metropolis test, and says whether it did.
    fn attempt(&mut self, change: Move, temperature: f64) -> bool {
        let least_gain = temperature * (1.0 - self.random.random::<f64>()).ln();
        let merges = if change.to.is_none() { &self.merges[..] } else { &[] };
        let best_merge = merges.first().map_or(0.0, |merge| merge.0);
        let failed = self.gains.get(&change).is_some_and(|gain| gain + best_merge < least_gain);
        if failed && !self.random.random_bool(RETRY) {
            return false;
        }
        let to = change.to.unwrap_or(self.spare);
        match change.ways {
            Ways::Start => self.replay.relocate(ROOT, to),
            Ways::Edges(column, source) => self.replay.redirect(column, source, change.from, to),
        }
        let mut gain = self.replay.gain();
        self.gains.insert(change, gain);
        if !merges.is_empty() {
            let affordable = merges.partition_point(|merge| gain + merge.0 >= least_gain);
            gain = merges[..affordable].choose(self.random).map_or(f64::NEG_INFINITY, |merge| {
                self.replay.merge(merge.1, merge.2);
                self.replay.gain()
            });
        }
        if gain < least_gain {
            self.replay.undo();
        } else {
            self.replay.keep(gain);
        }
        gain >= least_gain
    }

    /// A state that an edge might lead to instead: where its symbol leads from another state, or
    /// one that has an outcome in common with where it leads now.
    fn likely_target(&mut self, source: StateId, column: Column) -> StateId {
        let (replay, random) = (&self.replay, &mut *self.random);
        if random.random_bool(SAME_SYMBOL) {
            let other = self.sources[column].choose(random).expect("the edge is one");
            return replay.row(*other)[column.index()].target;
        }
        let row = replay.row(replay.row(source)[column.index()].target);
        let mut left = random.random::<f64>() * row.iter().map(|cell| cell.count).sum::<f64>();
        let outcome = row.iter().position(|cell| {
            left -= cell.count;
            left < 0.0
        });
        self.replay.work += row.len() as u64 / 8;
        let sources = outcome.map_or(&[][..], |column| &self.sources[column]);
        match sources.choose(random) {
            Some(&state) if !random.random_bool(ANY_STATE) => state,
            _ => StateId::new(random.random_range(0..=self.max_states)),
        }
    }

    /// Brings what the moves are drawn from up to date.
    fn survey(&mut self) {
        let replay = &mut self.replay;
        self.edges.clear();
        self.sources.resize(replay.tree.column_count(), Vec::new());
        self.sources.iter_mut().for_each(Vec::clear);
        let mut is_used = vec![false; self.max_states + 1];
        is_used[replay.state(ROOT)] = true;
        for state in replay.states() {
            for (column, cell) in replay.row(state).iter().enumerate() {
                if cell.count > 0.0 {
                    self.sources[column].push(state);
                    if column > 0 {
                        self.edges.push((state, Column::new(column)));
                        is_used[cell.target] = true;
                    }
                }
            }
        }
        replay.work += (is_used.len() * self.sources.len() / 4) as u64 + 100;
        let (used, free): (Vec<_>, Vec<_>) = replay.states().partition(|&state| is_used[state]);
        self.spare = free[0];
        self.merges.clear();
        if used.len() == self.max_states {
            self.find_merges(&used);
        }
    }

    /// Ranks the pairs of states by what pooling their next outcomes would lose, and then measures
    /// the best few in full.
    fn find_merges(&mut self, used: &[StateId]) {
        let replay = &mut self.replay;
        let pooling = |a: f64, b: f64| x_ln_x(a + b) - x_ln_x(a) - x_ln_x(b);
        let width = self.max_states + 1;
        let mut shared = vec![0.0; width * width];
        for (column, sources) in self.sources.iter().enumerate() {
            let count = |state: StateId| replay.row(state)[column].count;
            for (at, &a) in sources.iter().enumerate() {
                for &b in &sources[..at] {
                    shared[a.index() * width + b.index()] += pooling(count(a), count(b));
                }
            }
        }
        let mut pairs = Vec::new();
        for (at, &a) in used.iter().enumerate() {
            for &b in &used[..at] {
                let totals = (replay.total(a), replay.total(b));
                let loss = pooling(totals.0, totals.1) - shared[a.index() * width + b.index()];
                let (from, to) = if totals.0 < totals.1 { (a, b) } else { (b, a) };
                pairs.push((Priority(loss), from, to));
            }
        }
        let pooled: usize = self.sources.iter().map(|sources| sources.len().pow(2)).sum();
        replay.work += (pooled + 2 * pairs.len()) as u64;
        if pairs.len() > MERGES {
            pairs.select_nth_unstable(MERGES);
            pairs.truncate(MERGES);
        }
        for (_, from, to) in pairs {
            replay.merge(from, to);
            self.merges.push((replay.gain(), from, to));
            replay.undo();
        }
        self.merges.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
}
