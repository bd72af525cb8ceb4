//! The named values of a line of JSON or logfmt, and which of them holds what.

use crate::log::Report;
use crate::traces::Format;
use crate::traces::logs::columns::{CASE, LEVEL, MESSAGE, Role, SYMBOL, TIME, time_columns};
use crate::traces::logs::events::{EventRow, Mark, Row, compose};
use crate::traces::logs::time::dates;
use crate::traces::{Order, ReadOptions};

/// How many of the first lines show which fields there are, and how many fields are looked at.
pub(super) const LEADING_LINES: usize = 1_000;
const MAX_KEYS: usize = 200;
/// Fields that lie deeper inside others are read only if they are asked for.
const MAX_DEPTH: usize = 16;

/// The levels of error and worse. The numbers are those of Pino and Bunyan.
const ERROR_LEVELS: [&str; 14] = [
    "error",
    "err",
    "eror",
    "severe",
    "fatal",
    "crit",
    "critical",
    "alert",
    "emerg",
    "emergency",
    "panic",
    "dpanic",
    "50",
    "60",
];

/// What takes the fields of a line as they are parsed.
pub(super) trait Notes {
    /// Whether it wants this field, or one inside it.
    fn wants(&self, key: &str) -> bool;

    fn note(&mut self, key: &str, value: &str);
}

/// All of a line's keys with their values.
pub(super) type Record = Vec<(String, String)>;

impl Notes for Record {
    fn wants(&self, key: &str) -> bool {
        key.matches('.').count() < MAX_DEPTH
    }

    fn note(&mut self, key: &str, value: &str) {
        self.push((key.to_owned(), value.to_owned()));
    }
}

/// The distinct keys of some lines.
pub(super) fn keys(records: &[Record]) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, _) in records.iter().flatten() {
        if keys.len() < MAX_KEYS && !keys.contains(key) {
            keys.push(key.clone());
        }
    }
    keys
}

/// The options with every field named, as the first lines spell it. There are none if nothing says
/// how to cut the log. With no symbol and no message, whole lines are the messages.
pub(super) fn choose(
    records: &[Record],
    format: Format,
    options: &ReadOptions,
) -> Option<ReadOptions> {
    let (keys, mut chosen) = (keys(records), options.clone());
    let values = |key: usize| {
        let key = &keys[key];
        records.iter().flatten().filter(move |pair| pair.0 == *key).map(|pair| &*pair.1)
    };
    // A field that was asked for may first come further on.
    let spelled = |role: &Role, name: &mut String| {
        if let ([key], Err(_)) = (&role.candidates(&keys, Some(name))[..], name.parse::<usize>()) {
            name.clone_from(&keys[*key]);
        }
    };
    chosen.case.iter_mut().for_each(|name| spelled(&CASE, name));
    chosen.message.iter_mut().for_each(|name| spelled(&MESSAGE, name));
    chosen.symbols.iter_mut().for_each(|name| spelled(&SYMBOL, name));
    if let Order::Columns(names) = &mut chosen.order {
        names.iter_mut().for_each(|name| spelled(&TIME, name));
    }
    let is_cut = options.case.is_some() || options.cuts_lines();
    if format == Format::Log {
        return is_cut.then_some(chosen);
    }
    if options.symbols.is_empty() && options.message.is_none() {
        match SYMBOL.usual(&keys).filter(|&key| 10 * values(key).count() >= 9 * records.len()) {
            Some(key) => chosen.symbols.push(keys[key].clone()),
            None => chosen.message = MESSAGE.usual(&keys).map(|key| keys[key].clone()),
        }
    }
    if options.order == Order::Usual {
        let usual = time_columns(&keys, &Order::Usual)
            .unwrap_or_else(|_| TIME.usual(&keys).into_iter().collect());
        let is_time = |&key: &usize| {
            let readable = values(key).filter(|time| dates::parse(time).is_some());
            options.time_format.is_some() || 2 * readable.count() > values(key).count()
        };
        chosen.order = match usual.first().filter(|key| is_time(key)) {
            Some(_) => Order::Columns(usual.iter().map(|&key| keys[key].clone()).collect()),
            None => Order::File,
        };
    }
    if !is_cut {
        // Only events that name their symbols are an event log, whose usual names can be trusted.
        chosen.case = Some(keys[CASE.usual(&keys).filter(|_| !chosen.symbols.is_empty())?].clone());
    }
    Some(chosen)
}

/// The fields that matter, and their values in the line that is being read.
pub(super) struct Fields {
    /// The case's, the message's and the level's, which may be empty, then the symbol's, then the time's.
    keys: Vec<String>,
    values: Vec<String>,
    first_time: usize,
    symbol: String,
    time: String,
}

impl Fields {
    pub fn new(options: &ReadOptions, leading: &[Record]) -> Self {
        let level = options.message.as_ref().and_then(|message| {
            let seen = keys(leading);
            // Serilog leaves the level out of ordinary lines, so the first ones may not show it.
            let unseen = || message.starts_with("@m").then(|| "@l".to_owned());
            LEVEL.usual(&seen).map(|key| seen[key].clone()).or_else(unseen)
        });
        let mut keys = [&options.case, &options.message, &level]
            .map(|key| key.clone().unwrap_or_default())
            .to_vec();
        keys.extend_from_slice(&options.symbols);
        let first_time = keys.len();
        if let Order::Columns(names) = &options.order {
            keys.extend_from_slice(names);
        }
        let values = vec![String::new(); keys.len()];
        Self { keys, values, first_time, symbol: String::new(), time: String::new() }
    }

    /// Whether a line's symbol is a template, and not the value of some fields.
    pub fn has_messages(&self) -> bool {
        self.first_time == 3
    }

    pub fn wants_any(&self) -> bool {
        self.keys.iter().any(|key| !key.is_empty())
    }

    #[inline]
    pub fn clear(&mut self) {
        self.values.iter_mut().for_each(String::clear);
    }

    /// The line's event. Its `text` stands in for a case or a message that has no field, and `time`
    /// likewise.
    #[inline]
    pub fn event<'a>(
        &'a mut self,
        line: u64,
        text: &'a str,
        time: &'a str,
        mark: Mark,
        report: &mut Report,
    ) -> Row<'a> {
        let (values, times) = self.values.split_at(self.first_time);
        let (case, message, level, parts) = (&values[0], &values[1], &values[2], &values[3..]);
        self.time.clear();
        self.time.extend(times.iter().flat_map(|part| [part, " "]));
        let case = if self.keys[0].is_empty() { text } else { case };
        let symbol = match parts {
            [] if message.is_empty() => text,
            [] if ERROR_LEVELS.iter().any(|name| name.eq_ignore_ascii_case(level)) => {
                self.symbol.clear();
                self.symbol.extend(["ERROR ", message.trim_start()]);
                &self.symbol
            }
            [] => message,
            _ if !case.is_empty() && parts.iter().all(String::is_empty) => {
                report.unreadable += 1;
                return Row::Skipped;
            }
            _ => compose(parts.iter().map(String::as_str), "", &mut self.symbol),
        };
        let time = if times.is_empty() { time } else { self.time.trim() };
        Row::Event(EventRow {
            line,
            case,
            symbol,
            time,
            start: "",
            typed: [None; 2],
            lifecycle: [""; 2],
            values: Vec::new(),
            mark,
        })
    }
}

impl Notes for Fields {
    #[inline]
    fn wants(&self, key: &str) -> bool {
        let mut rests = self.keys.iter().filter_map(|own| own.strip_prefix(key));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Of two fields with one key, the first counts.
    #[inline]
    fn note(&mut self, key: &str, value: &str) {
        for (own, slot) in self.keys.iter().zip(&mut self.values) {
            if own == key && slot.is_empty() {
                slot.push_str(value);
            }
        }
    }
}
