//! Whole texts, over all the ways of splitting them, and the distance between their distributions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use pdfa_core::escape::name_of_bytes;
use pdfa_core::internal::Priority;
use pdfa_core::{Outcome, Symbol};

use super::evidence::{Evidence, Share};
use super::interval::{Estimate, LEAST_DRAWS};
use crate::PrefixTrie;
use crate::audit::results::{Probability, Sides, Text};
use crate::audit::search::{Draws, Mass};
use crate::language_model::PrefixId;

/// A text must be drawn this often for its count to give its estimate. Below that, the ways of
/// splitting it that were found say more.
const LEAST_HITS: usize = 5;

/// The whole texts that the tree or the draws reached.
pub(super) struct Found<'a> {
    evidence: &'a Evidence<'a>,
    /// The probability of all the valid texts, found or not.
    pub valid: Probability,
    /// The leaves that may hold more than one text.
    open: Share,
    /// Those texts and their beginnings, with a symbol for each byte.
    bytes: PrefixTrie,
    texts: Vec<FoundText>,
    /// The draws that may have been any text.
    unfinished: usize,
    /// The most that any other text can have, on either side.
    unseen: f64,
}

#[derive(Default)]
struct FoundText {
    id: PrefixId,
    /// The leaves that hold this text alone, and those that may hold it among others.
    own: Share,
    undecided: Share,
    /// The part of the undecided mass that draws showed to be this text's.
    drawn: Mass,
    /// The weight of each draw that gave this text.
    weights: Vec<f64>,
}

fn symbols(bytes: &[u8]) -> impl Iterator<Item = Symbol> {
    bytes.iter().map(|&byte| Symbol::new(byte.into()))
}

fn greater(sides: &Sides, figure: fn(Probability) -> f64) -> f64 {
    figure(sides.constrained).max(figure(sides.conditioned))
}

impl<'a> Found<'a> {
    pub fn new(evidence: &'a Evidence<'a>, draws: &Draws) -> Self {
        let tree = evidence.tree;
        let mut bytes = PrefixTrie::default();
        let mut extend = |from, text: &[u8]| symbols(text).fold(from, |at, b| bytes.child(at, b));
        let mut at_nodes = vec![PrefixTrie::ROOT];
        for node in &tree.nodes[1..] {
            let (before, symbol) =
                tree.model.cache.trie().split_last(node.prefix).expect("no root");
            let text = tree.model.spell(before, Outcome::Symbol(symbol));
            at_nodes.push(extend(at_nodes[node.parent], &text));
        }
        let mut texts = BTreeMap::<PrefixId, FoundText>::new();
        let (complete, incomplete): (Vec<_>, Vec<_>) =
            tree.leaves.iter().partition(|leaf| tree.implied(leaf).is_complete);
        for leaf in complete {
            let id = extend(at_nodes[leaf.node], &tree.ending(leaf));
            texts.entry(id).or_default().own += Share::of(tree, leaf);
        }
        let (mut seen, mut unfinished) = (HashSet::new(), 0);
        for (index, draw) in draws.sample.iter().chain(&draws.greedy).enumerate() {
            let is_sampled = index < draws.sample.len();
            if tree.implied(&tree.leaves[draw.leaf]).is_complete {
                continue;
            } else if !draw.at.is_finished {
                unfinished += usize::from(is_sampled);
                continue;
            }
            let text = texts.entry(extend(PrefixTrie::ROOT, &tree.model.text(draw.at.prefix)));
            let text = text.or_default();
            if seen.insert(draw.at.prefix) {
                text.drawn += draw.mass;
            }
            text.weights.extend(is_sampled.then_some(draw.mass.unmasked / draw.mass.constrained));
        }

        // An open leaf may hold any text that begins as it does.
        let mut undecided = vec![Share::default(); bytes.prefix_count()];
        // The leaves that part from all those texts, by where and with which byte.
        let mut apart = HashMap::<_, Share>::new();
        let mut open = Share::default();
        for leaf in incomplete {
            open += Share::of(tree, leaf);
            let step = |at, byte| bytes.find_child(at, byte).ok_or((at, byte));
            *match symbols(&tree.ending(leaf)).try_fold(at_nodes[leaf.node], step) {
                Ok(id) => &mut undecided[id.index()],
                Err(fork) => apart.entry(fork).or_default(),
            } += Share::of(tree, leaf);
        }
        for id in 1..undecided.len() {
            let (shorter, _) = bytes.split_last(PrefixId::new(id)).expect("only 0 is the root");
            let inherited = undecided[shorter.index()];
            undecided[id] += inherited;
        }
        apart.iter_mut().for_each(|((at, _), share)| *share += undecided[at.index()]);
        let most = |share| greater(&Share::default().bounds(share, &evidence.total), |p| p.high);
        let unseen = undecided.iter().chain(apart.values()).map(most).fold(0.0, f64::max);
        let whole =
            |(id, text): (PrefixId, _)| FoundText { id, undecided: undecided[id.index()], ..text };
        let texts = texts.into_iter().map(whole).collect();
        Self { evidence, valid: evidence.valid(), open, bytes, texts, unfinished, unseen }
    }

    /// The texts to list, and the most that any other can have.
    pub fn likeliest(&self) -> (Vec<Text>, f64) {
        let mut texts: Vec<_> = self.texts.iter().map(|at| (at, self.sides(at))).collect();
        texts.retain(|text| greater(&text.1, |p| p.high) > 0.0);
        texts.sort_by_key(|(text, sides)| {
            let conditioned = (text.own.valid + text.drawn.unmasked) / self.likely_valid();
            Reverse(Priority(greater(sides, |p| p.estimate_or_low()).max(conditioned)))
        });
        let raise = |most: f64, text: (_, Sides)| most.max(greater(&text.1, |p| p.high));
        let top = self.evidence.tree.options.top.min(texts.len());
        let mut unlisted = texts.drain(top..).fold(self.unseen, raise);
        if self.evidence.tree.is_for_events() {
            let least = unlisted.max(f64::MIN_POSITIVE);
            let doubtful = texts.extract_if(.., |text| greater(&text.1, |p| p.low) < least);
            unlisted = doubtful.fold(unlisted, raise);
        }
        texts.sort_by_key(|text| Reverse(Priority(text.1.constrained.estimate_or_low())));
        let named = texts.into_iter().map(|(text, Sides { constrained, conditioned })| {
            let bytes: Vec<_> =
                self.bytes.symbols(text.id).iter().map(|b| b.index() as u8).collect();
            Text { text: name_of_bytes(&bytes), constrained, conditioned }
        });
        (named.collect(), unlisted)
    }

    /// The best guess at the unmasked mass of all the valid texts.
    fn likely_valid(&self) -> f64 {
        self.valid.estimate_or_low()
    }

    /// L1 is 2 (1 − Σ min(p, q)), which bounds it from above, and at least twice the difference
    /// that the two sides make to any set of texts, which bounds it from below.
    pub fn distance(&self) -> Probability {
        let (Self { evidence, open, .. }, valid) = (self, self.likely_valid());
        if evidence.sides_are_equal() {
            return Probability::new(0.0, 0.0, 0.0);
        }
        let (mut overlap, mut likely_overlap, mut accounted) = (0.0, 0.0, 0.0);
        let per_draw = evidence.drawn_from / evidence.draws.len().max(1) as f64;
        // The texts that look likelier when constrained, and the others.
        let (mut gaining, mut losing) = (Share::default(), Share::default());
        for text in &self.texts {
            let Sides { constrained, conditioned } = self.sides(text);
            overlap += constrained.low.min(conditioned.low);
            accounted += text.own.constrained + per_draw * text.weights.len() as f64;
            if constrained.interval.is_some() {
                likely_overlap += constrained.estimate_or_low().min(
                    conditioned.estimate.unwrap_or((text.own.valid + text.drawn.unmasked) / valid),
                );
            } else {
                let drawn = text.weights.iter().map(|weight| (weight / valid).min(1.0));
                likely_overlap += text.own.constrained.min(text.own.valid / valid);
                likely_overlap += per_draw * drawn.sum::<f64>();
            }
            let set = if constrained.low > conditioned.low { &mut gaining } else { &mut losing };
            *set += text.own;
        }
        let [gaining, losing] = [gaining, losing].map(|set| set.bounds(open, &evidence.total));
        let low = (gaining.constrained.low - gaining.conditioned.high)
            .max(losing.conditioned.low - losing.constrained.high);
        let (low, high) = (2.0 * low.max(0.0), 2.0 * (1.0 - overlap));
        let is_known = accounted > 0.5 && valid > 0.0;
        let guess = if is_known { 2.0 * (1.0 - likely_overlap) } else { f64::NAN };
        let distance = Probability::new(low, high, guess);
        // A rare text's draw is one way to split it, which overstates the distance between whole
        // texts. So the interval can be no narrower than the bounds.
        match is_known && self.valid.interval.is_some() {
            true => Probability {
                estimate: Some(guess.clamp(low, distance.high)),
                interval: Some([low, distance.high]),
                ..distance
            },
            false => distance,
        }
    }

    fn sides(&self, text: &FoundText) -> Sides {
        let Self { evidence, valid, .. } = self;
        let Sides { constrained, conditioned } = text.own.bounds(&text.undecided, &evidence.total);
        let low = (constrained.low + text.drawn.constrained).min(1.0);
        let mut constrained = Probability::new(low, constrained.high, 0.0);
        let (count, hits) = (evidence.draws.len() as f64, text.weights.len() as f64);
        if evidence.is_wide(constrained) && text.weights.len() >= LEAST_HITS && count >= LEAST_DRAWS
        {
            let mean = Estimate::from_sums(count, self.unfinished as f64, [hits; 2]);
            let mean = mean.scaled(text.own.constrained, evidence.drawn_from);
            constrained = mean.within(constrained);
        }
        if evidence.sides_are_equal() {
            return Sides { constrained, conditioned: constrained };
        }
        let unmasked = text.own.valid + text.drawn.unmasked;
        let low = conditioned.low.max(unmasked / evidence.total.unmasked()).min(1.0);
        let guess = unmasked / self.likely_valid();
        let mut conditioned = Probability::new(low, conditioned.high, guess);
        if let Some([least, most]) = valid.interval {
            let interval =
                [unmasked / most, (text.own.unmasked() + text.undecided.unmasked()) / least];
            conditioned = conditioned.drawn(guess, interval);
        }
        Sides { constrained, conditioned }
    }
}
