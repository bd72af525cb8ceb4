//! Hugging Face models and servers, on small random models and mocks made here.
#![cfg(feature = "hf")]

mod agreement;
mod caches;
mod download;
mod engine;
mod errors;
mod mock;
mod prompts;
mod server;
mod tokens;

use std::fs;
use std::path::PathBuf;

use pdfa_core::{Distribution, Outcome};
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfModel, HfOptions};
use pdfa_oracles::language_model::{Allowed, Probabilities};
use pdfa_oracles::{LanguageModel, ModelError, PrefixTrie, Query};
use serde_json::Value;

/// A scratch folder with a model in `tiny`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn load(&self) -> HfModel {
        self.load_with(&HfOptions::default())
    }

    fn load_with(&self, options: &HfOptions) -> HfModel {
        HfModel::load(&self.path("tiny"), options).unwrap()
    }

    /// Changes one of the model's files.
    fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let name = format!("tiny/{name}");
        let mut json = serde_json::from_str(&self.read(&name)).unwrap();
        edit(&mut json);
        self.write(&name, json.to_string());
    }

    /// The model as a source's name.
    fn source(&self) -> String {
        format!("hf:{}", self.path("tiny").display())
    }
}

fn tiny(architecture: Architecture) -> Folder {
    let folder = Folder(tempfile::tempdir().unwrap());
    architecture.save_random(&folder.path("tiny"), 0).unwrap();
    folder
}

fn with_symbols(symbols: &[&str]) -> HfOptions {
    let symbols = Some(symbols.iter().map(|&symbol| symbol.to_owned()).collect());
    HfOptions { symbols, ..HfOptions::default() }
}

fn after(model: &mut dyn LanguageModel, prefix: &[&str]) -> Distribution {
    let prefix: Vec<_> = prefix.iter().map(|name| model.alphabet().get(name).unwrap()).collect();
    model.after(&prefix).unwrap().unwrap()
}

/// The true probabilities of the allowed outcomes of the first step.
fn at_start(
    model: &mut dyn LanguageModel,
    allowed: Option<Allowed<'_>>,
    temperature: f64,
) -> Result<Probabilities, ModelError> {
    let query = Query { prefix: PrefixTrie::ROOT, allowed };
    Ok(model.probabilities(&PrefixTrie::default(), &[query], temperature)?.remove(0))
}

fn probability(model: &mut dyn LanguageModel, prefix: &[&str], next: &str) -> f64 {
    after(model, prefix).probability(Outcome::Symbol(model.alphabet().get(next).unwrap()))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative_error: f64) {
    assert!((found / expected - 1.0).abs() <= relative_error, "{found} is not {expected}");
}

/// Expects an error whose message has each of these parts, and returns the message.
#[track_caller]
fn assert_fails<T>(result: Result<T, impl ToString>, parts: &[&str]) -> String {
    let message = result.err().expect("an error").to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
    message
}
