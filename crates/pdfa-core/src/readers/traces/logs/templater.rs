//! Symbols and values for messages: by mining templates, or by those that a model has saved.

use std::ops::Range;

use super::events::EventRow;
use super::values::ValueReader;
use crate::Symbol;
use crate::log::grouper::Grouper;
use crate::log::{Slot, Slots, Value};
use crate::templates::{Filling, Line, Matcher, Meaning, Miner, Shape, Templates};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::uncoloured;
use crate::traces::source::Names;

/// The slot for an event's level.
pub(super) const LEVEL: &str = "level";

pub(super) struct Templater {
    namer: Namer,
    keeps_values: bool,
    /// What each shape's lines are read into.
    targets: Vec<Target>,
    /// The message, if it had to be changed.
    plain: String,
}

enum Namer {
    /// Its symbols are the messages' shapes, which stand in until [`Templater::finish`].
    Mining(Miner, Unplaced),
    Matching(Matcher),
}

/// The symbol of a shape, and the slots of its level and its blanks.
struct Target {
    symbol: Symbol,
    level: Slot,
    blanks: Vec<Slot>,
}

impl Target {
    fn new(meaning: &Meaning, names: &mut Names) -> Self {
        let blanks = meaning.blanks.iter().map(|blank| names.slots.intern(&blank.slot)).collect();
        Self { symbol: names.intern(&meaning.name), level: names.slots.intern(LEVEL), blanks }
    }

    /// Gives out the values of a line, whose spans are in `text`.
    #[inline]
    fn fill<'a>(
        &self,
        meaning: &'a Meaning,
        (text, spans): (&'a str, &[Range<usize>]),
        (reader, slots): (&mut ValueReader, &mut Slots),
        mut add: impl FnMut((Slot, Value<'a>)),
    ) {
        if let Some(level) = meaning.level {
            add((self.level, Value::Text(level.name())));
        }
        for (blank, &slot) in meaning.blanks.iter().zip(&self.blanks) {
            let written = match blank.filling {
                Filling::Spans(first, last) => (spans.get(first..=last))
                    .filter(|spans| !spans.iter().any(Range::is_empty))
                    .and_then(|_| text.get(spans[first].start..spans[last].end)),
                _ => blank.text(),
            };
            written.and_then(|it| reader.read(slot, it, slots)).into_iter().for_each(&mut add);
        }
    }
}

/// The texts of the values in all lines so far, which have no slots until the templates are known.
#[derive(Default)]
struct Unplaced {
    /// Each text, and then the mark that follows it in its line, as in `10:30`.
    text: String,
    lengths: Vec<u16>,
    /// How many values the lines of each shape have.
    counts: Vec<usize>,
}

impl Unplaced {
    #[inline]
    fn add(&mut self, shape: Shape, line: &str, spans: &[Range<usize>], case: &str) {
        if shape.index() == self.counts.len() {
            self.counts.push(spans.len());
        }
        for span in spans {
            let value = line.get(span.clone()).filter(|&value| value != case).unwrap_or_default();
            self.text.push_str(value);
            self.text.push(if line.as_bytes().get(span.end) == Some(&b',') { ',' } else { ':' });
            self.lengths.push(value.len() as u16);
        }
    }
}

impl Templater {
    pub fn new(saved: Option<serde_json::Value>, keeps_values: bool) -> Result<Self, TraceError> {
        let namer = match saved.map(serde_json::from_value::<Templates>) {
            Some(Ok(templates)) => Namer::Matching(templates.matcher()),
            Some(Err(error)) => {
                return Err(malformed(format!("the model's templates are damaged: {error}")));
            }
            None => Namer::Mining(Miner::default(), Unplaced::default()),
        };
        Ok(Self { namer, keeps_values, targets: Vec::new(), plain: String::new() })
    }

    /// Whether no line has its symbol until all have been read.
    pub fn mines(&self) -> bool {
        matches!(self.namer, Namer::Mining(..))
    }

    /// A row's symbol. The values in its message are added to `values`, now or when mining ends.
    #[inline]
    pub fn read<'a>(
        &'a mut self,
        row: &EventRow<'a>,
        names: &mut Names,
        reader: &mut ValueReader,
        values: &mut Vec<(Slot, Value<'a>)>,
    ) -> Symbol {
        let (text, time) = (plain(row.symbol, &mut self.plain), row.raw.time);
        let start = if text.starts_with(time) { Some(0) } else { text.find(time) };
        let time = start.map_or(0..0, |start| start..start + time.len());
        let line = Line { text: text.as_bytes(), time, level: row.raw.level };
        match &mut self.namer {
            Namer::Mining(miner, unplaced) => {
                let (shape, spans) = miner.add_line(&line);
                if self.keeps_values {
                    unplaced.add(shape, text, spans, row.case);
                }
                Symbol::new(shape.index())
            }
            Namer::Matching(matcher) => {
                let matched = matcher.read(&line);
                if matched.is_new {
                    self.targets.truncate(matched.shape.index());
                    self.targets.push(Target::new(matched.meaning, names));
                }
                let target = &self.targets[matched.shape.index()];
                if self.keeps_values {
                    let (line, slots) = ((text, matched.spans), &mut names.slots);
                    target.fill(matched.meaning, line, (reader, slots), |value| {
                        if value.1 != Value::Text(row.case) {
                            values.push(value);
                        }
                    });
                }
                target.symbol
            }
        }
    }

    /// After the last message, puts the templates' symbols in place of the shapes, and adds the values.
    /// Returns the templates, for a model to save, if they were mined.
    pub fn finish(
        self,
        grouper: &mut Grouper,
        names: &mut Names,
        reader: &mut ValueReader,
    ) -> Option<serde_json::Value> {
        let Namer::Mining(miner, unplaced) = self.namer else { return None };
        let shape_of = |event: usize| Shape::new(grouper.symbols[event].index());
        let mined =
            miner.finish_in_cases(grouper.keys().map(|it| grouper.events(it).map(shape_of)));
        let targets: Vec<_> = mined.meanings.iter().map(|it| Target::new(it, names)).collect();
        if self.keeps_values {
            let (mut lengths, mut at, mut spans) = (unplaced.lengths.iter(), 0, Vec::new());
            grouper.details.add_values(grouper.symbols.len(), |event, add| {
                let shape = grouper.symbols[event].index();
                spans.clear();
                for &length in lengths.by_ref().take(unplaced.counts[shape]) {
                    spans.push(at..at + usize::from(length));
                    at += usize::from(length) + 1;
                }
                let (line, slots) = ((&*unplaced.text, &spans[..]), &mut names.slots);
                targets[shape].fill(&mined.meanings[shape], line, (reader, slots), add);
            });
        }
        grouper.symbols.iter_mut().for_each(|symbol| *symbol = targets[symbol.index()].symbol);
        Some(serde_json::to_value(mined.into_templates()).expect("they are plain data"))
    }
}

/// A message without the stack trace that may follow it, and without colours or stray bytes.
#[inline]
fn plain<'a>(message: &'a str, buffer: &'a mut String) -> &'a str {
    if message.is_ascii() && memchr::memchr2(b'\n', 0x1B, message.as_bytes()).is_none() {
        return message;
    }
    let first = uncoloured(message.trim_start().lines().next().unwrap_or_default());
    *buffer = first.replace(char::REPLACEMENT_CHARACTER, "").replace('\u{a0}', " ");
    buffer
}
