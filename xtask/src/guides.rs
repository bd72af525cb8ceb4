//! `cargo xtask guides`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{markdown, workspace};

/// Run the `sh` blocks of the README and the docs, except those that call cargo
#[derive(clap::Args)]
pub struct Args {
    /// The pages to run [default: all]
    pages: Vec<PathBuf>,
    /// A `pdfa` that is built already
    #[arg(long, value_name = "FILE")]
    pdfa: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let pdfa = self.pdfa.map_or_else(build, Ok)?;
        let pdfa = pdfa.canonicalize().with_context(|| pdfa.display().to_string())?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = pdfa.parent().map(Path::to_owned).into_iter();
        let path = env::join_paths(folders.chain(env::split_paths(&inherited)))?;

        let mut failures = 0;
        for page in if self.pages.is_empty() { all_pages()? } else { self.pages } {
            let text = fs::read_to_string(&page).with_context(|| page.display().to_string())?;
            match run_page(&text, &path) {
                Ok(0) => {}
                Ok(count) => println!("{}: blocks that ran: {count}", page.display()),
                Err(error) => {
                    failures += 1;
                    eprintln!("{}: {error:#}", page.display());
                }
            }
        }
        ensure!(failures == 0, "pages that failed: {failures}");
        Ok(())
    }
}

fn build() -> Result<PathBuf> {
    workspace::run(&mut workspace::cargo("build --package pdfa-bench"))?;
    Ok(workspace::metadata()?.target_directory.join("debug/pdfa"))
}

fn all_pages() -> Result<Vec<PathBuf>> {
    let mut pages = vec![workspace::root().join("README.md")];
    for entry in fs::read_dir(workspace::root().join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    Ok(pages)
}

/// Runs a page's blocks in order, in one new folder with a copy of `examples`, and counts them.
fn run_page(text: &str, path: &OsStr) -> Result<usize> {
    let mut blocks = markdown::blocks(text.lines());
    let calls_cargo = |code: &str| code.split_whitespace().any(|word| word == "cargo");
    blocks.retain(|block| block.language == "sh" && !calls_cargo(&block.code));
    let folder = tempfile::tempdir()?;
    let examples = workspace::root().join("examples");
    workspace::run(Command::new("cp").arg("-R").arg(examples).arg(folder.path()))?;
    for markdown::Block { line, code, .. } in &blocks {
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", code]).env("PATH", path).current_dir(&folder);
        let output = shell.output().context("cannot start bash")?;
        let message = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "the block at line {line} failed:\n{code}{message}");
    }
    Ok(blocks.len())
}

#[test]
fn blocks_share_a_folder_and_any_failing_command_fails_the_page() {
    let path = env::var_os("PATH").unwrap();
    let good = "```sh\ncp examples/shop.txt a\n```\n```sh\ncargo nothing\n```\n```sh\ncat a\n```\n";
    assert_eq!(run_page(good, &path).unwrap(), 2);
    let error = run_page("Text.\n```sh\nfalse | cat\ntrue\n```\n", &path).unwrap_err();
    assert!(error.to_string().contains("line 2"));
}
