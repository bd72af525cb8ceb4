//! Finding cases by a pattern for their ids.

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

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
