//! Cutting a log that has no column of cases: by a pattern for their ids, or into windows.

use std::num::NonZeroU64;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

use super::time::stamp::DAY;
use crate::log::Time;
use crate::traces::Window;
use crate::traces::error::{Fault, Setting};

/// Finds each event's case with a regular expression.
pub(super) struct CasePattern {
    regex: Regex,
    cache: Cache,
    groups: Captures,
}

impl CasePattern {
    pub fn new(pattern: &str) -> Result<Self, Fault> {
        let regex = Regex::new(pattern).map_err(|error| {
            let problem = error.syntax_error().map_or(error.to_string(), ToString::to_string);
            Fault::Invalid(Setting::CasePattern, problem)
        })?;
        Ok(Self { cache: regex.create_cache(), groups: regex.create_captures(), regex })
    }

    /// The first group that takes part in the first match, or else that match. Without one it is empty.
    #[inline]
    pub fn find<'a>(&mut self, text: &'a str) -> &'a str {
        self.regex.search_captures_with(&mut self.cache, &Input::new(text), &mut self.groups);
        let mut groups = (1..self.groups.group_len()).chain([0]);
        groups.find_map(|group| self.groups.get_group(group)).map_or("", |span| &text[span])
    }
}

/// Gives each event the id of its window: the time at which it starts if the log spells out its
/// days, and else a number that is 1 for the first.
pub(super) struct Windows {
    size: Window,
    /// Whether the events come in order, so that one that is a little late stays in the current window.
    is_in_order: bool,
    events: u64,
    first: Option<i64>,
    current: Option<i64>,
    /// Whether this file has had no time yet. Its first is not late, as it may start before the last file ends.
    is_new_file: bool,
    id: String,
    /// The latest window that a file may have stopped in: its number and its id.
    last: Option<(i64, String)>,
    /// The ids and files of the windows that earlier logs stopped in.
    unfinished: Vec<(String, usize)>,
}

impl Windows {
    pub fn new(size: Window, is_in_order: bool) -> Self {
        let (id, unfinished) = (String::new(), Vec::new());
        Self {
            size,
            is_in_order,
            events: 0,
            first: None,
            current: None,
            is_new_file: true,
            id,
            last: None,
            unfinished,
        }
    }

    /// The current window's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    fn note_last(&mut self) {
        if let Some(window) =
            self.current.filter(|&it| self.last.as_ref().is_none_or(|last| it > last.0))
        {
            self.last = Some((window, self.id.clone()));
        }
    }

    /// The file with this index has ended. If its log has too, the next file starts anew.
    pub fn end_file(&mut self, file: usize, ends_log: bool) {
        self.note_last();
        self.is_new_file = true;
        if ends_log {
            let last = self.last.take().filter(|_| !self.is_full());
            self.unfinished.extend(last.map(|(_, id)| (id, file)));
            let unfinished = std::mem::take(&mut self.unfinished);
            *self = Self { unfinished, ..Self::new(self.size, self.is_in_order) };
        }
    }

    /// After the last file, the id and the file of each window that its log stopped in.
    pub fn finish(&mut self, file: usize) -> Vec<(String, usize)> {
        self.end_file(file, true);
        std::mem::take(&mut self.unfinished)
    }

    /// The next event's window, and whether it is another than the last one's. Before any time has
    /// come, a window of time has the empty id.
    pub fn of(&mut self, time: Option<Time>, knows_day: bool) -> (&str, bool) {
        let window = match self.size {
            Window::Events(size) => Some((self.events / size) as i64),
            Window::Milliseconds(size) => time.map(|time| window_at(time, size)),
        };
        self.events += 1;
        let may_be_late = self.is_in_order && !self.is_new_file;
        self.is_new_file &= window.is_none();
        let is_late = |window: i64| may_be_late && self.current == window.checked_add(1);
        let Some(window) =
            window.filter(|&window| Some(window) != self.current && !is_late(window))
        else {
            return (&self.id, false);
        };
        self.current = Some(window);
        let number = window.wrapping_sub(*self.first.get_or_insert(window)).wrapping_add(1);
        self.id = match self.size {
            Window::Milliseconds(size)
                if knows_day
                    && let Ok(start) = jiff::Timestamp::from_millisecond(
                        window.saturating_mul(size.get() as i64),
                    ) =>
            {
                start.to_string().trim_end_matches('Z').to_owned()
            }
            _ => number.to_string(),
        };
        if !self.is_in_order {
            self.note_last();
        }
        (&self.id, true)
    }

    /// Whether the current window has all its events.
    pub fn is_full(&self) -> bool {
        matches!(self.size, Window::Events(size) if self.events % size == 0)
    }
}

/// The number of a time's window, where the one that starts in 1970 is 0.
pub(super) fn window_at(time: Time, milliseconds: NonZeroU64) -> i64 {
    let fraction = i64::from(time.nanoseconds() / 1_000_000);
    let elapsed = time.seconds().saturating_mul(1_000).saturating_add(fraction);
    elapsed.div_euclid(milliseconds.get().try_into().unwrap_or(i64::MAX))
}

/// Whether a date decides where such windows end.
pub(super) fn cuts_across_days(window: Window) -> bool {
    matches!(window, Window::Milliseconds(size) if DAY as u64 * 1_000 % size != 0)
}
