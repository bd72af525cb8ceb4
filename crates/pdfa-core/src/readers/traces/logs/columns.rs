//! Which of a table's columns, or of an event's fields, holds what.

use hashbrown::{HashMap, HashSet};

use crate::internal::counted;
use crate::traces::error::{Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::rows::words::letters;
use crate::traces::source::Guesses;
use crate::traces::{Order, ReadOptions, Window};

const LISTED_HEADINGS: usize = 40;

/// What a column is for, and its usual names, as [`letters`] gives them or with an `@`. A name
/// in an earlier group wins; two in one group are ambiguous.
pub(super) struct Role {
    setting: Setting,
    names: &'static [&'static str],
}

pub(super) const CASE: Role = Role {
    setting: Setting::Case,
    names: &[
        "caseconceptname",
        "case caseid casename casenumber caseno casekey",
        "traceid trace sessionid session blockid sequenceid",
        "id",
    ],
};

pub(super) const SYMBOL: Role = Role {
    setting: Setting::Symbol,
    names: &[
        "conceptname",
        "activity activityname symbol symb",
        "event eventname eventtype action task",
    ],
};

pub(super) const TIME: Role = Role {
    setting: Setting::Time,
    names: &[
        "timetimestamp",
        "timestamp",
        "time date datetime ts eventtime eventdate eventtimestamp start starttime startdate \
         starttimestamp end endtime enddate endtimestamp complete completetime completetimestamp",
        "realtimetimestamp timeunixnano asctime timemillis instantepochsecond",
        "@t",
    ],
};

pub(super) const START: Role = Role {
    setting: Setting::Time,
    names: &["starttimestamp timestart timestampstart startdatetime startts startedat starttime \
         startdate start started begin begintime"],
};

pub(super) const END: Role = Role {
    setting: Setting::Time,
    names: &[
        "endtimestamp completetimestamp timeend timecomplete timestampend enddatetime endts endedat \
         completedat finishedat endtime completetime completiontime finishtime enddate completedate \
         end ended complete completed finish finished",
    ],
};

pub(super) const VALUE: Role = Role { setting: Setting::Value, names: &[] };

pub(super) const MESSAGE: Role = Role {
    setting: Setting::Message,
    names: &["message", "msg", "content", "log", "body", "text", "@mt", "@m"],
};

/// What else a raw log may call its message. A web server's log has only its requests.
pub(super) const OTHER_MESSAGE: Role = Role {
    setting: Setting::Message,
    names: &[
        "messagetemplate renderedmessage textpayload shortmessage",
        "request requestline",
        "route",
        "path requestpath",
        "uri requesturi url",
    ],
};

pub(super) const LEVEL: Role = Role {
    setting: Setting::Message,
    names: &[
        "levelname",
        "level",
        "severity",
        "lvl",
        "loglevel",
        "@l",
        "severitytext",
        "severitynumber levelno PRIORITY",
    ],
};

/// The levels' fields for a model of the first [edition](crate::automaton::reading::Edition).
pub(super) const FIRST_LEVEL: Role = Role { names: LEVEL.names.split_at(6).0, ..LEVEL };

pub(super) const TRACE: Role = Role { setting: Setting::Trace, names: &[] };

pub(super) const COUNT: Role =
    Role { setting: Setting::Trace, names: &["count", "countstar frequency"] };

pub(super) const TRANSITION: Role =
    Role { setting: Setting::Symbol, names: &["lifecycletransition", "lifecycle lifecycleid"] };

pub(super) const INSTANCE: Role = Role {
    setting: Setting::Symbol,
    names: &["conceptinstance activityinstance activityinstanceid"],
};

impl Role {
    /// The columns that it may be: those that `named` stands for, or else its usual ones.
    pub fn candidates(&self, headings: &[String], named: Option<&str>) -> Vec<usize> {
        let having = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..headings.len()).filter(|&column| test(&headings[column])).collect()
        };
        let among = |names: &str| {
            having(&|heading| {
                let plain = letters(heading);
                !plain.is_empty() && names.split(' ').any(|name| name == plain || name == heading)
            })
        };
        let groups = match named {
            Some(name) if let Some(column) = number(name) => {
                vec![(column..headings.len()).take(1).collect(), having(&|heading| heading == name)]
            }
            Some(name) => vec![having(&|heading| heading == name.trim()), among(&letters(name))],
            None => self.names.iter().map(|names| among(names)).collect(),
        };
        groups.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
    }

    /// Whether a key is one of its usual names.
    pub fn has_name(&self, key: &str) -> bool {
        let plain = letters(key);
        self.names.iter().any(|names| names.split(' ').any(|name| name == plain))
    }

    /// The first column with its best usual name.
    pub fn usual(&self, headings: &[String]) -> Option<usize> {
        self.candidates(headings, None).first().copied()
    }

    /// The one column that it is.
    pub fn column(&self, headings: &[String], named: Option<&str>) -> Result<usize, TraceError> {
        let (what, all) = (self.setting.name(), list(headings.iter()));
        let error = match (&self.candidates(headings, named)[..], named) {
            ([column], _) => return Ok(*column),
            ([], Some(name)) => malformed(format!(
                "there is no column {} for the {what}; the first row has {all}",
                quote(name)
            )),
            ([], None) => ambiguous(format!(
                "no column has a usual name for the {what}; the first row has {all}"
            )),
            (columns, _) => ambiguous(format!(
                "the {what} may be in any of the columns {}",
                list(columns.iter().map(|&column| &headings[column]))
            )),
        };
        Err(error.or_set(self.setting, "", "names it, by its heading or by its number from 1"))
    }

    /// The column for each of these names.
    pub fn columns(&self, headings: &[String], names: &[String]) -> Result<Vec<usize>, TraceError> {
        names.iter().map(|name| self.column(headings, Some(name))).collect()
    }
}

/// Whether a table has every column that the options name for its cases, symbols and times.
pub(super) fn has_named(headings: &[String], options: &ReadOptions) -> bool {
    let time = if let Order::Columns(time) = &options.order { &time[..] } else { &[] };
    let mut names = options.case.iter().chain(&options.symbols).chain(time);
    names.all(|name| !VALUE.candidates(headings, Some(name)).is_empty())
}

/// The index of the column that a number stands for.
pub(super) fn number(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

fn list<'a>(headings: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = if headings.len() > LISTED_HEADINGS { ", …" } else { "" };
    let quoted: Vec<_> = headings.take(LISTED_HEADINGS).map(|heading| quote(heading)).collect();
    quoted.join(", ") + more
}

/// The columns that are called `date` and `time`, unless another has a better name for the time.
pub(super) fn date_and_time(headings: &[String]) -> Option<Vec<usize>> {
    let usual = TIME.candidates(headings, None);
    let called = |name| usual.iter().copied().find(|&at| letters(&headings[at]) == name);
    Some(vec![called("date")?, called("time")?])
}

/// The columns that together give the time. With none, the file's order holds.
pub(super) fn time_columns(headings: &[String], order: &Order) -> Result<Vec<usize>, TraceError> {
    let usual = TIME.candidates(headings, None);
    match (order, &usual[..], date_and_time(headings)) {
        (Order::File, ..) | (Order::Usual, [], _) => Ok(Vec::new()),
        (Order::Usual, [_, _], Some(both)) => Ok(both),
        (Order::Usual, ..) => Ok(vec![TIME.column(headings, None)?]),
        (Order::Columns(names), ..) => TIME.columns(headings, names),
    }
}

/// A table's columns for when an activity started, if it has those, and for when it ended or
/// happened.
pub(super) fn start_and_time(
    headings: &[String],
    options: &ReadOptions,
) -> Result<[Vec<usize>; 2], TraceError> {
    // Each is one column, or a date and then a time of day.
    let [start, end] = [START, END].map(|role| {
        let columns = role.candidates(headings, None);
        let ending =
            |word| columns.iter().copied().find(|&at| letters(&headings[at]).ends_with(word));
        match (&columns[..], ending("date").zip(ending("time"))) {
            ([_], _) => columns,
            ([_, _], Some((date, time))) => vec![date, time],
            _ => Vec::new(),
        }
    });
    let has_both = !start.is_empty() && start.len() == end.len();
    let is_one_of_them = |column: &usize| start.contains(column) || end.contains(column);
    if has_both
        && options.order == Order::Usual
        && TIME.candidates(headings, None).iter().all(is_one_of_them)
    {
        return Ok([start, end]);
    }
    Ok(match time_columns(headings, &options.order)? {
        // A map puts activities in the order of their starts in any case.
        time if time == start && has_both && options.for_map => [start, end],
        time if time == start || time.len() != start.len() => [Vec::new(), time],
        time => [start, time],
    })
}

/// Where a log has what, for a summary. `chosen` names every column that is used. With none for
/// the time, the rows are `otherwise`.
pub(super) fn layout(chosen: &ReadOptions, otherwise: &str) -> String {
    let cases = match (chosen.window, &chosen.case_pattern) {
        (Some(Window::Events(size)), _) => format!("windows of {}", counted(size, "event")),
        (Some(Window::Milliseconds(size)), _) => {
            format!("windows of {} s", size.get() as f64 / 1e3)
        }
        (None, Some(pattern)) => format!("cases by the pattern `{pattern}`"),
        (None, None) => format!("case {:?}", chosen.case.as_deref().unwrap_or_default()),
    };
    let symbols = match &chosen.message {
        Some(message) => format!("templates of {message:?}"),
        None if chosen.symbols.is_empty() => "templates of whole lines".to_owned(),
        None => format!("symbol {:?}", chosen.symbols.join("+")),
    };
    match &chosen.order {
        Order::Columns(time) => format!("{cases}, {symbols}, time {:?}", time.join(" ")),
        _ => format!("{cases}, {symbols}, {otherwise}"),
    }
}

/// The columns that were `chosen` without being `asked` for.
pub(super) fn guesses(
    asked: &ReadOptions,
    chosen: &ReadOptions,
    other_case: Option<String>,
) -> Guesses {
    Guesses {
        case: chosen.case.clone().filter(|_| asked.case.is_none()),
        other_case: other_case.filter(|_| asked.case.is_none()),
        symbol: chosen.symbols.first().cloned().filter(|_| asked.symbols.is_empty()),
    }
}

/// Of some named values from so many rows, the name whose values look most like the ids of sessions:
/// they are in many rows, there are many of them, and yet they recur.
pub(super) fn likeliest_id<'a>(
    values: impl Iterator<Item = (String, &'a str)>,
    rows: usize,
) -> Option<String> {
    let mut by_name: HashMap<String, (usize, HashSet<&str>)> = HashMap::new();
    for (name, value) in
        values.filter(|(_, value)| !value.is_empty() && !value.contains([' ', ':']))
    {
        let (count, distinct) = by_name.entry(name).or_default();
        *count += 1;
        distinct.insert(value);
    }
    let scores = by_name.into_iter().filter_map(|(name, (count, distinct))| {
        let lower = name.to_lowercase();
        let is_named_so = ["id", "req", "sess", "trace", "case", "job", "txn"]
            .iter()
            .any(|part| lower.contains(part));
        let is_numbered = distinct.iter().any(|value| value.contains(|c: char| c.is_ascii_digit()));
        let recurs = distinct.len() > 1 && 10 * distinct.len() <= 9 * count;
        let score =
            count as f64 * (distinct.len() as f64).ln() * if is_named_so { 3.0 } else { 1.0 };
        (recurs && 5 * count >= rows && (is_named_so || is_numbered)).then_some((score, name))
    });
    scores.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1))).map(|(_, name)| name)
}
