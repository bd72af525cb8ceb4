//! A place in a JSON schema: reading the keywords there, and saying what is wrong with them.

use serde_json::{Map, Value};

use super::ConstraintError;

pub(super) type Keywords = Map<String, Value>;
pub(super) type Result<T> = std::result::Result<T, ConstraintError>;

/// Keywords that do not change which values fit.
const ANNOTATIONS: &str = "$schema $id $comment $defs definitions title description default \
    examples example deprecated readOnly writeOnly discriminator";

/// Where a subschema is.
#[derive(Clone)]
pub(super) struct SchemaPath {
    pub pointer: String,
    /// The references that led here.
    pub references: Vec<String>,
    pub depth: usize,
    /// How often the expression will repeat it.
    pub copies: usize,
}

impl SchemaPath {
    pub fn enter(&self, step: impl std::fmt::Display, copies: usize) -> Self {
        let (pointer, depth) = (format!("{}/{step}", self.pointer), self.depth + 1);
        Self { pointer, depth, copies: self.copies.saturating_mul(copies), ..self.clone() }
    }

    pub fn faulty(&self, cause: impl ToString) -> ConstraintError {
        ConstraintError::Faulty { at: self.pointer.clone(), cause: cause.to_string() }
    }

    pub fn nothing(&self, cause: impl ToString) -> ConstraintError {
        ConstraintError::AllowsNothing { at: self.pointer.clone(), cause: cause.to_string() }
    }

    pub fn unsupported(&self, keyword: &str, detail: &'static str) -> ConstraintError {
        let (keyword, at) = (keyword.to_owned(), self.pointer.clone());
        ConstraintError::Unsupported { keyword, at, detail }
    }

    pub fn keywords(&self, schema: &Value) -> Result<Keywords> {
        let mut keywords = match schema {
            Value::Bool(true) => Keywords::new(),
            Value::Bool(false) => return Err(self.nothing("it is `false`")),
            Value::Object(keywords) => keywords.clone(),
            _ => return Err(self.faulty("a schema must be an object")),
        };
        keywords.retain(|key, value| {
            let is_annotation = key.starts_with("x-") || ANNOTATIONS.split(' ').any(|a| a == key);
            !(is_annotation || key == "uniqueItems" && *value == false)
        });
        Ok(keywords)
    }

    /// One schema with the keywords of two.
    pub fn merge(&self, mut keywords: Keywords, other: &Value) -> Result<Value> {
        for (key, value) in self.keywords(other)? {
            if *keywords.entry(&key).or_insert(value.clone()) != value {
                return Err(self.unsupported(&key, " twice, with different values"));
            }
        }
        Ok(keywords.into())
    }

    pub fn list(&self, keyword: &str, value: Value) -> Result<Vec<Value>> {
        match value {
            Value::Array(list) if !list.is_empty() => Ok(list),
            Value::Array(_) => Err(self.nothing(format!("`{keyword}` is empty"))),
            _ => Err(self.faulty(format!("`{keyword}` must be an array"))),
        }
    }

    /// The least and the most that two keywords allow of a length.
    pub fn lengths(&self, keywords: &Keywords, names: [&str; 2]) -> Result<(u64, u64)> {
        let read = |name: &str, default| {
            let length = keywords.get(name).map_or(Some(default), Value::as_u64);
            length.ok_or_else(|| self.faulty(format!("`{name}` must be a whole number")))
        };
        let (least, most) = (read(names[0], 0)?, read(names[1], u64::MAX)?);
        if least > most {
            return Err(self.nothing(format!("`{}` is above `{}`", names[0], names[1])));
        }
        Ok((least, most))
    }
}
