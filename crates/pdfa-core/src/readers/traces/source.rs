//! What the reader and each format's parser know of each other.

use std::sync::Arc;

use super::ReadOptions;
use super::error::TraceError;
use super::input::{Feed, Head, Patience};
use super::{Format, Frame, ModelSymbols, SavedReading};
use crate::automaton::reading::Edition;
use crate::log::Report;
use crate::log::{Pace, Slots, Trace};
use crate::{Alphabet, Symbol};

/// What the names that a model lacks may take in memory, so that an endless stream needs no more.
const NEW_NAME_BYTES: usize = 16 << 20;
/// What a name takes besides its text.
const BYTES_PER_NAME: usize = 48;
/// The symbol for all the new names that come after that.
const OVERFLOW: &str = "<another new symbol>";
/// A name with more words than this is not looked for among a line's words.
const MAX_WORDS: usize = 64;

/// A file whose format is known.
pub(super) struct File<'a> {
    pub feed: Feed<'a>,
    pub plan: Plan,
}

/// How a file is to be read.
pub(super) struct Plan {
    /// The file's index among those that are read.
    pub index: usize,
    pub purpose: Purpose,
    pub head: Head,
    pub format: Format,
    /// The caller's options, and then what the model adds.
    pub options: ReadOptions,
    /// The model's saved reading, if it applies to this file.
    pub saved: Option<SavedReading>,
    /// The table in memory that is read in place of the file's text.
    pub frame: Option<Arc<dyn Frame>>,
    /// That of the model.
    pub pace: Pace,
}

impl Plan {
    pub fn edition(&self) -> Edition {
        self.saved.as_ref().map_or(Edition::LATEST, |saved| saved.edition)
    }

    /// Whether the events of a raw log get their values.
    pub fn keeps_values(&self) -> bool {
        let is_wanted = self.purpose.need != Need::Symbols && !self.options.without_values;
        is_wanted && self.edition() != Edition::First
    }
}

/// What the files are read for.
#[derive(Clone, Copy, Default)]
pub(super) struct Purpose {
    pub need: Need,
    pub inputs: Inputs,
    /// Whether each file is a log of its own, so that the same id in two stands for two cases.
    pub keeps_files_apart: bool,
    /// Whether the traces are for a model, whose symbols they must have.
    pub is_for_model: bool,
    /// Whether they are for a log in memory, which must have a case that is not cut.
    pub needs_whole_case: bool,
}

impl Purpose {
    /// Whether the events' lines and times must be kept: for the caller, or to merge files.
    pub fn needs_details(self) -> bool {
        self.need != Need::Symbols || self.inputs != Inputs::One
    }
}

/// How much the caller needs to know of each event.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Need {
    /// Its symbol alone, so that formats may skip the rest.
    Symbols,
    /// Its line, its time and its values too.
    #[default]
    Details,
    /// Also the time since the event before, which the order of a date's parts must not change.
    Waits,
}

/// What is being read.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Inputs {
    #[default]
    One,
    /// Several files, all on disk.
    Files,
    /// Several, of which some may never end.
    FilesAndPipes,
}

/// What a parser has made of its first file.
#[derive(Clone, Default)]
pub(super) struct Profile {
    /// Where the file has what, for the report.
    pub layout: String,
    pub guesses: Guesses,
    /// Whether symbols are templates that are being mined.
    pub mines: bool,
    /// Whether no trace comes before the input ends.
    pub holds_cases: bool,
}

/// The columns that a parser took by their names alone.
#[derive(Clone, Default)]
pub(super) struct Guesses {
    pub case: Option<String>,
    /// Another column whose values look like case ids.
    pub other_case: Option<String>,
    pub symbol: Option<String>,
}

/// A model's alphabet, which may be empty, and then the other names met so far.
#[derive(Clone, Default)]
pub(super) struct Names {
    pub alphabet: Alphabet,
    /// How many of them are the model's.
    pub known: usize,
    /// The most words that one of those has, where words may be joined to make it.
    pub most_words: usize,
    /// Whether the model's symbols join with nothing between them, and whether they are tokens.
    pub are_joined: bool,
    pub are_tokens: bool,
    /// The names of the slots for values.
    pub slots: Slots,
    /// How long the model's cases wait next to its symbols.
    pub pace: Pace,
    room: usize,
}

impl Names {
    pub fn new(ModelSymbols { alphabet, separator, pace, .. }: ModelSymbols<'_>) -> Self {
        let words = alphabet.names().map(|name| name.split(' ').count()).max().unwrap_or(1);
        Self {
            alphabet: alphabet.clone(),
            known: alphabet.len(),
            most_words: if separator.is_empty() { 1 } else { words.min(MAX_WORDS) },
            are_joined: separator.is_empty(),
            are_tokens: alphabet.has_tokens(separator),
            slots: Slots::default(),
            pace: pace.cloned().unwrap_or_default(),
            room: if alphabet.is_empty() { usize::MAX } else { NEW_NAME_BYTES },
        }
    }

    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        self.alphabet.get(name).unwrap_or_else(|| {
            self.room = self.room.saturating_sub(name.len() + BYTES_PER_NAME);
            self.alphabet.intern(if self.room == 0 { OVERFLOW } else { name })
        })
    }

    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    /// Whether the model has this name.
    pub fn knows(&self, name: &str) -> bool {
        self.alphabet.get(name).is_some_and(|symbol| symbol.index() < self.known)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    Trace,
    /// Patience ran out first.
    Waiting,
    End,
}

/// One format's parser.
pub(super) trait Source<'a> {
    /// Fills a cleared trace, and counts in the report what it leaves out.
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError>;

    /// At the end of its file, goes on with the next if cases can span the two. Else gives it back.
    fn continue_with(&mut self, file: File<'a>) -> Result<Option<File<'a>>, TraceError> {
        Ok(Some(file))
    }

    /// No more input follows. [`Self::read`] now gives out the traces that were held back.
    fn close(&mut self, _: &mut Names, _: &mut Report) -> Result<(), TraceError> {
        Ok(())
    }

    /// See [`TraceReader::preview_open_cases`](super::TraceReader::preview_open_cases).
    fn preview_open_cases(&mut self) {}

    fn profile(&self) -> Profile {
        Profile::default()
    }

    /// Once it is closed, what a model of its traces should remember.
    fn reading(&self) -> Option<SavedReading> {
        None
    }
}
