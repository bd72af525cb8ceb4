//! Many cheap models of one source, as cross-validation needs.

use pdfa_core::{Pdfa, Sample};

use super::constants::HUGE_ALPHABET;
use super::contexts::Memory;
use super::corpus::Corpus;
use super::skeleton::{Futures, Proposer, merge};
use super::smoothing::Smoothing;
use super::training::Training;

/// Learns models with no review, no rival skeletons and no held-out figure. Only the first
/// searches for the depth of the contexts and their smoothing, and later ones reuse those.
#[derive(Default)]
pub(crate) struct QuickFit(Option<Smoothing>);

impl QuickFit {
    /// A smoothed model, in which distinct trace i counts `draws[i]` times. Some must count.
    pub fn fit(&mut self, sample: &Sample, draws: &[u64]) -> Pdfa {
        let corpus = Corpus::new(sample, draws);
        let futures = &Futures::new(corpus);
        let (traffic, memory) = match corpus.symbol_kinds() > HUGE_ALPHABET {
            true => (Proposer::Classes.propose(corpus, futures, None), Memory::Symbol),
            false => (merge(corpus, futures), Memory::Edge),
        };
        let trained =
            Training { memory, ..Training::DEFAULT }.train(corpus, traffic, self.0.take());
        self.0 = trained.smoothing;
        trained.model
    }
}
