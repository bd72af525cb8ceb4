//! Cutting a log that has no column of cases: by a pattern for their ids, or into windows.

use std::num::NonZeroU64;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

use super::time::stamp::DAY;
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
    id: String,
}

impl Windows {
    pub fn new(size: Window, is_in_order: bool) -> Self {
        Self { size, is_in_order, events: 0, first: None, current: None, id: String::new() }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.size, self.is_in_order);
    }

    /// The next event's window, and whether it is another than the last one's. Before any time has
    /// come, a window of time has the empty id.
    pub fn of(&mut self, seconds: Option<f64>, knows_day: bool) -> (&str, bool) {
        let window = match self.size {
            Window::Events(size) => Some((self.events / size) as i64),
            Window::Milliseconds(size) => seconds.map(|time| window_at(time, size)),
        };
        self.events += 1;
        let is_late = |window: i64| self.is_in_order && self.current == window.checked_add(1);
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
        (&self.id, true)
    }

    /// Whether the current window has all its events.
    pub fn is_full(&self) -> bool {
        matches!(self.size, Window::Events(size) if self.events % size == 0)
    }
}

/// The number of a time's window, where the one that starts in 1970 is 0.
pub(super) fn window_at(seconds: f64, milliseconds: NonZeroU64) -> i64 {
    (seconds * 1e3 / milliseconds.get() as f64).floor() as i64
}

/// Whether a date decides where such windows end.
pub(super) fn cuts_across_days(window: Window) -> bool {
    matches!(window, Window::Milliseconds(size) if DAY as u64 * 1_000 % size != 0)
}
