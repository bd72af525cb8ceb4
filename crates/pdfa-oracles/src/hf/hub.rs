//! The Hugging Face hub, and the cache folder that its other clients use too.
//!
//! In a model's folder there, `refs/REVISION` names a commit, and `snapshots/COMMIT/FILE` links to
//! `blobs/HASH`. An empty `.no_exist/COMMIT/FILE` records that there is no such file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pdfa_core::job::{Progress, Run};

use super::checkpoint::{self, is_plain_name};
use super::config::{self, Config};
use super::download::{Client, Remote, is_hash};
use super::error::{HfError, InFile};
use super::tokens::{CHAT_TEMPLATE, OPTIONAL_FILES, TOKENIZER_FILE, TOOL_TEMPLATE};

/// Where models come from, and where they are kept.
#[derive(Clone)]
pub struct Hub {
    /// The hub's address.
    pub endpoint: String,
    /// The cache folder.
    pub cache: PathBuf,
    /// The access token for private and gated models.
    pub token: Option<String>,
    /// Whether to use only what is in the cache.
    pub offline: bool,
}

impl Hub {
    /// The settings that `huggingface_hub` would use, from `HF_ENDPOINT`, `HF_HUB_CACHE`,
    /// `HF_HOME`, `XDG_CACHE_HOME`, `HF_TOKEN`, `HF_TOKEN_PATH` and `HF_HUB_OFFLINE`.
    pub fn from_env() -> Self {
        let user_home = std::env::home_dir().unwrap_or_default();
        let text = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let path = |name| {
            let path = PathBuf::from(std::env::var_os(name).filter(|path| !path.is_empty())?);
            Some(path.strip_prefix("~").map_or(path.clone(), |rest| user_home.join(rest)))
        };
        let home = path("HF_HOME").unwrap_or_else(|| {
            path("XDG_CACHE_HOME").unwrap_or_else(|| user_home.join(".cache")).join("huggingface")
        });
        let token_path = path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"));
        let token = text("HF_TOKEN").or_else(|| fs::read_to_string(token_path).ok());
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        Self {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned()),
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            offline: text("HF_HUB_OFFLINE").is_some_and(is_true),
        }
    }

    /// The folder of a model, given as a folder, as `NAME` or as `NAME@REVISION`.
    ///
    /// Only the files that the cache lacks are downloaded, so a second call needs no network.
    /// The weights come last, once the architecture is known to be supported.
    pub fn locate(&self, model: &str, run: &Run) -> Result<PathBuf, HfError> {
        if Path::new(model).is_dir() {
            return Ok(model.into());
        }
        let repository = self.repository(model, config::FILE, run)?;
        let snapshot = repository.snapshot();
        repository.require(config::FILE)?;
        Config::read(&snapshot)?;
        repository.fetch_tokenizer()?;
        if !snapshot.join(checkpoint::INDEX_FILE).exists() && !repository.fetch(checkpoint::FILE)? {
            repository.fetch(checkpoint::INDEX_FILE)?;
        }
        for file in checkpoint::weight_files(&snapshot)? {
            repository.require(&file)?;
        }
        Ok(snapshot)
    }

    /// Like [`locate`](Self::locate), for a model of any architecture and without its weights.
    pub fn locate_tokenizer(&self, model: &str, run: &Run) -> Result<PathBuf, HfError> {
        let path = Path::new(model);
        if path.exists() {
            return Ok(if path.ends_with(TOKENIZER_FILE) {
                path.with_file_name("")
            } else {
                path.into()
            });
        }
        let repository = self.repository(model, TOKENIZER_FILE, run)?;
        repository.fetch_tokenizer()?;
        Ok(repository.snapshot())
    }

    /// The model of this name, at the commit that asking for `file` shows its revision to be.
    fn repository<'a>(
        &'a self,
        model: &'a str,
        file: &str,
        run: &'a Run,
    ) -> Result<Repository<'a>, HfError> {
        let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
        let mut steps = name.split('/').chain(revision.split('/'));
        if name.split('/').count() > 2 || !steps.all(is_plain_name) {
            return Err(HfError::BadName(model.to_owned()));
        }
        let folder = format!("models--{}", name.replace('/', "--"));
        let client = Client::new(self.token.as_deref());
        let revision = revision.to_owned();
        let repository = Repository { hub: self, client, name, revision, folder, run };
        Ok(Repository { revision: repository.commit(file)?, ..repository })
    }
}

/// One revision of a model, on the hub and in the cache.
struct Repository<'a> {
    hub: &'a Hub,
    client: Client,
    name: &'a str,
    /// A commit, except while [`commit`](Self::commit) finds out which.
    revision: String,
    folder: String,
    run: &'a Run,
}

impl Repository<'_> {
    fn path(&self, part: &str) -> PathBuf {
        self.hub.cache.join(&self.folder).join(part)
    }

    fn snapshot(&self) -> PathBuf {
        self.path("snapshots").join(&self.revision)
    }

    /// The commit that the revision stands for: the cached one, if there is one.
    fn commit(&self, file: &str) -> Result<String, HfError> {
        let revision = self.revision.as_str();
        if is_hash(revision) && self.snapshot().is_dir() {
            return Ok(revision.to_owned());
        }
        let reference = self.path("refs").join(revision);
        if let Some(commit) = fs::read_to_string(&reference).ok().filter(|commit| is_hash(commit)) {
            return Ok(commit);
        }
        let Some(Remote { commit, .. }) = self.describe(file)? else {
            if self.name.to_lowercase().contains("gguf") {
                return Err(HfError::Unsupported("a GGUF file".to_owned()));
            }
            let (url, said) = (self.url(file), String::new());
            return Err(HfError::UnknownModel { url, status: 404, said });
        };
        if commit != revision {
            create_parent(&reference)?;
            fs::write(&reference, &commit).in_file(&reference)?;
        }
        Ok(commit)
    }

    fn url(&self, file: &str) -> String {
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        format!("{endpoint}/{}/resolve/{}/{file}", self.name, self.revision.replace('/', "%2F"))
    }

    fn describe(&self, file: &str) -> Result<Option<Remote>, HfError> {
        let url = self.url(file);
        if self.hub.offline {
            let cause = "it is not in the cache, and HF_HUB_OFFLINE is set".to_owned();
            return Err(HfError::Unreachable { url, cause });
        }
        self.client.describe(url)
    }

    /// Fetches the tokenizer, and the files that go with it.
    fn fetch_tokenizer(&self) -> Result<(), HfError> {
        let was_cached = self.snapshot().join(TOKENIZER_FILE).exists();
        self.require(TOKENIZER_FILE)?;
        let fetch = |&file: &&str| {
            // A template for tools has a file of its own only beside that of the usual template.
            if self.fetch(file)? && file == CHAT_TEMPLATE {
                self.fetch(TOOL_TEMPLATE)?;
            }
            Ok(())
        };
        match OPTIONAL_FILES.iter().try_for_each(fetch) {
            // Without a network, transformers too makes do with the files that the cache has.
            Err(HfError::Unreachable { .. }) if was_cached => Ok(()),
            result => result,
        }
    }

    fn require(&self, file: &str) -> Result<(), HfError> {
        let found = self.fetch(file)?;
        found.then_some(()).ok_or_else(|| match file {
            TOKENIZER_FILE => HfError::NoTokenizer(self.name.to_owned()),
            _ => HfError::Unsupported(format!("a model without {file}")),
        })
    }

    /// Puts a file in the snapshot. Returns whether the model has such a file.
    fn fetch(&self, file: &str) -> Result<bool, HfError> {
        let link = self.snapshot().join(file);
        if link.exists() {
            return Ok(true);
        }
        let absence = self.path(".no_exist").join(&self.revision).join(file);
        if absence.exists() {
            return Ok(false);
        }
        let Some(remote) = self.describe(file)? else {
            _ = create_parent(&absence).map(|()| File::create(&absence));
            return Ok(false);
        };
        let blob = self.path("blobs").join(&remote.hash);
        let lock = self.hub.cache.join(".locks").join(&self.folder).join(&remote.hash);
        let lock = lock.with_extension("lock");
        [&link, &blob, &lock].into_iter().try_for_each(|path| create_parent(path))?;

        // Another process may be fetching the same file.
        let held = File::create(&lock).in_file(&lock)?;
        held.lock().in_file(&lock)?;
        if !blob.exists() {
            let (stage, total) = (&format!("downloading {file}"), Some(remote.size));
            self.client.download(&remote, &blob, &mut |done| {
                self.run.report(Progress { stage, done, total, unit: "bytes" });
                if self.run.is_cancelled() { Err(HfError::Interrupted) } else { Ok(()) }
            })?;
        }
        let relative =
            format!("{}blobs/{}", "../".repeat(2 + file.matches('/').count()), remote.hash);
        match link_to_blob(&blob, &relative, &link) {
            Err(_) if link.exists() => Ok(true),
            linked => linked.map(|()| true).in_file(&link),
        }
    }
}

fn create_parent(path: &Path) -> Result<(), HfError> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).in_file(parent))
}

#[cfg(unix)]
fn link_to_blob(_blob: &Path, relative: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(relative, link)
}

#[cfg(not(unix))]
fn link_to_blob(blob: &Path, _relative: &str, link: &Path) -> io::Result<()> {
    fs::hard_link(blob, link)
}
