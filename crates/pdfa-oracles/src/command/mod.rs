//! Any model, served by a child process over JSON lines.

mod child;
pub mod protocol;

use std::process::Command;
use std::time::Duration;

use pdfa_core::{Alphabet, Distribution};

pub use child::kill_children;
use child::{Child, Silence};
use protocol::Greeting;

use crate::budget::Run;
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// A model in a child process that speaks the [`protocol`]. Its standard error is ours. Dropping
/// this ends the child, and on Unix all that the child started.
///
/// A child that fails to reply, or is still busy when its run ends, is killed. It is started
/// again when a run that is not over asks the model.
pub struct CommandModel {
    name: String,
    command: Command,
    timeout: Duration,
    run: Run,
    child: Child,
    greeting: Greeting,
    requests: usize,
}

impl CommandModel {
    /// Starts the program and reads its greeting. `timeout` bounds the wait for each line.
    pub fn start(mut command: Command, timeout: Duration, run: &Run) -> Result<Self, ModelError> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let name = format!(
            "cmd:{}",
            words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
        );
        let (child, greeting) = greet(&name, &mut command, timeout, run)?;
        let run = run.clone();
        Ok(Self { name, command, timeout, run, child, greeting, requests: 0 })
    }

    fn restart(&mut self) -> Result<(), ModelError> {
        self.run.check()?;
        let (child, greeting) = greet(&self.name, &mut self.command, self.timeout, &self.run)?;
        if greeting != self.greeting {
            let problem = format!("{} was started again, and gave another greeting", self.name);
            return Err(ModelError::failed(problem));
        }
        self.child = child;
        Ok(())
    }
}

fn greet(
    name: &str,
    command: &mut Command,
    timeout: Duration,
    run: &Run,
) -> Result<(Child, Greeting), ModelError> {
    let mut child = Child::spawn(command, timeout)
        .map_err(|error| ModelError::failed(format!("cannot start {name}: {error}")))?;
    let greeting = child
        .exchange(Vec::new(), run)
        .map_err(|silence| unanswered(name, "its greeting", silence))?;
    let greeting = protocol::read_greeting(&greeting)
        .map_err(|fault| ModelError::failed(format!("{name}: bad greeting: {fault}")))?;
    Ok((child, greeting))
}

fn unanswered(name: &str, awaited: &str, silence: Silence) -> ModelError {
    ModelError::failed(match silence {
        Silence::Interrupted => return ModelError::Interrupted,
        Silence::Ended(Some(status)) => format!("{name} ended ({status}) before {awaited}"),
        Silence::Ended(None) => format!("{name} closed its output before {awaited}"),
        Silence::TimedOut(timeout) => format!(
            "{name} timed out after {timeout:?} without {awaited}; it must flush each line, and a \
             slow model needs a longer timeout"
        ),
        Silence::Endless => {
            format!("{name} sent a line of more than 1 GiB, which is the limit, as {awaited}")
        }
    })
}

impl LanguageModel for CommandModel {
    fn alphabet(&self) -> &Alphabet {
        &self.greeting.alphabet
    }

    fn separator(&self) -> &str {
        &self.greeting.separator
    }

    fn identity(&self) -> String {
        self.greeting
            .identity
            .as_ref()
            .map_or_else(|| self.name.clone(), |identity| format!("cmd: {identity}"))
    }

    fn watch(&mut self, run: &Run) {
        self.run = run.clone();
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        if self.child.has_ended {
            self.restart()?;
        }
        self.requests += 1;
        let Self { name, child, greeting: Greeting { alphabet, .. }, requests, run, .. } = self;
        let prefixes: Vec<_> = queries.iter().map(|query| prefixes.symbols(query.prefix)).collect();
        let request = protocol::write_request(alphabet, &prefixes).map_err(ModelError::failed)?;
        let awaited = format!("its reply to request {requests}");
        let reply =
            child.exchange(request, run).map_err(|silence| unanswered(name, &awaited, silence))?;
        let answers = protocol::read_reply(&reply, alphabet, &prefixes).map_err(|fault| {
            ModelError::failed(format!("{name}: bad reply to request {requests}: {fault}"))
        })?;
        Ok(answers.into_iter().map(Some).collect())
    }
}
