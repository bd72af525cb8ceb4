//! Letting the held-out traces choose between the ordinary model and one with hidden states.

use std::num::NonZeroUsize;

use pdfa_core::Pdfa;

use super::{HeldOut, Scores, Selection, Trial};
use crate::traces::constants::SIGNIFICANT_NATS;
use crate::traces::hidden::{self, MAX_ORDINARY_EDGES, MAX_SYMBOLS, MIN_TRACES, Models};

/// Under a limit on the states, a model that is to be refined takes at most one in so many.
const PARTS_OF_LIMIT: usize = 4;

/// What came of [`Config::thorough`](crate::traces::Config::thorough).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thorough {
    /// The model with hidden states was clearly better on the held-out traces, and is the result.
    Won {
        /// The bits a symbol by which it beat the ordinary model.
        gain: f64,
    },
    /// It was not, so the result is the ordinary model.
    Lost {
        /// As above, so it is negative or too small to trust. 0 if no fit was of any use.
        gain: f64,
    },
    /// Hidden states were not tried, so the result is the ordinary model.
    Skipped(Skipped),
}

impl Thorough {
    /// The gain in bits a symbol, if hidden states were tried.
    pub fn gain(self) -> Option<f64> {
        match self {
            Self::Won { gain } | Self::Lost { gain } => Some(gain),
            Self::Skipped(_) => None,
        }
    }
}

/// Why hidden states were not tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skipped {
    /// The held-out traces would be too few to choose by.
    #[error("hidden states need {MIN_TRACES} independent traces")]
    FewTraces,
    /// The alphabet is too wide.
    #[error("hidden states take at most {MAX_SYMBOLS} kinds of symbol")]
    ManySymbols,
    /// The ordinary model is too large to refine.
    #[error("it is too large for hidden states, with over a million pairs of a state and a symbol")]
    LargeModel,
    /// The limit on the states leaves no room to split any.
    #[error("hidden states need room for {PARTS_OF_LIMIT} states")]
    NoRoom,
}

impl Selection<'_> {
    /// Tries hidden states against the ordinary model, which is `ordinary` carried on to all the
    /// traces as `model`. If they win, also gives their model and its held-out figures.
    pub fn try_hidden_states(
        &self,
        ordinary: &Trial,
        model: &Pdfa,
        max_states: Option<NonZeroUsize>,
        seed: u64,
    ) -> (Thorough, Option<(Pdfa, HeldOut)>) {
        let skipped = |reason| (Thorough::Skipped(reason), None);
        let (symbols, max_states) =
            (model.alphabet().len(), max_states.map_or(usize::MAX, Into::into));
        let traces: f64 = self.corpus.whole().traces().map(|trace| trace.weight).sum();
        let Some(held_out) = self.held_out.filter(|_| traces >= MIN_TRACES as f64) else {
            return skipped(Skipped::FewTraces);
        };
        if symbols > MAX_SYMBOLS {
            return skipped(Skipped::ManySymbols);
        }
        let Some(room) = NonZeroUsize::new(max_states / PARTS_OF_LIMIT) else {
            return skipped(Skipped::NoRoom);
        };
        let states = model.state_count().max(ordinary.trained.model.state_count());
        if states.min(room.get()) * symbols > MAX_ORDINARY_EDGES {
            return skipped(Skipped::LargeModel);
        }
        let smaller = (states > room.get()).then(|| self.best_within(room, ordinary, seed));
        let smaller = smaller.map(|trial| (self.conclude(&trial).0, trial.trained.model));
        let bases = match &smaller {
            Some((whole, measured)) => Models { measured, whole },
            None => Models { measured: &ordinary.trained.model, whole: model },
        };

        // One state may be there only for the others to back off to.
        let has_no_contexts =
            ordinary.trained.model.state_count() <= ordinary.trained.skeleton_states + 1;
        let Some(refined) =
            hidden::refine(bases, has_no_contexts, self.corpus, held_out, max_states, seed)
        else {
            return (Thorough::Lost { gain: 0.0 }, None);
        };
        let scores = Scores::new(&refined.measured, held_out);
        let (nats, to_beat) = scores.beside(&ordinary.scores);
        let gain = (to_beat - nats) / std::f64::consts::LN_2 / scores.summary.symbols as f64;
        match to_beat - nats > SIGNIFICANT_NATS {
            true => (Thorough::Won { gain }, Some((refined.whole, scores.summary))),
            false => (Thorough::Lost { gain }, None),
        }
    }
}
