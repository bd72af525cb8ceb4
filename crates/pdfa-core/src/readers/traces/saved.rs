//! Reading files as a model's training files were read.

use super::{Format, Order, ReadOptions, SavedReading};
use crate::automaton::reading::Edition;
use crate::log::Pace;
use crate::{Alphabet, Pdfa};

impl SavedReading {
    /// What to remember of a reading. There is nothing if no option said where the symbols are,
    /// so that the same traces give the same model in any such format.
    pub(super) fn of(format: Format, options: &ReadOptions) -> Option<Self> {
        let reading = Self {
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
            values: options.values.clone(),
            edition: Edition::LATEST,
            ..Self::default()
        };
        // Any table has a first and a second column, so numbers would not show that another is alike.
        let has_numbers = reading.columns().any(|name| name.parse::<usize>().is_ok());
        let are_names_kept = options.names_columns() && (format.is_raw() || !has_numbers);
        (reading.makes_traces() || are_names_kept).then_some(reading)
    }

    /// Whether the symbols or the cases are more than the cells of one column each.
    fn makes_traces(&self) -> bool {
        let makes_symbols = self.message.is_some() || self.symbols.len() > 1 || self.lifecycle;
        let cuts_lines = self.case_pattern.is_some() || self.window.is_some();
        makes_symbols || cuts_lines || !self.values.is_empty()
    }

    /// Whether it only says which of an event log's columns to use. It then holds only for a log
    /// that has those columns, and another is read by the usual names.
    pub(super) fn only_names_columns(&self) -> bool {
        !self.format.is_raw() && !self.makes_traces()
    }

    /// The columns of the case, the symbols and the time.
    fn columns(&self) -> impl Iterator<Item = &String> {
        let time = if let Order::Columns(time) = &self.order { &time[..] } else { &[] };
        self.case.iter().chain(&self.symbols).chain(time)
    }

    /// Whether it says more than which events to ignore.
    pub(super) fn has_layout(&self) -> bool {
        *self != Self { ignore: self.ignore.clone(), ..Self::default() }
    }

    /// Fills in what the options leave open: the cases, the symbols and the times, each as a whole.
    pub(super) fn complete(&self, options: &ReadOptions) -> ReadOptions {
        // Whoever names a table's columns again describes that table, and its times too.
        let has_own_times = self.only_names_columns()
            && (options.names_columns()
                || options.time_format.is_some()
                || options.date_order.is_some());
        let mut options = options.clone();
        if options.case.is_none() && !options.cuts_lines() {
            (options.case, options.case_pattern) = (self.case.clone(), self.case_pattern.clone());
            options.window = self.window;
        }
        if options.symbols.is_empty() && options.message.is_none() {
            (options.symbols, options.message) = (self.symbols.clone(), self.message.clone());
            options.lifecycle |= self.lifecycle;
        }
        if options.values.is_empty() {
            options.values = self.values.clone();
        }
        if options.order == Order::Usual && !(has_own_times && self.order == Order::File) {
            options.order = self.order.clone();
        }
        if options.date_order.is_none() && options.time_format.is_none() && !has_own_times {
            (options.date_order, options.time_format) = (self.date_order, self.time_format.clone());
        }
        options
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
    /// How long its cases wait, which helps to tell those that a log's start or end has cut.
    pub pace: Option<&'a Pace>,
}

impl<'a> ModelSymbols<'a> {
    /// An alphabet, with nothing else known.
    pub(super) fn of(alphabet: &'a Alphabet) -> Self {
        Self { alphabet, separator: " ", reading: None, pace: None }
    }
}

impl<'a> From<&'a Pdfa> for ModelSymbols<'a> {
    fn from(model: &'a Pdfa) -> Self {
        let pace = model.anomaly_rule().and_then(|rule| rule.pace());
        Self {
            alphabet: model.alphabet(),
            separator: model.separator(),
            reading: model.reading(),
            pace,
        }
    }
}
