//! The conditioned distribution as an automaton, to draw texts from.
//!
//! The search of an audit gives the exact unmasked mass of each text that it finishes. If little is
//! left open, those texts are the distribution. Otherwise draws from the open leaves stand in for the
//! rest, each with its importance weight, and sampling from the result resamples them.

use std::collections::BTreeMap;

use pdfa_core::{Edge, InvalidModel, Pdfa, PdfaBuilder, StateId};

use super::figures::effective_size;
use super::search::{self, Draws, Goal, SearchTree, is_drawn_from};
use super::{AuditError, Options};
use crate::budget::{Limit, Run};
use crate::language_model::PrefixId;
use crate::source::{Request, Source, Then, Unguided};
use crate::{ModelError, PrefixTrie, guide};

/// The search leaves open at most this much of one text's worth of the sample, within these bounds
/// on its share of the probability.
const OPEN_TEXTS: f64 = 0.1;
const TOLERANCES: (f64, f64) = (1e-5, 1e-3);

/// What [`condition`] gives.
#[derive(Clone, Debug)]
pub struct Conditioned {
    /// The distribution of the allowed texts, over the source's symbols.
    pub model: Pdfa,
    /// How closely it follows the source.
    pub basis: Basis,
}

/// What a conditioned distribution rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Basis {
    /// How many prefixes the model was asked about.
    pub queries: usize,
    /// How many weighted draws stand in for the texts that the search did not reach.
    pub draws: usize,
    /// How many independent texts those draws are worth. With no draws there is none.
    pub effective_sample_size: Option<f64>,
    /// The share of the probability that rests on the draws. The other texts have exact ratios.
    pub drawn_share: f64,
    /// The most probability that belongs to texts that neither the search nor the draws account for.
    pub missing: f64,
    /// The limit that ended the run, if one did.
    pub limit: Option<Limit>,
}

impl Basis {
    /// Whether the distribution is the true one, but for at most a thousandth of its probability.
    pub fn is_exact(&self) -> bool {
        self.drawn_share + self.missing <= TOLERANCES.1
    }
}

/// The source's own distribution, given that its text is allowed: good enough to draw `count` texts
/// from, as far as the budget goes. That, `max_length` and `seed` are as in an [audit](super::audit).
pub fn condition(
    source: &mut Source,
    request: &Request,
    count: u64,
    max_length: Option<usize>,
    seed: u64,
    run: &Run,
) -> Result<Conditioned, AuditError> {
    request.check_conditioning(true)?;
    run.budget().check()?;
    if source.automaton().is_some()
        && request.then() == Then::End
        && let Unguided { automaton: Some(automaton), mut guide, .. } =
            source.unguided(request, run)?
    {
        let model =
            guide::condition(automaton, guide.as_deref_mut(), request.decoding, run.budget())?;
        return Ok(Conditioned { model, basis: Basis::default() });
    }
    let tolerance = (OPEN_TEXTS / count as f64).clamp(TOLERANCES.0, TOLERANCES.1);
    let options = Options { tolerance, max_length, seed, ..request.clone().into() };
    let mut tree = SearchTree::new(source, options, Goal::Texts(count), run)?;
    let (draws, limit) = search::explore(&mut tree)?;
    let (texts, basis) = weigh(&tree, &draws);
    if texts.is_empty() {
        return Err(AuditError::NoText(limit));
    }
    let model = prefix_tree(&tree, texts).map_err(ModelError::failed)?;
    Ok(Conditioned { model, basis: Basis { limit, ..basis } })
}

/// Each whole text that was found, with its unmasked mass or an estimate that stands for others' too.
fn weigh(tree: &SearchTree<'_>, draws: &Draws) -> (Vec<(PrefixId, f64)>, Basis) {
    let (mut texts, mut drawn_from, mut missing) = (Vec::new(), 0.0, 0.0);
    for leaf in &tree.leaves {
        if leaf.is_finished() {
            texts.push((tree.nodes[leaf.node].prefix, leaf.mass.unmasked));
        } else if is_drawn_from(tree, leaf) && !draws.sample.is_empty() {
            drawn_from += leaf.mass.unmasked;
        } else {
            missing += leaf.mass.unmasked;
        }
    }
    let (searched, mut weights) = (texts.len(), Vec::new());
    for draw in &draws.sample {
        // Leaves were picked by their unmasked mass, so only the weight gained below the leaf counts.
        let leaf = tree.leaves[draw.leaf].mass;
        let scale = drawn_from / draws.sample.len() as f64 * (leaf.constrained / leaf.unmasked);
        texts.extend(draw.texts().map(|(at, weight)| (at.prefix, weight * scale)));
        weights.push(draw.texts().map(|text| text.1 * scale).sum::<f64>());
        missing += draw.unknown_weight() * scale;
    }
    let sum = |texts: &[(PrefixId, f64)]| texts.iter().fold(0.0, |sum, text| sum + text.1);
    let basis = Basis {
        queries: tree.model.cache.queries(),
        draws: weights.len(),
        effective_sample_size: (!weights.is_empty())
            .then(|| effective_size(weights.iter().copied())),
        drawn_share: sum(&texts[searched..]) / sum(&texts),
        missing: missing / (sum(&texts) + missing),
        limit: None,
    };
    texts.retain(|text| text.1 > 0.0);
    (texts, basis)
}

/// The automaton with a state for each prefix of these texts, which gives them in proportion to their mass.
fn prefix_tree(tree: &SearchTree<'_>, texts: Vec<(PrefixId, f64)>) -> Result<Pdfa, InvalidModel> {
    #[derive(Default)]
    struct Masses {
        stop: f64,
        below: f64,
    }
    let (trie, source) = (tree.model.cache.trie(), tree.model.cache.model());
    let mut masses = BTreeMap::<PrefixId, Masses>::new();
    for (text, mass) in texts {
        masses.entry(text).or_default().stop += mass;
        for prefix in trie.ancestry(text).map(|step| step.0).chain([PrefixTrie::ROOT]) {
            masses.entry(prefix).or_default().below += mass;
        }
    }
    // The empty prefix sorts first, and so is the initial state.
    let mut edges = BTreeMap::<PrefixId, Vec<Edge>>::new();
    for (state, (&prefix, own)) in masses.iter().enumerate() {
        if let Some((parent, symbol)) = trie.split_last(prefix) {
            let (probability, target) = (own.below / masses[&parent].below, StateId::new(state));
            edges.entry(parent).or_default().push(Edge { symbol, probability, target });
        }
    }
    let mut builder = PdfaBuilder::new(source.alphabet().clone());
    for (prefix, own) in &masses {
        builder.add_state(own.stop / own.below, edges.remove(prefix).unwrap_or_default(), None);
    }
    Ok(builder.build()?.with_separator(source.separator()))
}
