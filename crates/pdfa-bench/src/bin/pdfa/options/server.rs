//! The options of a source behind a completions server.

use std::num::NonZeroUsize;

use pdfa_oracles::source::Settings;

use crate::options::values::at_least_one;

const HEADING: &str = "For a server (its key is read from OPENAI_API_KEY)";

#[derive(clap::Args)]
pub struct ServerOptions {
    /// The served model's tokenizer: a name on the Hugging Face hub, or a folder [default: the
    /// model's name]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    tokenizer: Option<String>,
    /// The model to ask for [default: the only one that the server lists]
    #[arg(id = "served_model", long = "model", value_name = "NAME", help_heading = HEADING)]
    model: Option<String>,
    /// The most requests in flight [default: 8]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = at_least_one)]
    requests: Option<NonZeroUsize>,
}

impl ServerOptions {
    /// Each option, and whether it was given.
    pub fn given(&self) -> [(&'static str, bool); 3] {
        [
            ("--tokenizer", self.tokenizer.is_some()),
            ("--model", self.model.is_some()),
            ("--requests", self.requests.is_some()),
        ]
    }

    pub fn apply(&self, settings: &mut Settings) {
        settings.tokenizer = self.tokenizer.clone();
        settings.model = self.model.clone();
        settings.requests_in_flight = self.requests;
    }
}
