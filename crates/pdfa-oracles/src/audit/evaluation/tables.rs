//! An evaluation as tables. With several prompts, `prompt` is the place of a row's prompt, from 0.

use std::borrow::Cow;

use pdfa_core::job::{Cell, ColumnType, Spelling, Table};
use serde_json::Value;

use super::{Answer, Evaluation, Trial, Verdict, carried_name};
use crate::audit::{Audit, Probability, Sides};

const FIGURES: [&str; 6] = [
    "constrained",
    "constrained_low",
    "constrained_high",
    "conditioned",
    "conditioned_low",
    "conditioned_high",
];

const ANSWER_COLUMNS: [(&str, ColumnType); 12] = [
    ("field", ColumnType::Text),
    ("constrained", ColumnType::Text),
    ("constrained_low", ColumnType::Number),
    ("constrained_high", ColumnType::Number),
    ("constrained_correct", ColumnType::Bool),
    ("conditioned", ColumnType::Text),
    ("conditioned_low", ColumnType::Number),
    ("conditioned_high", ColumnType::Number),
    ("conditioned_correct", ColumnType::Bool),
    ("changed", ColumnType::Bool),
    ("expected", ColumnType::Text),
    ("error", ColumnType::Text),
];

/// The labels of some rows, each with its figures.
type Rows<'a> = Vec<(Vec<Option<Cow<'a, str>>>, Sides)>;

/// The probabilities of each audit's texts, field values or events.
pub struct FigureTable<'a> {
    front: Front<'a>,
    labels: &'static [&'static str],
    rows: fn(&Audit) -> Rows<'_>,
}

/// A row for each [`Answer`], and one for each prompt that failed.
pub struct AnswerTable<'a> {
    front: Front<'a>,
}

impl Evaluation {
    /// The likeliest texts.
    pub fn texts(&self) -> FigureTable<'_> {
        self.figure_table(&["text"], |audit| {
            let rows = audit.texts.iter().map(|it| {
                let sides = Sides { constrained: it.constrained, conditioned: it.conditioned };
                (vec![Some(it.text.as_str().into())], sides)
            });
            rows.collect()
        })
    }

    /// The likeliest values of a schema's fields. A missing value stands for leaving the field out.
    pub fn fields(&self) -> FigureTable<'_> {
        self.figure_table(&["field", "value"], |audit| {
            let rows = audit.fields.iter().flat_map(|field| {
                let name = || Some(field.name.as_str().into());
                field
                    .values
                    .iter()
                    .map(move |it| (vec![name(), it.value.as_ref().map(plain)], it.sides))
            });
            rows.collect()
        })
    }

    /// The events.
    pub fn events(&self) -> FigureTable<'_> {
        self.figure_table(&["event"], |audit| {
            audit
                .events
                .iter()
                .map(|it| (vec![Some(it.pattern.as_str().into())], it.sides))
                .collect()
        })
    }

    /// Each prompt's likeliest answers.
    pub fn answers(&self) -> AnswerTable<'_> {
        AnswerTable { front: Front::new(self, &ANSWER_COLUMNS.map(|column| column.0)) }
    }

    fn figure_table(
        &self,
        labels: &'static [&'static str],
        rows: fn(&Audit) -> Rows<'_>,
    ) -> FigureTable<'_> {
        FigureTable { front: Front::new(self, &[labels, &FIGURES].concat()), labels, rows }
    }
}

/// The columns that every table starts with: the prompt's place, and the other fields of its line.
struct Front<'a> {
    evaluation: &'a Evaluation,
    /// Each field's own name, its column's name, and its type.
    carried: Vec<(&'a str, String, ColumnType)>,
}

impl<'a> Front<'a> {
    fn new(evaluation: &'a Evaluation, taken: &[&str]) -> Self {
        let lines = || evaluation.trials.iter().map(|trial| &trial.example.fields);
        let mut carried: Vec<(&str, String, _)> = Vec::new();
        for key in lines().flat_map(|fields| fields.keys()) {
            let is_shown = key == "expected" && taken.contains(&"expected");
            if is_shown || carried.iter().any(|column| column.0 == key) {
                continue;
            }
            let all = |is: fn(&Value) -> bool| {
                lines().filter_map(|fields| fields.get(key)).all(|it| it.is_null() || is(it))
            };
            let kinds = [
                (all(Value::is_boolean), ColumnType::Bool),
                (all(Value::is_u64), ColumnType::Count),
                (all(Value::is_number), ColumnType::Number),
            ];
            let kind = kinds.iter().find(|kind| kind.0).map_or(ColumnType::Text, |kind| kind.1);
            let is_taken = |name: &str| {
                name == "prompt" || taken.contains(&name) || carried.iter().any(|it| it.1 == name)
            };
            carried.push((key, carried_name(key, is_taken), kind));
        }
        Self { evaluation, carried }
    }

    fn columns(&self) -> impl Iterator<Item = (&str, ColumnType)> {
        let place = self.evaluation.prompts.map(|_| ("prompt", ColumnType::Count));
        place.into_iter().chain(self.carried.iter().map(|column| (&*column.1, column.2)))
    }

    /// Hands each prompt to `rows`, with the cells that its rows start with.
    fn try_for_each<E>(
        &self,
        mut rows: impl FnMut(&Trial, &[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (place, trial) in (0..).zip(&self.evaluation.trials) {
            let value = |key: &str| trial.example.fields.get(key).filter(|it| !it.is_null());
            let texts = Vec::from_iter(self.carried.iter().map(|it| value(it.0).map(plain)));
            let mut cells = Vec::from_iter(self.evaluation.prompts.map(|_| Cell::Count(place)));
            for (&(key, _, kind), text) in self.carried.iter().zip(&texts) {
                let cell = value(key).and_then(|value| match kind {
                    ColumnType::Bool => value.as_bool().map(Cell::Bool),
                    ColumnType::Count => value.as_u64().map(Cell::Count),
                    ColumnType::Number => value.as_f64().map(Cell::Number),
                    _ => text.as_deref().map(Cell::Text),
                });
                cells.push(cell.unwrap_or(Cell::Missing));
            }
            rows(trial, &cells)?;
        }
        Ok(())
    }
}

impl Table for FigureTable<'_> {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        let labels = self.labels.iter().map(|&name| (name, ColumnType::Text));
        self.front
            .columns()
            .chain(labels)
            .chain(FIGURES.map(|it| (it, ColumnType::Number)))
            .collect()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.front.try_for_each(|trial, front| {
            for (labels, sides) in trial.audit.iter().flat_map(self.rows) {
                let mut cells = front.to_vec();
                cells.extend(labels.iter().map(|label| text(label.as_deref())));
                for Probability { estimate, low, high, .. } in
                    [sides.constrained, sides.conditioned]
                {
                    cells.extend([estimate, Some(low), Some(high)].map(number));
                }
                row(&cells)?;
            }
            Ok(())
        })
    }
}

impl Table for AnswerTable<'_> {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        self.front.columns().chain(ANSWER_COLUMNS).collect()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.front.try_for_each(|trial, front| {
            if let Err(error) = &trial.audit {
                let blank = [Cell::Missing; ANSWER_COLUMNS.len() - 1];
                row(&[front, &blank, &[Cell::Text(error.explain(Spelling::Keywords))]].concat())?;
            }
            for Answer { field, constrained, conditioned, changed, expected, .. } in &trial.answers
            {
                let (sides, expected) = ([constrained, conditioned], expected.as_ref().map(plain));
                let values = sides.map(|side| side.likeliest.as_ref()?.value.as_ref().map(plain));
                let mut cells = [front, &[text(field.as_deref())]].concat();
                for (Verdict { likeliest, correct }, value) in sides.into_iter().zip(&values) {
                    let p = likeliest.as_ref().map(|leader| leader.probability);
                    let [low, high] = [p.map(|p| p.low), p.map(|p| p.high)].map(number);
                    cells.extend([text(value.as_deref()), low, high, truth(*correct)]);
                }
                cells.extend([truth(*changed), text(expected.as_deref()), Cell::Missing]);
                row(&cells)?;
            }
            Ok(())
        })
    }
}

/// A string as it is, and any other value as JSON.
pub(in crate::audit) fn plain(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

fn text(value: Option<&str>) -> Cell<'_> {
    value.map_or(Cell::Missing, Cell::Text)
}

fn number<'a>(value: Option<f64>) -> Cell<'a> {
    value.map_or(Cell::Missing, Cell::Number)
}

fn truth<'a>(value: Option<bool>) -> Cell<'a> {
    value.map_or(Cell::Missing, Cell::Bool)
}
