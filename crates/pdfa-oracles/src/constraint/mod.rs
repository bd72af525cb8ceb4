//! Constraints as people state them: a pattern, a list of choices or a JSON schema.
//!
//! ```
//! use pdfa_core::Alphabet;
//! use pdfa_oracles::constraint::Constraint;
//! use pdfa_oracles::guide::GuideState;
//!
//! let tokens = Alphabet::new(["C", "++", "Go", "+"])?;
//! let mut guide = Constraint::choices(["C++", "Go"])?.guide(&tokens, "", &Default::default())?;
//! assert_eq!(guide.row(GuideState::START)?.symbols.len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "json-schema")]
mod fields;
#[cfg(feature = "json-schema")]
mod numbers;
#[cfg(feature = "json-schema")]
mod path;
#[cfg(feature = "json-schema")]
mod schema;
#[cfg(feature = "json-schema")]
mod strings;
#[cfg(feature = "json-schema")]
mod whitespace;

use std::fmt;
use std::sync::Arc;

use pdfa_core::{Alphabet, PatternError, Pdfa};

use crate::budget::Budget;
use crate::{Guide, ModelError, PatternGuide, WeightedGuide};

/// Which texts a model may write.
#[derive(Clone, Debug)]
pub struct Constraint {
    rule: Rule,
    description: String,
    fields: Vec<Vec<String>>,
    enums: Vec<EnumField>,
    whitespace: Option<String>,
}

/// A field of a schema that has a few values: an enum, a boolean, or an integer in a short range.
#[derive(Clone, Debug, PartialEq)]
pub struct EnumField {
    /// The keys that lead to it.
    pub keys: Vec<String>,
    /// Its values. `None` is among them if a text may leave the field out.
    pub values: Vec<Option<serde_json::Value>>,
}

/// What a schema allows between its parts by default, as in Outlines: at most one space.
pub const DEFAULT_WHITESPACE: &str = "[ ]?";

#[derive(Clone, Debug)]
enum Rule {
    Regex(String),
    Weights(Arc<Pdfa>),
}

/// Why a constraint cannot be used. `at` is a place in a schema, such as `#/properties/age`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ConstraintError {
    /// The regular expression is faulty.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The list of choices is empty.
    #[error("the list of choices is empty, so nothing is allowed")]
    NoChoices,
    /// The schema is not JSON.
    #[error("the schema is not JSON: {0}")]
    NotJson(serde_json::Error),
    /// The schema breaks the rules of JSON Schema.
    #[error("the schema is faulty at {at}: {cause}")]
    Faulty { at: String, cause: String },
    /// The schema has a keyword that the constraint could not enforce.
    #[error("the schema's keyword `{keyword}` at {at} is not supported{detail}")]
    Unsupported { keyword: String, at: String, detail: &'static str },
    /// No value fits a part of the schema.
    #[error("the schema allows nothing at {at}: {cause}")]
    AllowsNothing { at: String, cause: String },
    /// The pattern for white space is faulty, or matches something else.
    #[error("must be a regular expression for spaces, tabs and line breaks: {0}")]
    Whitespace(String),
    /// The schema is past the limits of size.
    #[error("the schema is too large or too deeply nested to become a regular expression")]
    TooLarge,
}

impl Constraint {
    /// The texts that match a regular expression as a whole.
    pub fn pattern(regex: &str) -> Result<Self, ConstraintError> {
        let parsed = regex_syntax::ParserBuilder::new().utf8(false).build().parse(regex);
        parsed.map_err(|error| PatternError::Syntax(error.to_string()))?;
        Ok(Self::of(Rule::Regex(regex.to_owned()), format!("the pattern `{regex}`")))
    }

    /// Exactly these texts, leading spaces included.
    pub fn choices(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, ConstraintError> {
        let both = |text: &str| (regex_syntax::escape(text), format!("{text:?}"));
        let (escaped, quoted): (Vec<_>, Vec<_>) =
            texts.into_iter().map(|text| both(text.as_ref())).unzip();
        if escaped.is_empty() {
            return Err(ConstraintError::NoChoices);
        }
        Ok(Self::of(Rule::Regex(escaped.join("|")), format!("the choices {}", quoted.join(", "))))
    }

    /// The JSON texts that fit a schema, as Outlines writes them: with the listed properties only,
    /// in their order, and at most one space between any two parts.
    ///
    /// A keyword that would not be enforced is an error.
    #[cfg(feature = "json-schema")]
    pub fn json_schema(json: &[u8]) -> Result<Self, ConstraintError> {
        Self::json_schema_with(json, DEFAULT_WHITESPACE)
    }

    /// The same, with a regular expression for the white space between any two parts.
    #[cfg(feature = "json-schema")]
    pub fn json_schema_with(json: &[u8], whitespace: &str) -> Result<Self, ConstraintError> {
        let schema = serde_json::from_slice(json).map_err(ConstraintError::NotJson)?;
        let schema::Compiled { regex, fields, enums } = schema::compile(&schema, whitespace)?;
        let mut description = format!("the JSON schema {schema}");
        if whitespace != DEFAULT_WHITESPACE {
            description += &format!(", with the white space `{whitespace}`");
        }
        let whitespace = Some(whitespace.to_owned());
        Ok(Self { description, fields, enums, whitespace, ..Self::pattern(&regex)? })
    }

    /// Multiplies each probability by that of an automaton, which messages call `name`.
    pub fn weights(automaton: Pdfa, name: &str) -> Self {
        Self::of(Rule::Weights(Arc::new(automaton)), format!("the guide {name}"))
    }

    fn of(rule: Rule, description: String) -> Self {
        Self { rule, description, fields: Vec::new(), enums: Vec::new(), whitespace: None }
    }

    /// The regular expression that it comes to, unless it is made of weights.
    pub fn regex(&self) -> Option<&str> {
        match &self.rule {
            Rule::Regex(regex) => Some(regex),
            Rule::Weights(_) => None,
        }
    }

    /// A schema's fields, each as the keys that lead to it. An array counts as one field.
    pub fn fields(&self) -> &[Vec<String>] {
        &self.fields
    }

    /// Those of its fields that have a few values, and more than one.
    pub fn enum_fields(&self) -> &[EnumField] {
        &self.enums
    }

    /// What it allows between the parts of a text, if it is a schema.
    pub fn whitespace(&self) -> Option<&str> {
        self.whitespace.as_deref()
    }

    /// The guide for a model with these symbols. It is an error if they can spell nothing allowed.
    pub fn guide(
        &self,
        alphabet: &Alphabet,
        separator: &str,
        budget: &Budget,
    ) -> Result<Box<dyn Guide>, ModelError> {
        Ok(match &self.rule {
            Rule::Regex(regex) => {
                Box::new(PatternGuide::within(regex, alphabet, separator, budget)?)
            }
            Rule::Weights(automaton) => Box::new(WeightedGuide::new(automaton, alphabet)?),
        })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}
