//! Symbols and values for messages: by mining templates, or by those that a model has saved.

use std::ops::Range;

use super::events::EventRow;
use super::mining::{Messages, Mining};
use super::values::ValueReader;
use crate::Symbol;
use crate::automaton::reading::Edition;
use crate::log::grouper::Grouper;
use crate::log::{Slot, Slots, Trace, Value};
use crate::templates::{Filling, Line, Matcher, Meaning, Templates};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::uncoloured;
use crate::traces::source::Names;

/// The slot for an event's level.
pub(super) const LEVEL: &str = "level";

/// Only words with digits are masked by their looks, so this stands for a case's id that has none.
const MASKED_ID: &str = "id-0";

pub(super) struct Templater {
    namer: Namer,
    keeps_values: bool,
    edition: Edition,
    /// What each shape's lines are read into.
    targets: Vec<Target>,
    /// The message, if it had to be changed: to be plain, and to mask its case's id.
    buffers: [String; 2],
}

enum Namer {
    /// Every message gets the same symbol, which stands in until [`Templater::finish`].
    Mining(Mining),
    Matching(Box<Matcher>),
}

/// The values of the messages that were mined, which go into each case as it comes out.
pub(super) struct MinedValues {
    messages: Messages,
    /// By shape.
    meanings: Vec<Meaning>,
    targets: Vec<Target>,
    spans: Vec<Range<usize>>,
}

impl MinedValues {
    /// Adds them to the case that the grouper gave out last.
    pub fn add_to(
        &mut self,
        trace: &mut Trace,
        grouper: &Grouper,
        reader: &mut ValueReader,
        slots: &mut Slots,
    ) {
        let Self { messages, meanings, targets, spans } = self;
        trace.details.add_values(trace.symbols.len(), |step, add| {
            let event = grouper.event_given(step);
            let (shape, text) = (messages.shapes[event].index(), messages.values(event, spans));
            targets[shape].fill(&meanings[shape], (text, spans), (reader, slots), add);
        });
    }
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

impl Templater {
    pub fn new(
        saved: Option<serde_json::Value>,
        keeps_values: bool,
        edition: Edition,
    ) -> Result<Self, TraceError> {
        let namer = match saved.map(serde_json::from_value::<Templates>) {
            Some(Ok(templates)) => Namer::Matching(Box::new(templates.matcher())),
            Some(Err(error)) => {
                return Err(malformed(format!("the model's templates are damaged: {error}")));
            }
            None => Namer::Mining(Mining::start(keeps_values)?),
        };
        Ok(Self { namer, keeps_values, edition, targets: Vec::new(), buffers: Default::default() })
    }

    /// Whether no line has its symbol until all have been read.
    pub fn mines(&self) -> bool {
        matches!(self.namer, Namer::Mining(..))
    }

    /// A row's symbol. The values in its message are added to `values`, unless it is being mined.
    /// Those that are there already are its fields, which keep their slots.
    #[inline]
    pub fn read<'a>(
        &'a mut self,
        row: &EventRow<'a>,
        names: &mut Names,
        reader: &mut ValueReader,
        values: &mut Vec<(Slot, Value<'a>)>,
    ) -> Symbol {
        let [first, second] = &mut self.buffers;
        let (mut text, mut case, time) = (plain(row.symbol, first), row.case, row.raw.time);
        if !self.edition.is_first() && !case.bytes().any(|byte| byte.is_ascii_digit()) {
            (text, case) = (with_id_masked(text, case, second), MASKED_ID);
        }
        let start = if text.starts_with(time) { Some(0) } else { text.find(time) };
        let time = start.map_or(0..0, |start| start..start + time.len());
        let level = row.raw.level;
        match &mut self.namer {
            Namer::Mining(mining) => {
                mining.add(text, time, level, case);
                Symbol::default()
            }
            Namer::Matching(matcher) => {
                let matched = matcher.read(&Line { text: text.as_bytes(), time, level });
                if matched.is_new {
                    self.targets.truncate(matched.shape.index());
                    self.targets.push(Target::new(matched.meaning, names));
                }
                let target = &self.targets[matched.shape.index()];
                if self.keeps_values {
                    let (line, slots) = ((text, matched.spans), &mut names.slots);
                    let fields = values.len();
                    target.fill(matched.meaning, line, (reader, slots), |value| {
                        let is_taken = values[..fields].iter().any(|field| field.0 == value.0);
                        if !is_taken && value.1 != Value::Text(case) {
                            values.push(value);
                        }
                    });
                }
                target.symbol
            }
        }
    }

    /// After the last message, gives each event its template's symbol. If the templates were mined,
    /// returns them for a model to save, and the values if those are kept.
    pub fn finish(
        self,
        grouper: &mut Grouper,
        names: &mut Names,
    ) -> Option<(serde_json::Value, Option<MinedValues>)> {
        let Namer::Mining(mining) = self.namer else { return None };
        let (miner, messages) = mining.finish();
        let shapes_of = |case| grouper.events(case).map(|event| messages.shapes[event]);
        let mut mined = miner.finish_in_cases(grouper.keys().map(shapes_of));
        let meanings = std::mem::take(&mut mined.meanings);
        let targets: Vec<_> = meanings.iter().map(|it| Target::new(it, names)).collect();
        for (symbol, shape) in grouper.symbols.iter_mut().zip(&messages.shapes) {
            *symbol = targets[shape.index()].symbol;
        }
        let templates = serde_json::to_value(mined.into_templates()).expect("they are plain data");
        let values = MinedValues { messages, meanings, targets, spans: Vec::new() };
        Some((templates, self.keeps_values.then_some(values)))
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

/// A message with [`MASKED_ID`] in place of the id, if that was found as a part of this very text.
fn with_id_masked<'a>(message: &'a str, id: &str, buffer: &'a mut String) -> &'a str {
    let start = id.as_ptr().addr().wrapping_sub(message.as_ptr().addr());
    if id.is_empty() || id.len() == message.len() || start >= message.len() {
        return message;
    }
    buffer.clear();
    buffer.extend([
        &message[..start],
        MASKED_ID,
        message.get(start + id.len()..).unwrap_or_default(),
    ]);
    buffer
}
