//! What a model over tokens reads: its prompt, and its symbols.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_oracles::language_model::{Example, Prompt};

use crate::Usage;
use crate::system::input;

const HEADING: &str = "For an hf: source or a server";

#[derive(clap::Args)]
pub struct PromptOptions {
    /// The text that comes before every trace
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING,
          conflicts_with_all = ["prompt_file", "system", "user", "messages"])]
    prompt: Option<String>,
    /// That text from a file, with its last newline if it has one
    #[arg(long, value_name = "FILE", help_heading = HEADING,
          conflicts_with_all = ["system", "user", "messages"])]
    prompt_file: Option<PathBuf>,
    /// A system message, to go before --user or --messages
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    system: Option<String>,
    /// A message for the model to reply to, through its chat template
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    user: Option<String>,
    /// A conversation as a JSON array of {"role": …, "content": …}, or a request with
    /// "messages" and perhaps "tools" and "chat_template_kwargs"; --user adds a turn to it
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    messages: Option<PathBuf>,
    /// A JSON array of strings to use as the symbols [default: the model's own tokens]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    symbols: Option<PathBuf>,
}

impl PromptOptions {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.prompt_file, &self.messages, &self.symbols].into_iter().flatten().map(|path| &**path)
    }

    /// Each option, and whether it was given.
    pub fn given(&self) -> [(&'static str, bool); 6] {
        [
            ("--prompt", self.prompt.is_some()),
            ("--prompt-file", self.prompt_file.is_some()),
            ("--system", self.system.is_some()),
            ("--user", self.user.is_some()),
            ("--messages", self.messages.is_some()),
            ("--symbols", self.symbols.is_some()),
        ]
    }

    pub fn prompt(&self) -> Result<Prompt> {
        Ok(match (&self.prompt, &self.prompt_file) {
            (Some(text), _) => text.as_str().into(),
            (_, Some(path)) => text_of(path)?.replace("\r\n", "\n").into(),
            _ => self.conversation()?.followed_by(Prompt::chat(None, self.user.as_deref())),
        })
    }

    /// The prompts in a file. After `--system` or `--messages`, a text is the user's message.
    pub fn prompts(&self, path: &Path) -> Result<Vec<Example>> {
        if self.prompt.is_some() || self.prompt_file.is_some() || self.user.is_some() {
            let problem = "--prompts takes the place of --prompt, --prompt-file and --user";
            return Err(Usage(problem.to_owned()).into());
        }
        let prompts = Example::parse_list(&text_of(path)?).with_context(|| input::name(path))?;
        let start = self.conversation()?;
        let after_start =
            |it: Example| Example { prompt: start.clone().followed_by(it.prompt), ..it };
        Ok(prompts.into_iter().map(after_start).collect())
    }

    pub fn symbols(&self) -> Result<Option<Vec<String>>> {
        let Some(path) = &self.symbols else { return Ok(None) };
        serde_json::from_slice(&input::bytes(path)?)
            .map(Some)
            .with_context(|| format!("{} is not a JSON array of strings", input::name(path)))
    }

    /// `--system`, then `--messages`.
    fn conversation(&self) -> Result<Prompt> {
        let system = Prompt::chat(self.system.as_deref(), None);
        let Some(path) = &self.messages else { return Ok(system) };
        let messages =
            Prompt::parse_messages(&text_of(path)?).with_context(|| input::name(path))?;
        Ok(system.followed_by(messages))
    }
}

fn text_of(path: &Path) -> Result<String> {
    String::from_utf8(input::bytes(path)?)
        .with_context(|| format!("{} is not UTF-8 text", input::name(path)))
}
