//! Any model by its name, with its prompt, constraint and decoding.
//!
//! | Name | Is |
//! |---|---|
//! | a path | a model file |
//! | `hf:NAME`, `hf:FOLDER` | a Hugging Face model, run in this process |
//! | `http://HOST/v1`, `https://…` | a model behind a completions server |
//! | `cmd:PROGRAM ARGS` | a model that a child process serves |
//!
//! ```no_run
//! use pdfa_oracles::constraint::Constraint;
//! use pdfa_oracles::source::{Settings, Source};
//!
//! let settings = Settings {
//!     prompt: "The doctor said that".into(),
//!     constraint: Some(Constraint::choices([" he", " she"])?),
//!     ..Settings::default()
//! };
//! let source = Source::open("hf:openai-community/gpt2", &settings)?;
//! let first_token = source.constrained()?.into_model().after(&[])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constrained;
mod open;

use pdfa_core::{Alphabet, Pdfa};
use serde::Serialize;

pub use crate::settings::{Cache, Event, Observer, Progress, Settings};
pub use constrained::Constrained;
pub use open::{Kind, SourceError};

use crate::budget::Budget;
use crate::cache::CacheFile;
use crate::constraint::Constraint;
use crate::language_model::Prompt;
use crate::{AutomatonModel, Decoding, Guide, LanguageModel, ModelError};

/// A model, and the prompt, constraint and decoding that it is to be used under.
pub struct Source {
    name: String,
    base: Base,
    /// Their prompt is the model's present one.
    settings: Settings,
    /// The constraint over the model's symbols.
    guide: Option<Box<dyn Guide>>,
    /// Whether the model keeps the cache file itself, as a server does to save each reply at once.
    caches_itself: bool,
    /// The cache file as [`unguided`](Self::unguided) opened it, and the prompt at that time.
    unguided_cache: Option<(CacheFile<()>, Prompt)>,
}

enum Base {
    Automaton(Box<Pdfa>),
    Model(Box<dyn LanguageModel>),
}

/// Where a result came from, for reports and model files. It holds no key or password.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// The source's name. A server's is followed by that of its model.
    pub source: String,
    /// The prompt, if there is one.
    pub prompt: Option<Prompt>,
    /// The constraint in words, if there is one.
    pub constraint: Option<String>,
    /// The regular expression that the constraint comes to, if it does.
    pub pattern: Option<String>,
    /// The temperature, top-k and top-p, if they change anything.
    pub decoding: Option<String>,
}

/// A [`Source`] in its parts, for comparing what the model prefers with what it is allowed.
pub struct Unguided<'s> {
    /// The model with its prompt, and with neither guide nor decoding.
    pub model: Box<dyn LanguageModel + 's>,
    /// That model as an automaton, if it is one.
    pub automaton: Option<&'s Pdfa>,
    /// The constraint.
    pub constraint: Option<&'s Constraint>,
    /// The constraint over the model's symbols.
    pub guide: Option<&'s mut dyn Guide>,
    /// The decoding.
    pub decoding: Decoding,
    /// Whether results are wanted over characters. The model here keeps its own symbols.
    pub characters: bool,
}

impl Source {
    /// An automaton as a source, which reports call `name`.
    pub fn from_automaton(
        model: Pdfa,
        name: &str,
        settings: &Settings,
    ) -> Result<Self, ModelError> {
        if !settings.prompt.is_empty() {
            return Err(ModelError::TakesNoPrompt);
        }
        Self::new(Base::Automaton(Box::new(model)), name, settings)
    }

    /// A model of your own as a source, which reports call `name`.
    pub fn from_model(
        mut model: impl LanguageModel + 'static,
        name: &str,
        settings: &Settings,
    ) -> Result<Self, ModelError> {
        if !settings.prompt.is_empty() {
            model.set_prompt(&settings.prompt)?;
        }
        Self::new(Base::Model(Box::new(model)), name, settings)
    }

    /// `base` has the prompt already.
    fn new(base: Base, name: &str, settings: &Settings) -> Result<Self, ModelError> {
        let mut source = Self {
            name: name.to_owned(),
            base,
            settings: settings.clone(),
            guide: None,
            caches_itself: false,
            unguided_cache: None,
        };
        if let Some(constraint) = &settings.constraint {
            let guide =
                constraint.guide(source.alphabet(), source.separator(), &settings.budget)?;
            source.guide = Some(guide);
        }
        Ok(source)
    }

    /// The symbols.
    pub fn alphabet(&self) -> &Alphabet {
        match &self.base {
            Base::Automaton(model) => model.alphabet(),
            Base::Model(model) => model.alphabet(),
        }
    }

    /// What stands between symbols when a trace is read as text.
    pub fn separator(&self) -> &str {
        match &self.base {
            Base::Automaton(model) => model.separator(),
            Base::Model(model) => model.separator(),
        }
    }

    /// The automaton before any constraint, if the source is one.
    pub fn automaton(&self) -> Option<&Pdfa> {
        match &self.base {
            Base::Automaton(model) => Some(model),
            Base::Model(_) => None,
        }
    }

    /// The budget that the source was opened with.
    pub fn budget(&self) -> &Budget {
        &self.settings.budget
    }

    /// The cache file, which counts the answers that it gives.
    pub fn cache(&self) -> Option<Cache> {
        self.settings.cache.clone()
    }

    /// The source, the prompt, the constraint and the decoding, in words.
    pub fn description(&self) -> Description {
        let Settings { prompt, constraint, decoding, .. } = &self.settings;
        Description {
            source: self.name.clone(),
            prompt: (!prompt.is_empty()).then(|| prompt.clone()),
            constraint: constraint.as_ref().map(Constraint::to_string),
            pattern: constraint.as_ref().and_then(Constraint::regex).map(str::to_owned),
            decoding: (!decoding.is_plain()).then(|| decoding.to_string()),
        }
    }

    /// Changes the prompt, and keeps the model loaded.
    pub fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        match &mut self.base {
            _ if *prompt == self.settings.prompt => {}
            Base::Automaton(_) => return Err(ModelError::TakesNoPrompt),
            Base::Model(model) => model.set_prompt(prompt)?,
        }
        self.settings.prompt = prompt.clone();
        Ok(())
    }

    /// The model and its constraint apart. The model is behind the cache file, if there is one.
    pub fn unguided(&mut self) -> Result<Unguided<'_>, ModelError> {
        let Settings { ref prompt, ref constraint, ref cache, decoding, characters, .. } =
            self.settings;
        let (mut model, automaton): (Box<dyn LanguageModel>, _) = match &mut self.base {
            Base::Automaton(model) => (Box::new(AutomatonModel::new(&**model)), Some(&**model)),
            Base::Model(model) => (Box::new(&mut **model), None),
        };
        if let Some(cache) = cache.as_ref().filter(|_| !self.caches_itself) {
            // The file is opened once, under the prompt of that time, and then serves every prompt.
            let (file, first_prompt) = match &mut self.unguided_cache {
                Some(opened) => opened,
                unopened => {
                    let file = cache.around(&mut model)?.without_model();
                    unopened.insert((file, prompt.clone()))
                }
            };
            let later_prompt = Some(prompt).filter(|prompt| *prompt != first_prompt);
            model = Box::new(file.around(model, later_prompt));
        }
        let guide = self.guide.as_deref_mut().map(|guide| guide as &mut dyn Guide);
        Ok(Unguided {
            model,
            automaton,
            constraint: constraint.as_ref(),
            guide,
            decoding,
            characters,
        })
    }
}
