//! The Hugging Face hub, and the cache folder that its other clients use too.
//!
//! In a model's folder there, `refs/REVISION` names a commit, and `snapshots/COMMIT/FILE` links to
//! `blobs/HASH`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::checkpoint::{self, is_plain_name};
use super::config::{self, Config};
use super::download::{Client, Progress, Remote, is_hash};
use super::error::{HfError, InFile};
use crate::tokens::{OPTIONAL_FILES, TOKENIZER_FILE};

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
    /// `HF_HOME`, `XDG_CACHE_HOME`, `HF_TOKEN` or the saved token, and `HF_HUB_OFFLINE`.
    pub fn from_env() -> Self {
        let text = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let path = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let home = path("HF_HOME").unwrap_or_else(|| {
            let default = || std::env::home_dir().unwrap_or_default().join(".cache");
            path("XDG_CACHE_HOME").unwrap_or_else(default).join("huggingface")
        });
        let token = text("HF_TOKEN").or_else(|| fs::read_to_string(home.join("token")).ok());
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
    pub fn locate(
        &self,
        model: &str,
        mut progress: impl FnMut(Progress<'_>),
    ) -> Result<PathBuf, HfError> {
        if Path::new(model).is_dir() {
            return Ok(model.into());
        }
        let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
        if name.split('/').count() > 2 || !name.split('/').chain([revision]).all(is_plain_name) {
            return Err(HfError::BadName(model.to_owned()));
        }
        let mut repository = Repository {
            hub: self,
            client: Client::new(self.token.as_deref()),
            name,
            folder: format!("models--{}", name.replace('/', "--")),
            progress: &mut progress,
        };
        let commit = repository.commit(revision)?;
        let snapshot = repository.snapshot(&commit);

        repository.require(&commit, config::FILE)?;
        Config::read(&snapshot)?;
        repository.require(&commit, TOKENIZER_FILE)?;
        for file in OPTIONAL_FILES {
            match repository.fetch(&commit, file) {
                Ok(_) | Err(HfError::Unreachable { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        if !snapshot.join(checkpoint::INDEX_FILE).exists()
            && !repository.fetch(&commit, checkpoint::FILE)?
        {
            repository.fetch(&commit, checkpoint::INDEX_FILE)?;
        }
        for file in checkpoint::weight_files(&snapshot)? {
            repository.require(&commit, &file)?;
        }
        Ok(snapshot)
    }
}

/// One model, on the hub and in the cache.
struct Repository<'a> {
    hub: &'a Hub,
    client: Client,
    name: &'a str,
    folder: String,
    progress: &'a mut dyn FnMut(Progress<'_>),
}

impl Repository<'_> {
    fn path(&self, part: &str) -> PathBuf {
        self.hub.cache.join(&self.folder).join(part)
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        self.path("snapshots").join(commit)
    }

    /// The commit that a revision stands for: the cached one, if there is one.
    fn commit(&self, revision: &str) -> Result<String, HfError> {
        if is_hash(revision) && self.snapshot(revision).is_dir() {
            return Ok(revision.to_owned());
        }
        let reference = self.path("refs").join(revision);
        if let Some(commit) = fs::read_to_string(&reference).ok().filter(|commit| is_hash(commit)) {
            return Ok(commit);
        }
        let unknown = || HfError::UnknownModel { name: self.name.to_owned(), status: 404 };
        let commit = self.describe(revision, config::FILE)?.ok_or_else(unknown)?.commit;
        if commit != revision {
            create_parent(&reference)?;
            fs::write(&reference, &commit).in_file(&reference)?;
        }
        Ok(commit)
    }

    fn describe(&self, revision: &str, file: &str) -> Result<Option<Remote>, HfError> {
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{}/resolve/{revision}/{file}", self.name);
        if self.hub.offline {
            let cause = "it is not in the cache, and HF_HUB_OFFLINE is set".to_owned();
            return Err(HfError::Unreachable { url, cause });
        }
        self.client.describe(url, self.name)
    }

    fn require(&mut self, commit: &str, file: &str) -> Result<(), HfError> {
        let found = self.fetch(commit, file)?;
        found.then_some(()).ok_or_else(|| HfError::Unsupported(format!("a model without {file}")))
    }

    /// Puts a file in the commit's snapshot. Returns whether the model has such a file.
    fn fetch(&mut self, commit: &str, file: &str) -> Result<bool, HfError> {
        let link = self.snapshot(commit).join(file);
        if link.exists() {
            return Ok(true);
        }
        let absence = self.path(".no_exist").join(commit).join(file);
        if absence.exists() {
            return Ok(false);
        }
        let Some(remote) = self.describe(commit, file)? else {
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
            let progress = &mut self.progress;
            self.client.download(&remote, &blob, &mut |received| {
                progress(Progress { file, received, size: remote.size });
            })?;
        }
        match link_to_blob(&blob, &remote.hash, &link) {
            Err(_) if link.exists() => Ok(true),
            linked => linked.map(|()| true).in_file(&link),
        }
    }
}

fn create_parent(path: &Path) -> Result<(), HfError> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).in_file(parent))
}

#[cfg(unix)]
fn link_to_blob(_blob: &Path, hash: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(Path::new("../../blobs").join(hash), link)
}

#[cfg(not(unix))]
fn link_to_blob(blob: &Path, _hash: &str, link: &Path) -> io::Result<()> {
    fs::hard_link(blob, link)
}
