//! Choosing a model by held-out traces, and carrying it on to all the traces.

mod held_out;
mod thorough;

use std::num::NonZeroUsize;

use pdfa_core::reduce::Search;
use pdfa_core::{Pdfa, StateId};

use super::constants::*;
use super::corpus::Corpus;
use super::skeleton::{Futures, Proposer, Replay, best_skeleton, classes};
use super::smoothing::Smoothing;
use super::training::{Trained, train};
pub use held_out::HeldOut;
use held_out::Scores;
pub use thorough::{Skipped, Thorough};

/// A corpus, split in two.
pub(super) struct Selection<'a> {
    corpus: Corpus<'a>,
    /// `None` if there are too few traces. Models are then compared on their own.
    held_out: Option<Corpus<'a>>,
    futures: Futures,
    smoothing: bool,
}

/// A model of the training traces, with its scores.
pub(super) struct Trial {
    /// `None` for a skeleton that is to stay as it is.
    proposer: Option<Proposer>,
    max_states: usize,
    trained: Trained,
    scores: Scores,
}

impl<'a> Selection<'a> {
    pub fn new(whole: Corpus<'a>, smoothing: bool, seed: u64) -> Self {
        let (corpus, held_out) = whole.split(seed);
        Self { corpus, held_out, futures: Futures::new(corpus), smoothing }
    }

    fn trial(&self, proposer: Option<Proposer>, replay: Replay<'_>, max_states: usize) -> Trial {
        let trained = train(replay, (!self.smoothing).then(Smoothing::none), max_states);
        let scores = Scores::new(&trained.model, self.held_out.unwrap_or(self.corpus));
        Trial { proposer, max_states, trained, scores }
    }

    /// The model on the best skeleton, or on classes of symbols if that is clearly better. The
    /// penalised likelihood cannot compare those two, as it leaves the contexts out.
    pub fn best(&self) -> Trial {
        if !self.smoothing || self.held_out.is_none() {
            return self.merged();
        }
        let (symbols, positions) = (self.corpus.symbol_kinds(), self.corpus.positions);
        if symbols > HUGE_ALPHABET && positions > 2 * PRELIMINARY_POSITIONS {
            // Classes are much the quicker, so here they need only keep up.
            let part = Selection::new(self.corpus.thinned(PRELIMINARY_POSITIONS), true, 0);
            let merging_wins = part.classes().scores.is_worse_than(&part.merged().scores, 0.0);
            return if merging_wins { self.merged() } else { self.classes() };
        }
        let merged = self.merged();
        if symbols <= MANY_SYMBOLS && !merged.trained.smoothing.gains_much {
            return merged;
        }
        // A merged skeleton is smaller and easier to read, so a close result goes to it.
        let classes = self.classes();
        if merged.scores.is_worse_than(&classes.scores, CHANCE_NATS) { classes } else { merged }
    }

    fn merged(&self) -> Trial {
        let (proposer, replay) = best_skeleton(self.corpus, &self.futures);
        self.trial(Some(proposer), replay, usize::MAX)
    }

    fn classes(&self) -> Trial {
        self.trial(Some(Proposer::Classes), classes(self.corpus, &self.futures), usize::MAX)
    }

    /// The better of two models with at most `max_states` states: an annealed one, and the large
    /// one with fewer contexts.
    pub fn best_within(&self, max_states: NonZeroUsize, large: &Trial, seed: u64) -> Trial {
        let edges = max_states.get().saturating_mul(self.corpus.symbol_kinds());
        let for_backoff = usize::from(self.smoothing && edges > MAX_SPELLED_OUT);
        let room = NonZeroUsize::new(max_states.get() - for_backoff).unwrap_or(NonZeroUsize::MIN);

        let mut search = Search::new(room);
        search.seed = seed;
        let traces = self.corpus.traces().map(|trace| (trace.symbols, trace.weight));
        let shape = search.shape(traces, Some(&large.trained.model));
        let replay = Replay::new(self.corpus, StateId::new(0), |from, by| shape.target(from, by));
        let annealed = self.trial(None, replay, max_states.get());
        if large.trained.skeleton.state_count() > room.get() {
            return annealed;
        }
        let pruned = self.trial(None, large.trained.skeleton.replay(self.corpus), max_states.get());
        let (nats, to_beat) = pruned.scores.beside(&annealed.scores);
        if nats < to_beat { pruned } else { annealed }
    }

    /// Carries a model on to all the traces. Also gives the number of its skeleton's states.
    pub fn conclude(&self, trial: &Trial) -> (Pdfa, usize) {
        let Trial { proposer, max_states, trained, scores } = trial;
        let Trained { skeleton, smoothing, .. } = trained;
        let Some(held_out) = self.held_out else {
            return (trained.model.clone(), trained.skeleton_states);
        };
        let whole = self.corpus.whole();
        let revised = proposer.map(|proposer| {
            // A review changes what is left for the contexts to do. Classes hardly change.
            let known = (!self.smoothing || skeleton.is_by_symbol).then(|| smoothing.clone());
            train(proposer.propose(whole, &self.futures, Some(skeleton)), known, *max_states)
        });
        // A model that has seen the held-out traces should do no worse on them than the one that
        // was measured. If it does, the skeleton that was measured stays.
        let Trained { model, skeleton_states, .. } = revised
            .filter(|revised| !Scores::new(&revised.model, held_out).is_worse_than(scores, 0.0))
            .unwrap_or_else(|| train(skeleton.replay(whole), Some(smoothing.clone()), *max_states));
        (model, skeleton_states)
    }

    /// How a model did on the held-out traces, if there are any.
    pub fn measured(&self, trial: &Trial) -> Option<HeldOut> {
        self.held_out.map(|_| trial.scores.summary)
    }
}
