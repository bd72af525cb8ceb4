//! Opening the files that a command names. `-` is standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use pdfa_bench::jobs;
use pdfa_core::Pdfa;
use pdfa_core::files::read_whole;

use crate::system::host::{self, Host};

/// Whether a path stands for a standard stream.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// A path as messages name it.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// A file's whole text.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let of_model = |host: &Host| Some(host.models.get(path)?.to_json().into_bytes());
    if let Some(Some(text)) =
        host::with(|host| host.texts.get(path).cloned().or_else(|| of_model(host)))
    {
        return Ok(text);
    }
    let text = if is_standard(path) {
        read_whole(io::stdin().lock())
    } else {
        read_whole(File::open(path).with_context(|| format!("cannot open {}", name(path)))?)
    };
    text.with_context(|| format!("cannot read {}", name(path)))
}

/// The model in a file.
pub fn model(path: &Path) -> Result<Pdfa> {
    if let Some(Some(model)) = host::with(|host| host.models.get(path).cloned()) {
        return Ok(Pdfa::clone(&model));
    }
    Pdfa::from_file_bytes(&bytes(path)?).with_context(|| name(path))
}

/// Puts the names of a job's files before an error that is their fault.
pub fn blame<T>(result: Result<T, impl Into<jobs::Error>>, paths: &[&Path]) -> Result<T> {
    let names = || paths.iter().map(|path| name(path)).collect::<Vec<_>>().join(", ");
    result.map_err(|error| match error.into() {
        error @ jobs::Error::Input(_) => anyhow::Error::new(error).context(names()),
        error => error.into(),
    })
}
