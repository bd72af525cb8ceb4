//! Decides which slots of a log are closed and which are quantities.
//!
//! What changes by the day anyway must stay open, or tomorrow's log would be full of alarms.

use super::{Closed, Code, Quantity, SlotTable, Usual, name_of, values_of};
use crate::Symbol;
use crate::anomaly::DEFAULT_FALSE_POSITIVE_RATE;
use crate::internal::{both, is_among};
use crate::job::checkpoint;
use crate::log::{Case, Log, Pace, Slot, Slots, Value};
use hashbrown::HashMap;

/// The fewest lines that a closed slot has.
const MIN_LINES: u32 = 30;
/// The most values that it has, and the most of those that are numbers.
const MAX_VALUES: usize = 64;
const MAX_NUMBERS: usize = 20;
/// A *stray* value came only once, or first came in the later half, or is no word or short code.
/// A closed slot may have a few, since a log has its faults: so many, on this share of its lines,
const MAX_STRAYS: (usize, f64) = (3, 0.02);
/// if it has this many lines for each of its values.
const LINES_A_VALUE: usize = 20;
/// A training log may be from one process on one host on one day. Then only a slot's name tells
/// that its value will change.
const CHANGING: &str = "pid ppid tid process thread goroutine worker host hostname machine server \
    node pod container instance build version revision generation commit hash release line lineno \
    date day month year hour minute timestamp uptime term epoch port id uid user customer account";
/// A [label](labels) is on at least this share of the lines.
const MOST: f64 = 0.9;
/// Such a word is no label, since the day that it changes is the day that something went wrong.
const SUCCESSES: &str = "- true false yes no none null ok success successful succeeded done complete \
    completed allow allowed accept accepted pass passed healthy up normal valid noerror";
/// A slot with such a name says how something went, whatever its codes look like.
const OUTCOMES: &str = "status result outcome sqlstate error errno exit rc dsn";
/// So does one with such a name, alone or after one of those: `exit_code`, but not `promo_code`.
const CODES: &str = "code level state class";
/// It is closed unless values that came only once are on more than this share of its lines.
const MAX_SINGLE_OUTCOMES: f64 = 0.03;
/// A dotted name is an event's, and no host's, if its last part ends in "ed" or is one of these.
const VERBS: &str =
    "paid sent done ok success start begin end finish complete create update delete";

/// The table for some cases of a log, in the log's order.
pub fn fit_slots<'a>(log: &Log, cases: impl Iterator<Item = Case<'a>> + Clone + Sync) -> SlotTable {
    let of_times =
        || (fit_waits(cases.clone()), Pace::of(cases.clone(), DEFAULT_FALSE_POSITIVE_RATE));
    let (values, (waits, pace)) = both(|| fit_values(log, cases.clone()), of_times);
    let in_seconds = log.report().has_dates && !waits.is_empty();
    SlotTable { values, waits, in_seconds, pace }
}

fn fit_values<'a>(log: &Log, cases: impl Iterator<Item = Case<'a>>) -> Vec<(u32, String, Usual)> {
    let (mut histories, mut lines) = (Histories::new(), vec![0; log.alphabet().len()]);
    for (number, case) in cases.enumerate() {
        add_values(&mut histories, case, number);
        case.symbols.iter().for_each(|&symbol| lines[symbol] += 1);
    }
    let name = |slot| name_of(slot, log.slots());
    let mut errors = vec![0; lines.len()];
    for ((symbol, _), history) in histories.extract_if(|key, _| name(key.1) == Slots::ERROR_FIELD) {
        errors[symbol] = history.lines;
    }
    let labels = labels(&histories, lines.iter().sum());
    let mut values = Vec::new();
    for ((symbol, slot), history) in histories {
        let usual = history.usual(name(slot), labels.contains(&slot));
        values.extend(usual.map(|usual| (symbol.index() as u32, name(slot).to_owned(), usual)));
    }
    if log.report().format.has_fields() || errors.iter().any(|&count| count > 0) {
        let each = lines.into_iter().zip(errors).zip(0..);
        values.extend(each.filter_map(|((lines, errors), symbol)| {
            Some((symbol, Slots::ERROR_FIELD.to_owned(), usual_errors(errors, lines)?))
        }));
    }
    values.sort_unstable_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    values
}

/// How usual a field for an error is, if so many of a symbol's lines have one.
fn usual_errors(errors: u32, lines: u32) -> Option<Usual> {
    let counts = [("absent", lines.saturating_sub(errors)), (Slots::PRESENT, errors)];
    let seen = counts.into_iter().filter(|entry| entry.1 > 0);
    let codes = seen.map(|(word, count)| (Code::Word(word.to_owned()), count));
    (lines >= MIN_LINES && errors < lines / 2).then(|| Usual::Closed(Closed(codes.collect())))
}

/// The slots that have one value on nearly all of a log's lines, whatever their symbols. Such a *label*
/// tells who wrote the log, as a region or a commit does, and not how a step went.
fn labels(histories: &Histories<'_>, all_lines: u32) -> Vec<Option<Slot>> {
    let mut by_slot: HashMap<_, Vec<&History<'_>>> = HashMap::new();
    histories.iter().for_each(|(key, history)| by_slot.entry(key.1).or_default().push(history));
    by_slot.retain(|_, histories| {
        let mut values = histories.iter().flat_map(|it| &it.kinds).map(|kind| kind.value);
        let lines: u32 = histories.iter().map(|history| history.lines).sum();
        let is_on_most = histories.len() > 1 && f64::from(lines) >= MOST * f64::from(all_lines);
        let first = values.next().filter(|&first| is_on_most && !may_mean_success(first));
        first.is_some_and(|first| values.all(|value| value == first))
    });
    by_slot.into_keys().collect()
}

/// Whether a value is one with which programs say that all went well.
fn may_mean_success(value: Value<'_>) -> bool {
    match value {
        Value::Number(number) => {
            number.fract() == 0.0 && matches!(number, 0.0..=1.0 | 200.0..=304.0)
        }
        Value::Text(text) => {
            word_and_status(text).is_some() || is_among(&text.to_lowercase(), SUCCESSES)
        }
    }
}

fn fit_waits<'a>(cases: impl Iterator<Item = Case<'a>>) -> Vec<(u32, u32, Quantity)> {
    let mut waits: HashMap<(Symbol, Symbol), Vec<f64>> = HashMap::new();
    let mut tick = f64::INFINITY;
    for case in cases {
        checkpoint();
        for (pair, wait) in case.symbols.windows(2).zip(case.waits()) {
            let Some(wait) = wait else { continue };
            tick = if wait > 0.0 { tick.min(wait) } else { tick };
            waits.entry((pair[0], pair[1])).or_default().push(wait.max(0.0));
        }
    }
    let waits = waits.into_iter().filter(|_| tick.is_finite()).filter_map(|((a, b), mut waits)| {
        Some((a.index() as u32, b.index() as u32, Quantity::new(&mut waits, tick)?))
    });
    let mut waits = Vec::from_iter(waits);
    waits.sort_unstable_by_key(|entry| (entry.0, entry.1));
    waits
}

/// The closed slots of a log, each as the name of its symbol and its own name.
pub(crate) fn closed_slots(log: &Log) -> Vec<[&str; 2]> {
    let names = |((symbol, slot), history): (_, History<'_>)| {
        let name = name_of(slot, log.slots());
        matches!(history.usual(name, false)?, Usual::Closed(_))
            .then(|| [log.alphabet().name(symbol), name])
    };
    let mut histories = Histories::new();
    log.cases().enumerate().for_each(|(number, case)| add_values(&mut histories, case, number));
    histories.into_iter().filter_map(names).collect()
}

type Histories<'a> = HashMap<(Symbol, Option<Slot>), History<'a>>;

/// Adds the values of the case with this number.
fn add_values<'a>(histories: &mut Histories<'a>, case: Case<'a>, number: usize) {
    checkpoint();
    for (step, &symbol) in case.symbols.iter().enumerate() {
        for (slot, value) in values_of(case, step) {
            histories.entry((symbol, slot)).or_default().add(value, number);
        }
    }
}

/// The values that one slot of one symbol has had.
#[derive(Default)]
struct History<'a> {
    lines: u32,
    /// The distinct values, until there are more than a closed slot may have.
    kinds: Vec<Kind<'a>>,
    /// The numbers among all the values, in order.
    numbers: Vec<f64>,
    /// The last value and its case; how often a line was in another case than the line before; and
    /// how often it had another value.
    last: Option<(Value<'a>, usize)>,
    new_cases: u32,
    changes: u32,
}

struct Kind<'a> {
    value: Value<'a>,
    lines: u32,
    /// How many lines came before its first.
    first: u32,
}

impl<'a> History<'a> {
    fn add(&mut self, value: Value<'a>, case: usize) {
        if let Value::Number(number) = value {
            if !number.is_finite() {
                return;
            }
            self.numbers.push(number);
        }
        if self.kinds.len() <= MAX_VALUES {
            match self.kinds.iter_mut().find(|kind| kind.value == value) {
                Some(kind) => kind.lines += 1,
                None => self.kinds.push(Kind { value, lines: 1, first: self.lines }),
            }
            if let Some(last) = self.last.replace((value, case)) {
                self.new_cases += u32::from(last.1 != case);
                self.changes += u32::from(last.0 != value);
            }
        }
        self.lines += 1;
    }

    /// What is usual in the slot with this name, or `None` if it is open.
    fn usual(mut self, name: &str, is_label: bool) -> Option<Usual> {
        let has_unit = [" (ms)", " (s)", " (bytes)"].iter().any(|unit| name.ends_with(unit));
        let [before, last] = last_words(name.trim_end_matches(" (ms)"));
        if is_among(&last, if has_unit { "uptime" } else { CHANGING }) && before != "per" {
            return None;
        }
        let is_outcome = is_among(&last, OUTCOMES)
            || is_among(&last, CODES) && (before.is_empty() || is_among(&before, OUTCOMES));
        if is_label && !is_outcome {
            return None;
        }
        if !has_unit && self.is_closed(is_outcome) {
            self.kinds.sort_by_key(|kind| std::cmp::Reverse(kind.lines));
            let values = self.kinds.iter().map(|kind| (Code::from(kind.value), kind.lines));
            return Some(Usual::Closed(Closed(values.collect())));
        }
        if self.numbers.len() < Quantity::MIN_VALUES
            || self.counts_upward(has_unit)
            || !has_unit && self.holds_ids()
        {
            return None;
        }
        let positive = self.numbers.iter().copied().filter(|&number| number > 0.0);
        let resolution = positive.fold(1.0, f64::min);
        Quantity::new(&mut self.numbers, resolution).map(Usual::Quantity)
    }

    fn is_closed(&self, is_outcome: bool) -> bool {
        let Self { lines, ref kinds, .. } = *self;
        let numbers = kinds.iter().filter(|kind| matches!(kind.value, Value::Number(_))).count();
        if lines < MIN_LINES || kinds.len() > MAX_VALUES || numbers > MAX_NUMBERS {
            return false;
        }
        let share = |kind: &Kind<'_>| f64::from(kind.lines) / f64::from(lines);
        // Values that take turns, as days do, change far less often than chance would have it.
        let by_chance = 1.0 - kinds.iter().map(|kind| share(kind).powi(2)).sum::<f64>();
        let take_turns = by_chance > 0.2
            && f64::from(self.changes) < 0.2 * by_chance * f64::from(self.new_cases);
        if is_outcome {
            let singles = kinds.iter().filter(|kind| kind.lines == 1);
            return singles.map(share).sum::<f64>() <= MAX_SINGLE_OUTCOMES && !take_turns;
        }
        if let [Kind { value: value @ Value::Number(only), .. }] = kinds[..] {
            // One day shows one number for a worker or a build too, but seldom one that means success.
            return may_mean_success(value) || only.fract() == 0.0 && only.abs() < 10.0;
        }
        let is_stray =
            |kind: &&Kind<'_>| kind.lines == 1 || kind.first > lines / 2 || !is_code(kind.value);
        let strays: Vec<_> = kinds.iter().filter(is_stray).map(share).collect();
        let has_few_strays = strays.len() <= MAX_STRAYS.0
            && strays.iter().sum::<f64>() <= MAX_STRAYS.1
            && lines as usize >= LINES_A_VALUE * kinds.len();
        (strays.is_empty() || has_few_strays) && !take_turns
    }

    /// How often a number is greater than the one before, and how often it is less.
    fn rises_and_falls(&self) -> [usize; 2] {
        [f64::lt, f64::gt]
            .map(|is| self.numbers.windows(2).filter(|pair| is(&pair[0], &pair[1])).count())
    }

    /// Whether its numbers are a counter's or a clock's, and so will be greater tomorrow. An amount
    /// with a unit may creep upward without being one.
    fn counts_upward(&self, has_unit: bool) -> bool {
        let [rises, falls] = self.rises_and_falls();
        let (earlier, later) = self.numbers.split_at(self.numbers.len() / 2);
        let record = earlier.iter().copied().fold(f64::MIN, f64::max);
        let records = later.iter().filter(|&&number| number > record).count();
        rises > 2 * falls + 1 || !has_unit && 4 * records > later.len()
    }

    /// Whether its numbers name things: they keep to one for long, or are a few long ones that come
    /// again and again. A count that is mostly 0 or 1 does not.
    fn holds_ids(&self) -> bool {
        let (numbers, [rises, falls]) = (&self.numbers, self.rises_and_falls());
        let small = numbers.iter().filter(|number| number.abs() <= 1.0).count();
        let are_few = self.kinds.len() <= MAX_VALUES.min(numbers.len() / 5);
        2 * (rises + falls) < numbers.len() && 2 * small < numbers.len()
            || are_few && numbers[..numbers.len() / 2].iter().all(|&number| number >= 1_000.0)
    }
}

/// The parts of a word that is joined to a status, as in a proxy's `TCP_MISS/200`.
fn word_and_status(text: &str) -> Option<(&str, f64)> {
    let (word, status) = text.split_once('/').filter(|it| !it.0.is_empty() && it.1.len() == 3)?;
    Some((word, status.parse::<u16>().ok()?.into()))
}

/// Whether a value is a word, an event's dotted name, or a whole number of up to three digits.
fn is_code(value: Value<'_>) -> bool {
    match value {
        Value::Number(number) => number.fract() == 0.0 && number.abs() < 1_000.0,
        Value::Text(text) => {
            let text = word_and_status(text).map_or(text, |(word, _)| word);
            let is_verb = |last: &str| last.ends_with("ed") || is_among(last, VERBS);
            text.len() <= 60
                && text.chars().all(|c| c.is_alphabetic() || "_-/. ".contains(c))
                && text.rsplit_once('.').is_none_or(|(_, last)| is_verb(last))
        }
    }
}

/// The last two words of a name in lower case, of which the first may be empty. Those of
/// `process.exitCode` are "exit" and "code". `hostName` and `build_number` end in "host" and "build".
fn last_words(name: &str) -> [String; 2] {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((after_lower && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_lowercase();
    }
    let mut words = spaced.split_whitespace().filter(|word| !is_among(word, "name number num"));
    let [last, before] = [(); 2].map(|()| words.next_back().unwrap_or_default().to_owned());
    [before, last]
}
