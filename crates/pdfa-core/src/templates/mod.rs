//! The templates of log lines.

use serde::{Deserialize, Serialize};

use crate::{Alphabet, Symbol, define_id};

define_id! {
    /// A kind of line, before the templates are known. Shapes are numbered without gaps.
    pub struct Shape
}

fn masked(line: &[u8], into: &mut String) {
    into.clear();
    for word in String::from_utf8_lossy(line).split_whitespace() {
        into.push_str(if word.bytes().any(|byte| byte.is_ascii_digit()) { "<*>" } else { word });
        into.push(' ');
    }
    into.pop();
}

/// Finds the templates of lines.
#[derive(Debug, Default)]
pub struct Miner(Alphabet, String);

impl Miner {
    /// Takes a line.
    pub fn add(&mut self, line: &[u8]) -> Shape {
        masked(line, &mut self.1);
        Shape::new(self.0.intern(&self.1).index())
    }

    /// Settles the templates.
    pub fn finish(self) -> Mined {
        Mined(self.0)
    }
}

/// The template of each shape.
#[derive(Debug)]
pub struct Mined(Alphabet);

impl Mined {
    /// A shape's template.
    pub fn name(&self, shape: Shape) -> &str {
        self.0.name(Symbol::new(shape.index()))
    }

    /// What it takes to name later lines.
    pub fn into_templates(self) -> Templates {
        Templates {}
    }
}

/// What it takes to name later lines.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Templates {}

impl Templates {
    /// Gets ready to name lines.
    pub fn matcher(&self) -> Matcher {
        Matcher(String::new())
    }
}

/// Names lines.
#[derive(Debug)]
pub struct Matcher(String);

impl Matcher {
    /// A line's template.
    pub fn name(&mut self, line: &[u8]) -> &str {
        masked(line, &mut self.0);
        &self.0
    }
}
