//! Opening the files that a command names. `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;
use pdfa_core::Pdfa;
pub use pdfa_core::files::is_gzipped;
use pdfa_core::files::read_whole;

/// Whether a path stands for a standard stream.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// A path as messages name it.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// A file's text as UTF-8: unzipped if its name ends in `.gz`, and decoded by its byte order mark.
/// It moves a bar by the bytes taken from the file.
pub fn open_showing(path: &Path, bar: &ProgressBar) -> Result<impl Read + use<>> {
    let mut bytes: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(path).with_context(|| format!("cannot open {}", name(path)))?)
    };
    bytes = Box::new(bar.wrap_read(bytes));
    if is_gzipped(path) {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// A file's whole text.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let text = if is_standard(path) {
        read_whole(io::stdin().lock())
    } else {
        read_whole(File::open(path).with_context(|| format!("cannot open {}", name(path)))?)
    };
    text.with_context(|| format!("cannot read {}", name(path)))
}

/// The model in a file.
pub fn model(path: &Path) -> Result<Pdfa> {
    Pdfa::from_file_bytes(&bytes(path)?).with_context(|| name(path))
}
