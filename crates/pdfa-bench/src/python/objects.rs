//! The values that Python holds from one call to the next.

use std::path::PathBuf;
use std::sync::Arc;

use pdfa_core::Pdfa;
use pdfa_core::log::Log;
use pyo3::prelude::*;

use super::errors::exception;
use crate::system::input;

/// A model.
#[pyclass(frozen, module = "pdfa._native")]
pub struct Automaton(pub Arc<Pdfa>);

/// A log that was read for its map.
#[pyclass(frozen, name = "Log", module = "pdfa._native")]
pub struct EventLog(pub Arc<Log>);

impl From<Pdfa> for Automaton {
    fn from(model: Pdfa) -> Self {
        Self(Arc::new(model))
    }
}

#[pymethods]
impl Automaton {
    /// The model in a file.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| input::model(&path)).map(Self::from).map_err(exception)
    }

    /// Whether a path is that of a model file, and not of traces.
    #[staticmethod]
    fn is_in(py: Python<'_>, path: PathBuf) -> bool {
        use pdfa_core::files::{could_be_model, looks_like_model};
        py.detach(|| {
            path.is_file()
                && std::fs::File::open(&path).and_then(could_be_model).unwrap_or(false)
                && input::bytes(&path).is_ok_and(|text| looks_like_model(&text))
        })
    }

    /// The model that a model file's text describes.
    #[staticmethod]
    fn from_json(py: Python<'_>, text: String) -> PyResult<Self> {
        let model = py.detach(|| Pdfa::from_json(text.as_bytes()));
        model.map(Self::from).map_err(|error| exception(error.into()))
    }

    /// The text of its model file.
    fn to_json(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.to_json())
    }

    /// The numbers of its states and of its transitions.
    fn size(&self) -> (usize, usize) {
        (self.0.state_count(), self.0.transition_count())
    }

    /// The names of its symbols.
    fn alphabet(&self) -> Vec<&str> {
        self.0.alphabet().names().collect()
    }
}
