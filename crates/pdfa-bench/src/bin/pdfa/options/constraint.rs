//! The options that say which texts a source may write.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_oracles::constraint::{Constraint, ConstraintError, DEFAULT_WHITESPACE};

use crate::Usage;
use crate::system::input;

pub const HEADING: &str = "Constraining the source";

#[derive(clap::Args)]
#[group(id = "constraint", multiple = false, args = ["pattern", "choice", "json_schema", "guide"])]
pub struct ConstraintOptions {
    /// Allow only traces whose whole text matches this regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    pattern: Option<String>,
    /// Allow this exact text, leading space included; repeat it for each choice
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    choice: Vec<String>,
    /// Allow only JSON that fits the schema in this file
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    json_schema: Option<PathBuf>,
    #[command(flatten)]
    whitespace: Whitespace,
    /// Multiply each probability by this model's
    #[arg(long, value_name = "MODEL", help_heading = HEADING)]
    guide: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Whitespace {
    /// What the schema allows between its parts: '\s*' as XGrammar and llguidance do [default:
    /// '[ ]?', as Outlines does]
    #[arg(long, value_name = "REGEX", help_heading = HEADING)]
    whitespace: Option<String>,
}

impl ConstraintOptions {
    /// The files that the constraint is read from.
    pub fn files(&self) -> Vec<&Path> {
        self.json_schema.iter().chain(&self.guide).map(PathBuf::as_path).collect()
    }

    /// The constraint, if one was given. A slip in it shows here, before a model is loaded.
    pub fn constraint(&self) -> Result<Option<Constraint>> {
        let (pattern, schema) = (self.pattern.as_deref(), self.json_schema.as_deref());
        let texts = text_constraint(pattern, &self.choice, schema, &self.whitespace)?;
        let Some(path) = &self.guide else { return Ok(texts) };
        Ok(Some(Constraint::weights(input::model(path)?, &input::name(path))))
    }
}

/// The constraint from whichever of `--pattern`, `--choice` and `--json-schema` was given.
pub fn text_constraint(
    pattern: Option<&str>,
    choices: &[String],
    schema: Option<&Path>,
    Whitespace { whitespace }: &Whitespace,
) -> Result<Option<Constraint>> {
    if whitespace.is_some() && schema.is_none() {
        return Err(Usage("--whitespace is only for --json-schema".to_owned()).into());
    }
    Ok(Some(match (pattern, choices, schema) {
        (Some(regex), ..) => {
            Constraint::pattern(regex).map_err(|error| Usage(format!("--pattern: {error}")))?
        }
        (_, [_, ..], _) => Constraint::choices(choices)?,
        (.., Some(path)) => {
            let made = json_schema(
                &input::bytes(path)?,
                whitespace.as_deref().unwrap_or(DEFAULT_WHITESPACE),
            )?;
            if let Err(error @ ConstraintError::Whitespace(_)) = &made {
                return Err(Usage(format!("--whitespace {error}")).into());
            }
            made.with_context(|| input::name(path))?
        }
        _ => return Ok(None),
    }))
}

#[cfg(feature = "json-schema")]
fn json_schema(json: &[u8], whitespace: &str) -> Result<Result<Constraint, ConstraintError>> {
    Ok(Constraint::json_schema_with(json, whitespace))
}

#[cfg(not(feature = "json-schema"))]
fn json_schema(_json: &[u8], _whitespace: &str) -> Result<Result<Constraint, ConstraintError>> {
    Err(Usage("this pdfa was built without the json-schema feature".to_owned()).into())
}
