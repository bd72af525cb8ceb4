//! The distribution of texts that are numbers.

use pdfa_core::internal::Priority;

use super::evidence::Evidence;
use crate::audit::results::Bin;

const MAX_BINS: f64 = 110.0;
/// Where not all the numbers fit at one bin each, this share at each end is left off the scale.
const TAIL: f64 = 0.005;

/// The bins, or none unless nine tenths of the texts found are numbers.
pub(super) fn bins(evidence: &Evidence<'_>) -> Vec<Bin> {
    let tree = evidence.tree;
    // A text that is no number counts as NaN.
    let number = |text: Vec<u8>| {
        let number = str::from_utf8(&text).ok().and_then(|text| text.trim().parse::<f64>().ok());
        number.filter(|number| number.is_finite()).unwrap_or(f64::NAN)
    };
    let at_leaves = tree.leaves.iter().map(|leaf| {
        let is_short = tree.model.cache.trie().length(tree.nodes[leaf.node].prefix) < 400;
        (tree.implied(leaf).is_complete && is_short).then(|| number(tree.text(leaf)))
    });
    let at_leaves: Vec<_> = at_leaves.collect();
    let at_draws =
        evidence.by_draw(|at| at.is_finished.then(|| number(tree.model.text(at.prefix))));

    let values = evidence.ask(|at, _| at_leaves[at].map(Priority), |at| at_draws(at).map(Priority));
    let (numbers, others): (Vec<_>, Vec<_>) =
        values.seen(1).into_iter().map(|(key, p)| (key.0, p)).partition(|entry| !entry.0.is_nan());
    let total: f64 = numbers.iter().map(|entry| entry.1).sum();
    if numbers.len() < 2 || others.iter().map(|entry| entry.1).sum::<f64>() > total / 9.0 {
        return Vec::new();
    }
    let quantile = |share: f64| {
        let mut below = 0.0;
        let reached = numbers.iter().find(|entry| {
            below += entry.1;
            below >= share * total
        });
        reached.unwrap_or(&numbers[numbers.len() - 1]).0
    };
    let is_whole = numbers.iter().all(|entry| entry.0.fract() == 0.0);
    let (mut least, mut most) = (numbers[0].0, numbers[numbers.len() - 1].0);
    if most - least >= MAX_BINS && quantile(TAIL) < quantile(1.0 - TAIL) {
        (least, most) = (quantile(TAIL), quantile(1.0 - TAIL));
    }
    let finest =
        if is_whole { ((most - least) / MAX_BINS).max(1.0) } else { (most - least) / 50.0 };
    let decade = 10f64.powf(finest.log10().floor());
    let mut widths = [1.0, 2.0, 5.0, 10.0].into_iter().map(|step| step * decade);
    let Some(width) = widths.find(|&width| width >= finest && width.is_normal()) else {
        return Vec::new();
    };
    // Without the nudge, 0.3 / 0.1 would fall into the bin below.
    let bin = |number: f64| (!number.is_nan()).then(|| (number / width + 1e-9).floor() as i64);
    let answers = evidence.ask(|at, _| at_leaves[at].map(bin), |at| at_draws(at).map(bin));
    let range = bin(least).unwrap_or(0)..=bin(most).unwrap_or(0);
    let bins = range.map(|index| Bin {
        from: index as f64 * width,
        to: (index as f64 + 1.0) * width,
        sides: answers.probability(&Some(index)),
    });
    bins.collect()
}
