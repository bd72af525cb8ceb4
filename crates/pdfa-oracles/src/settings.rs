//! How to open a source. Each kind of source reads the settings that are for it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::budget::Budget;
use crate::cache::{CacheFile, CacheFileError};
use crate::command::KillSwitch;
use crate::constraint::Constraint;
use crate::language_model::Prompt;
use crate::{Decoding, LanguageModel};

/// How to open a [`Source`](crate::source::Source). The default is the model as it is.
#[derive(Clone)]
pub struct Settings {
    /// What a model over tokens reads before every prefix.
    pub prompt: Prompt,
    /// The symbols of a model over tokens, each a piece of text. By default they are its tokens.
    pub symbols: Option<Vec<String>>,
    /// Which texts the model may write.
    pub constraint: Option<Constraint>,
    /// Temperature, top-k and top-p.
    pub decoding: Decoding,
    /// Whether the [constrained](crate::source::Source::constrained) source is to have characters as its
    /// symbols, so that it no longer depends on the tokenizer.
    pub characters: bool,
    /// A file that keeps the model's answers from run to run.
    pub cache: Option<Cache>,
    /// The source stops working soon after this budget's deadline or interrupt.
    pub budget: Budget,
    /// How long a child process or a server may take over one reply: a minute by default.
    pub timeout: Duration,
    /// For `hf:`, the most memory for the keys and values of tokens already seen: 1 GiB by default.
    pub kv_cache_bytes: Option<usize>,
    /// For `hf:`, whether to run the matrix products on the first NVIDIA GPU.
    pub cuda: bool,
    /// For a server, the model to ask for. By default it is the only one that the server lists.
    pub model: Option<String>,
    /// For a server, the hub name or the folder of its model's tokenizer. By default that is the
    /// model's name.
    pub tokenizer: Option<String>,
    /// For a server, the key. By default it is that in `OPENAI_API_KEY`, if there is one.
    pub key: Option<String>,
    /// For a server, the most requests in flight: 8 by default.
    pub requests_in_flight: Option<NonZeroUsize>,
    /// Is told what happens while the source is opened.
    pub observer: Observer,
}

/// A function that is told of each [`Event`].
pub type Observer = Arc<dyn Fn(Event<'_>) + Send + Sync>;

/// Something that happens while a source is opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Part of a file has been downloaded.
    Downloading(Progress<'a>),
    /// A child process has started, and this ends it from any thread.
    Started(KillSwitch),
}

/// How far a download has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes so far.
    pub received: u64,
    /// The bytes in all.
    pub size: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            prompt: Prompt::default(),
            symbols: None,
            constraint: None,
            decoding: Decoding::default(),
            characters: false,
            cache: None,
            budget: Budget::default(),
            timeout: Duration::from_secs(60),
            kv_cache_bytes: None,
            cuda: false,
            model: None,
            tokenizer: None,
            key: std::env::var("OPENAI_API_KEY").ok(),
            requests_in_flight: None,
            observer: Arc::new(|_| {}),
        }
    }
}

/// The place of a cache file, and a count of the answers that it has given. Clones share the count.
#[derive(Clone, Debug)]
pub struct Cache {
    pub(crate) path: PathBuf,
    pub(crate) hits: Arc<AtomicUsize>,
}

impl Cache {
    /// The cache at this path. The file is opened or created when it is first needed.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), hits: Arc::default() }
    }

    /// How many answers have come from the file.
    pub fn hits(&self) -> usize {
        self.hits.load(Ordering::Relaxed)
    }

    /// Puts a model behind the file.
    pub fn around<M: LanguageModel>(&self, model: M) -> Result<CacheFile<M>, CacheFileError> {
        Ok(CacheFile::open(model, &self.path)?.counting_in(Arc::clone(&self.hits)))
    }
}
