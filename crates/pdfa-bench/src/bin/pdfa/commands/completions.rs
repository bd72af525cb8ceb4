//! `pdfa completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::system::output::Output;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa completions bash > ~/.local/share/bash-completion/completions/pdfa
  pdfa completions fish > ~/.config/fish/completions/pdfa.fish")]
pub struct Args {
    /// The shell that will run it
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<()> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "pdfa", &mut script);
        Output::Standard.write(|out| Ok(out.write_all(&script)?))
    }
}
