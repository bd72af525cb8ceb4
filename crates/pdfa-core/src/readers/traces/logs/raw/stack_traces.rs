//! Telling the lines of a stack trace from a log's entries.

pub(super) fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

/// Whether an indented line names a frame of a stack.
pub(super) fn is_frame(line: &str) -> bool {
    ["at ", "File \"", "from /", "/"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Whether a line at the margin is plainly one of a stack trace, such as `java.io.IOException: gone`.
pub(super) fn is_in_stack_trace(line: &str) -> bool {
    let name = line.split([':', ' ']).next().unwrap_or_default();
    ["Caused by:", "Traceback (", "goroutine "].iter().any(|start| line.starts_with(start))
        || name.ends_with("Exception")
        || name.strip_suffix("Error").is_some_and(|kind| !kind.is_empty())
}

/// Follows Python's tracebacks, whose first and last lines are not indented.
#[derive(Default)]
pub(super) struct Traceback {
    is_open: bool,
}

impl Traceback {
    /// Whether the next line at the margin starts or ends one.
    pub fn takes(&mut self, line: &str) -> bool {
        std::mem::replace(&mut self.is_open, line.starts_with("Traceback (")) || self.is_open
    }
}
