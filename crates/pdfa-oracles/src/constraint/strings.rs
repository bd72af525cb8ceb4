//! Regular expressions for the strings that have a `pattern` or a `format`.
//!
//! The parser's limit on nesting bounds each recursion here.

use outlines_core::json_schema::{FormatType, STRING_INNER};
use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};
use serde_json::{Value, json};

use super::path::{Keywords, Result, SchemaPath};

/// RFC 3339's `full-date`, with the days that each month has.
const DATE: &str = "(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])\
    |(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)\
    |(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)";
/// RFC 3339's `full-time`, which has a zone. A leap second is allowed in UTC only.
const TIME: &str = "(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\\.[0-9]+)?\
    (?:[Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])|23:59:60(?:\\.[0-9]+)?[Zz])";
const UUID4: &str = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";

/// The number of the group that marks [`any_character`]. The parser numbers groups from 1.
const ANY_CHARACTER: u32 = 0;

/// A string's schema, as outlines-core is to read it.
pub(super) fn rewrite(keywords: &Keywords, at: &SchemaPath) -> Result<Value> {
    let (least, most) = at.lengths(keywords, ["minLength", "maxLength"])?;
    let text = |keyword| {
        let text = keywords.get(keyword).map(|value| value.as_str());
        text.map(|text| text.ok_or_else(|| at.faulty(format!("`{keyword}` must be a string"))))
    };
    let (keyword, pattern) = match (text("pattern").transpose()?, text("format").transpose()?) {
        (None, None) if most == u64::MAX => return Ok(json!({"minLength": least})),
        (None, None) => return Ok(json!({"minLength": least, "maxLength": most})),
        (Some(_), Some(_)) => return Err(at.unsupported("format", " beside `pattern`")),
        (Some(pattern), None) => ("pattern", searched(pattern, at)?),
        (None, Some(name)) => {
            let others = ", except as date-time, date, time, uuid, uuid4, uri or email";
            ("format", format(name).ok_or_else(|| at.unsupported("format", others))?)
        }
    };
    let detail =
        " beside `minLength` or `maxLength`, unless just one of its parts varies in length";
    let pattern = within(pattern, least, most).ok_or_else(|| at.unsupported(keyword, detail))?;
    Ok(json!({"pattern": format!("(?:{})", inside_string(&pattern))}))
}

fn format(name: &str) -> Option<Hir> {
    let regex = match name {
        "date-time" => format!("{DATE}[Tt]{TIME}"),
        "date" => DATE.to_owned(),
        "time" => TIME.to_owned(),
        "uuid4" => UUID4.to_owned(),
        _ => FormatType::from_str(name)?.to_regex().trim_matches('"').replace(r"\\.", r"\."),
    };
    regex_syntax::parse(&regex).ok()
}

/// The whole strings in which a search finds a pattern, which is what JSON Schema means by it.
fn searched(pattern: &str, at: &SchemaPath) -> Result<Hir> {
    use regex_syntax::ast::ErrorKind::{UnsupportedBackreference, UnsupportedLookAround};

    let parsed = regex_syntax::parse(pattern).map_err(|error| match &error {
        regex_syntax::Error::Parse(cause)
            if matches!(cause.kind(), UnsupportedLookAround | UnsupportedBackreference) =>
        {
            at.unsupported("pattern", " with look-ahead, look-behind or a back-reference")
        }
        _ => at.faulty(error),
    })?;
    let looks = parsed.properties().look_set();
    let free = free_end(&parsed, Look::Start).and_then(|half| free_end(&half, Look::End));
    free.filter(|_| !looks.contains_anchor_line())
        .ok_or_else(|| at.unsupported("pattern", " with `^` or `$` anywhere but at its ends"))
}

/// Lets any text stand at the start, or at the end, of each alternative that lacks that `anchor`.
/// `None` if the anchor stands anywhere else.
fn free_end(pattern: &Hir, anchor: Look) -> Option<Hir> {
    let has_anchor = |part: &Hir| part.properties().look_set().contains(anchor);
    let is_start = anchor == Look::Start;
    if !has_anchor(pattern) {
        let sub = Box::new(any_character());
        let any = Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub });
        let pattern = pattern.clone();
        return Some(Hir::concat(if is_start { vec![any, pattern] } else { vec![pattern, any] }));
    }
    match pattern.kind() {
        HirKind::Look(_) => Some(pattern.clone()),
        HirKind::Capture(group) => free_end(&group.sub, anchor),
        HirKind::Alternation(parts) => {
            let parts = parts.iter().map(|part| free_end(part, anchor));
            Some(Hir::alternation(parts.collect::<Option<_>>()?))
        }
        HirKind::Concat(parts) => {
            let mut parts = parts.clone();
            let outer = if is_start { parts.remove(0) } else { parts.pop()? };
            let outer = free_end(&outer, anchor).filter(|_| !parts.iter().any(has_anchor))?;
            parts.insert(if is_start { 0 } else { parts.len() }, outer);
            Some(Hir::concat(parts))
        }
        _ => None,
    }
}

/// Any one character of a string. Unlike `.`, it may be written as an escape such as `\"`.
fn any_character() -> Hir {
    let sub = Box::new(regex_syntax::parse(".").expect("it is a pattern"));
    Hir::capture(Capture { index: ANY_CHARACTER, name: None, sub })
}

/// The fewest and the most characters in a match. `u64::MAX` is no limit.
fn lengths(pattern: &Hir) -> (u64, u64) {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => (0, 0),
        HirKind::Class(_) => (1, 1),
        HirKind::Literal(text) => {
            let count = String::from_utf8_lossy(&text.0).chars().count() as u64;
            (count, count)
        }
        HirKind::Capture(group) => lengths(&group.sub),
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            let ((least, most), max) = (lengths(sub), max.map_or(u64::MAX, u64::from));
            (least.saturating_mul((*min).into()), most.saturating_mul(max))
        }
        HirKind::Concat(parts) => (parts.iter().map(lengths))
            .fold((0, 0), |a, b| (a.0.saturating_add(b.0), a.1.saturating_add(b.1))),
        HirKind::Alternation(parts) => {
            parts.iter().map(lengths).fold((u64::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)))
        }
    }
}

/// The matches that have from `least` to `most` characters, if all do, or if their length varies
/// in only one repeated character, as that of `^#[a-z]+$` does.
fn within(pattern: Hir, least: u64, most: u64) -> Option<Hir> {
    let (shortest, longest) = lengths(&pattern);
    if least <= shortest && longest <= most {
        return Some(pattern);
    }
    let HirKind::Concat(mut parts) = pattern.into_kind() else { return None };
    let mut varying = parts.iter_mut().filter(|part| lengths(part).0 != lengths(part).1);
    let (Some(part), None) = (varying.next(), varying.next()) else { return None };
    let HirKind::Repetition(repeated) = part.kind() else { return None };
    let others = shortest.checked_sub(repeated.min.into())?;
    let (least, most) = (least.max(shortest), most.min(longest));
    if lengths(&repeated.sub) != (1, 1) || least > most {
        return None;
    }
    let min = (least - others).try_into().ok()?;
    let max = if most == u64::MAX { None } else { Some((most - others).try_into().ok()?) };
    *part = Hir::repetition(Repetition { min, max, ..repeated.clone() });
    Some(Hir::concat(parts))
}

/// A pattern as it stands between the quotes of a JSON string, where a `.` must not match the
/// closing quote.
fn inside_string(pattern: &Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(inside_string).collect();
    match pattern.kind() {
        HirKind::Literal(text) => {
            Hir::literal(escaped(&String::from_utf8_lossy(&text.0)).into_bytes())
        }
        HirKind::Class(class) => {
            let mut class = match class {
                Class::Unicode(class) => class.clone(),
                Class::Bytes(class) => class.to_unicode_class().unwrap_or(ClassUnicode::empty()),
            };
            let unfit = [('\0', '\x1f'), ('"', '"'), ('\\', '\\')];
            class.difference(&ClassUnicode::new(unfit.map(|(a, z)| ClassUnicodeRange::new(a, z))));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Look(Look::Start | Look::End) => Hir::empty(),
        HirKind::Repetition(repeated) => {
            Hir::repetition(Repetition { sub: inside_string(&repeated.sub).into(), ..*repeated })
        }
        HirKind::Capture(Capture { index: ANY_CHARACTER, .. }) => {
            regex_syntax::parse(STRING_INNER).expect("it is a pattern")
        }
        HirKind::Capture(group) => inside_string(&group.sub),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Look(_) => pattern.clone(),
    }
}

/// A text as JSON writes it, without the quotes.
pub(super) fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
