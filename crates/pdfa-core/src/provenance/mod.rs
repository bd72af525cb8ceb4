//! Where an extracted model came from, and how far it can be trusted.

use serde::{Deserialize, Serialize};

use crate::Pdfa;

/// Where an extracted model came from.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Provenance {}

impl Provenance {
    /// Says what is wrong, if a file's record does not fit its model.
    pub(crate) fn check(&self, _model: &Pdfa) -> Result<(), String> {
        Ok(())
    }
}
