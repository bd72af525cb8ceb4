//! `hf:` sources, through the command and the library, on small models made here.

mod agreement;
mod download;
mod errors;
mod tokens;

use pdfa_bench::transformers::Architecture;
use pdfa_core::{Distribution, Outcome};
use pdfa_oracles::LanguageModel;
use pdfa_oracles::hf::{HfModel, HfOptions};
use serde_json::Value;

use crate::harness::Folder;

/// A scratch folder with a model in `tiny`.
fn tiny(architecture: Architecture) -> Folder {
    let folder = Folder::with(&[]);
    architecture.save_random(&folder.0.path().join("tiny"), 0).unwrap();
    folder
}

fn with_symbols(symbols: &[&str]) -> HfOptions {
    let symbols = Some(symbols.iter().map(|&symbol| symbol.to_owned()).collect());
    HfOptions { symbols, ..HfOptions::default() }
}

fn load(folder: &Folder, options: &HfOptions) -> HfModel {
    HfModel::load(&folder.0.path().join("tiny"), options).unwrap()
}

fn edit_json(folder: &Folder, name: &str, edit: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_str(&folder.read(name)).unwrap();
    edit(&mut json);
    folder.write(name, json.to_string());
}

fn after(model: &mut HfModel, prefix: &[&str]) -> Distribution {
    let prefix: Vec<_> = prefix.iter().map(|name| model.alphabet().get(name).unwrap()).collect();
    model.after(&prefix).unwrap().unwrap()
}

fn probability(model: &mut HfModel, prefix: &[&str], next: &str) -> f64 {
    after(model, prefix).probability(Outcome::Symbol(model.alphabet().get(next).unwrap()))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative_error: f64) {
    assert!((found / expected - 1.0).abs() <= relative_error, "{found} is not {expected}");
}
