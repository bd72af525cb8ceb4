//! Which of the fields of JSON or logfmt holds the case, the message and the time.

use hashbrown::HashSet;

use super::fields::{Record, keys};
use crate::traces::logs::columns::{
    CASE, LEVEL, MESSAGE, OTHER_MESSAGE, Role, SYMBOL, TIME, date_and_time,
};
use crate::traces::logs::time::dates;
use crate::traces::logs::time::stamp::{Kind, Stamp};
use crate::traces::source::Plan;
use crate::traces::{Format, Order, ReadOptions};

/// So many lines show what a field is like.
const MANY_LINES: usize = 30;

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
        let inner = Vec::from_iter(keys.iter().map(|key| last_part(key).to_owned()));
        let is_common = |&key: &usize| 2 * values(key).count() > records.len();
        let has_others = format == Format::JsonEvents && !plan.edition().is_first();
        let other = OTHER_MESSAGE.usual(&inner).filter(|_| has_others);
        let nested = || MESSAGE.usual(&inner).filter(|key| has_others && is_common(key));
        // A web server may give every request one message, and say the rest in fields.
        let says_nothing = |key: usize| {
            let first = values(key).next();
            let alike = values(key).filter(|&value| Some(value) == first).count();
            10 * alike > 9 * records.len().max(MANY_LINES)
        };
        match symbol.filter(is_symbol) {
            Some(key) => chosen.symbols.push(keys[key].clone()),
            None => {
                let usual = MESSAGE.usual(&keys).or(symbol).or_else(nested);
                let is_better = |key: &usize| is_common(key) && usual.is_some_and(says_nothing);
                let message = other.filter(is_better).or(usual).or(other);
                chosen.message = message.map(|key| keys[key].clone());
            }
        }
    }
    if options.order == Order::Usual {
        let usual = date_and_time(&keys).unwrap_or_else(|| Vec::from_iter(TIME.usual(&keys)));
        let is_time = |&key: &usize| {
            let readable = values(key).filter(|time| dates::parse(time).is_some());
            options.time_format.is_some() || 2 * readable.count() > values(key).count()
        };
        chosen.order = match usual.first().filter(|key| is_time(key)) {
            Some(_) => Order::Columns(usual.iter().map(|&key| keys[key].clone()).collect()),
            None if chosen.message.is_some()
                && let Some(key) =
                    (0..keys.len()).find(|&key| is_clock(values(key), records.len())) =>
            {
                Order::Columns(vec![keys[key].clone()])
            }
            None => Order::File,
        };
    }
    if !is_cut {
        // Only events that name their symbols are an event log, whose usual names can be trusted.
        chosen.case = Some(keys[CASE.usual(&keys).filter(|_| has_usual_symbol)?].clone());
    }
    Some(chosen)
}

/// Whether a field with no usual name is the time of its lines: all have a date there, and those rise.
fn is_clock<'a>(values: impl Iterator<Item = &'a str>, lines: usize) -> bool {
    let is_dated = |(stamp, kind): &(Stamp, Kind)| {
        matches!(kind, Kind::Local | Kind::Zoned) && stamp.open_date.is_none()
    };
    let dates = values.map_while(|value| dates::parse(value).filter(is_dated));
    let times: Vec<_> = dates.map(|(stamp, _)| stamp.time()).collect();
    times.len() == lines && lines >= MANY_LINES && times.is_sorted() && times.first() < times.last()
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
