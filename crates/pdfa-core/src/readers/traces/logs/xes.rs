//! XES, the XML standard for event logs.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::mem;

use hashbrown::HashSet;
use memchr::memchr_iter;
use quick_xml::events::{BytesStart, Event as Xml};
use quick_xml::{Reader, XmlVersion};

use super::columns::{END, START};
use super::events::{LIFECYCLE, compose, kept_transition};
use super::time::clock::{Clock, Times};
use crate::log::grouper::{Grouper, Sorting};
use crate::log::{Event, FileLine, Report, Trace};
use crate::traces::error::{Fault, Setting, TraceError, malformed, quote, too_large};
use crate::traces::input::{Feed, MAX_LINE_BYTES, Patience};
use crate::traces::source::{Names, Next, Plan, Source};
use crate::traces::{Order, ReadOptions, SavedReading};

const NAME: &str = "concept:name";
const TIME: &str = "time:timestamp";
const INSTANCE: &str = "concept:instance";
const MAX_DEPTH: usize = 10_000;

/// A buffer that can tell the line it is on, and that limits what one tag may take from it.
struct Input<'a> {
    feed: Feed<'a>,
    block: Vec<u8>,
    at: usize,
    /// The line on which the byte at `counted` stands.
    line: u64,
    counted: usize,
    /// The bytes read since this was last set to 0.
    taken: usize,
}

impl Input<'_> {
    fn line(&mut self) -> u64 {
        self.line += memchr_iter(b'\n', &self.block[self.counted..self.at]).count() as u64;
        self.counted = self.at;
        self.line
    }
}

impl BufRead for Input<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.block.len() {
            if self.taken > MAX_LINE_BYTES {
                return Err(io::Error::other("a tag or text is past the limit of 256 MiB"));
            }
            self.line();
            self.block.clear();
            (self.at, self.counted) = (0, 0);
            self.taken +=
                self.feed.append_to(&mut self.block).map_err(|error| match error.fault {
                    Fault::Io(error) => error,
                    fault => io::Error::other(fault),
                })?;
        }
        Ok(&self.block[self.at..])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.at += count;
    }
}

impl Read for Input<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

/// What an open element is to us.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Log,
    Trace,
    Event,
    Other,
}

/// An attribute that matters, and its value in the event that is being read.
#[derive(Default)]
struct Attribute {
    key: String,
    value: String,
    is_found: bool,
}

impl Attribute {
    fn new(key: &str) -> Self {
        Self { key: key.to_owned(), ..Self::default() }
    }
}

/// What makes an event's symbol and its time.
struct Attributes {
    name: Attribute,
    transition: Attribute,
    /// Whether the symbol ends in the transition.
    adds_transition: bool,
    instance: Attribute,
    times: Vec<Attribute>,
    /// These two take the key of the first date that has one of their usual names.
    start: Attribute,
    end: Attribute,
    other_dates: HashSet<String>,
    parts: Vec<Attribute>,
    /// Whether the symbol's parts were asked for. If not, the name stands in when one is missing.
    is_asked: bool,
    /// Whether to take them from the next classifier of activities.
    wants_classifier: bool,
    buffer: String,
}

impl Attributes {
    fn new(options: &ReadOptions) -> Self {
        let is_asked = !options.symbols.is_empty();
        let wants_classifier = (options.lifecycle || options.for_map) && !is_asked;
        let adds_transition = options.lifecycle && !is_asked;
        let times = match &options.order {
            Order::Columns(keys) => keys.iter().map(|key| Attribute::new(key)).collect(),
            _ => vec![Attribute::new(TIME)],
        };
        let [name, transition, instance, start, end] =
            [NAME, LIFECYCLE, INSTANCE, "", ""].map(Attribute::new);
        let parts = options.symbols.iter().map(|key| Attribute::new(key)).collect();
        let buffer = String::new();
        Self {
            name,
            transition,
            adds_transition,
            instance,
            times,
            start,
            end,
            other_dates: HashSet::new(),
            parts,
            is_asked,
            wants_classifier,
            buffer,
        }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Attribute> {
        let single = [
            &mut self.name,
            &mut self.transition,
            &mut self.instance,
            &mut self.start,
            &mut self.end,
        ];
        single.into_iter().chain(&mut self.times).chain(&mut self.parts)
    }

    fn declare_classifier(&mut self, name: &str, keys: &str) {
        // A key with spaces stands in single quotes.
        let keys = keys.split('\'').enumerate().flat_map(|(index, part)| match index % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        });
        let is_of_resources =
            |key: &str| key.starts_with("org:") || key.eq_ignore_ascii_case("resource");
        if self.is_asked && matches!(&self.parts[..], [only] if only.key == name) {
            self.parts = keys.map(Attribute::new).collect();
        } else if self.wants_classifier && !keys.clone().any(is_of_resources) {
            self.parts = keys.filter(|&key| key != LIFECYCLE).map(Attribute::new).collect();
            self.wants_classifier = false;
        }
    }

    fn start_event(&mut self) {
        for attribute in self.all() {
            attribute.value.clear();
            attribute.is_found = false;
        }
    }

    fn note(&mut self, tag: &BytesStart<'_>) -> Result<(), TraceError> {
        let key = property(tag, "key")?;
        let is_date = tag.local_name().into_inner() == "date";
        if is_date && key != TIME && !self.other_dates.contains(&*key) {
            self.other_dates.insert(key.to_string());
            for (role, attribute) in [(START, &mut self.start), (END, &mut self.end)] {
                if attribute.key.is_empty() && role.has_name(&key) {
                    attribute.key = key.to_string();
                }
            }
        }
        for wanted in self.all().filter(|it| it.key == key && !key.is_empty() && !it.is_found) {
            wanted.value.push_str(&property(tag, "value")?);
            wanted.is_found = true;
        }
        Ok(())
    }

    fn symbol(&mut self) -> Result<&str, TraceError> {
        let has_parts =
            !self.parts.is_empty() && (self.is_asked || self.parts.iter().all(|it| it.is_found));
        let parts = if has_parts { &self.parts } else { std::slice::from_ref(&self.name) };
        if let Some(missing) = parts.iter().find(|part| !part.is_found) {
            let error = malformed(format!("the event has no {}", quote(&missing.key)));
            return Err(error.or_set(Setting::Symbol, "", "names the key of its symbol"));
        }
        let parts = parts.iter().map(|part| part.value.as_str());
        let transition = if self.adds_transition { &self.transition.value } else { "" };
        Ok(compose(parts, transition, &mut self.buffer))
    }

    /// The transition and the instance, unless the transition is in the symbol.
    fn lifecycle(&self) -> [&str; 2] {
        match self.adds_transition || self.parts.iter().any(|part| part.key == LIFECYCLE) {
            true => [""; 2],
            false => [kept_transition(&self.transition.value, self.is_asked), &self.instance.value],
        }
    }

    /// The parts of the time, with spaces between them. It is empty if one is missing.
    fn time(&mut self) -> &str {
        self.buffer.clear();
        if self.times.iter().all(|part| part.is_found) {
            self.buffer.extend(self.times.iter().flat_map(|part| [&part.value, " "]));
        }
        self.buffer.trim()
    }
}

pub(super) struct Xes<'a> {
    xml: Reader<Input<'a>>,
    buffer: Vec<u8>,
    open: Vec<Element>,
    options: ReadOptions,
    reading: Option<SavedReading>,
    attributes: Attributes,
    clock: Clock,
    grouper: Grouper,
    /// Whether each trace comes out at once. If not, those with times wait until the file has been
    /// read, which shows the ones that it has cut.
    is_streamed: bool,
    is_read: bool,
    /// The line of the event that is being read.
    line: FileLine,
    /// The events with no time that the report does not count yet, as no event has had one.
    untimed: u64,
}

impl<'a> Xes<'a> {
    pub fn new(feed: Feed<'a>, Plan { options, format, purpose, pace, .. }: &Plan) -> Self {
        let input = Input { feed, block: Vec::new(), at: 0, line: 1, counted: 0, taken: 0 };
        let mut xml = Reader::from_reader(input);
        xml.config_mut().trim_text_start = true;
        let sorting = if options.order == Order::File { Sorting::Never } else { Sorting::ByTime };
        let mut grouper = Grouper::new(sorting, None);
        (grouper.pace, grouper.needs_whole_case) = (pace.clone(), purpose.needs_whole_case);
        let is_streamed = options.complete || options.idle.is_some();
        Self {
            xml,
            buffer: Vec::new(),
            open: Vec::new(),
            options: options.clone(),
            reading: SavedReading::of(*format, options),
            attributes: Attributes::new(options),
            clock: Clock::new(options, Times::Live),
            grouper: if is_streamed { grouper.complete() } else { grouper },
            is_streamed,
            is_read: false,
            line: FileLine::default(),
            untimed: 0,
        }
    }

    fn next_trace(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
    ) -> Result<Next, TraceError> {
        while !self.is_read {
            self.buffer.clear();
            self.xml.get_mut().taken = 0;
            let (tag, closes) = match self.xml.read_event_into(&mut self.buffer).map_err(fault)? {
                Xml::Start(tag) => (Some(tag), false),
                Xml::Empty(tag) => (Some(tag), true),
                Xml::End(_) => (None, true),
                Xml::Eof if self.open.is_empty() => {
                    self.is_read = true;
                    self.grouper.mark_cuts(true);
                    continue;
                }
                Xml::Eof => {
                    return Err(malformed("the file is cut short: its <log> does not close"));
                }
                _ => continue,
            };
            if let Some(tag) = tag {
                let mut element = Element::Other;
                match (self.open.last(), tag.local_name().into_inner()) {
                    (Some(Element::Event), _) => self.attributes.note(&tag)?,
                    (None, "log") => element = Element::Log,
                    (None, name) => {
                        let name = quote(name);
                        return Err(malformed(format!("XES starts with <log>, not {name}")));
                    }
                    (Some(Element::Log), "trace") => {
                        (element, trace.line) = (Element::Trace, self.xml.get_mut().line());
                    }
                    (Some(Element::Log), "event") => report.loose_events += 1,
                    (Some(Element::Log), "classifier") => {
                        if matches!(&*property(&tag, "scope")?, "" | "event") {
                            let (name, keys) = (property(&tag, "name")?, property(&tag, "keys")?);
                            self.attributes.declare_classifier(&name, &keys);
                        }
                    }
                    (Some(Element::Trace), "event") => {
                        element = Element::Event;
                        self.line = FileLine::new(trace.file, self.xml.get_mut().line());
                        self.attributes.start_event();
                    }
                    (Some(Element::Trace), _)
                        if property(&tag, "key")?
                            == self.options.case.as_deref().unwrap_or(NAME) =>
                    {
                        trace.id.replace_range(.., &property(&tag, "value")?);
                    }
                    _ => {}
                }
                if self.open.len() == MAX_DEPTH {
                    let problem = "elements are nested more than 10,000 deep, which is the limit";
                    return Err(too_large(problem));
                }
                self.open.push(element);
            }
            match self.open.pop_if(|_| closes) {
                Some(Element::Event) => self.end_event(names, report)?,
                Some(Element::Trace) => {
                    self.end_trace(trace)?;
                    if self.is_streamed || self.clock.now.is_none() {
                        break;
                    }
                }
                _ => {}
            }
        }
        let has_trace = self.grouper.next(trace);
        report.reordered += mem::take(&mut self.grouper.reordered);
        Ok(if has_trace { Next::Trace } else { Next::End })
    }

    fn end_event(&mut self, names: &mut Names, report: &mut Report) -> Result<(), TraceError> {
        let Self { attributes, clock, line, .. } = self;
        let symbol = names.intern(attributes.symbol()?);
        let start = clock.read(&attributes.start.value, *line).unwrap_or_default();
        let time = match clock.read(attributes.time(), *line) {
            Err(error) if matches!(self.options.order, Order::Columns(_)) => return Err(error),
            time => time.unwrap_or_default(),
        };
        self.untimed += u64::from(time.is_none());
        if time.is_some() {
            report.has_dates |= clock.has_dates;
        }
        if clock.now.is_some() {
            report.untimed += mem::take(&mut self.untimed);
        }
        let end = if self.options.for_map { &attributes.end.value } else { "" };
        let [time, start] = match clock.read(end, *line).unwrap_or_default() {
            None => [time, start],
            end if end.map(|it| it.time()) == time.map(|it| it.time()) => [time, start],
            end => [end, start.or(time)],
        }
        .map(|stamp| Some(stamp?.time()));
        let [transition, instance] = attributes.lifecycle();
        let event = Event { time, start, transition, instance, line: *line, ..Event::new(symbol) };
        Ok(self.grouper.add("", event)?)
    }

    fn end_trace(&mut self, trace: &mut Trace) -> Result<(), TraceError> {
        if let Some(key) = self.options.case.as_ref().filter(|_| trace.id.is_empty()) {
            return Err(malformed(format!("the trace has no {} for its id", quote(key))));
        }
        // The id may follow the events, and two traces may share one, so it groups nothing.
        self.grouper.end_as(&trace.id, FileLine::new(trace.file, trace.line));
        trace.id.clear();
        Ok(())
    }
}

/// The value of one of a tag's XML attributes. It is empty if there is none.
fn property<'a>(tag: &'a BytesStart<'_>, name: &str) -> Result<Cow<'a, str>, TraceError> {
    let found = tag.try_get_attribute(name).map_err(|error| fault(error.into()))?;
    found.map_or(Ok("".into()), |it| it.normalized_value(XmlVersion::Implicit1_0).map_err(fault))
}

fn fault(error: quick_xml::Error) -> TraceError {
    match error {
        quick_xml::Error::Io(error) => io::Error::other(error).into(),
        quick_xml::Error::Encoding(_) => TraceError::not_text(),
        error => malformed(format!("not valid XML: {error}")),
    }
}

impl Source<'_> for Xes<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        _: Patience,
    ) -> Result<Next, TraceError> {
        self.next_trace(trace, names, report).map_err(|error| error.at(self.xml.get_mut().line()))
    }

    fn close(&mut self, _: &mut Names, _: &mut Report) -> Result<(), TraceError> {
        match &self.options.order {
            Order::Columns(keys) if self.untimed > 0 => {
                Err(malformed(format!("no event has a time under {keys:?}")))
            }
            _ => Ok(()),
        }
    }

    fn reading(&self) -> Option<SavedReading> {
        self.reading.clone()
    }
}
