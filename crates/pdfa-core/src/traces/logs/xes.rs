//! XES, the XML standard for event logs.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use memchr::memchr_iter;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Alphabet;
use crate::traces::error::quote;
use crate::traces::reader::Source;
use crate::traces::text::{BLOCK_BYTES, MAX_LINE_BYTES};
use crate::traces::{Fault, ReadOptions, Report, Trace, TraceError};

const NAME: &str = "concept:name";
const MAX_DEPTH: usize = 10_000;

/// A buffer that can tell the line it is on, and that limits what one tag may take from it.
struct Input<R> {
    bytes: R,
    block: Vec<u8>,
    at: usize,
    /// The line on which the byte at `counted` stands.
    line: u64,
    counted: usize,
    /// The bytes read since this was last set to 0.
    taken: usize,
}

impl<R> Input<R> {
    fn line(&mut self) -> u64 {
        self.line += memchr_iter(b'\n', &self.block[self.counted..self.at]).count() as u64;
        self.counted = self.at;
        self.line
    }
}

impl<R: Read> BufRead for Input<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.block.len() {
            if self.taken > MAX_LINE_BYTES {
                return Err(io::Error::other("a tag or text is past the limit of 256 MiB"));
            }
            self.line();
            self.block.clear();
            (self.at, self.counted) = (0, 0);
            self.taken += self.bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.block)?;
        }
        Ok(&self.block[self.at..])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.at += count;
    }
}

impl<R: Read> Read for Input<R> {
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
    /// With whether its symbol has come.
    Event(bool),
    Other,
}

pub(super) struct Xes<R> {
    xml: Reader<Input<R>>,
    buffer: Vec<u8>,
    open: Vec<Element>,
    /// The keys of the attributes that hold a trace's id and an event's symbol.
    case_key: Option<String>,
    symbol_key: String,
}

impl<R: Read> Xes<R> {
    pub fn new(bytes: R, options: &ReadOptions) -> Self {
        let input = Input { bytes, block: Vec::new(), at: 0, line: 1, counted: 0, taken: 0 };
        let mut xml = Reader::from_reader(input);
        xml.config_mut().trim_text_start = true;
        let symbol_key = options.symbol.clone().unwrap_or(NAME.to_owned());
        Self {
            xml,
            buffer: Vec::new(),
            open: Vec::new(),
            case_key: options.case.clone(),
            symbol_key,
        }
    }

    fn next_trace(&mut self, alphabet: &mut Alphabet, trace: &mut Trace) -> Result<bool, Fault> {
        let malformed = |problem: &str| Err(Fault::Malformed(problem.to_owned()));
        loop {
            self.buffer.clear();
            self.xml.get_mut().taken = 0;
            let (tag, closes) = match self.xml.read_event_into(&mut self.buffer).map_err(fault)? {
                Event::Start(tag) => (Some(tag), false),
                Event::Empty(tag) => (Some(tag), true),
                Event::End(_) => (None, true),
                Event::Eof if self.open.is_empty() => return Ok(false),
                Event::Eof => return malformed("the file is cut short: its <log> does not close"),
                _ => continue,
            };
            if let Some(tag) = tag {
                if let Some(Element::Event(_)) = self.open.last()
                    && let Some((stamp, _)) =
                        value(&tag, "time:timestamp")?.and_then(|time| super::dates::parse(&time))
                {
                    trace.times.push(stamp.seconds(crate::traces::DateOrder::DayMonthYear));
                }
                let element = match (self.open.last_mut(), tag.local_name().into_inner()) {
                    (Some(Element::Event(named @ false)), _) => {
                        if let Some(name) = value(&tag, &self.symbol_key)? {
                            trace.symbols.push(alphabet.intern(&name));
                            *named = true;
                        }
                        Element::Other
                    }
                    (None, "log") => Element::Log,
                    (None, name) => {
                        return malformed(&format!("XES starts with <log>, not {}", quote(name)));
                    }
                    (Some(Element::Log), "trace") => {
                        trace.line = self.xml.get_mut().line();
                        Element::Trace
                    }
                    (Some(Element::Log), "event") => {
                        return malformed("the event is in no <trace>");
                    }
                    (Some(Element::Trace), "event") => {
                        trace.places.push(crate::traces::Place::new(0, self.xml.get_mut().line()));
                        Element::Event(false)
                    }
                    (Some(Element::Trace), _) => {
                        if let Some(id) = value(&tag, self.case_key.as_deref().unwrap_or(NAME))? {
                            trace.id.replace_range(.., &id);
                        }
                        Element::Other
                    }
                    _ => Element::Other,
                };
                if self.open.len() == MAX_DEPTH {
                    let problem = "elements are nested more than 10,000 deep, which is the limit";
                    return Err(Fault::TooLarge(problem.to_owned()));
                }
                self.open.push(element);
            }
            match (self.open.pop_if(|_| closes), &self.case_key) {
                (Some(Element::Event(false)), _) => {
                    let key = quote(&self.symbol_key);
                    return malformed(&format!(
                        "the event has no {key}; name its key with --symbol"
                    ));
                }
                (Some(Element::Trace), Some(key)) if trace.id.is_empty() => {
                    return malformed(&format!("the trace has no {} for --case", quote(key)));
                }
                (Some(Element::Trace), _) => {
                    if trace.times.len() != trace.symbols.len() {
                        trace.times.clear();
                    }
                    return Ok(true);
                }
                _ => {}
            }
        }
    }
}

/// The value of an XES attribute, if it has this key.
fn value<'a>(tag: &'a BytesStart<'_>, key: &str) -> Result<Option<Cow<'a, str>>, Fault> {
    let attribute = |name| -> Result<_, quick_xml::Error> {
        let found = tag.try_get_attribute(name)?;
        found.map(|found| found.normalized_value(XmlVersion::Implicit1_0)).transpose()
    };
    match attribute("key").map_err(fault)? {
        Some(own) if own == key => attribute("value").map_err(fault),
        _ => Ok(None),
    }
}

fn fault(error: quick_xml::Error) -> Fault {
    match error {
        quick_xml::Error::Io(error) => Fault::Io(io::Error::other(error)),
        quick_xml::Error::Encoding(_) => Fault::NotText,
        error => Fault::Malformed(format!("not valid XML: {error}")),
    }
}

impl<R: Read> Source for Xes<R> {
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        report: &mut Report,
    ) -> Result<bool, TraceError> {
        report.has_dates = true;
        self.next_trace(alphabet, trace).map_err(|fault| fault.at(self.xml.get_mut().line()))
    }
}
