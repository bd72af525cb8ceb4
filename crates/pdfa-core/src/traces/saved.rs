//! What a model remembers of how its traces were read.

use serde::{Deserialize, Serialize};

/// What it takes to read new files as the training files were read.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct SavedReading {}
