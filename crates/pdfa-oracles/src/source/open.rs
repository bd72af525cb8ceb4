//! From a name to a model.

use std::ffi::OsStr;
use std::process::Command;

use pdfa_core::Pdfa;
use pdfa_core::files::FileError;
use pdfa_core::job::{InvalidParameter, Run};

#[cfg(feature = "hf")]
use super::AnswerFile;
use super::{Settings, Source};
use crate::ModelError;
use crate::command::CommandModel;

/// What a source's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A model file.
    File,
    /// `hf:NAME` or `hf:FOLDER`.
    HuggingFace,
    /// An address that starts with `http://` or `https://`.
    Server,
    /// `cmd:PROGRAM ARGS`.
    Command,
}

impl Kind {
    /// The kind of source that has this name.
    pub fn of(name: impl AsRef<OsStr>) -> Self {
        match name.as_ref().to_str().and_then(|name| name.split_once(':')) {
            Some(("hf", _)) => Self::HuggingFace,
            Some(("cmd", _)) => Self::Command,
            Some(("http" | "https", rest)) if rest.starts_with("//") => Self::Server,
            _ => Self::File,
        }
    }

    /// Whether its models read tokens, and so take a prompt and a list of symbols.
    pub fn reads_tokens(self) -> bool {
        matches!(self, Self::HuggingFace | Self::Server)
    }
}

/// Why a source could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SourceError {
    /// The model file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The name is that of a GGUF file, which only a server can run.
    #[error(
        "{0} is a GGUF file; serve it with `llama-server -m {0}`, and give \
         http://localhost:8080/v1 as the source"
    )]
    Gguf(String),
    /// What follows `cmd:` is empty, or has an unclosed quote.
    #[error("{0}")]
    BadCommand(String),
    /// A setting is out of its range.
    #[error(transparent)]
    Parameter(#[from] InvalidParameter),
    /// The source needs a Cargo feature that is off.
    #[error("this pdfa was built without the {0} feature")]
    MissingFeature(&'static str),
    /// The Hugging Face model of this name cannot be fetched or loaded.
    #[cfg(feature = "hf")]
    #[error("{0}")]
    HuggingFace(String, #[source] crate::hf::HfError),
    /// The server cannot be used.
    #[cfg(feature = "hf")]
    #[error(transparent)]
    Server(#[from] crate::server::ServerError),
    /// The model cannot be started.
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Source {
    /// Opens the source of this name. A Hugging Face model is downloaded if it has to be.
    pub fn open(name: impl AsRef<OsStr>, settings: &Settings) -> Result<Self, SourceError> {
        Self::open_within(name, settings, &Run::default())
    }

    /// Like [`open`](Self::open), as part of a run that hears of downloads and may be cancelled.
    pub fn open_within(
        name: impl AsRef<OsStr>,
        settings: &Settings,
        run: &Run,
    ) -> Result<Self, SourceError> {
        InvalidParameter::at_least_one("requests", settings.requests_in_flight)?;
        InvalidParameter::check("timeout", !settings.timeout.is_zero(), "above 0")?;
        let (kind, text) = (Kind::of(&name), name.as_ref().to_string_lossy());
        let after_scheme = text.split_once(':').map_or("", |(_, rest)| rest);
        match kind {
            Kind::File | Kind::HuggingFace if text.to_lowercase().ends_with(".gguf") => {
                Err(SourceError::Gguf(text.trim_start_matches("hf:").to_owned()))
            }
            Kind::File => Ok(Self::from_automaton(Pdfa::load(name.as_ref())?, &text, settings)),
            Kind::Command => {
                Ok(Self::from_model(start(after_scheme, settings, run)?, &text, settings))
            }
            #[cfg(feature = "hf")]
            Kind::HuggingFace => {
                let model = Box::new(load(after_scheme, settings, run)?);
                let answers = AnswerFile::new(settings.cache.clone());
                Ok(Self::loaded(model, None, answers, &text, settings))
            }
            #[cfg(feature = "hf")]
            Kind::Server => {
                // A server's model is itself behind the cache file, to save each reply at once.
                let model = crate::server::ServerModel::connect(&text, settings, run)?;
                let name = model.name().to_owned();
                Ok(Self::loaded(Box::new(model), None, AnswerFile::new(None), &name, settings))
            }
            #[cfg(not(feature = "hf"))]
            Kind::HuggingFace | Kind::Server => Err(SourceError::MissingFeature("hf")),
        }
    }
}

fn start(line: &str, settings: &Settings, run: &Run) -> Result<CommandModel, SourceError> {
    let words = shlex::split(line)
        .ok_or_else(|| SourceError::BadCommand(format!("cmd:{line} has an unclosed quote")))?;
    let [program, arguments @ ..] = &words[..] else {
        let problem = "cmd: needs a program, as in \"cmd:python3 serve.py\"";
        return Err(SourceError::BadCommand(problem.to_owned()));
    };
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(CommandModel::start(command, settings.timeout, run)?)
}

#[cfg(feature = "hf")]
fn load(name: &str, settings: &Settings, run: &Run) -> Result<crate::hf::HfModel, SourceError> {
    use crate::hf::{Device, HfModel, HfOptions, Hub};

    let device = match settings.cuda {
        false => Device::Cpu,
        #[cfg(feature = "cuda")]
        true => Device::Cuda,
        #[cfg(not(feature = "cuda"))]
        true => return Err(SourceError::MissingFeature("cuda")),
    };
    let usual = HfOptions::default();
    let cache_bytes = settings.kv_cache_bytes.unwrap_or(usual.cache_bytes);
    let options = HfOptions { cache_bytes, device, ..usual };
    Hub::from_env()
        .locate(name, run)
        .and_then(|folder| HfModel::load_unprompted(&folder, &options))
        .map_err(|error| SourceError::HuggingFace(format!("hf:{name}"), error))
}
