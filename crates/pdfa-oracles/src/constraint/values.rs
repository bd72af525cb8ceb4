//! Regular expressions for the JSON values that outlines-core would get wrong: numbers in a range,
//! strings that match a pattern, and the keys in a constant.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};
use serde_json::Value;

/// The numbers from `low` to `high`, where `None` is no limit. The range is not empty.
pub(super) fn numbers(low: Option<i64>, high: Option<i64>, fractions: bool) -> String {
    let magnitudes = |low: u64, high: Option<u64>| match (fractions, high) {
        (false, _) => naturals(low, high),
        (true, None) => format!(r"{}(\.[0-9]+)?", naturals(low, None)),
        (true, Some(high)) if high == low => format!(r"{high}(\.0+)?"),
        (true, Some(high)) => {
            format!(r"({}(\.[0-9]+)?|{high}(\.0+)?)", naturals(low, Some(high - 1)))
        }
    };
    let mut parts = Vec::new();
    if high.is_none_or(|high| high >= 0) {
        parts.push(magnitudes(low.unwrap_or(0).max(0).unsigned_abs(), high.map(i64::unsigned_abs)));
    }
    if low.is_none_or(|low| low < 0) {
        let nearest = high.unwrap_or(0).min(if fractions { 0 } else { -1 }).unsigned_abs();
        parts.push(format!("-{}", magnitudes(nearest, low.map(i64::unsigned_abs))));
    }
    format!("({})", parts.join("|"))
}

/// The whole numbers from `low` to `high`, as blocks of a stem and some free digits.
fn naturals(low: u64, high: Option<u64>) -> String {
    let digits = low.to_string().len() as u32;
    let last = high.map_or(10u128.pow(digits) - 1, u128::from);
    let (mut next, mut blocks) = (u128::from(low), Vec::new());
    while next <= last {
        let fits = |size: u128| next > 0 && next % size == 0 && next + size - 1 <= last;
        let free = (1..).take_while(|&free| fits(10u128.pow(free))).last().unwrap_or(0);
        blocks.push(format!("{}[0-9]{{{free}}}", next / 10u128.pow(free)));
        next += 10u128.pow(free);
    }
    blocks.extend(high.is_none().then(|| format!("[1-9][0-9]{{{digits},}}")));
    format!("({})", blocks.join("|"))
}

/// A pattern as it stands between the quotes of a JSON string, where a `.` must not match the
/// closing quote. The parser's limit on nesting bounds the recursion.
pub(super) fn inside_string(pattern: &Hir) -> Hir {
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
        HirKind::Capture(group) => inside_string(&group.sub),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Look(_) => pattern.clone(),
    }
}

/// A constant with its keys escaped, since outlines-core puts them in the expression as they are.
/// The JSON parser's limit on nesting bounds the recursion.
pub(super) fn with_escaped_keys(constant: &Value) -> Value {
    match constant {
        Value::Array(items) => items.iter().map(with_escaped_keys).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| (literal(&escaped(key)), with_escaped_keys(value)))
            .collect(),
        _ => constant.clone(),
    }
}

/// An expression for just this text. `regex_syntax::escape` would also escape harmless characters
/// such as `-`, and a cache file is accepted only under the very expression that it was made with.
fn literal(text: &str) -> String {
    let guard = |c| r"\.+*?()|[{^$".contains(c).then_some('\\');
    text.chars().flat_map(|c| guard(c).into_iter().chain([c])).collect()
}

/// A text as JSON writes it, without the quotes.
pub(super) fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
