//! Opening the files that a command names. `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;
use pdfa_core::Pdfa;

const MAX_WHOLE_BYTES: u64 = 8 << 30;

/// Whether a path stands for a standard stream.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether a path's name says that the file is gzipped.
pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// A path as messages name it.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// A file's text as UTF-8: unzipped if its name ends in `.gz`, and decoded by its byte order mark.
pub fn open(path: &Path) -> Result<impl Read + use<>> {
    open_showing(path, &ProgressBar::hidden())
}

/// Like [`open`], and moves a bar by the bytes taken from the file.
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
    let mut bytes =
        Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(1 << 30) as usize));
    let read = open(path)?.take(MAX_WHOLE_BYTES).read_to_end(&mut bytes);
    let length = read.with_context(|| format!("cannot read {}", name(path)))? as u64;
    ensure!(length < MAX_WHOLE_BYTES, "{} holds 8 GiB or more, which is the limit", name(path));
    Ok(bytes)
}

/// The model in a file.
pub fn model(path: &Path) -> Result<Pdfa> {
    Pdfa::from_file_bytes(&bytes(path)?).with_context(|| name(path))
}
