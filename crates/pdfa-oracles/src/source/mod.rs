//! Any model by its name. It is loaded once, and each job brings its own prompt and constraint.
//!
//! | Name | Is |
//! |---|---|
//! | a path | a model file |
//! | `hf:NAME`, `hf:FOLDER` | a Hugging Face model, run in this process |
//! | `http://HOST/v1`, `https://…` | a model behind a completions server |
//! | `cmd:PROGRAM ARGS` | a model that a child process serves |
//!
//! ```no_run
//! use pdfa_oracles::budget::Run;
//! use pdfa_oracles::constraint::Constraint;
//! use pdfa_oracles::source::{Request, Settings, Source};
//!
//! let mut source = Source::open("hf:openai-community/gpt2", &Settings::default())?;
//! for prompt in ["The doctor said that", "The nurse said that"] {
//!     let constraint = Some(Constraint::choices([" he", " she"])?);
//!     let request = Request { prompt: prompt.into(), constraint, ..Request::default() };
//!     let first_token = source.constrained(&request, &Run::default())?.into_model().after(&[])?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constrained;
mod loaded;
mod open;
mod request;

use std::sync::Arc;

use pdfa_core::Pdfa;

pub use crate::language_model::Then;
pub use crate::settings::{Cache, Settings};
pub use constrained::Constrained;
pub use open::{Kind, SourceError};
pub use request::{Description, Request};

use crate::budget::Run;
use crate::language_model::Prompt;
use crate::{AutomatonModel, Guide, LanguageModel, ModelError};
use loaded::{AnswerFile, Loaded};

/// A loaded model. It serves any number of jobs, one at a time, and stays usable after one that
/// failed or was cancelled. It can be sent to another thread.
pub struct Source {
    name: String,
    base: Base,
    cache: Option<Cache>,
}

enum Base {
    Automaton(Arc<Pdfa>),
    Model(Box<Loaded>),
}

/// A [`Source`] and a constraint apart, for comparing what the model prefers with what it is allowed.
pub struct Unguided<'s> {
    /// The model with its prompt, and with neither guide nor decoding.
    pub model: Box<dyn LanguageModel + 's>,
    /// That model as an automaton, if it is one and an allowed text must [end](Then::End).
    pub automaton: Option<&'s Pdfa>,
    /// The constraint over the model's symbols.
    pub guide: Option<Box<dyn Guide>>,
}

impl Source {
    /// An automaton as a source, which reports call `name`.
    pub fn from_automaton(model: impl Into<Arc<Pdfa>>, name: &str, settings: &Settings) -> Self {
        let base = Base::Automaton(model.into());
        Self { name: name.to_owned(), base, cache: settings.cache.clone() }
    }

    /// A model of your own as a source, which reports call `name`.
    pub fn from_model(
        model: impl LanguageModel + Send + 'static,
        name: &str,
        settings: &Settings,
    ) -> Self {
        let answers = AnswerFile::new(settings.cache.clone());
        Self::loaded(Box::new(model), Some(Prompt::default()), answers, name, settings)
    }

    /// An engine of your own as a source, which reports call `name`. It takes prompts, symbols
    /// and constraints as an `hf:` model does.
    #[cfg(feature = "hf")]
    pub fn from_engine(
        engine: impl crate::hf::Engine + 'static,
        vocabulary: crate::hf::Vocabulary,
        name: &str,
        settings: &Settings,
    ) -> Result<Self, ModelError> {
        let model = Box::new(crate::hf::TokenModel::new(engine, vocabulary, None)?);
        Ok(Self::loaded(model, None, AnswerFile::new(settings.cache.clone()), name, settings))
    }

    fn loaded(
        model: Box<dyn LanguageModel + Send>,
        prompt: Option<Prompt>,
        answers: AnswerFile,
        name: &str,
        settings: &Settings,
    ) -> Self {
        let base = Base::Model(Box::new(Loaded { model, prompt, symbols: None, answers }));
        Self { name: name.to_owned(), base, cache: settings.cache.clone() }
    }

    /// What reports call it. A server's name is followed by that of its model.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The automaton before any constraint, if the source is one.
    pub fn automaton(&self) -> Option<&Pdfa> {
        match &self.base {
            Base::Automaton(model) => Some(model),
            Base::Model(_) => None,
        }
    }

    /// See [`LanguageModel::end_of_turn`].
    pub(crate) fn end_of_turn(&self) -> Option<String> {
        match &self.base {
            Base::Automaton(_) => None,
            Base::Model(loaded) => loaded.model.end_of_turn(),
        }
    }

    /// The cache file, which counts the answers that it gives.
    pub fn cache(&self) -> Option<Cache> {
        self.cache.clone()
    }

    /// The model and the request's constraint apart. The model is behind the cache file, if there
    /// is one.
    pub fn unguided(&mut self, request: &Request, run: &Run) -> Result<Unguided<'_>, ModelError> {
        let guide = self.prepare(request, run)?;
        let (model, automaton) = match &mut self.base {
            Base::Automaton(model) => {
                let (model, mut answers) = (&**model, AnswerFile::new(self.cache.clone()));
                let asked = Box::new(AutomatonModel::new(model));
                (answers.around(asked, &request.prompt, String::new())?, Some(model))
            }
            Base::Model(loaded) => {
                let Loaded { model, answers, .. } = &mut **loaded;
                let wrappers = "unguided".to_owned();
                (answers.around(Box::new(&mut **model), &request.prompt, wrappers)?, None)
            }
        };
        let automaton = automaton.filter(|_| request.then() == Then::End);
        Ok(Unguided { model, automaton, guide })
    }

    /// Gives the model a job's prompt, symbols and run, and makes the guide of its constraint.
    fn prepare(
        &mut self,
        request: &Request,
        run: &Run,
    ) -> Result<Option<Box<dyn Guide>>, ModelError> {
        let (alphabet, separator) = match &mut self.base {
            Base::Automaton(_) if !request.prompt.is_empty() => Err(ModelError::TakesNoPrompt)?,
            Base::Automaton(_) if request.symbols.is_some() => Err(ModelError::TakesNoSymbols)?,
            Base::Automaton(model) => (model.alphabet(), model.separator()),
            Base::Model(loaded) => {
                loaded.prepare(request, run).map_err(|error| named(error, &self.name))?;
                (loaded.model.alphabet(), loaded.model.separator())
            }
        };
        let constraint = request.constraint.as_ref();
        constraint.map(|constraint| constraint.guide(alphabet, separator, run.budget())).transpose()
    }
}

/// Puts a source's name before its refusal of a prompt or of symbols. The error of a model of the
/// caller's own stays as it is.
fn named(error: ModelError, name: &str) -> ModelError {
    match error {
        ModelError::TooLong(problem) => ModelError::TooLong(format!("{name}: {problem}")),
        #[cfg(feature = "hf")]
        ModelError::Failed(cause) if cause.is::<crate::hf::HfError>() => {
            ModelError::Refused(format!("{name}: {cause}"))
        }
        error => error,
    }
}
