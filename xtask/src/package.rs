//! `cargo xtask package`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::markdown;
use crate::workspace::{self, LEARNERS, Package};

const COMMAND: &str = "pdfa-bench";

/// A folder outside the checkout, and one build folder for all the steps.
struct Trial {
    outside: PathBuf,
    target: PathBuf,
}

pub fn check() -> Result<()> {
    let mut metadata = workspace::metadata()?;
    metadata.packages.retain(|package| package.name != "xtask");
    let outside = tempfile::tempdir()?;
    let target = metadata.target_directory.join("shipping");
    let trial = Trial { outside: outside.path().to_owned(), target };

    trial.unpack(&metadata.packages)?;
    for learner in LEARNERS {
        trial.use_alone(learner).with_context(|| format!("a new project on {learner}"))?;
    }
    let url = format!("file://{}", workspace::root().display());
    trial.install("from-git", &["--locked", "--git", &url, COMMAND])?;
    trial.patch_registry(&metadata.packages)?;
    trial.install("from-packages", &["--path", COMMAND])
}

impl Trial {
    fn cargo(&self, words: &str) -> Command {
        let mut command = workspace::cargo(words);
        // With one profile for every step, the dependencies are compiled once.
        let profile = [("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")];
        command.env("CARGO_TARGET_DIR", &self.target).envs(profile);
        command
    }

    /// Packages the crates, which Cargo checks by building them, and unpacks each by its name.
    fn unpack(&self, packages: &[Package]) -> Result<()> {
        // Cargo caches the packages by their version and their folder's path, and would check them
        // against those of an earlier run. A new link to the folder gives it a new path.
        let link = self.outside.join("target");
        fs::create_dir_all(&self.target)?;
        workspace::run(Command::new("ln").arg("-s").arg(&self.target).arg(&link))?;
        workspace::run(self.cargo("package --workspace --target-dir").arg(link))?;
        for Package { name, version, .. } in packages {
            let folder = self.outside.join(name);
            fs::create_dir(&folder)?;
            let archive = self.target.join(format!("package/{name}-{version}.crate"));
            // The archive's dates are fixed, and Cargo would take them to mean "unchanged".
            let mut tar = Command::new("tar");
            workspace::run(
                tar.arg("-xmzf").arg(archive).arg("--strip-components=1").current_dir(&folder),
            )?;
            for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
                ensure!(folder.join(licence).is_file(), "the package {name} lacks {licence}");
            }
        }
        Ok(())
    }

    /// Lets the unpacked libraries stand in for published ones, in all of the outside folder.
    fn patch_registry(&self, packages: &[Package]) -> Result<()> {
        let mut config = "[patch.crates-io]\n".to_owned();
        for Package { name, .. } in packages.iter().filter(|package| package.name != COMMAND) {
            config += &format!("{name} = {{ path = \"{name}\" }}\n");
        }
        fs::create_dir(self.outside.join(".cargo"))?;
        Ok(fs::write(self.outside.join(".cargo/config.toml"), config)?)
    }

    /// Installs the command, and has it learn and draw a model away from the checkout.
    fn install(&self, name: &str, source: &[&str]) -> Result<()> {
        let mut install = self.cargo("install --debug --root");
        workspace::run(install.arg(name).args(source).current_dir(&self.outside))?;
        let folder = self.outside.join(name);
        fs::write(folder.join("log.txt"), "open read close\nopen close\n".repeat(20))?;
        let pdfa = |words: &str| {
            let mut command = Command::new(folder.join("bin/pdfa"));
            workspace::read(command.args(words.split(' ')).current_dir(&folder))
        };
        pdfa("learn log.txt -o model.json")?;
        ensure!(pdfa("export model.json --to html")?.contains("close"), "the page lacks a symbol");
        println!("{name}: {} installs and runs.", pdfa("--version")?.trim());
        Ok(())
    }

    /// Runs a learner's front-page example in a project that depends on nothing else.
    fn use_alone(&self, learner: &str) -> Result<()> {
        let project = self.outside.join(format!("uses-{learner}"));
        workspace::run(self.cargo("new --quiet --vcs none").arg(&project))?;
        let source = workspace::root().join("crates").join(learner);
        workspace::run(self.cargo("add --quiet --path").arg(&source).current_dir(&project))?;
        fs::write(project.join("src/main.rs"), front_page_example(&source)?)?;
        let start = Instant::now();
        workspace::run(self.cargo("run").current_dir(&project))?;
        println!("{learner}: its example builds and runs alone, in {:.0?}.", start.elapsed());
        Ok(())
    }
}

/// The first example in a crate's documentation, made into a program as rustdoc does.
fn front_page_example(folder: &Path) -> Result<String> {
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let blocks = markdown::blocks(source.lines().filter_map(|line| line.strip_prefix("//!")));
    let block = blocks.iter().find(|block| matches!(block.language, "" | "rust"));
    let lines = block.context("its front page has no example")?.code.lines();
    let code: String =
        lines.flat_map(|line| [line.strip_prefix("# ").unwrap_or(line), "\n"]).collect();
    Ok(if code.contains("fn main") {
        code
    } else {
        format!("fn main() -> impl std::process::Termination {{\n{code}}}\n")
    })
}
