//! Where results go: the library's outputs, with `-` for standard output and with names in errors.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_bench::jobs::{self, Explained, Spelling};
use pdfa_core::{Pdfa, files};

use crate::Usage;
use crate::system::{input, signals, terminal};

/// A place that has been found fit to write to.
pub enum Output {
    Standard,
    /// A device, a pipe or a descriptor, which is added to.
    Stream(Named),
    File(Named),
}

pub struct Named {
    path: PathBuf,
    output: files::Output,
    is_live: bool,
}

impl Output {
    /// Checks the place before any work is done. It must be none of the command's `others`.
    pub fn new(path: Option<&Path>, others: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| !input::is_standard(path)) else {
            return Ok(Self::Standard);
        };
        let output = files::Output::new(path).with_context(|| failure(path))?;
        // Standard input may be redirected from the very file.
        let is_replaced = |other: &&Path| {
            output.replaces(if input::is_standard(other) { Path::new("/dev/stdin") } else { other })
        };
        if others.iter().any(is_replaced) {
            let problem =
                "is named twice: writing it would replace another of this command's files";
            return Err(Usage(format!("{} {problem}", path.display())).into());
        }
        let kind = if output.replaces(path) { Self::File } else { Self::Stream };
        Ok(kind(Named { path: path.to_owned(), output, is_live: false }))
    }

    /// The same place. If `is_live`, a file has what was flushed at once, and not only at the end.
    pub fn live(self, is_live: bool) -> Self {
        match self {
            Self::File(named) => Self::File(Named { is_live, ..named }),
            other => other,
        }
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
    pub fn write<T>(
        &self,
        fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> Result<T>,
    ) -> Result<T> {
        terminal::clear();
        let (output, failure) = match self {
            Self::Standard => {
                (&files::Output::STANDARD, "cannot write to standard output".to_owned())
            }
            Self::Stream(named) | Self::File(named) => (&named.output, failure(&named.path)),
        };
        let write = || {
            let is_live = matches!(self, Self::File(Named { is_live: true, .. }));
            let mut draft = if is_live { output.begin()?.live() } else { output.begin()? };
            if let Some(unfinished) = draft.temporary_path().map(Path::to_owned) {
                signals::on_abort(move || _ = fs::remove_file(&unfinished));
            }
            let mut out = BufWriter::with_capacity(1 << 16, &mut draft as &mut dyn Write);
            let filled = fill(&mut out)?;
            out.flush()?;
            drop(out);
            draft.commit()?;
            Ok(filled)
        };
        // A bare I/O error is the writer's own: readers' errors have types that name their file.
        let bare = |error: anyhow::Error| match error.downcast_ref() {
            Some(jobs::Error::Io(cause)) => io::Error::new(cause.kind(), cause.to_string()).into(),
            _ => error,
        };
        write().map_err(bare).map_err(|error: anyhow::Error| match error.chain().next() {
            Some(top) if top.is::<io::Error>() => error.context(failure),
            _ => error,
        })
    }

    /// Writes a model file.
    pub fn write_model(&self, model: &Pdfa) -> Result<()> {
        self.write(|out| Ok(model.write_json(out)?))
    }

    /// Writes an answer's figures as JSON, or else its text, and then says its notes.
    pub fn write_answer(
        &self,
        answer: &Explained<impl serde::Serialize>,
        json: bool,
    ) -> Result<()> {
        match json {
            true => self.write_json(&answer.figures)?,
            false => self
                .write(|out| Ok(out.write_all(answer.text.explain(Spelling::Flags).as_bytes())?))?,
        }
        answer.notes.explain(Spelling::Flags).lines().for_each(terminal::say);
        Ok(())
    }

    /// Writes a value as indented JSON.
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?))
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
