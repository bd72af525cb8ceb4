//! A SOURCE on the command line, with the options that constrain it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use pdfa_core::{Alphabet, PatternError, Pdfa};
use pdfa_oracles::budget::Budget;
use pdfa_oracles::command::CommandModel;
use pdfa_oracles::guide::constrain;
use pdfa_oracles::{
    AutomatonModel, Decoded, Decoding, Guide, Guided, LanguageModel, PatternGuide, WeightedGuide,
};

use crate::Usage;
use crate::options::hugging_face::HuggingFaceOptions;
use crate::options::values::{at_least_one, seconds};
use crate::system::{input, signals};

const HEADING: &str = "Constraining the source";

/// Past this many pairs of a state and a symbol, a model with back-off is decoded a step at a
/// time, and not all at once.
const MAX_EAGER_CELLS: usize = 20_000_000;

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A model file; hf:NAME or hf:FOLDER for a Hugging Face model; or "cmd:PROGRAM ARGS" for any
    /// model that a program serves
    #[arg(value_name = "SOURCE")]
    source: PathBuf,
    /// Allow only traces whose whole text matches this regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    pattern: Option<String>,
    /// Multiply each probability by this model's
    #[arg(long, value_name = "MODEL", conflicts_with = "pattern", help_heading = HEADING)]
    guide: Option<PathBuf>,
    /// Below 1 sharpens each distribution, and above 1 flattens it
    #[arg(long, value_name = "T", allow_negative_numbers = true, help_heading = HEADING)]
    temperature: Option<f64>,
    /// Keep only the K likeliest outcomes at each step
    #[arg(long, value_name = "K", help_heading = HEADING, value_parser = at_least_one)]
    top_k: Option<NonZeroUsize>,
    /// Keep only the likeliest outcomes that together reach this probability
    #[arg(long, value_name = "P", allow_negative_numbers = true, help_heading = HEADING)]
    top_p: Option<f64>,
    /// How long a cmd: source may take over its greeting or a reply
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    hugging_face: HuggingFaceOptions,
}

/// A source with its constraints applied.
pub enum Source {
    /// All its states are at hand. `guide` is the one that it was built under.
    Automaton { model: Box<Pdfa>, guide: Option<Box<dyn Guide>> },
    /// It can only be asked.
    Model(Box<dyn LanguageModel>),
}

impl Source {
    pub fn alphabet(&self) -> &Alphabet {
        match self {
            Self::Automaton { model, .. } => model.alphabet(),
            Self::Model(model) => model.alphabet(),
        }
    }

    pub fn separator(&self) -> &str {
        match self {
            Self::Automaton { model, .. } => model.separator(),
            Self::Model(model) => model.separator(),
        }
    }
}

impl SourceOptions {
    /// The files that the source is read from.
    pub fn files(&self) -> Vec<&Path> {
        [Some(&*self.source), self.guide.as_deref(), self.hugging_face.file()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Those, and a file of traces, which cannot share standard input with them.
    pub fn files_and<'a>(&'a self, traces: &'a Path) -> Result<Vec<&'a Path>, Usage> {
        let files = [self.files(), vec![traces]].concat();
        if files.iter().filter(|file| input::is_standard(file)).count() > 1 {
            return Err(Usage(
                "the model and the traces cannot both come from standard input".to_owned(),
            ));
        }
        Ok(files)
    }

    /// What follows a scheme such as `cmd:`, if the source has that one.
    fn after(&self, scheme: &str) -> Option<&str> {
        self.source.to_str()?.strip_prefix(scheme)
    }

    pub fn is_model_file(&self) -> bool {
        self.after("cmd:").or(self.after("hf:")).is_none()
    }

    /// Opens the source for scoring, predicting or sampling.
    pub fn open(&self) -> Result<Source> {
        self.open_within(&Budget::default(), MAX_EAGER_CELLS)
    }

    /// Opens the source for a run with this budget. A model file always gives an automaton.
    pub fn open_to_extract(&self, budget: &Budget) -> Result<Source> {
        self.open_within(budget, usize::MAX)
    }

    fn open_within(&self, budget: &Budget, max_eager_cells: usize) -> Result<Source> {
        let decoding = self.decoding().map_err(|error| Usage(error.to_string()))?;
        self.check_pattern()?;
        if self.after("hf:").is_none() {
            self.hugging_face.refuse()?;
        }
        let model: Box<dyn LanguageModel> = if let Some(words) = self.after("cmd:") {
            Box::new(self.start(words, budget)?)
        } else if let Some(name) = self.after("hf:") {
            self.hugging_face.open(name, budget)?
        } else {
            let mut model = input::model(&self.source)?;
            let mut guide = self.guide_for(model.alphabet(), model.separator())?;
            let backing_off =
                model.states().filter(|&state| model.backoff(state).is_some()).count();
            let is_large = backing_off.saturating_mul(model.alphabet().len()) > max_eager_cells;
            if guide.is_none() && !decoding.is_plain() && is_large {
                return Ok(Source::Model(Box::new(Decoded::new(
                    AutomatonModel::new(model),
                    decoding,
                ))));
            }
            if guide.is_some() || !decoding.is_plain() {
                model = constrain(&model, guide.as_deref_mut(), decoding)
                    .with_context(|| input::name(&self.source))?;
            }
            return Ok(Source::Automaton { model: Box::new(model), guide });
        };
        Ok(Source::Model(match self.guide_for(model.alphabet(), model.separator())? {
            Some(guide) => Box::new(Decoded::new(Guided::new(model, guide)?, decoding)),
            None => Box::new(Decoded::new(model, decoding)),
        }))
    }

    fn decoding(&self) -> Result<Decoding> {
        let decoding =
            self.top_k.map_or(Decoding::default(), |k| Decoding::default().with_top_k(k));
        Ok(decoding
            .with_temperature(self.temperature.unwrap_or(1.0))?
            .with_top_p(self.top_p.unwrap_or(1.0))?)
    }

    /// A slip in the pattern should show before a model is loaded.
    fn check_pattern(&self) -> Result<(), Usage> {
        match self.pattern.as_deref().map(|regex| pdfa_core::Pattern::new(regex, "")) {
            Some(Err(PatternError::Syntax(problem))) => Err(Usage(format!("--pattern: {problem}"))),
            _ => Ok(()),
        }
    }

    fn guide_for(&self, alphabet: &Alphabet, separator: &str) -> Result<Option<Box<dyn Guide>>> {
        Ok(match (&self.pattern, &self.guide) {
            (Some(regex), _) => Some(Box::new(PatternGuide::new(regex, alphabet, separator)?)),
            (None, Some(path)) => {
                let guide = WeightedGuide::new(&input::model(path)?, alphabet);
                Some(Box::new(guide.with_context(|| input::name(path))?))
            }
            (None, None) => None,
        })
    }

    fn start(&self, words: &str, budget: &Budget) -> Result<CommandModel> {
        let words = shlex::split(words)
            .ok_or_else(|| Usage(format!("cmd:{words} has an unclosed quote")))?;
        let [program, arguments @ ..] = &words[..] else {
            return Err(
                Usage("cmd: needs a program, as in \"cmd:python3 serve.py\"".to_owned()).into()
            );
        };
        let mut command = Command::new(program);
        command.args(arguments);
        let mut model = CommandModel::start(command, self.timeout, |child| {
            signals::on_abort(move || child.kill())
        })?;
        model.watch(budget);
        Ok(model)
    }
}
