//! Finding each event's case with a regular expression.

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

use crate::traces::error::{Fault, Setting, TraceError};
use crate::traces::input::Patience;
use crate::traces::logs::events::{EventFile, Events, Row};
use crate::traces::report::Report;

struct Matched<'a> {
    events: Box<dyn Events + 'a>,
    regex: Regex,
    cache: Cache,
    groups: Captures,
}

/// The same events, each with the pattern's first match as its case.
pub(in crate::traces::logs) fn with_case_pattern<'a>(
    file: EventFile<'a>,
    pattern: &str,
) -> Result<EventFile<'a>, TraceError> {
    let regex = Regex::new(pattern).map_err(|error| {
        let problem = error.syntax_error().map_or(error.to_string(), ToString::to_string);
        Fault::Invalid(Setting::CasePattern, problem)
    })?;
    let (cache, groups) = (regex.create_cache(), regex.create_captures());
    Ok(EventFile {
        events: Box::new(Matched { events: file.events, regex, cache, groups }),
        ..file
    })
}

impl Events for Matched<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.events.wait(patience)
    }

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError> {
        let mut row = self.events.next(report)?;
        if let Row::Event(event) | Row::Unmarked { event, .. } = &mut row {
            self.regex.search_captures_with(
                &mut self.cache,
                &Input::new(event.case),
                &mut self.groups,
            );
            let mut groups = (1..self.groups.group_len()).chain([0]);
            event.case = groups
                .find_map(|group| self.groups.get_group(group))
                .map_or("", |span| &event.case[span]);
        }
        Ok(row)
    }
}
