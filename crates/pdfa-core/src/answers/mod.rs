//! The jobs that answer a question about a model or two logs: `info`, `probability` and `compare`.
//!
//! Each checks its parameters, does its [analysis](crate::analysis) under a [`Run`](crate::job::Run),
//! and puts the figures into words.

mod info;
mod logs;
mod models;
mod probability;
mod wording;

use std::io;

use crate::job::{InvalidParameter, Message, Spelling};
pub use info::{InfoParams, info};
pub use logs::compare_logs;
pub use models::compare_models;
pub use probability::probability;
pub use wording::range;

/// The most rows that a list may be asked to have.
const MAX_TOP: usize = 10_000;

/// Figures, and the same in words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explained<T> {
    /// The figures with every digit. They serialise as the command's `--json`.
    pub figures: T,
    /// What the command prints, in whole lines.
    pub text: Message,
    /// What else a reader should know, in whole lines. It is often empty.
    pub notes: Message,
}

impl<T> Explained<T> {
    fn new(figures: T, write: impl Fn(&mut Vec<u8>, &T, Spelling) -> io::Result<()>) -> Self {
        let text = written(|out, spelling| write(out, &figures, spelling));
        Self { figures, text, notes: Message::plain("") }
    }
}

fn written(write: impl Fn(&mut Vec<u8>, Spelling) -> io::Result<()>) -> Message {
    Message::new(|spelling| {
        let mut text = Vec::new();
        write(&mut text, spelling).expect("writing to memory does not fail");
        String::from_utf8(text).expect("only text was written")
    })
}

fn check_top(top: usize) -> Result<(), InvalidParameter> {
    InvalidParameter::check("top", top <= MAX_TOP, &format!("at most {MAX_TOP}"))
}

impl crate::analysis::CompareOptions {
    /// Fails if an option is out of its range.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        InvalidParameter::check("effort", self.effort > 0, "at least 1")?;
        check_top(self.top)
    }
}
