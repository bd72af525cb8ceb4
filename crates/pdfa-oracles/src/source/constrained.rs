//! A source with its constraint and its decoding applied.

use pdfa_core::characters::MAX_STATES;
use pdfa_core::{Alphabet, Pdfa};

use super::{Base, Settings, Source};
use crate::budget::Budget;
use crate::characters::Characters;
use crate::guide::constrain_within;
use crate::{AutomatonModel, Decoded, Guide, Guided, LanguageModel, ModelError, PatternGuide};

/// Past this many pairs of a state and a symbol, a model with back-off is decoded a step at a
/// time, and not all at once.
const MAX_EAGER_CELLS: usize = 20_000_000;

/// A [`Source`] with its guide and its decoding applied.
pub enum Constrained {
    /// All its states are at hand.
    Automaton {
        /// The automaton.
        model: Box<Pdfa>,
        /// The guide that it was built under.
        guide: Option<Box<dyn Guide>>,
    },
    /// It can only be asked.
    Model(Box<dyn LanguageModel>),
}

impl Source {
    /// Applies the guide and the decoding, for scoring, predicting or sampling. A model that can
    /// only be asked is behind the cache file, if there is one.
    pub fn constrained(self) -> Result<Constrained, ModelError> {
        self.finished(MAX_EAGER_CELLS)
    }

    /// Like [`constrained`](Self::constrained), but an automaton stays one however large it is.
    pub fn constrained_to_extract(self) -> Result<Constrained, ModelError> {
        self.finished(usize::MAX)
    }

    fn finished(self, max_eager_cells: usize) -> Result<Constrained, ModelError> {
        let (characters, budget) = (self.settings.characters, self.settings.budget.clone());
        let constrained = self.over_own_symbols(max_eager_cells)?;
        if characters { constrained.over_characters(&budget) } else { Ok(constrained) }
    }

    fn over_own_symbols(self, max_eager_cells: usize) -> Result<Constrained, ModelError> {
        let Self { base, mut guide, settings, caches_itself, unguided_cache, .. } = self;
        let Settings { decoding, budget, cache, .. } = settings;
        // The cache file is locked for as long as it is open.
        drop(unguided_cache);
        let mut model = match base {
            Base::Model(model) => model,
            Base::Automaton(model) if guide.is_none() && decoding.is_plain() => {
                return Ok(Constrained::Automaton { model, guide });
            }
            Base::Automaton(model)
                if guide.is_some() || folded_cells(&model) <= max_eager_cells =>
            {
                let model =
                    Box::new(constrain_within(&model, guide.as_deref_mut(), decoding, &budget)?);
                return Ok(Constrained::Automaton { model, guide });
            }
            Base::Automaton(model) => Box::new(AutomatonModel::new(*model)),
        };
        if let Some(guide) = guide {
            model = Box::new(Guided::new(model, guide)?);
        }
        let model = Decoded::new(model, decoding);
        Ok(Constrained::Model(match cache.filter(|_| !caches_itself) {
            Some(cache) => Box::new(cache.around(model)?),
            None => Box::new(model),
        }))
    }
}

/// The pairs of a state and a symbol that back-off stands for.
fn folded_cells(model: &Pdfa) -> usize {
    let backing_off = model.states().filter(|&state| model.backoff(state).is_some()).count();
    backing_off.saturating_mul(model.alphabet().len())
}

impl Constrained {
    /// The symbols.
    pub fn alphabet(&self) -> &Alphabet {
        match self {
            Self::Automaton { model, .. } => model.alphabet(),
            Self::Model(model) => model.alphabet(),
        }
    }

    /// What stands between symbols when a trace is read as text.
    pub fn separator(&self) -> &str {
        match self {
            Self::Automaton { model, .. } => model.separator(),
            Self::Model(model) => model.separator(),
        }
    }

    /// An automaton stays one if it can be spelled out exactly.
    fn over_characters(self, budget: &Budget) -> Result<Self, ModelError> {
        if let Self::Automaton { model, guide } = &self
            && let Some(spelled) = model.to_characters(MAX_STATES).ok().filter(|it| it.error == 0.0)
        {
            let model = Box::new(spelled.model);
            let guide = match guide.as_ref().and_then(|guide| guide.regex()) {
                Some(regex) => {
                    Some(Box::new(PatternGuide::within(regex, model.alphabet(), "", budget)?) as _)
                }
                None => None,
            };
            return Ok(Self::Automaton { model, guide });
        }
        Ok(Self::Model(Box::new(Characters::new(self.into_model(), budget)?)))
    }

    /// It as a language model, whichever it is.
    pub fn into_model(self) -> Box<dyn LanguageModel> {
        match self {
            Self::Automaton { model, guide } => {
                Box::new(AutomatonModel::new(*model).keeping_to(guide))
            }
            Self::Model(model) => model,
        }
    }
}
