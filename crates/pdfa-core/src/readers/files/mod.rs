//! Model files by path, and outputs that are replaced whole or not at all.
//!
//! ```
//! use pdfa_core::Pdfa;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.json.gz");
//! # let model = Pdfa::from_pautomac("I:\n(0) 1\nF:\n(0) 1")?;
//!
//! model.save(&path)?;
//! assert_eq!(Pdfa::load(&path)?, model);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod model_file;
mod output;
mod pautomac;

use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::de::IgnoredAny;

use crate::{ModelFileError, Pdfa};
pub use output::{Draft, Output};

/// The most bytes that [`read_whole`] takes.
const MAX_WHOLE_BYTES: u64 = 8 << 30;
/// So many bytes at the start of a text tell most logs from a model.
const START_BYTES: usize = 1 << 16;

/// Why a model could not be loaded or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file could not be opened or read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// The file holds no valid model.
    #[error("{}: {}", .0.display(), .1)]
    Model(PathBuf, ModelFileError),
    /// The file could not be written, and is as it was.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

impl Pdfa {
    /// Reads a model file of ours or of PAutomaC, which may be gzipped.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let bytes = File::open(path).and_then(read_whole);
        let bytes = bytes.map_err(|error| FileError::Read(path.into(), error))?;
        Self::from_file_bytes(&bytes).map_err(|error| FileError::Model(path.into(), error))
    }

    /// Reads the text of a model file of ours, or else of PAutomaC.
    pub fn from_file_bytes(bytes: &[u8]) -> Result<Self, ModelFileError> {
        if is_pautomac(bytes) { pautomac::read(bytes) } else { Self::from_json(bytes) }
    }

    /// Writes a model file as an [`Output`]: whole or not at all, and gzipped if its name ends in
    /// `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let write = || {
            let mut out = BufWriter::with_capacity(1 << 16, Output::new(&path)?.begin()?);
            self.write_json(&mut out)?;
            out.into_inner()?.commit()
        };
        write().map_err(|error| FileError::Write(path.as_ref().into(), error))
    }
}

fn is_pautomac(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"I:")
}

/// Whether a text is meant as a model file, even a broken one, and not as traces. Of JSON, a model
/// is one object with a model's fields, where a log has a value on each line or an array of them.
pub fn looks_like_model(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let has = |field: &str| memchr::memmem::find(text, field.as_bytes()).is_some();
    let is_ours = starts_as_one_object(text) && [r#""pdfa""#, r#""alphabet""#].into_iter().any(has);
    let second_line = text.split(|&byte| byte == b'\n').nth(1).unwrap_or_default();
    is_ours || (is_pautomac(text) && second_line.trim_ascii_start().starts_with(b"("))
}

/// Whether a source could [look like a model](looks_like_model). It reads only the start, so a
/// large log need not be held in memory to be told from one.
pub fn could_be_model(source: impl Read) -> io::Result<bool> {
    let start = read_up_to(source, START_BYTES as u64)?;
    let start = start.trim_ascii_start();
    Ok(start.is_empty() || starts_as_one_object(start) || is_pautomac(start))
}

/// Whether a text starts a JSON object, and no other value is seen to follow it.
fn starts_as_one_object(text: &[u8]) -> bool {
    let start = &text[..text.len().min(START_BYTES)];
    let mut values = serde_json::Deserializer::from_slice(start).into_iter::<IgnoredAny>();
    text.starts_with(b"{")
        && (values.next().is_some_and(|first| first.is_err()) || values.next().is_none())
}

/// Whether a path's name ends in `.gz`.
pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// All of a text, up to 8 GiB: unzipped if it starts as gzip does, and decoded by its byte order
/// mark.
pub fn read_whole(source: impl Read) -> io::Result<Vec<u8>> {
    let bytes = read_up_to(source, MAX_WHOLE_BYTES)?;
    if bytes.len() as u64 == MAX_WHOLE_BYTES {
        let problem = "it holds 8 GiB or more, which is the limit";
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(bytes)
}

fn read_up_to(mut source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    source.by_ref().take(2).read_to_end(&mut magic)?;
    let source = magic.as_slice().chain(source);
    let source: Box<dyn Read> = match magic[..] {
        [0x1f, 0x8b] => Box::new(MultiGzDecoder::new(source)),
        _ => Box::new(source),
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut bytes = Vec::new();
    text.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
