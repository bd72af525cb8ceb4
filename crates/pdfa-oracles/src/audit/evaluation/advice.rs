//! Slips in a prompt or a constraint that an audit brings to light.

use pdfa_core::escape::STOP;

use crate::audit::{Audit, Bend};
use crate::constraint::{Constraint, DEFAULT_WHITESPACE};
use crate::language_model::Prompt;

/// The least probability that a shared start must surely gain from the mask to be worth rewording.
const LEAST_GAIN: f64 = 0.05;

/// Something to change. [`explain`](Self::explain) puts it in words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// The model has a chat template, and the prompt did not go through it.
    UseChatTemplate,
    /// The prompt ends with a space, which belongs to the next token.
    MoveSpace,
    /// The model wants a space before this text.
    AddSpace(String),
    /// A reply starts with no space, and this text has one.
    DropSpace(String),
    /// The model wants a line break where the schema allows only a space.
    AllowLineBreaks,
    /// The mask turns other texts with this start into an allowed one.
    Reword {
        /// What the allowed text shares with the others.
        start: String,
        /// The allowed text or value, if just one starts so.
        choice: Option<String>,
    },
}

pub(super) fn find(
    audit: &Audit,
    prompt: &Prompt,
    constraint: Option<&Constraint>,
    end_of_turn: Option<&str>,
) -> Vec<Advice> {
    let mut advice = Vec::new();
    if let (Prompt::Text(text), Some(end)) = (prompt, end_of_turn)
        && !text.is_empty()
        && !text.contains(end)
    {
        advice.push(Advice::UseChatTemplate);
    }
    let Some(constraint) = constraint else { return advice };
    let wants_break = |bend: &Bend| {
        let is_between_parts = |text: &String| text.trim_end().ends_with(['{', '[', ',']);
        bend.symbol.as_ref().is_some_and(is_between_parts)
            && bend.wanted.as_ref().is_some_and(|wanted| wanted.starts_with(['\n', '\r']))
    };
    match constraint.whitespace() {
        None => advice.extend(leading_space(audit, prompt)),
        Some(DEFAULT_WHITESPACE) if audit.bends.iter().any(wants_break) => {
            advice.push(Advice::AllowLineBreaks);
        }
        Some(_) => {}
    }
    // With a space out of place, every text starts in a way that the model would not.
    if advice.iter().all(|it| matches!(it, Advice::UseChatTemplate | Advice::AllowLineBreaks)) {
        advice.extend(audit.bends.iter().find_map(|bend| shared_start(bend, audit, constraint)));
    }
    advice
}

fn leading_space(audit: &Audit, prompt: &Prompt) -> Option<Advice> {
    let texts = || audit.texts.iter().map(|text| text.text.as_str());
    let spaced = texts().find(|text| text.starts_with(' '));
    let lacks_space = |text: &&str| {
        text.starts_with(char::is_alphanumeric)
            && !texts().any(|other| other.strip_prefix(' ') == Some(text))
    };
    let start = audit.bends.iter().find(|bend| bend.symbol.is_none());
    let wanted = start.and_then(|bend| bend.wanted.as_deref());
    match prompt {
        Prompt::Text(text) if text.ends_with(' ') => {
            let takes_word = |text: &str| text.trim_start().starts_with(char::is_alphabetic);
            texts().any(takes_word).then_some(Advice::MoveSpace)
        }
        Prompt::Text(text) if text.ends_with(|last: char| !last.is_whitespace()) => {
            let likes_space =
                |it: &crate::audit::Text| it.text.starts_with(' ') && it.conditioned.low > 0.5;
            let wants_space = wanted.is_some_and(|wanted| wanted.starts_with(' '))
                || audit.texts.iter().any(likes_space);
            // Among few choices, one without the space that the others have is a slip too.
            let is_slip = wants_space && (spaced.is_none() || audit.unlisted == 0.0);
            Some(Advice::AddSpace(texts().find(lacks_space).filter(|_| is_slip)?.to_owned()))
        }
        Prompt::Chat(_) if texts().all(|text| text.starts_with(' ')) => {
            wanted.filter(|wanted| wanted.starts_with(char::is_alphanumeric))?;
            Some(Advice::DropSpace(spaced?.to_owned()))
        }
        _ => None,
    }
}

/// The advice for a step that gains from the mask since the model meant something else by it.
fn shared_start(bend: &Bend, audit: &Audit, constraint: &Constraint) -> Option<Advice> {
    let (text, wanted) = (bend.after.clone() + bend.symbol.as_ref()?, bend.wanted.as_ref()?);
    let gain = bend.sides.constrained.low - bend.sides.conditioned.high;
    if gain < LEAST_GAIN || bend.kept.high > 0.5 || !text.ends_with(char::is_alphanumeric) {
        return None;
    }
    let (start, mut choices): (_, Vec<_>) = if constraint.fields().is_empty() {
        (&*text, audit.texts.iter().map(|it| it.text.as_str()).collect())
    } else {
        let (before, start) = text.rsplit_once('"')?;
        let key = before.trim_end().strip_suffix(':')?.trim_end().rsplit('"').nth(1)?;
        let fields = constraint.enum_fields().iter();
        let fields = fields.filter(|field| field.keys.last().is_some_and(|last| last == key));
        (start, fields.flat_map(|it| &it.values).filter_map(|it| it.as_ref()?.as_str()).collect())
    };
    choices.retain(|choice| choice.starts_with(start));
    // After a whole choice, a model that goes on to another word has still made that choice.
    let lengthens_word = wanted != STOP && wanted.starts_with(char::is_alphanumeric);
    if choices.is_empty() || choices.contains(&start) && !lengthens_word {
        return None;
    }
    let choice = choices.first().filter(|_| choices.len() == 1).map(|&choice| choice.to_owned());
    Some(Advice::Reword { start: start.to_owned(), choice })
}
