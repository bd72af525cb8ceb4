//! Many cheap models of one source, as cross-validation needs.

use pdfa_core::{Pdfa, Sample};

use super::corpus::Corpus;
use super::skeleton::{Futures, merge};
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
        let traffic = merge(corpus, &Futures::new(corpus));
        let trained = Training::DEFAULT.train(corpus, traffic, self.0.take());
        self.0 = trained.smoothing;
        trained.model
    }
}
