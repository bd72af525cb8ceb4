//! Leaving out the events that the user asked to ignore.

use regex_automata::meta::Regex;

use crate::Symbol;
use crate::log::{Report, Trace};
use crate::traces::SavedReading;
use crate::traces::error::{Fault, Setting, TraceError};
use crate::traces::input::Patience;
use crate::traces::source::{Names, Next, Profile, Source};

/// One regular expression for all the patterns, if there are any. In a pattern, `<*>` stands for any
/// text, so that a template can be copied from a summary.
pub(super) fn compile(patterns: &[String]) -> Result<Option<Regex>, Fault> {
    if patterns.is_empty() {
        return Ok(None);
    }
    let patterns: Vec<_> = patterns.iter().map(|it| it.replace("<*>", ".*")).collect();
    Regex::new_many(&patterns).map(Some).map_err(|error| {
        let problem = error.syntax_error().map_or(error.to_string(), ToString::to_string);
        Fault::Invalid(Setting::Ignore, problem)
    })
}

/// Leaves out by their names the events of a source that gives whole traces.
pub fn ignoring<'a>(
    source: Box<dyn Source<'a> + 'a>,
    patterns: &[String],
    names: &Names,
) -> Result<Box<dyn Source<'a> + 'a>, Fault> {
    let Some(ignored) = compile(patterns)? else { return Ok(source) };
    let (all_names, kept, whole) = (names.clone(), Vec::new(), Trace::default());
    Ok(Box::new(Ignoring { source, ignored, all_names, kept, whole }))
}

struct Ignoring<'a> {
    source: Box<dyn Source<'a> + 'a>,
    ignored: Regex,
    /// The source has names of its own, so that the ignored ones stay out of the reader's alphabet.
    all_names: Names,
    /// For each of those, the reader's symbol unless it is ignored.
    kept: Vec<Option<Symbol>>,
    whole: Trace,
}

impl Ignoring<'_> {
    fn take_new_names(&mut self, names: &mut Names) {
        let alphabet = &self.all_names.alphabet;
        for symbol in (self.kept.len()..alphabet.len()).map(Symbol::new) {
            let name = alphabet.name(symbol);
            self.kept.push((!self.ignored.is_match(name)).then(|| names.intern(name)));
        }
    }
}

impl<'a> Source<'a> for Ignoring<'a> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        // Slots are the reader's own.
        std::mem::swap(&mut names.slots, &mut self.all_names.slots);
        let next = self.source.read(trace, &mut self.all_names, report, patience);
        std::mem::swap(&mut names.slots, &mut self.all_names.slots);
        self.take_new_names(names);
        self.whole.clone_from(trace);
        trace.keep_events(self.whole.case(), |symbol| self.kept[symbol.index()]);
        let left_out = (self.whole.symbols.len() - trace.symbols.len()) as u64;
        report.ignored = report.ignored.saturating_add(left_out.saturating_mul(trace.count));
        next
    }

    fn close(&mut self, names: &mut Names, report: &mut Report) -> Result<(), TraceError> {
        self.source.close(&mut self.all_names, report)?;
        self.take_new_names(names);
        Ok(())
    }

    fn profile(&self) -> Profile {
        self.source.profile()
    }

    fn reading(&self) -> Option<SavedReading> {
        self.source.reading()
    }
}
