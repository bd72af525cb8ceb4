//! A SOURCE on the command line, with its prompt and the options that constrain it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_bench::jobs;
use pdfa_core::job::{Budget, InvalidParameter, Run};
use pdfa_oracles::language_model::{Example, Prompt};
use pdfa_oracles::source::{Cache, Constrained, Kind, Request, Settings, Source, Then};
use pdfa_oracles::{Decoding, command};

use crate::Usage;
use crate::options::constraint::{ConstraintOptions, HEADING};
use crate::options::prompt::PromptOptions;
use crate::system::terminal::{self, OnSignal};
use crate::system::{input, signals};

const FOR_HF: &str = "For an hf: source";
const FOR_SERVER: &str = "For a server (its key is read from OPENAI_API_KEY)";

/// The option of the commands that condition a source.
#[derive(clap::Args)]
pub struct ThenOption {
    /// What follows an allowed text, on the conditioned side: `end`, or `anything` that does not
    /// lengthen its last word [default: anything after a plain prompt, else end]
    #[arg(long, value_name = "WHAT", help_heading = HEADING)]
    pub then: Option<Then>,
}

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A model file; hf:NAME or hf:FOLDER for a Hugging Face model; http://HOST/v1 for a
    /// completions server; or "cmd:PROGRAM ARGS" for any model that a program serves
    #[arg(value_name = "SOURCE")]
    source: PathBuf,
    /// How long a server or a cmd: source may take over a reply
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: f64,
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
    #[arg(long, value_name = "K", help_heading = HEADING)]
    top_k: Option<usize>,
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
    #[arg(long, value_name = "N", help_heading = FOR_SERVER)]
    requests: Option<usize>,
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

    /// What is asked of the source. A slip in it shows here, before a model is loaded.
    pub fn request(&self) -> Result<Request> {
        self.request_with(false)
    }

    /// The same for a run whose prompts may come from [a file](Self::prompts).
    pub fn request_with(&self, has_prompts: bool) -> Result<Request> {
        self.refuse_idle_options()?;
        Ok(Request {
            prompt: if has_prompts { Prompt::default() } else { self.prompt.prompt()? },
            characters: self.characters,
            decoding: Decoding::new(self.temperature, self.top_k, self.top_p)?,
            constraint: self.constraint.constraint()?,
            symbols: self.prompt.symbols()?,
            then: None,
        })
    }

    /// Reads a file of prompts.
    pub fn prompts(&self, path: &Path) -> Result<Vec<Example>> {
        if !Kind::of(&self.source).reads_tokens() {
            return Err(Usage("--prompts is only for an hf: source or a server".to_owned()).into());
        }
        self.prompt.prompts(path)
    }

    /// How the source is to be opened.
    pub fn settings(&self) -> Result<Settings> {
        self.refuse_idle_options()?;
        Ok(Settings {
            cache: self.cache.as_ref().map(Cache::new),
            timeout: InvalidParameter::seconds("timeout", self.timeout)?,
            kv_cache_bytes: self.kv_cache.map(|size| size.saturating_mul(1 << 20)),
            cuda: self.cuda,
            tokenizer: self.tokenizer.clone(),
            model: self.model.clone(),
            requests_in_flight: self.requests,
            ..Settings::default()
        })
    }

    /// Opens the source, within a budget's deadline.
    pub fn open(&self, budget: &Budget) -> Result<Source> {
        let settings = self.settings()?;
        if input::is_standard(&self.source) {
            let (model, name) = (input::model(&self.source)?, input::name(&self.source));
            return Ok(Source::from_automaton(model, &name, &settings));
        }
        if Kind::of(&self.source) == Kind::Command {
            signals::on_abort(command::kill_children);
        }
        let run = terminal::run(OnSignal::Abort).with_budget(budget.clone());
        Ok(Source::open_within(&self.source, &settings, &run).map_err(jobs::Error::from)?)
    }

    /// Opens the source for scoring, predicting or sampling.
    pub fn open_to_use(&self) -> Result<Source> {
        if self.cache.is_some() && self.is_model_file() {
            return Err(Usage("--cache is of no use here with a model file".to_owned()).into());
        }
        self.open(&Budget::default())
    }

    /// Applies a request for scoring or predicting. The source keeps its own symbols, since
    /// `--characters` then says how the traces are read.
    pub fn constrained<'s>(
        &self,
        source: &'s mut Source,
        request: Request,
        run: &Run,
    ) -> Result<Constrained<'s>> {
        let request = Request { characters: false, ..request };
        self.named(source.constrained(&request, run).map_err(jobs::Error::from))
    }

    /// Names the model file in an error from constraining it.
    pub fn named<T>(&self, result: Result<T, jobs::Error>) -> Result<T> {
        let is_its_own = matches!(result, Err(jobs::Error::Model(_))) && self.is_model_file();
        if is_its_own { result.context(input::name(&self.source)) } else { Ok(result?) }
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
}
