//! A SOURCE on the command line, with its prompt and the options that constrain it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use pdfa_oracles::Decoding;
use pdfa_oracles::budget::Budget;
use pdfa_oracles::language_model::Prompt;
use pdfa_oracles::source::{
    Cache, Constrained, Event, Kind, Observer, Progress, Settings, Source, SourceError,
};

use crate::Usage;
use crate::options::constraint::{ConstraintOptions, HEADING};
use crate::options::prompt::PromptOptions;
use crate::options::values::{at_least_one, seconds};
use crate::system::{input, signals, terminal};

const FOR_HF: &str = "For an hf: source";
const FOR_SERVER: &str = "For a server (its key is read from OPENAI_API_KEY)";

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A model file; hf:NAME or hf:FOLDER for a Hugging Face model; http://HOST/v1 for a
    /// completions server; or "cmd:PROGRAM ARGS" for any model that a program serves
    #[arg(value_name = "SOURCE")]
    source: PathBuf,
    /// How long a server or a cmd: source may take over a reply
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Keep the source's answers in this file, and use those that are in it
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Work on plain text, a character at a time, and not on the source's tokens
    #[arg(long)]
    characters: bool,
    #[command(flatten)]
    constraint: ConstraintOptions,
    /// Below 1 sharpens each distribution, and above 1 flattens it
    #[arg(long, value_name = "T", allow_negative_numbers = true, help_heading = HEADING)]
    temperature: Option<f64>,
    /// Keep only the K likeliest outcomes at each step
    #[arg(long, value_name = "K", help_heading = HEADING, value_parser = at_least_one)]
    top_k: Option<NonZeroUsize>,
    /// Keep only the likeliest outcomes that together reach this probability
    #[arg(long, value_name = "P", allow_negative_numbers = true, help_heading = HEADING)]
    top_p: Option<f64>,
    #[command(flatten)]
    prompt: PromptOptions,
    /// The memory for the keys and values of tokens already seen [default: 1024]
    #[arg(long, value_name = "MIB", help_heading = FOR_HF)]
    kv_cache: Option<usize>,
    /// Run the matrix products on the first NVIDIA GPU
    #[arg(long, hide = !cfg!(feature = "cuda"), help_heading = FOR_HF)]
    cuda: bool,
    /// The served model's tokenizer: a name on the Hugging Face hub, or a folder [default: the
    /// model's name]
    #[arg(long, value_name = "NAME", help_heading = FOR_SERVER)]
    tokenizer: Option<String>,
    /// The model to ask for [default: the only one that the server lists]
    #[arg(id = "served_model", long = "model", value_name = "NAME", help_heading = FOR_SERVER)]
    model: Option<String>,
    /// The most requests in flight [default: 8]
    #[arg(long, value_name = "N", help_heading = FOR_SERVER, value_parser = at_least_one)]
    requests: Option<NonZeroUsize>,
}

impl SourceOptions {
    /// The files that the source is read from.
    pub fn files(&self) -> Vec<&Path> {
        let others = self.constraint.files().into_iter().chain(self.prompt.files());
        [&*self.source].into_iter().chain(others).chain(self.cache.as_deref()).collect()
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

    pub fn is_model_file(&self) -> bool {
        Kind::of(&self.source) == Kind::File
    }

    pub fn characters(&self) -> bool {
        self.characters
    }

    /// Opens the source for scoring, predicting or sampling, over its own symbols.
    pub fn open(&self) -> Result<Constrained> {
        self.refuse_idle_options()?;
        if self.cache.is_some() && self.is_model_file() {
            return Err(Usage("--cache is of no use here with a model file".to_owned()).into());
        }
        self.named(self.load_with(self.prompt.prompt()?, false, &Budget::default())?.constrained())
    }

    /// Opens the source for a run with this budget, with its constraint not yet applied.
    pub fn load(&self, budget: &Budget) -> Result<Source> {
        self.refuse_idle_options()?;
        self.load_with(self.prompt.prompt()?, self.characters, budget)
    }

    /// Reads a file of prompts, and opens the source with the first.
    pub fn load_for_prompts(&self, budget: &Budget, path: &Path) -> Result<(Source, Vec<Prompt>)> {
        self.refuse_idle_options()?;
        if !Kind::of(&self.source).reads_tokens() {
            return Err(Usage("--prompts is only for an hf: source or a server".to_owned()).into());
        }
        let prompts = self.prompt.prompts(path)?;
        Ok((self.load_with(prompts[0].clone(), self.characters, budget)?, prompts))
    }

    fn load_with(&self, prompt: Prompt, characters: bool, budget: &Budget) -> Result<Source> {
        let settings = Settings {
            prompt,
            characters,
            decoding: self.decoding().map_err(|error| Usage(error.to_string()))?,
            constraint: self.constraint.constraint()?,
            symbols: self.prompt.symbols()?,
            cache: self.cache.as_ref().map(Cache::new),
            budget: budget.clone(),
            timeout: self.timeout,
            kv_cache_bytes: self.kv_cache.map(|size| size.saturating_mul(1 << 20)),
            cuda: self.cuda,
            tokenizer: self.tokenizer.clone(),
            model: self.model.clone(),
            requests_in_flight: self.requests,
            observer: observer(),
            ..Settings::default()
        };
        if input::is_standard(&self.source) {
            let (model, name) = (input::model(&self.source)?, input::name(&self.source));
            return Ok(Source::from_automaton(model, &name, &settings)?);
        }
        Source::open(&self.source, &settings).map_err(with_advice)
    }

    /// Names the model file in an error from constraining it.
    pub fn named<T>(&self, result: Result<T, pdfa_oracles::ModelError>) -> Result<T> {
        if self.is_model_file() { result.context(input::name(&self.source)) } else { Ok(result?) }
    }

    /// Fails if an option was given that this kind of source would ignore.
    fn refuse_idle_options(&self) -> Result<(), Usage> {
        let kind = Kind::of(&self.source);
        let for_hf = [("--kv-cache", self.kv_cache.is_some()), ("--cuda", self.cuda)];
        let for_server = [
            ("--tokenizer", self.tokenizer.is_some()),
            ("--model", self.model.is_some()),
            ("--requests", self.requests.is_some()),
        ];
        for (options, applies, sources) in [
            (&self.prompt.given()[..], kind.reads_tokens(), "an hf: source or a server"),
            (&for_hf, kind == Kind::HuggingFace, "an hf: source"),
            (&for_server, kind == Kind::Server, "a server"),
        ] {
            if let Some((option, _)) = options.iter().find(|(_, given)| *given && !applies) {
                return Err(Usage(format!("{option} is only for {sources}")));
            }
        }
        Ok(())
    }

    fn decoding(&self) -> Result<Decoding> {
        let decoding =
            self.top_k.map_or(Decoding::default(), |k| Decoding::default().with_top_k(k));
        Ok(decoding
            .with_temperature(self.temperature.unwrap_or(1.0))?
            .with_top_p(self.top_p.unwrap_or(1.0))?)
    }
}

/// Adds the option that settles an error, where there is one.
fn with_advice(error: SourceError) -> anyhow::Error {
    match error {
        SourceError::BadCommand(_) | SourceError::MissingFeature(_) => {
            Usage(error.to_string()).into()
        }
        #[cfg(feature = "hf")]
        SourceError::Server(error) => {
            use pdfa_oracles::server::ServerError;
            let advice = match error {
                ServerError::NeedsTokenizer(_) | ServerError::OtherTokenizer(_) => {
                    "; give --tokenizer the hub name or the folder of the original model"
                }
                ServerError::SeveralModels(_) => " (see --model)",
                _ => return error.into(),
            };
            anyhow::anyhow!("{error}{advice}")
        }
        error => error.into(),
    }
}

/// Shows downloads, and sees to it that a signal leaves no child process behind.
fn observer() -> Observer {
    let bar = Mutex::new(None);
    Arc::new(move |event| match event {
        Event::Downloading(Progress { file, received, size }) => {
            let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
            let shown = bar.get_or_insert_with(|| {
                let label = format!("{file} ({})", HumanBytes(size));
                terminal::progress("downloading", Some(size)).with_message(label)
            });
            shown.set_position(received);
            bar.take_if(|_| received == size);
        }
        Event::Started(child) => signals::on_abort(move || child.kill()),
        _ => {}
    })
}
