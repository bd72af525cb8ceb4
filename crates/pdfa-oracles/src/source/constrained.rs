//! A source with its constraint and its decoding applied.

use std::sync::Arc;

use pdfa_core::characters::MAX_STATES;
use pdfa_core::{Alphabet, Pdfa};

use super::{Base, Loaded, Request, Source};
use crate::budget::Run;
use crate::characters::Characters;
use crate::guide::constrain_within;
use crate::{AutomatonModel, Decoded, Guide, Guided, LanguageModel, ModelError, PatternGuide};

/// Past this many pairs of a state and a symbol, a model with back-off is decoded a step at a
/// time, and not all at once.
const MAX_EAGER_CELLS: usize = 20_000_000;

/// A [`Source`] with a request's constraint and decoding applied.
pub enum Constrained<'s> {
    /// All its states are at hand.
    Automaton {
        /// The automaton.
        model: Arc<Pdfa>,
        /// The guide that it was built under.
        guide: Option<Box<dyn Guide>>,
    },
    /// It can only be asked.
    Model(Box<dyn LanguageModel + 's>),
}

impl Source {
    /// Applies a request, for scoring, predicting or sampling. A model that can only be asked is
    /// behind the cache file, if there is one.
    pub fn constrained(
        &mut self,
        request: &Request,
        run: &Run,
    ) -> Result<Constrained<'_>, ModelError> {
        let constrained = self.over_own_symbols(request, run, MAX_EAGER_CELLS)?;
        if request.characters { constrained.over_characters(run) } else { Ok(constrained) }
    }

    /// Like [`constrained`](Self::constrained), but an automaton stays one however large it is.
    pub fn constrained_to_extract(
        &mut self,
        request: &Request,
        run: &Run,
    ) -> Result<Constrained<'_>, ModelError> {
        let constrained = self.over_own_symbols(request, run, usize::MAX)?;
        if request.characters { constrained.over_characters(run) } else { Ok(constrained) }
    }

    fn over_own_symbols(
        &mut self,
        request: &Request,
        run: &Run,
        max_eager_cells: usize,
    ) -> Result<Constrained<'_>, ModelError> {
        let (mut guide, decoding) = (self.prepare(request, run)?, request.decoding);
        let Loaded { model, answers, .. } = match &mut self.base {
            Base::Model(loaded) => &mut **loaded,
            Base::Automaton(model) => {
                let mut model = Arc::clone(model);
                if guide.is_none() && !decoding.is_plain() && folded_cells(&model) > max_eager_cells
                {
                    let model = Decoded::new(AutomatonModel::new(model), decoding);
                    return Ok(Constrained::Model(Box::new(model)));
                } else if guide.is_some() || !decoding.is_plain() {
                    let guide = guide.as_deref_mut();
                    model = constrain_within(&model, guide, decoding, run.budget())?.into();
                }
                return Ok(Constrained::Automaton { model, guide });
            }
        };
        let (mut model, mut wrappers): (Box<dyn LanguageModel>, _) =
            (Box::new(&mut **model), decoding.to_string());
        if let Some(guide) = guide {
            wrappers += &format!(", {}", guide.identity());
            model = Box::new(Guided::new(model, guide)?);
        }
        let model = Box::new(Decoded::new(model, decoding));
        Ok(Constrained::Model(answers.around(model, &request.prompt, wrappers)?))
    }
}

/// The pairs of a state and a symbol that back-off stands for.
fn folded_cells(model: &Pdfa) -> usize {
    let backing_off = model.states().filter(|&state| model.backoff(state).is_some()).count();
    backing_off.saturating_mul(model.alphabet().len())
}

impl<'s> Constrained<'s> {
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
    fn over_characters(self, run: &Run) -> Result<Self, ModelError> {
        if let Self::Automaton { model, guide } = &self
            && let Some(spelled) = model.to_characters(MAX_STATES).ok().filter(|it| it.error == 0.0)
        {
            let model = Arc::new(spelled.model);
            let guide = match guide.as_ref().and_then(|guide| guide.regex()) {
                Some(regex) => {
                    Some(Box::new(PatternGuide::within(regex, model.alphabet(), "", run.budget())?)
                        as _)
                }
                None => None,
            };
            return Ok(Self::Automaton { model, guide });
        }
        Ok(Self::Model(Box::new(Characters::new(self.into_model(), run)?)))
    }

    /// It as a language model, whichever it is.
    pub fn into_model(self) -> Box<dyn LanguageModel + 's> {
        match self {
            Self::Automaton { model, guide } => {
                Box::new(AutomatonModel::new(model).keeping_to(guide))
            }
            Self::Model(model) => model,
        }
    }
}
