//! Many cheap models of one source, as cross-validation needs.

use pdfa_core::{Pdfa, Sample};

use super::assemble::{assemble, kept_contexts};
use super::contest::USUAL;
use super::contexts::{Deepener, Memory};
use super::corpus::Corpus;
use super::estimate::Estimate;
use super::futures::Futures;
use super::history::History;
use super::rule;
use super::training::MIN_BENEFIT;

/// Learns models with no review, no rival skeletons and no held-out figure. Only the first
/// searches for the depth of the contexts and their smoothing, and later ones reuse those.
#[derive(Default)]
pub(crate) struct QuickFit(Option<History>);

impl QuickFit {
    /// A smoothed model, in which distinct trace i counts `draws[i]` times. Some must count.
    pub fn fit(&mut self, sample: &Sample, draws: &[u64]) -> Pdfa {
        let corpus = Corpus::new(sample, draws);
        let skeleton = rule::grow(corpus, &Futures::new(corpus), USUAL);
        let deepener = Deepener::new(corpus, &skeleton, Memory::Edge);
        let (tree, history) = match self.0.take() {
            Some(history) => (history.repeat(deepener), history),
            None => History::find(deepener, usize::MAX),
        };
        let estimate = Estimate::smoothed(&tree, &self.0.insert(history).smoothing);
        let kept = kept_contexts(&tree, &estimate, MIN_BENEFIT, usize::MAX);
        assemble(sample.alphabet(), &tree, &estimate, &kept)
    }
}
