//! `pdfa._native`, the compiled half of the Python package in `python/pdfa`.
//!
//! The package spells a call's keywords as the command's options. Here the command's own parser
//! checks them, so each option is defined once. A job then runs on another thread, on frames and
//! models in memory, and its result goes back as Arrow tables and text.

mod arrow;
mod call;
mod errors;
mod frame;
mod jobs;
mod objects;
mod options;
mod sources;
mod table;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use pdfa_core::files::Output;
use pyo3::prelude::*;

/// Runs the `pdfa` command with these arguments, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::command::run(arguments))
}

/// Writes a file, or leaves it as it was.
#[pyfunction]
fn write(py: Python<'_>, path: PathBuf, text: String) -> PyResult<()> {
    let write = || {
        let mut draft = Output::new(&path)?.begin()?;
        draft.write_all(text.as_bytes())?;
        draft.commit()
    };
    let written = py.detach(write).with_context(|| format!("cannot write {}", path.display()));
    written.map_err(errors::exception)
}

/// The compiled half of `pdfa`. Nothing here is public.
#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        command,
        jobs::run,
        objects::{Automaton, EventLog},
        options::options,
        sources::LoadedSource,
        table::ArrowTable,
        write,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
