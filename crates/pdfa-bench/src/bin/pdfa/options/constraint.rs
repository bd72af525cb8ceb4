//! The options that say which texts a source may write.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_oracles::constraint::Constraint;

use crate::Usage;
use crate::system::input;

pub const HEADING: &str = "Constraining the source";

#[derive(clap::Args)]
#[group(id = "constraint", multiple = false)]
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
    /// Multiply each probability by this model's
    #[arg(long, value_name = "MODEL", help_heading = HEADING)]
    guide: Option<PathBuf>,
}

impl ConstraintOptions {
    /// The files that the constraint is read from.
    pub fn files(&self) -> Vec<&Path> {
        self.json_schema.iter().chain(&self.guide).map(PathBuf::as_path).collect()
    }

    /// The constraint, if one was given. A slip in it shows here, before a model is loaded.
    pub fn constraint(&self) -> Result<Option<Constraint>> {
        if let Some(path) = &self.guide {
            return Ok(Some(Constraint::weights(input::model(path)?, &input::name(path))));
        }
        text_constraint(self.pattern.as_deref(), &self.choice, self.json_schema.as_deref())
    }
}

/// The constraint from whichever of `--pattern`, `--choice` and `--json-schema` was given.
pub fn text_constraint(
    pattern: Option<&str>,
    choices: &[String],
    schema: Option<&Path>,
) -> Result<Option<Constraint>> {
    Ok(Some(match (pattern, choices, schema) {
        (Some(regex), ..) => {
            Constraint::pattern(regex).map_err(|error| Usage(format!("--pattern: {error}")))?
        }
        (_, [_, ..], _) => Constraint::choices(choices)?,
        (.., Some(path)) => json_schema(&input::bytes(path)?).with_context(|| input::name(path))?,
        _ => return Ok(None),
    }))
}

#[cfg(feature = "json-schema")]
fn json_schema(json: &[u8]) -> Result<Constraint> {
    Ok(Constraint::json_schema(json)?)
}

#[cfg(not(feature = "json-schema"))]
fn json_schema(_json: &[u8]) -> Result<Constraint> {
    Err(Usage("this pdfa was built without the json-schema feature".to_owned()).into())
}
