//! From the command's errors to Python's exceptions.

use std::io;

use pdfa_core::traces::{Fault, TraceError};
use pyo3::{PyErr, import_exception};

use crate::command;
use crate::jobs::{self, Spelling};

import_exception!(pdfa._errors, Error);
import_exception!(pdfa._errors, InputError);
import_exception!(pdfa._errors, ModelError);
import_exception!(pdfa._errors, UsageError);

pub fn exception(error: anyhow::Error) -> PyErr {
    let (error, message) = command::explain(error, Spelling::Keywords);
    let of_file = match error.downcast_ref() {
        _ if command::is_usage(&error) => return UsageError::new_err(message),
        Some(jobs::Error::Model(_)) => return ModelError::new_err(message),
        Some(jobs::Error::Io(cause)) => Some(cause),
        Some(jobs::Error::Traces(TraceError { fault: Fault::Open(cause), .. })) => Some(cause),
        _ => error.chain().find_map(|cause| cause.downcast_ref::<io::Error>()),
    };
    match of_file {
        Some(cause) => io::Error::new(cause.kind(), message).into(),
        None => InputError::new_err(message),
    }
}

/// The exception for a job that panicked.
pub fn internal(panic: &(dyn std::any::Any + Send)) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    Error::new_err(format!("this is a fault in pdfa itself: {text}"))
}
