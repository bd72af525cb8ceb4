//! What a model remembers of how its traces were read.

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::options::{DateOrder, Order, ReadOptions, Window};
use crate::{Alphabet, Pdfa, Sample};

/// What it takes to read new files as the training files were read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct SavedReading {
    pub(super) format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    case: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    case_pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) window: Option<Window>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    lifecycle: bool,
    order: Order,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) date_order: Option<DateOrder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_format: Option<String>,
    /// Whether a text log's entries start with times, so that a line without one continues an entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) timed: Option<bool>,
    /// Plain JSON, so that a build without the miner keeps it through loading and saving.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) templates: Option<serde_json::Value>,
}

impl SavedReading {
    /// What to remember of a reading. There is nothing if each symbol stands in the file as it is,
    /// so that the same traces give the same model in any such format.
    pub(super) fn of(format: Format, options: &ReadOptions) -> Option<Self> {
        let makes_symbols = options.message.is_some() || options.symbols.len() > 1;
        let has_settings = format.is_raw() && options.names_columns();
        let has_lifecycle = options.lifecycle && (format.is_table() || format == Format::Xes);
        (makes_symbols || has_settings || has_lifecycle || options.cuts_lines()).then(|| Self {
            format,
            case: options.case.clone(),
            case_pattern: options.case_pattern.clone(),
            window: options.window,
            symbols: options.symbols.clone(),
            message: options.message.clone(),
            lifecycle: options.lifecycle,
            order: options.order.clone(),
            date_order: options.date_order,
            time_format: options.time_format.clone(),
            ..Self::default()
        })
    }

    /// Fills in what the options leave open: the cases, the symbols and the times, each as a whole.
    pub(super) fn complete(&self, options: &ReadOptions) -> ReadOptions {
        let mut options = options.clone();
        if options.case.is_none() && !options.cuts_lines() {
            (options.case, options.case_pattern) = (self.case.clone(), self.case_pattern.clone());
            options.window = self.window;
        }
        if options.symbols.is_empty() && options.message.is_none() {
            (options.symbols, options.message) = (self.symbols.clone(), self.message.clone());
            options.lifecycle |= self.lifecycle;
        }
        if options.order == Order::Usual {
            options.order = self.order.clone();
        }
        if options.date_order.is_none() && options.time_format.is_none() {
            (options.date_order, options.time_format) = (self.date_order, self.time_format.clone());
        }
        options
    }
}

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

impl<'a> ModelSymbols<'a> {
    /// An alphabet, with nothing else known.
    pub(super) fn of(alphabet: &'a Alphabet) -> Self {
        Self { alphabet, separator: " ", reading: None }
    }
}

impl<'a> From<&'a Pdfa> for ModelSymbols<'a> {
    fn from(model: &'a Pdfa) -> Self {
        Self { alphabet: model.alphabet(), separator: model.separator(), reading: model.reading() }
    }
}
