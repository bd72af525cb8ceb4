//! Choosing a model by held-out traces, and carrying it on to all the traces.

use std::num::NonZeroUsize;

use pdfa_core::reduce::Search;
use pdfa_core::{Pdfa, StateId};

use super::constants::*;
use super::contexts::Memory;
use super::corpus::{Corpus, HeldOut, Scores};
use super::skeleton::{Futures, Proposer, Traffic, best_skeleton};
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

/// A model of all the traces.
pub(super) struct Concluded {
    pub model: Pdfa,
    pub skeleton_states: usize,
    pub held_out: Option<HeldOut>,
}

impl<'a> Selection<'a> {
    pub fn new(whole: Corpus<'a>, seed: u64) -> Self {
        let (corpus, held_out) = whole.split(seed);
        Self { corpus, held_out, futures: Futures::new(corpus) }
    }

    fn trial(&self, training: Training, proposer: Option<Proposer>, traffic: Traffic) -> Trial {
        let trained = training.train(self.corpus, traffic, None);
        let scores = Scores::new(&trained.model, self.held_out.unwrap_or(self.corpus));
        Trial { proposer, training, trained, scores }
    }

    /// The model on the best skeleton, or on classes of symbols if that is clearly better. The
    /// penalised likelihood cannot compare those two, as it leaves the contexts out.
    pub fn best(&self, training: Training) -> Trial {
        if !training.smoothing || self.held_out.is_none() {
            return self.merged(training);
        }
        let (symbols, positions) = (self.corpus.symbol_kinds(), self.corpus.positions());
        if symbols > HUGE_ALPHABET && positions > 2 * PRELIMINARY_POSITIONS {
            // Classes are much the quicker, so here they need only keep up.
            let merging_wins = self.corpus.whole().with_few(PRELIMINARY_POSITIONS, |few| {
                let few = Selection::new(few, 0);
                few.classes(training).scores.is_worse_than(&few.merged(training).scores)
            });
            return if merging_wins { self.merged(training) } else { self.classes(training) };
        }
        let merged = self.merged(training);
        if symbols <= MANY_SYMBOLS && !merged.trained.relies_on_contexts {
            return merged;
        }
        let classes = self.classes(training);
        let (nats, to_beat) = classes.scores.beside(&merged.scores);
        let states = |trial: &Trial| trial.trained.model.state_count() as f64;
        let price = STATE_PRICE * (states(&classes) - states(&merged)) / FOLDS as f64;
        if nats + price + CLASSES_HANDICAP < to_beat { classes } else { merged }
    }

    fn merged(&self, training: Training) -> Trial {
        let (proposer, traffic) = best_skeleton(self.corpus, &self.futures);
        self.trial(training, Some(proposer), traffic)
    }

    fn classes(&self, training: Training) -> Trial {
        let traffic = Proposer::Classes.propose(self.corpus, &self.futures, None);
        self.trial(
            Training { memory: Memory::Symbol, ..training },
            Some(Proposer::Classes),
            traffic,
        )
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
        let traffic =
            Traffic::route(self.corpus, StateId::new(0), |from, by| shape.target(from, by));
        let annealed = self.trial(Training { memory: Memory::Edge, ..training }, None, traffic);
        if large.trained.skeleton.state_count() > room.get() {
            return annealed;
        }
        let pruned = self.trial(training, None, large.trained.skeleton.carry(self.corpus));
        let (nats, to_beat) = pruned.scores.beside(&annealed.scores);
        if nats < to_beat { pruned } else { annealed }
    }

    /// Carries a model on to all the traces.
    pub fn conclude(&self, trial: &Trial) -> Concluded {
        let Trial { proposer, training, trained, scores } = trial;
        let Trained { skeleton, smoothing, .. } = trained;
        let Some(held_out) = self.held_out else {
            let (model, skeleton_states) = (trained.model.clone(), trained.skeleton_states);
            return Concluded { model, skeleton_states, held_out: None };
        };
        let whole = self.corpus.whole();
        let revised = proposer.map(|proposer| {
            let traffic = proposer.propose(whole, &self.futures, Some(skeleton));
            // A review changes what is left for the contexts to do. Classes hardly change.
            let known = smoothing.clone().filter(|_| proposer == Proposer::Classes);
            training.train(whole, traffic, known)
        });
        // A model that has seen the held-out traces should do no worse on them than the one that
        // was measured. If it does, the skeleton that was measured stays.
        let Trained { model, skeleton_states, .. } = revised
            .filter(|revised| !Scores::new(&revised.model, held_out).is_worse_than(scores))
            .unwrap_or_else(|| training.train(whole, skeleton.carry(whole), smoothing.clone()));
        Concluded { model, skeleton_states, held_out: Some(scores.summary) }
    }
}
