//! The tree of the prefixes evaluated so far. Its leaves divide all of the probability among them.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use pdfa_core::{Outcome, Symbol};

use super::json::{self, Values};
use super::model::{Goal, MaskedModel};
use super::patterns::{Implied, Patterns, Position};
use super::step::{Mass, Step};
use crate::PrefixTrie;
use crate::audit::{AuditError, Options};
use crate::budget::Run;
use crate::guide::GuideState;
use crate::language_model::PrefixId;
use crate::source::Source;

/// A step with more outcomes than this does not give each a leaf. Its unlikely outcomes are *grouped*:
/// those that decide the events in the same way share one [`Kind::Rest`] leaf.
pub const WIDE: usize = 256;
/// An outcome with at least this share of all the undecided probability always gets a leaf of its own.
const NOTABLE: f64 = 2e-6;
/// The most positions for which the symbols' groups are remembered.
const MAX_GROUPINGS: usize = 256;
/// Unmasked masses below this could round to 0, so each is counted as this much unknown mass.
const TINY: f64 = 1e-290;

/// A prefix that the model has been asked about, or is about to be.
pub struct Node {
    pub prefix: PrefixId,
    pub parent: usize,
    pub guide: GuideState,
    pub position: Position,
    pub mass: Mass,
    /// Bounds on the share of the model's next step that the mask keeps.
    pub kept: [f64; 2],
    /// The model's likeliest next step, if the mask rules it out.
    pub wanted: Option<Outcome>,
    /// How many of the schema's fields have no value yet.
    pub open_fields: usize,
}

/// Some of the texts that begin with a node's prefix.
pub struct Leaf {
    pub node: usize,
    pub kind: Kind,
    pub mass: Mass,
    pub position: Position,
}

/// Which of the texts that begin with its node's prefix a leaf holds.
pub enum Kind {
    /// Those that end with this outcome.
    Finished(Outcome),
    /// Those that go on with this symbol.
    Child(Symbol, GuideState),
    /// With an empty list, all of them: the node has not been split yet. Otherwise, those that go on
    /// with an outcome of one [group](SearchTree::groups), which is the leaf's position. The sorted list has
    /// the outcomes that got leaves of their own, and so are left out.
    Rest(Box<[Outcome]>),
    /// Those that the source's answer did not account for.
    Unknown,
}

impl Leaf {
    pub fn is_finished(&self) -> bool {
        matches!(self.kind, Kind::Finished(_))
    }

    /// Whether it holds only some of the outcomes after its node's prefix, the unlikely ones.
    pub fn is_group(&self) -> bool {
        matches!(&self.kind, Kind::Rest(taken) if !taken.is_empty())
    }

    /// The outcome that follows the node's prefix in all its texts, or `Stop` if they differ.
    pub fn outcome(&self) -> Outcome {
        match self.kind {
            Kind::Finished(outcome) => outcome,
            Kind::Child(symbol, _) => Outcome::Symbol(symbol),
            Kind::Rest(_) | Kind::Unknown => Outcome::Stop,
        }
    }
}

pub struct SearchTree<'a> {
    pub model: MaskedModel<'a>,
    pub patterns: Patterns,
    pub options: Options,
    /// The keys that lead to each of a schema's fields.
    pub fields: Vec<Vec<String>>,
    /// Once the search has found that the constraint allows free text: how many fields have no value
    /// where it begins. No search can settle those.
    pub free_text: Option<usize>,
    /// Each comes after its parent.
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    /// Each outcome's group, as far as it has been worked out. The key is the position, whether the
    /// symbol would be the text's first, and whether it would be its last.
    groupings: HashMap<(Position, bool, bool), Vec<Option<Position>>>,
}

impl<'a> SearchTree<'a> {
    pub fn new(
        source: &'a mut Source,
        options: Options,
        goal: Goal,
        run: &Run,
    ) -> Result<Self, AuditError> {
        let constraint = options.request.constraint.as_ref();
        let regex = constraint.and_then(|constraint| constraint.regex());
        let mut tree = Self {
            patterns: Patterns::new(regex, &options.events)?,
            fields: constraint
                .filter(|_| goal == Goal::Figures)
                .map_or(Vec::new(), |constraint| constraint.fields().to_vec()),
            free_text: None,
            model: MaskedModel::new(source, &options, goal, run)?,
            options,
            nodes: Vec::new(),
            leaves: Vec::new(),
            groupings: HashMap::new(),
        };
        let (mass, position) = (Mass { constrained: 1.0, unmasked: 1.0 }, Patterns::START);
        let root = Leaf { node: 0, kind: Kind::Rest(Box::default()), mass, position };
        tree.add_node(PrefixTrie::ROOT, GuideState::START, &root);
        tree.leaves.push(root);
        Ok(tree)
    }

    pub fn implied(&self, leaf: &Leaf) -> &Implied {
        self.patterns.implied(leaf.position)
    }

    /// Whether only the events matter: with no constraint, there are too many texts to list.
    pub fn is_for_events(&self) -> bool {
        self.model.is_free() && !self.options.events.is_empty()
    }

    /// Whether no further symbol can change a constrained figure: the rest of the text is forced, or
    /// only the events matter and all are decided.
    pub fn is_settled(&self, position: Position) -> bool {
        let implied = self.patterns.implied(position);
        implied.is_complete || self.is_for_events() && implied.verdicts.iter().all(Option::is_some)
    }

    /// Whether a query could split a leaf.
    pub fn can_split(&self, leaf: &Leaf) -> bool {
        let length = self.model.cache.trie().length(self.nodes[leaf.node].prefix);
        match leaf.kind {
            Kind::Child(..) => length < self.model.max_length,
            Kind::Rest(_) => length <= self.model.max_length,
            Kind::Finished(_) | Kind::Unknown => false,
        }
    }

    /// The bytes that all of a leaf's texts have after those of its node.
    pub fn ending(&self, leaf: &Leaf) -> Vec<u8> {
        let mut bytes = self.model.spell(self.nodes[leaf.node].prefix, leaf.outcome());
        bytes.extend(&*self.implied(leaf).forced);
        bytes
    }

    /// How every text of a leaf begins.
    pub fn text(&self, leaf: &Leaf) -> Vec<u8> {
        [self.model.text(self.nodes[leaf.node].prefix), self.ending(leaf)].concat()
    }

    /// A prefix's text, and then the bytes that the constraint forces at its `position`.
    pub fn beginning(&self, prefix: PrefixId, position: Position) -> Vec<u8> {
        [&self.model.text(prefix), &*self.patterns.implied(position).forced].concat()
    }

    /// The values of the schema's fields that are complete in that [beginning](Self::beginning).
    pub fn values(&self, prefix: PrefixId, position: Position) -> Values {
        json::read_fields(&self.beginning(prefix, position), &self.fields)
    }

    /// How many of those are not complete.
    pub fn open_fields(&self, prefix: PrefixId, position: Position) -> usize {
        if self.fields.is_empty() {
            return 0;
        }
        self.values(prefix, position).iter().filter(|value| value.is_none()).count()
    }

    /// Whether a field that comes before the free text is still undecided at a leaf.
    pub fn can_settle_field(&self, leaf: &Leaf) -> bool {
        self.free_text.is_some_and(|beyond| self.nodes[leaf.node].open_fields > beyond)
    }

    /// Makes a leaf ready to be split, and returns the prefix to ask about, with the guide's state.
    pub fn open(&mut self, index: usize) -> (PrefixId, GuideState) {
        let Leaf { node, mass, position, ref kind } = self.leaves[index];
        if let Kind::Child(symbol, guide) = *kind {
            let prefix = self.model.cache.child(self.nodes[node].prefix, symbol);
            let leaf = Leaf { node, kind: Kind::Rest(Box::default()), mass, position };
            self.add_node(prefix, guide, &leaf);
            self.leaves[index] = Leaf { node: self.nodes.len() - 1, ..leaf };
        }
        let node = &self.nodes[self.leaves[index].node];
        (node.prefix, node.guide)
    }

    fn add_node(&mut self, prefix: PrefixId, guide: GuideState, leaf: &Leaf) {
        let Leaf { node: parent, mass, position, .. } = *leaf;
        let open_fields = self.open_fields(prefix, position);
        let (kept, wanted) = ([0.0, 1.0], None);
        self.nodes.push(Node { prefix, parent, guide, position, mass, kept, wanted, open_fields });
    }

    /// Replaces an opened leaf with those below it. `share` is its part of the undecided probability.
    pub fn split(&mut self, index: usize, mut step: Step, share: f64) -> Result<(), AuditError> {
        let node = self.leaves[index].node;
        let Kind::Rest(taken) = &self.leaves[index].kind else { unreachable!("it was opened") };
        let mut taken = taken.to_vec();
        let Node { prefix, mass, position, .. } = self.nodes[node];
        let mut unknown = Mass::default();
        if taken.is_empty() {
            let kept = step.outcomes.iter().map(|outcome| outcome.1.unmasked).sum::<f64>().min(1.0);
            self.nodes[node].kept = [kept, (kept + step.unknown.unmasked).min(1.0)];
            self.nodes[node].wanted = step.wanted;
            unknown = mass * step.unknown;
            let is_free_text = step.outcomes.len() > WIDE.max(self.model.alphabet().len() / 4);
            if is_free_text && !self.model.is_free() {
                self.free_text = self.free_text.max(Some(self.nodes[node].open_fields));
            }
        }
        self.keep_own(index, &mut step)?;

        let total: f64 = step.outcomes.iter().map(|outcome| outcome.1.unmasked).sum();
        let likeliest = step.outcomes.iter().map(|outcome| outcome.1.unmasked).fold(0.0, f64::max);
        let least = match step.outcomes.len() {
            ..=WIDE => 0.0,
            _ => (total * (NOTABLE / share).min(0.001)).min(likeliest),
        };
        let groups = if least > 0.0 { self.groups(prefix, position, &step)? } else { Vec::new() };
        let (first, mut rests) = (self.leaves.len(), BTreeMap::<Position, Mass>::new());
        for (at, (outcome, share, guide)) in step.outcomes.into_iter().enumerate() {
            let mut mass = mass * share;
            if mass.unmasked < TINY && share.unmasked > 0.0 && self.nodes[node].mass.unmasked > 0.0
            {
                (mass.unmasked, unknown.unmasked) = (0.0, unknown.unmasked + TINY);
            }
            if share.unmasked < least && outcome != Outcome::Stop {
                *rests.entry(groups[at]).or_default() += mass;
                continue;
            }
            taken.push(outcome);
            let (kind, position) = self.follow(prefix, position, outcome, guide)?;
            self.leaves.push(Leaf { node, kind, mass, position });
        }
        taken.sort_unstable();
        let rests = rests.into_iter().map(|(at, mass)| (Kind::Rest(taken[..].into()), mass, at));
        for (kind, mass, position) in rests.chain([(Kind::Unknown, unknown, position)]) {
            if mass != Mass::default() {
                self.leaves.push(Leaf { node, kind, mass, position });
            }
        }
        // The last new leaf takes the old one's place, so that no other leaf moves.
        if self.leaves.len() > first {
            self.leaves.swap_remove(index);
        } else {
            self.leaves[index] = Leaf { node, kind: Kind::Unknown, mass: unknown, position };
        }
        Ok(())
    }

    /// Keeps only those outcomes of a node's step that this leaf of it holds. Returns false if the leaf
    /// stands for the whole step.
    pub fn keep_own(&mut self, index: usize, step: &mut Step) -> Result<bool, AuditError> {
        let Leaf { node, position, ref kind, .. } = self.leaves[index];
        match kind {
            Kind::Rest(taken) if !taken.is_empty() => step.leave_out(taken),
            _ => return Ok(false),
        }
        let mut groups =
            self.groups(self.nodes[node].prefix, self.nodes[node].position, step)?.into_iter();
        step.outcomes.retain(|_| groups.next() == Some(position));
        Ok(true)
    }

    /// The group of each outcome after a prefix: its position, with the verdicts that the outcome adds.
    pub fn groups(
        &mut self,
        prefix: PrefixId,
        position: Position,
        step: &Step,
    ) -> Result<Vec<Position>, AuditError> {
        if self.patterns.implied(position).verdicts.iter().all(Option::is_some) {
            return Ok(vec![position; step.outcomes.len()]);
        }
        let length = self.model.cache.trie().length(prefix);
        let key = (position, length == 0, self.model.truncates(length + 1));
        let mut known = self.groupings.remove(&key).unwrap_or_default();
        known.resize(self.model.alphabet().len() + 1, None);
        let mut groups = Vec::with_capacity(step.outcomes.len());
        for &(outcome, _, guide) in &step.outcomes {
            let slot = match outcome {
                Outcome::Stop => &mut known[0],
                Outcome::Symbol(symbol) => &mut known[symbol.index() + 1],
            };
            if slot.is_none() {
                let (_, later) = self.follow(prefix, position, outcome, guide)?;
                *slot = Some(self.patterns.narrow(position, later));
            }
            groups.extend(*slot);
        }
        if self.groupings.len() >= MAX_GROUPINGS {
            self.groupings.clear();
        }
        self.groupings.insert(key, known);
        Ok(groups)
    }

    /// Where an outcome leads from a prefix at `position`.
    pub fn follow(
        &mut self,
        prefix: PrefixId,
        position: Position,
        outcome: Outcome,
        guide: GuideState,
    ) -> Result<(Kind, Position), AuditError> {
        let position = self.patterns.step(position, &self.model.spell(prefix, outcome))?;
        let is_cut = self.model.truncates(self.model.cache.trie().length(prefix) + 1);
        Ok(match outcome {
            Outcome::Symbol(symbol) if !is_cut => (Kind::Child(symbol, guide), position),
            _ => (Kind::Finished(outcome), self.patterns.end(position)?),
        })
    }
}
