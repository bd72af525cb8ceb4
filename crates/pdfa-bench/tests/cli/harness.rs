//! A scratch folder in which to run `pdfa`.

use std::fs;

use assert_cmd::Command;

/// The example in the documentation of the model file.
pub const TWO_STATES: &str = r#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0,
 "states": [
  {"stop": 0.1, "next": {"a": [0.8, 1]}, "backoff": [0.25, 1]},
  {"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 1]}}]}"#;

pub struct Folder(pub tempfile::TempDir);

/// What a successful run printed.
pub struct Printed {
    pub out: String,
    pub summary: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// `pdfa` with these arguments, which are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pdfa"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        let output = self.command(arguments).assert().success().get_output().clone();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Printed { out: text(output.stdout), summary: text(output.stderr) }
    }

    /// Expects this exit status, and a message with each of these parts.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, parts: &[&str]) {
        let output = self.command(arguments).assert().code(status).get_output().clone();
        let message = String::from_utf8_lossy(&output.stderr);
        for part in parts {
            assert!(message.contains(part), "{part:?} is not in {message:?}");
        }
    }
}
