//! The white space between the parts of a JSON text.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::path::Result;
use super::{ConstraintError, DEFAULT_WHITESPACE};

/// What outlines-core is told to write for white space. A schema's own text cannot put it in the
/// expression, since JSON escapes control characters.
pub(super) const MARK: &str = "\u{1}";

/// Replaces each [`MARK`] in an expression with `space`.
pub(super) fn fill_in(regex: &str, space: &str) -> Result<String> {
    if space == DEFAULT_WHITESPACE {
        return Ok(regex.replace(MARK, space));
    }
    let parsed = regex_syntax::parse(space).map_err(|error| error.to_string());
    let space = parsed.and_then(|it| narrowed(&it).ok_or(format!("`{space}` matches other text")));
    let space = space.map_err(ConstraintError::Whitespace)?;
    // Outlines alone allows none before the comma in an array.
    let regex = regex.replace(&format!("(,{MARK}"), &format!("({MARK},{MARK}"));
    Ok(regex.replace(MARK, &format!("(?:{space})")))
}

/// The pattern with only the four characters that JSON takes for white space, where `\s` has more.
/// `None` if it matches what is no white space at all. The parser's limit bounds the recursion.
fn narrowed(pattern: &Hir) -> Option<Hir> {
    const IN_JSON: [char; 4] = [' ', '\t', '\n', '\r'];
    let each = |parts: &[Hir]| parts.iter().map(narrowed).collect::<Option<_>>();
    match pattern.kind() {
        HirKind::Empty => Some(Hir::empty()),
        HirKind::Look(_) => None,
        HirKind::Literal(text) => {
            text.0.iter().all(|&byte| IN_JSON.contains(&byte.into())).then(|| pattern.clone())
        }
        HirKind::Class(class) => {
            let mut class = match class {
                Class::Unicode(class) => class.clone(),
                Class::Bytes(class) => class.to_unicode_class()?,
            };
            let is_blank =
                class.iter().flat_map(|it| it.start()..=it.end()).all(char::is_whitespace);
            class.intersect(&ClassUnicode::new(IN_JSON.map(|c| ClassUnicodeRange::new(c, c))));
            is_blank.then(|| Hir::class(Class::Unicode(class)))
        }
        HirKind::Repetition(repeated) => {
            Some(Hir::repetition(Repetition { sub: narrowed(&repeated.sub)?.into(), ..*repeated }))
        }
        HirKind::Capture(group) => narrowed(&group.sub),
        HirKind::Concat(parts) => each(parts).map(Hir::concat),
        HirKind::Alternation(parts) => each(parts).map(Hir::alternation),
    }
}
