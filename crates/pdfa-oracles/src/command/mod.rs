//! Any model, served by a child process over JSON lines.

mod child;
pub mod protocol;

use std::process::Command;
use std::time::Duration;

use pdfa_core::{Alphabet, Distribution};

pub use child::KillSwitch;
use child::{Child, Silence};
use protocol::Greeting;

use crate::budget::Budget;
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// A model in a child process that speaks the [`protocol`]. Its standard error is ours. Dropping
/// this ends the child, and on Unix all that the child started.
pub struct CommandModel {
    name: String,
    child: Child,
    greeting: Greeting,
    requests: usize,
}

impl CommandModel {
    /// Starts the program and reads its greeting. `timeout` bounds the wait for each line.
    /// `started` gets a way to end the child from another thread, before the first wait.
    pub fn start(
        command: Command,
        timeout: Duration,
        started: impl FnOnce(KillSwitch),
    ) -> Result<Self, ModelError> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let name = format!(
            "cmd:{}",
            words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
        );
        let mut child = Child::spawn(command, timeout)
            .map_err(|error| ModelError::failed(format!("cannot start {name}: {error}")))?;
        started(child.kill_switch());
        let greeting = child
            .exchange(Vec::new())
            .map_err(|silence| unanswered(&name, "its greeting", silence))?;
        let greeting = protocol::read_greeting(&greeting)
            .map_err(|fault| ModelError::failed(format!("{name}: bad greeting: {fault}")))?;
        Ok(Self { name, child, greeting, requests: 0 })
    }

    /// Gives up on a reply a few seconds after this budget's deadline or interrupt, so that a slow
    /// child cannot hold up the end of a run.
    pub fn watch(&mut self, budget: &Budget) {
        self.child.clock = budget.clone();
    }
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

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        self.requests += 1;
        let Self { name, child, greeting: Greeting { alphabet, .. }, requests } = self;
        let prefixes: Vec<_> = queries.iter().map(|query| prefixes.symbols(query.prefix)).collect();
        let request = protocol::write_request(alphabet, &prefixes).map_err(ModelError::failed)?;
        let awaited = format!("its reply to request {requests}");
        let reply =
            child.exchange(request).map_err(|silence| unanswered(name, &awaited, silence))?;
        let answers = protocol::read_reply(&reply, alphabet, &prefixes).map_err(|fault| {
            ModelError::failed(format!("{name}: bad reply to request {requests}: {fault}"))
        })?;
        Ok(answers.into_iter().map(Some).collect())
    }
}
