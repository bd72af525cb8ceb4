//! What a model remembers of how its traces were read.

use serde::{Deserialize, Serialize};

use crate::{Alphabet, Pdfa, Sample};

/// What it takes to read new files as the training files were read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct SavedReading {}

impl Pdfa {
    /// How the model's training files were read, if new files cannot be read without that.
    pub fn reading(&self) -> Option<&SavedReading> {
        self.reading.as_deref()
    }

    /// The same model, with the separator and the reading of the sample that it was learned from.
    pub fn with_reading_of(mut self, sample: &Sample) -> Self {
        self.reading = sample.reading().cloned().map(Box::new);
        self.with_separator(sample.separator())
    }
}

/// What a reader needs to know of the model that its traces are for.
#[derive(Clone, Copy, Debug)]
pub struct ModelSymbols<'a> {
    /// The model's symbols.
    pub alphabet: &'a Alphabet,
    /// What stands between them in text.
    pub separator: &'a str,
    /// How its training files were read.
    pub reading: Option<&'a SavedReading>,
}

impl<'a> From<&'a Pdfa> for ModelSymbols<'a> {
    fn from(model: &'a Pdfa) -> Self {
        Self { alphabet: model.alphabet(), separator: model.separator(), reading: model.reading() }
    }
}
