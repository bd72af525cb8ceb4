//! The named values of a line of JSON or logfmt, and which of them holds what.

use std::ops::Range;

use hashbrown::HashSet;

use crate::log::Report;
use crate::templates::{ERROR, Level};
use crate::traces::logs::columns::{
    CASE, FIRST_LEVEL, LEVEL, MESSAGE, OTHER_MESSAGE, Role, SYMBOL, TIME, time_columns,
};
use crate::traces::logs::events::{EventRow, Mark, Raw, Row, compose};
use crate::traces::logs::templater;
use crate::traces::logs::time::dates;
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

/// The options with every field named, as the first lines spell it. There are none if nothing says
/// how to cut the log. With no symbol and no message, whole lines are the messages.
pub(super) fn choose(records: &[Record], plan: &Plan) -> Option<ReadOptions> {
    let (format, options) = (plan.format, &plan.options);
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
    let mut has_usual_symbol = !options.symbols.is_empty();
    if options.symbols.is_empty() && options.message.is_none() {
        let symbol =
            SYMBOL.usual(&keys).filter(|&key| 10 * values(key).count() >= 9 * records.len());
        has_usual_symbol = symbol.is_some();
        // A model that was learned from messages has saved their field.
        let has_level = LEVEL.usual(&keys).is_some();
        let is_symbol =
            |&key: &usize| plan.purpose.is_for_model || !is_free_text(values(key), has_level);
        let other = || {
            let inner = Vec::from_iter(keys.iter().map(|key| last_part(key).to_owned()));
            let is_common = |&key: &usize| 2 * values(key).count() > records.len();
            let found = MESSAGE.usual(&inner).filter(is_common).or(OTHER_MESSAGE.usual(&inner));
            found.filter(|_| format == Format::JsonEvents && !plan.edition().is_first())
        };
        match symbol.filter(is_symbol) {
            Some(key) => chosen.symbols.push(keys[key].clone()),
            None => {
                let message = MESSAGE.usual(&keys).or(symbol).or_else(other);
                chosen.message = message.map(|key| keys[key].clone());
            }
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
        chosen.case = Some(keys[CASE.usual(&keys).filter(|_| has_usual_symbol)?].clone());
    }
    Some(chosen)
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or_default()
}

/// Whether the values of a field such as `event` are sentences: they have spaces, and either their
/// digits multiply them or a logger wrote them, with a level.
fn is_free_text<'a>(values: impl Iterator<Item = &'a str>, has_level: bool) -> bool {
    let sentences: HashSet<_> = values.filter(|value| value.contains(' ')).collect();
    let without_digits = |text: &&str| text.replace(|c: char| c.is_ascii_digit(), "");
    let wordings: HashSet<_> = sentences.iter().map(without_digits).collect();
    sentences.len() > wordings.len() + 50 || (has_level && !sentences.is_empty())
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
}

impl Others {
    #[inline]
    fn add(&mut self, key: &str, value: &str) {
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
        let level = level.filter(|_| has_fields).map(|key| seen[key].clone()).or(unseen);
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
            raw.level = Level::of_field(&self.keys[2], level);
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
        if let Some(Others { text, pairs, .. }) = &self.others {
            values.extend(pairs.iter().cloned().map(|[key, value]| (&text[key], &text[value])));
            let level = raw.level.filter(|_| !parts.is_empty());
            values.extend(level.map(|level| (templater::LEVEL, level.name())));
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
