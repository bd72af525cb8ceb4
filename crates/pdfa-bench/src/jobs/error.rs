//! Why a job failed.

use std::fmt::{self, Display};
use std::io;

use pdfa_core::job::{Cancelled, InvalidParameter, JobError, Message, Spelling};
use pdfa_core::traces::{Fault, TraceError};
use pdfa_oracles::ModelError;

/// Why a job failed. It displays with [keywords](Spelling::Keywords).
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The parameters make no sense, alone or together.
    Usage(Message),
    /// The job cannot be done on this input, as with too few traces or too large a model.
    Input(Message),
    /// Traces cannot be read.
    Traces(TraceError),
    /// A language model failed.
    Model(ModelError),
    /// The result cannot be written.
    Io(io::Error),
    /// The run ended before there was a result.
    Cancelled,
}

impl Error {
    /// An [`Error::Input`] that names no option.
    pub fn input(problem: impl Display) -> Self {
        Self::Input(Message::plain(problem))
    }

    /// The whole message, for one interface.
    pub fn explain(&self, spelling: Spelling) -> String {
        match self {
            Self::Usage(message) | Self::Input(message) => message.explain(spelling).to_owned(),
            Self::Traces(error) => error.explain(|setting, value| {
                let name = setting.name().replace(' ', "_");
                match value {
                    Some(value) => spelling.text(&name, value),
                    // A bare keyword such as `case` would read as a word of the sentence.
                    None if spelling == Spelling::Keywords => name + "=",
                    None => spelling.option(&name),
                }
            }),
            Self::Model(error) => {
                let first: &dyn std::error::Error = error;
                let causes = std::iter::successors(Some(first), |error| error.source());
                causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
            }
            Self::Io(error) => error.to_string(),
            Self::Cancelled => Cancelled.to_string(),
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.explain(Spelling::Keywords))
    }
}

impl std::error::Error for Error {}

impl From<JobError> for Error {
    fn from(error: JobError) -> Self {
        match error {
            JobError::Usage(message) => Self::Usage(message),
            JobError::Input(message) => Self::Input(message),
            JobError::Cancelled(_) => Self::Cancelled,
        }
    }
}

impl From<InvalidParameter> for Error {
    fn from(error: InvalidParameter) -> Self {
        JobError::from(error).into()
    }
}

impl From<TraceError> for Error {
    fn from(error: TraceError) -> Self {
        if matches!(error.fault, Fault::Cancelled(_)) {
            return Self::Cancelled;
        }
        let is_usage = matches!(error.fault, Fault::Invalid(..) | Fault::StandardInputTwice);
        let error = Self::Traces(error);
        if is_usage { Self::Usage(Message::new(|spelling| error.explain(spelling))) } else { error }
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        if matches!(error, ModelError::Interrupted) { Self::Cancelled } else { Self::Model(error) }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}
