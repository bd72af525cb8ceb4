//! The named values of a line of JSON or logfmt.

use std::ops::Range;

use crate::log::{Report, Slots};
use crate::templates::{ERROR, Level};
use crate::traces::logs::columns::{FIRST_LEVEL, LEVEL, TIME};
use crate::traces::logs::events::{EventRow, Mark, Raw, Row, compose};
use crate::traces::logs::templater;
use crate::traces::source::Plan;
use crate::traces::{Format, Order, ReadOptions};

/// How many of the first lines show which fields there are, and how many fields are looked at.
pub(super) const LEADING_LINES: usize = 1_000;
const MAX_KEYS: usize = 200;
/// Fields that lie deeper inside others are read only if they are asked for.
const MAX_DEPTH: usize = 16;

/// The levels of error and worse, for a model of the first edition.
const FIRST_ERRORS: &str =
    "error err eror severe fatal crit critical alert emerg emergency panic dpanic 50 60";

/// The message of a JSON event that lacks its log's field for one.
const NO_MESSAGE: &str = "(no message)";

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

/// The fields that matter, and their values in the line that is being read.
pub(super) struct Fields {
    /// The case's, the message's and the level's, which may be empty, then the symbol's, then the time's.
    keys: Vec<String>,
    values: Vec<String>,
    first_time: usize,
    symbol: String,
    time: String,
    /// The line's other fields, if they are wanted as its values.
    others: Option<Others>,
    is_json: bool,
    is_first_edition: bool,
}

#[derive(Default)]
struct Others {
    text: String,
    /// Where each key and its value stand in the text.
    pairs: Vec<[Range<usize>; 2]>,
    /// The keys of times, which are no values.
    times: Vec<String>,
    has_error: bool,
}

/// Whether a field with no usual name has the level: a level's word on nearly all lines, and mostly a mild one.
fn holds_levels(key: &str, records: &[Record]) -> bool {
    let values = records.iter().filter_map(|record| record.iter().find(|pair| pair.0 == key));
    let levels: Vec<_> = values.filter_map(|pair| Level::of_word(&pair.1)).collect();
    let mild = levels.iter().filter(|&&level| level <= Level::Info).count();
    10 * levels.len() >= 9 * records.len() && 2 * mild > records.len()
}

/// Whether a field holds an error. Many loggers add one to an ordinary message at an ordinary level.
#[inline]
fn holds_error(key: &str, value: &str) -> bool {
    const KEYS: [&str; 15] = [
        "@x",
        "err",
        "errMsg",
        "err_msg",
        "error",
        "error_msg",
        "errors",
        "error_message",
        "errorMessage",
        "exc_info",
        "exception",
        "stack_trace",
        "stacktrace",
        "thrown",
        "traceback",
    ];
    const NOTHING: [&str; 10] = ["", "-", "0", "[]", "{}", "<nil>", "nil", "null", "none", "false"];
    let is_among = |text: &str, all: &[&str]| all.iter().any(|it| it.eq_ignore_ascii_case(text));
    key.split('.').any(|part| is_among(part, &KEYS)) && !is_among(value, &NOTHING)
}

impl Others {
    #[inline]
    fn add(&mut self, key: &str, value: &str) {
        self.has_error |= holds_error(key, value);
        // Journald starts the keys of its own bookkeeping with two underscores.
        let is_value = !value.starts_with('[') && !key.starts_with("__");
        if is_value && self.pairs.len() < MAX_KEYS && !self.times.iter().any(|time| time == key) {
            let start = self.text.len();
            self.text.extend([key, value]);
            self.pairs.push([start..start + key.len(), start + key.len()..self.text.len()]);
        }
    }
}

impl Fields {
    pub fn new(options: &ReadOptions, leading: &[Record], plan: &Plan) -> Self {
        let (seen, is_first_edition) = (keys(leading), plan.edition().is_first());
        // In a whole line that is a message, the template takes care of the level and the values.
        let has_fields = options.message.is_some() || !options.symbols.is_empty();
        let level = if is_first_edition { FIRST_LEVEL } else { LEVEL }.usual(&seen);
        // Serilog leaves the level out of ordinary lines, so the first ones may not show it.
        let unseen =
            options.message.as_ref().filter(|it| it.starts_with("@m")).map(|_| "@l".into());
        let by_values = || seen.iter().find(|key| !is_first_edition && holds_levels(key, leading));
        let level = level.map(|key| &seen[key]).or_else(by_values);
        let level = level.filter(|_| has_fields).cloned().or(unseen);
        let is_time = |key: &String| TIME.usual(std::slice::from_ref(key)).is_some();
        let others = Others {
            times: seen.iter().filter(|key| is_time(key)).cloned().collect(),
            ..Others::default()
        };
        let mut keys = [&options.case, &options.message, &level]
            .map(|key| key.clone().unwrap_or_default())
            .to_vec();
        keys.extend_from_slice(&options.symbols);
        let first_time = keys.len();
        if let Order::Columns(names) = &options.order {
            keys.extend_from_slice(names);
        }
        let values = vec![String::new(); keys.len()];
        Self {
            keys,
            values,
            first_time,
            symbol: String::new(),
            time: String::new(),
            others: (has_fields && plan.keeps_values()).then_some(others),
            is_json: plan.format == Format::JsonEvents,
            is_first_edition,
        }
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
        if let Some(others) = &mut self.others {
            others.text.clear();
            others.pairs.clear();
            others.has_error = false;
        }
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
        let mut raw = Raw { text, ..Raw::default() };
        if !self.is_first_edition {
            raw.level = Level::of_field(&self.keys[2], level.trim());
        }
        let symbol = match parts {
            [] if message.is_empty() && self.is_json && !self.is_first_edition => NO_MESSAGE,
            [] if message.is_empty() => {
                raw.time = time;
                text
            }
            [] if self.is_first_edition => {
                let is_error = FIRST_ERRORS.split(' ').any(|name| name.eq_ignore_ascii_case(level));
                self.symbol.clear();
                self.symbol.extend([if is_error { ERROR } else { "" }, message.trim_start()]);
                &self.symbol
            }
            // Journald writes a message that has colours as a list of its bytes.
            [] if message.starts_with('[')
                && self.keys[1] == "MESSAGE"
                && let Ok(bytes) = serde_json::from_str::<Vec<u8>>(message) =>
            {
                self.symbol = String::from_utf8_lossy(&bytes).into_owned();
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
        let mut values = Vec::new();
        if let Some(Others { text, pairs, has_error, .. }) = &self.others {
            values.extend(pairs.iter().cloned().map(|[key, value]| (&text[key], &text[value])));
            values.extend(has_error.then_some((Slots::ERROR_FIELD, Slots::PRESENT)));
            // The templater gives a message its level, if that is a usual one.
            if raw.level.is_none() || !parts.is_empty() {
                values.push((templater::LEVEL, raw.level.map_or(level.as_str(), |it| it.name())));
            }
        }
        Row::Event(EventRow {
            line,
            case,
            symbol,
            time,
            start: "",
            typed: [None; 2],
            lifecycle: [""; 2],
            values,
            raw,
            mark,
        })
    }
}

impl Notes for Fields {
    #[inline]
    fn wants(&self, key: &str) -> bool {
        let mut rests = self.keys.iter().filter_map(|own| own.strip_prefix(key));
        let is_shallow = || key.len() < MAX_DEPTH || key.matches('.').count() < MAX_DEPTH;
        (self.others.is_some() && is_shallow())
            || rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Of two fields with one key, the first counts.
    #[inline]
    fn note(&mut self, key: &str, value: &str) {
        let mut is_other = true;
        for (own, slot) in self.keys.iter().zip(&mut self.values) {
            is_other &= own != key;
            if own == key && slot.is_empty() {
                slot.push_str(value);
            }
        }
        if let Some(others) = self.others.as_mut().filter(|_| is_other) {
            others.add(key, value);
        }
    }
}
