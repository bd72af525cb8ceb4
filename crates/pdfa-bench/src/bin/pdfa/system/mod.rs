//! What the command needs of the operating system: files, signals and the terminal.

pub mod host;
pub mod input;
pub mod output;
pub mod signals;
pub mod terminal;
