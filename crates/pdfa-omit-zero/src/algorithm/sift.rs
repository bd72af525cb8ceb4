//! *sift* and *build*: keeping the hypothesis in step with the tree.
//!
//! Each edge remembers how far down the tree its string has got. So after a split only the edges
//! into that leaf are sifted again, and only from there.

use pdfa_core::{Distribution, Outcome, StateId, Symbol};
use pdfa_oracles::budget::Halt;
use pdfa_oracles::cache::MAX_BATCH;
use pdfa_oracles::equivalence::{ClassId, EdgeId, Hypothesis, Teacher};
use pdfa_oracles::guide::GuideState;
use pdfa_oracles::language_model::PrefixId;
use pdfa_oracles::{ModelError, PrefixTrie};

use super::counterexample::Split;
use super::tree::{Content, Label, NodeId, Tree};
use crate::budget::frontier::Frontier;
use crate::budget::states::StateBudget;
use crate::{Algorithm, Config, Error};

/// Each edge that is left to later counterexamples may take one more equivalence query.
const FEW_EDGES: usize = 8;

/// What the learner keeps for a state, beside the hypothesis.
pub(crate) struct StateNotes {
    pub guide: GuideState,
    /// Of its access string.
    pub log_probability: f64,
    /// The first of the edges that lead here, which are linked through `next_incoming`.
    pub(super) incoming: Option<EdgeId>,
}

/// The same for an edge. Its *string* is its source's access string and its symbol.
pub(crate) struct EdgeNotes {
    pub source: StateId,
    /// The guide's state after it.
    pub guide: GuideState,
    /// How far its string has been sifted.
    pub node: NodeId,
    log_probability: f64,
    /// Most edges of a large alphabet are never sifted, so these are made on first use.
    probes: Option<Probes>,
    pub(super) next_incoming: Option<EdgeId>,
}

/// A *probe* is an edge's string followed by a distinguishing string.
#[derive(Clone, Copy)]
struct Probes {
    string: PrefixId,
    latest: PrefixId,
    /// The distinguishing string of the latest probe, in the tree's trie.
    latest_suffix: PrefixId,
}

/// The tree and the hypothesis that it makes.
pub(crate) struct Sifter<'m> {
    pub teacher: Teacher<'m>,
    pub tree: Tree,
    pub hypothesis: Hypothesis,
    pub states: Vec<StateNotes>,
    pub edges: Vec<EdgeNotes>,
    pub frontier: Frontier,
    /// Edges that stay open because the budget has no place for the states that they lead to.
    pub refused_edges: usize,
    pub algorithm: Algorithm,
    /// How often a string has been moved down the tree.
    pub steps: usize,
    state_budget: StateBudget,
    /// Scratch space for a probe.
    symbols: Vec<Symbol>,
}

impl<'m> Sifter<'m> {
    /// The tree with the empty string's leaf alone. That one query is made whatever the budget.
    pub fn new(
        mut teacher: Teacher<'m>,
        Config { algorithm, budget }: Config,
    ) -> Result<Self, Error> {
        let mut state_budget = StateBudget::new(budget.states, teacher.cache.guide())?;
        state_budget.take(GuideState::START);
        teacher.cache.fill(&[PrefixTrie::ROOT]).map_err(|halt| match halt {
            Halt::Model(error) => error,
            Halt::Budget(_) => ModelError::Interrupted,
        })?;
        let class = teacher.class(PrefixTrie::ROOT).expect("it was just asked about");
        let frontier = Frontier::new(&budget);
        teacher.cache.set_budget(budget);
        let (tree, (hypothesis, states, edges)) = (Tree::new(), Default::default());
        let mut sifter = Self {
            teacher,
            tree,
            hypothesis,
            states,
            edges,
            frontier,
            refused_edges: 0,
            steps: 0,
            algorithm,
            state_budget,
            symbols: Vec::new(),
        };
        sifter.tree.add_leaf(Tree::ROOT, (class, GuideState::START));
        sifter.add_state(PrefixTrie::ROOT, GuideState::START, 0.0)?;
        Ok(sifter)
    }

    /// Sifts a batch of open edges together, so that the model gets their probes together. If the
    /// budget runs out, what its last answers settle is settled, and the rest stay open.
    pub fn sift_batch(&mut self) -> Result<(), Halt> {
        self.teacher.cache.run.check_clock()?;
        let mut batch = self.frontier.take_batch(self.teacher.cache.queries());
        let mut asked = Ok(());
        let mut probes = self.prefetch_probes(&batch);
        loop {
            self.prefetch_arcs(&batch, &probes);
            let mut waiting = Vec::new();
            probes.clear();
            for edge in batch {
                if let Some(probe) = self.sift(edge)? {
                    waiting.push(edge);
                    probes.push(probe);
                }
            }
            if waiting.is_empty() || asked.is_err() {
                waiting.into_iter().for_each(|edge| self.open(edge));
                return asked;
            }
            asked = self.teacher.cache.fill(&probes);
            batch = waiting;
        }
    }

    /// Moves an edge's string down the tree as far as the answers at hand take it. Gives the probe
    /// that it waits for, if any. A string that finds no arc becomes a new leaf.
    fn sift(&mut self, edge: EdgeId) -> Result<Option<PrefixId>, ModelError> {
        loop {
            let EdgeNotes { node, guide, log_probability, .. } = self.edges[edge.index()];
            let suffix = match self.tree.content(node) {
                Content::Inner(suffix) => suffix,
                Content::Leaf(target) => {
                    self.close(edge, target);
                    return Ok(None);
                }
            };
            let Probes { string, latest: probe, .. } = self.probe(edge, suffix);
            let Some(class) = self.teacher.class(probe) else { return Ok(Some(probe)) };
            self.steps += 1;
            let guide_counts = node == Tree::ROOT && class != ClassId::NOTHING;
            let label: Label = (class, if guide_counts { guide } else { GuideState::START });
            self.edges[edge.index()].node = if let Some(child) = self.tree.child(node, label) {
                child
            } else if self.teacher.class(string) == Some(ClassId::NOTHING)
                || self.state_budget.take(guide)
            {
                self.add_state(string, guide, log_probability)?;
                self.tree.add_leaf(node, label)
            } else {
                self.refused_edges += 1;
                return Ok(None);
            };
        }
    }

    /// Makes an edge's latest probe its string followed by this distinguishing string.
    fn probe(&mut self, edge: EdgeId, suffix: PrefixId) -> Probes {
        let (cache, notes) = (&mut self.teacher.cache, &mut self.edges[edge.index()]);
        let probes = notes.probes.get_or_insert_with(|| {
            let string =
                cache.child(self.hypothesis.access(notes.source), self.hypothesis.symbol(edge));
            Probes { string, latest: string, latest_suffix: PrefixTrie::ROOT }
        });
        // The latest probe is most often a prefix of the next one.
        let mut known = suffix;
        while let Some((parent, symbol)) = self.tree.suffixes.split_last(known)
            && known != probes.latest_suffix
        {
            self.symbols.push(symbol);
            known = parent;
        }
        let start = if known == probes.latest_suffix { probes.latest } else { probes.string };
        probes.latest =
            self.symbols.drain(..).rev().fold(start, |prefix, symbol| cache.child(prefix, symbol));
        probes.latest_suffix = suffix;
        *probes
    }

    /// The distribution after a state's access string. The baselines have one state without: that
    /// of the strings that nothing can follow.
    pub fn distribution(&self, state: StateId) -> Option<&Distribution> {
        self.teacher.cache.distribution(self.hypothesis.access(state))
    }

    /// An edge's string, if it has been made.
    pub fn string(&self, edge: EdgeId) -> Option<PrefixId> {
        self.edges[edge.index()].probes.map(|probes| probes.string)
    }

    /// Adds a state, with an open edge for each symbol in its support; for the baselines, each symbol.
    fn add_state(
        &mut self,
        access: PrefixId,
        guide: GuideState,
        log_probability: f64,
    ) -> Result<(), ModelError> {
        let class =
            self.teacher.class(access).expect("a string is classified before it becomes a leaf");
        let allowed = self.teacher.cache.guide().map(|rows| rows.row(guide)).transpose()?;
        let cache = &self.teacher.cache;
        let distribution = cache.distribution(access);
        let probability =
            |symbol| distribution.map_or(0.0, |next| next.probability(Outcome::Symbol(symbol)));
        let next: Vec<(Symbol, f64)> = match (self.algorithm, distribution) {
            (Algorithm::OmitZero, Some(distribution)) => distribution.next().to_vec(),
            _ => cache.model().alphabet().symbols().map(|s| (s, probability(s))).collect(),
        };
        let log_known = log_probability + cache.mass(access).known.ln();
        let source = self.hypothesis.add_state(access, class, next.iter().map(|entry| entry.0));
        self.states.push(StateNotes { guide, log_probability, incoming: None });
        for (edge, (symbol, probability)) in self.hypothesis.edges(source).zip(next) {
            let step = allowed.as_ref().and_then(|row| row.step(symbol));
            self.edges.push(EdgeNotes {
                source,
                guide: step.map_or(GuideState::START, |step| step.1),
                node: Tree::ROOT,
                log_probability: log_known + probability.ln(),
                probes: None,
                next_incoming: None,
            });
            self.open(edge);
        }
        Ok(())
    }

    fn close(&mut self, edge: EdgeId, target: StateId) {
        self.hypothesis.set_target(edge, Some(target));
        self.edges[edge.index()].next_incoming = self.states[target.index()].incoming.replace(edge);
    }

    fn open(&mut self, edge: EdgeId) {
        self.hypothesis.set_target(edge, None);
        self.frontier.push(edge, self.edges[edge.index()].log_probability);
    }

    /// Splits the leaf that each of these edges wrongly leads to, and opens the edges into it.
    ///
    /// Sifting an edge again costs a query. If `is_lazy`, and the leaf has few edges, only the wrong
    /// one is opened: the others are likely to be right, and are left to later counterexamples.
    pub fn split_leaves(&mut self, splits: &[Split], is_lazy: bool) {
        for batch in splits.chunks(MAX_BATCH) {
            self.prefetch_splits(batch);
            batch.iter().for_each(|split| self.split(split, is_lazy));
        }
    }

    /// Does nothing if the edge has just been opened.
    fn split(&mut self, Split { edge, string }: &Split, is_lazy: bool) {
        let Some(state) = self.hypothesis.target(*edge) else { return };
        // An edge that was left before has tests ahead of it already.
        if matches!(self.tree.content(self.edges[edge.index()].node), Content::Leaf(_)) {
            self.tree.split(state, string);
        }
        let first = self.states[state.index()].incoming.take();
        let incoming: Vec<EdgeId> =
            std::iter::successors(first, |edge| self.edges[edge.index()].next_incoming).collect();
        for &other in &incoming {
            if is_lazy && incoming.len() <= FEW_EDGES && other != *edge {
                self.close(other, state);
            } else {
                self.open(other);
            }
        }
    }
}
