//! A prompt's likeliest answer on each side, where the figures show one.

use serde::Serialize;
use serde_json::Value;

use crate::audit::{Audit, Probability, Sides};
use crate::constraint::Constraint;
use crate::language_model::Example;

/// The likeliest text of one prompt, or the likeliest value of one of its fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Answer {
    /// The field, or `None` for the whole text.
    pub field: Option<String>,
    /// What a decoder gives most often.
    pub constrained: Verdict,
    /// What the model itself prefers.
    pub conditioned: Verdict,
    /// Whether the two differ. `None` if the figures do not tell.
    pub changed: Option<bool>,
    /// The right answer, if the prompt's line gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// Whether it is plain that the constraint does not allow the right answer.
    #[serde(skip)]
    pub is_expected_ruled_out: bool,
}

/// One side of an [`Answer`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// The answer whose bounds, or whose interval if it has one, lie above those of all others.
    pub likeliest: Option<Leader>,
    /// Whether the likeliest is the expected one. `None` if none is expected, or the figures do
    /// not tell.
    pub correct: Option<bool>,
}

/// An answer that is likelier than any other.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Leader {
    /// The text or the field's value, or `None` for leaving the field out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// Its probability.
    pub probability: Probability,
}

/// What each prompt gives an answer to.
#[derive(Clone, Debug)]
pub(super) struct Question {
    /// The keys that lead to a field, or none for the whole text.
    keys: Vec<String>,
    /// The values of an enum field.
    values: Option<Vec<Option<Value>>>,
}

impl Question {
    /// A schema's enum fields and those that an example expects a value of; failing that all its
    /// fields; and failing that the whole text.
    pub fn all(constraint: Option<&Constraint>, examples: &[Example]) -> Vec<Self> {
        let (fields, enums) =
            constraint.map_or((&[][..], &[][..]), |it| (it.fields(), it.enum_fields()));
        let question = |keys: &Vec<String>| {
            let values = enums.iter().find(|it| it.keys == *keys).map(|it| it.values.clone());
            Self { keys: keys.clone(), values }
        };
        let objects = Vec::from_iter(examples.iter().filter_map(|it| object(it.expected()?)));
        let is_asked = |it: &Self| {
            it.values.is_some() || objects.iter().any(|object| it.value_in(object).is_some())
        };
        let all = Vec::from_iter(fields.iter().map(question));
        let asked = Vec::from_iter(all.iter().filter(|it| is_asked(it)).cloned());
        let text = || vec![Self { keys: Vec::new(), values: None }];
        [asked, all].into_iter().find(|questions| !questions.is_empty()).unwrap_or_else(text)
    }

    pub fn name(&self) -> Option<String> {
        (!self.keys.is_empty()).then(|| self.keys.join("."))
    }

    pub fn value_count(&self) -> Option<usize> {
        self.values.as_ref().map(Vec::len)
    }

    /// The field's value in an object, which may be nested or have the field's name as one key.
    fn value_in<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        let nested = self.keys.iter().try_fold(object, |inner, key| inner.get(key));
        nested.or_else(|| object.get(self.name()?))
    }

    fn allows(&self, expected: &Value) -> Option<bool> {
        Some(self.values.as_ref()?.iter().any(|value| is_same(value.as_ref(), expected)))
    }

    /// The part of `expected` that is for this question. A plain value is for the only question,
    /// or for the only field that can have it.
    fn expected(&self, all: &[Self], expected: &Value) -> Option<Value> {
        if let Some(object) = object(expected).filter(|_| !self.keys.is_empty()) {
            return self.value_in(&object).cloned();
        }
        let takers = all.iter().filter(|it| it.allows(expected) == Some(true)).count();
        let is_ours = all.len() == 1 || takers == 1 && self.allows(expected) == Some(true);
        is_ours.then(|| expected.clone())
    }

    fn answer(&self, audit: &Audit, expected: Option<Value>) -> Answer {
        let name = self.name();
        let (listed, unlisted): (Vec<_>, _) = match &name {
            None => {
                let texts = audit.texts.iter().map(|it| {
                    let sides = Sides { constrained: it.constrained, conditioned: it.conditioned };
                    (Some(Value::from(&*it.text)), sides)
                });
                (texts.collect(), audit.unlisted)
            }
            Some(name) => {
                let field = audit.fields.iter().find(|field| field.name == *name);
                let values = field.map_or(&[][..], |field| &field.values);
                let has_all = self.value_count() == Some(values.len());
                let listed = values.iter().map(|it| (it.value.clone(), it.sides));
                (listed.collect(), if has_all { 0.0 } else { 1.0 })
            }
        };
        let is_expected =
            |at: usize| expected.as_ref().is_some_and(|it| is_same(listed[at].0.as_ref(), it));
        let is_listed = (0..listed.len()).any(is_expected);
        let allowed = expected.as_ref().and_then(|expected| self.allows(expected));
        let is_expected_ruled_out =
            expected.is_some() && !allowed.unwrap_or(is_listed || unlisted > 0.0);

        let side = |pick: fn(&Sides) -> Probability| {
            let figures = Vec::from_iter(listed.iter().map(|it| pick(&it.1)));
            let race = Contenders::among(&figures, unlisted);
            let leader =
                |at: usize| Leader { value: listed[at].0.clone(), probability: figures[at] };
            let may_be_right = race.listed.iter().any(|&at| is_expected(at))
                || race.has_unlisted && !is_listed && !is_expected_ruled_out;
            let may_be_wrong = race.has_unlisted || !race.listed.iter().all(|&at| is_expected(at));
            let correct =
                (expected.is_some() && may_be_right != may_be_wrong).then_some(may_be_right);
            (Verdict { likeliest: race.winner().map(leader), correct }, race)
        };
        let (constrained, first) = side(|sides| sides.constrained);
        let (conditioned, second) = side(|sides| sides.conditioned);
        let may_agree = first.has_unlisted && second.has_unlisted
            || first.listed.iter().any(|at| second.listed.contains(at));
        let changed =
            (!may_agree || first.winner().and(second.winner()).is_some()).then_some(!may_agree);
        Answer { field: name, constrained, conditioned, changed, expected, is_expected_ruled_out }
    }
}

pub(super) fn find(questions: &[Question], audit: &Audit, expected: Option<&Value>) -> Vec<Answer> {
    let answer =
        |it: &Question| it.answer(audit, expected.and_then(|all| it.expected(questions, all)));
    questions.iter().map(answer).collect()
}

/// The answers that may be the likeliest on one side.
struct Contenders {
    listed: Vec<usize>,
    has_unlisted: bool,
}

impl Contenders {
    /// An answer that is not among the `figures` has at most `unlisted`.
    fn among(figures: &[Probability], unlisted: f64) -> Self {
        /// Figures this close are a tie that rounding has split.
        const ROUNDING: f64 = 1e-9;
        let ranges = Vec::from_iter(figures.iter().map(|p| p.interval.unwrap_or([p.low, p.high])));
        let bar = ranges.iter().map(|range| range[0]).fold(0.0, f64::max) - ROUNDING;
        let rest = 1.0 - ranges.iter().map(|range| range[0]).sum::<f64>();
        Self {
            listed: (0..ranges.len()).filter(|&at| ranges[at][1] >= bar).collect(),
            has_unlisted: unlisted > 0.0 && unlisted.min(rest) >= bar,
        }
    }

    fn winner(&self) -> Option<usize> {
        self.listed.first().copied().filter(|_| self.listed.len() == 1 && !self.has_unlisted)
    }
}

/// An object, which a table's cell may hold as text.
fn object(expected: &Value) -> Option<Value> {
    let parsed = expected.as_str().and_then(|text| serde_json::from_str(text).ok());
    Some(parsed.unwrap_or_else(|| expected.clone())).filter(Value::is_object)
}

/// Whether an answer is the expected one. White space around a text does not count, a text equals
/// the JSON that it spells, and a field that is left out equals null.
fn is_same(answer: Option<&Value>, expected: &Value) -> bool {
    let spells = |text: &str, value: &Value| {
        serde_json::from_str(text).is_ok_and(|parsed: Value| {
            parsed == *value || parsed.as_f64().is_some_and(|it| Some(it) == value.as_f64())
        })
    };
    match (answer.unwrap_or(&Value::Null), expected) {
        (Value::String(a), Value::String(b)) => a.trim() == b.trim() || spells(a, expected),
        (Value::String(text), value) | (value, Value::String(text)) => spells(text, value),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (a, b) => a == b,
    }
}
