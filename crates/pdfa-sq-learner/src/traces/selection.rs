//! Choosing a model by held-out traces, and carrying it on to all the traces.

use std::num::NonZeroUsize;

use pdfa_core::reduce::Search;
use pdfa_core::{Pdfa, StateId};

use super::constants::*;
use super::contexts::Memory;
use super::corpus::Corpus;
use super::held_out::{HeldOut, Scores};
use super::skeleton::{Futures, Proposer, Replay, best_skeleton, classes};
use super::training::{Trained, Training};

/// A corpus, split in two.
pub(super) struct Selection<'a> {
    corpus: Corpus<'a>,
    /// `None` if there are too few traces. Models are then compared on their own.
    held_out: Option<Corpus<'a>>,
    futures: Futures,
}

/// A model of the training traces, with its scores.
pub(super) struct Trial {
    /// `None` for a skeleton that is to stay as it is.
    proposer: Option<Proposer>,
    training: Training,
    trained: Trained,
    scores: Scores,
}

impl<'a> Selection<'a> {
    pub fn new(whole: Corpus<'a>, seed: u64) -> Self {
        let (corpus, held_out) = whole.split(seed);
        Self { corpus, held_out, futures: Futures::new(corpus) }
    }

    fn trial(&self, training: Training, proposer: Option<Proposer>, replay: Replay<'_>) -> Trial {
        let trained = training.train(replay, None);
        let scores = Scores::new(&trained.model, self.held_out.unwrap_or(self.corpus));
        Trial { proposer, training, trained, scores }
    }

    /// The model on the best skeleton, or on classes of symbols if that is clearly better. The
    /// penalised likelihood cannot compare those two, as it leaves the contexts out.
    pub fn best(&self, smoothing: bool) -> Trial {
        if !smoothing || self.held_out.is_none() {
            return self.merged(smoothing);
        }
        let (symbols, positions) = (self.corpus.symbol_kinds(), self.corpus.positions());
        if symbols > HUGE_ALPHABET && positions > 2 * PRELIMINARY_POSITIONS {
            // Classes are much the quicker, so here they need only keep up.
            let part = Selection::new(self.corpus.thinned(PRELIMINARY_POSITIONS), 0);
            let merging_wins = part.classes().scores.is_worse_than(&part.merged(true).scores);
            return if merging_wins { self.merged(true) } else { self.classes() };
        }
        let merged = self.merged(true);
        let contexts_gain_much = merged.trained.smoothing.as_ref().is_some_and(|it| it.gains_much);
        if symbols <= MANY_SYMBOLS && !contexts_gain_much {
            return merged;
        }
        let classes = self.classes();
        let (nats, to_beat) = classes.scores.beside(&merged.scores);
        let states = |trial: &Trial| trial.trained.model.state_count() as f64;
        let price = STATE_PRICE * (states(&classes) - states(&merged)) / FOLDS as f64;
        if nats + price + CLASSES_HANDICAP < to_beat { classes } else { merged }
    }

    fn merged(&self, smoothing: bool) -> Trial {
        let (proposer, replay) = best_skeleton(self.corpus, &self.futures);
        self.trial(Training { smoothing, ..Training::DEFAULT }, Some(proposer), replay)
    }

    fn classes(&self) -> Trial {
        let training = Training { memory: Memory::Symbol, ..Training::DEFAULT };
        self.trial(training, Some(Proposer::Classes), classes(self.corpus, &self.futures))
    }

    /// The better of two models with at most `max_states` states: an annealed one, and the large
    /// one with fewer contexts.
    pub fn best_within(&self, max_states: NonZeroUsize, large: &Trial, seed: u64) -> Trial {
        let training = Training { max_states: max_states.get(), ..large.training };
        let edges = max_states.get().saturating_mul(self.corpus.symbol_kinds());
        let for_backoff = usize::from(training.smoothing && edges > MAX_SPELLED_OUT);
        let room = NonZeroUsize::new(max_states.get() - for_backoff).unwrap_or(NonZeroUsize::MIN);

        let mut search = Search::new(room);
        search.seed = seed;
        let traces = self.corpus.traces().map(|trace| (trace.symbols, trace.weight));
        let shape = search.shape(traces, Some(&large.trained.model));
        let replay = Replay::new(self.corpus, StateId::new(0), |from, by| shape.target(from, by));
        let annealed = self.trial(Training { memory: Memory::Edge, ..training }, None, replay);
        if large.trained.skeleton.state_count() > room.get() {
            return annealed;
        }
        let pruned = self.trial(training, None, large.trained.skeleton.replay(self.corpus));
        let (nats, to_beat) = pruned.scores.beside(&annealed.scores);
        if nats < to_beat { pruned } else { annealed }
    }

    /// Carries a model on to all the traces. Also gives the number of its skeleton's states.
    pub fn conclude(&self, trial: &Trial) -> (Pdfa, usize) {
        let Trial { proposer, training, trained, scores } = trial;
        let Trained { skeleton, smoothing, .. } = trained;
        let Some(held_out) = self.held_out else {
            return (trained.model.clone(), trained.skeleton_states);
        };
        let whole = self.corpus.whole();
        let revised = proposer.map(|proposer| {
            // A review changes what is left for the contexts to do. Classes hardly change.
            let known = smoothing.clone().filter(|_| proposer == Proposer::Classes);
            training.train(proposer.propose(whole, &self.futures, Some(skeleton)), known)
        });
        // A model that has seen the held-out traces should do no worse on them than the one that
        // was measured. If it does, the skeleton that was measured stays.
        let Trained { model, skeleton_states, .. } = revised
            .filter(|revised| !Scores::new(&revised.model, held_out).is_worse_than(scores))
            .unwrap_or_else(|| training.train(skeleton.replay(whole), smoothing.clone()));
        (model, skeleton_states)
    }

    /// How a model did on the held-out traces, if there are any.
    pub fn measured(&self, trial: &Trial) -> Option<HeldOut> {
        self.held_out.map(|_| trial.scores.summary)
    }
}
