//! How to open a source. Each kind of source reads the settings that are for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::LanguageModel;
use crate::cache::{CacheFile, CacheFileError};

/// How to open a [`Source`](crate::source::Source). What a job asks of it is a
/// [`Request`](crate::source::Request).
#[derive(Clone)]
pub struct Settings {
    /// A file that keeps the model's answers from run to run.
    pub cache: Option<Cache>,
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
    pub requests_in_flight: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cache: None,
            timeout: Duration::from_secs(60),
            kv_cache_bytes: None,
            cuda: false,
            model: None,
            tokenizer: None,
            key: std::env::var("OPENAI_API_KEY").ok(),
            requests_in_flight: None,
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
