//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use pdfa_core::Pdfa;
use tempfile::NamedTempFile;

use crate::Usage;
use crate::system::{input, signals};

/// A place that has been found fit to write to.
pub enum Output {
    Standard,
    /// A device or a pipe, which cannot be replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    /// Checks the place before any work is done. It must be none of the command's `others`.
    pub fn new(path: Option<&Path>, others: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| !input::is_standard(path)) else {
            return Ok(Self::Standard);
        };
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        if path.exists() && !path.is_file() {
            return Ok(Self::Stream(path.to_owned()));
        }
        let real = real_path(path).with_context(|| failure(path))?;
        // Standard input may be redirected from the very file.
        let behind = |other: &Path| {
            real_path(if input::is_standard(other) { Path::new("/dev/stdin") } else { other })
        };
        if others.iter().any(|other| behind(other).is_ok_and(|other| other == real)) {
            let problem =
                "is named twice: writing it would replace another of this command's files";
            return Err(Usage(format!("{} {problem}", path.display())).into());
        }
        draft(&real).with_context(|| failure(path))?;
        Ok(Self::File(real))
    }

    /// The places for a model and, if they are wanted, for the statistics of its making.
    pub fn with_stats(
        model: Option<&Path>,
        stats: Option<&Path>,
        inputs: &[&Path],
    ) -> Result<(Self, Option<Self>)> {
        let others = [inputs, model.as_slice()].concat();
        match (
            Self::new(model, inputs)?,
            stats.map(|path| Self::new(Some(path), &others)).transpose()?,
        ) {
            (Self::Standard, Some(Self::Standard)) => Err(Usage(
                "the model and --stats cannot both go to standard output: add -o".to_owned(),
            )
            .into()),
            both => Ok(both),
        }
    }

    /// Writes the result, gzipped if the name ends in `.gz`. If `fill` fails, a file stays as it was.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> Result<()>,
    ) -> Result<()> {
        let through = |sink: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            // A bare I/O error is the writer's own: readers' errors have types that name their file.
            let is_own = |error: &anyhow::Error| {
                error.chain().next().is_some_and(|top| top.is::<io::Error>())
            };
            fill(&mut out).and_then(|()| Ok(out.flush()?)).map_err(|error| match self {
                _ if !is_own(&error) => error,
                Self::Standard => error.context("cannot write to standard output"),
                Self::Stream(path) | Self::File(path) => error.context(failure(path)),
            })
        };
        match self {
            Self::Standard => through(&mut io::stdout().lock()),
            Self::Stream(path) => through(&mut File::create(path).with_context(|| failure(path))?),
            Self::File(path) => {
                let mut draft = draft(path).with_context(|| failure(path))?;
                let unfinished = draft.path().to_owned();
                signals::on_abort(move || _ = fs::remove_file(&unfinished));
                if input::is_gzipped(path) {
                    let mut zipped = GzEncoder::new(draft.as_file_mut(), Compression::default());
                    through(&mut zipped)?;
                    zipped.finish().with_context(|| failure(path))?;
                } else {
                    through(draft.as_file_mut())?;
                }
                replace(draft, path).with_context(|| failure(path))
            }
        }
    }

    /// Writes a model file.
    pub fn write_model(&self, model: &Pdfa) -> Result<()> {
        self.write(|out| Ok(model.write_json(out)?))
    }

    /// Writes a value as indented JSON.
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?))
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The path with its links followed, so that a link keeps pointing at the file that is replaced.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|missing| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(missing)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// A temporary file beside `path`, with the permissions of any new file.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    tempfile::Builder::new().prefix(".pdfa-").make_in(folder, |draft| File::create_new(draft))
}

fn replace(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}
