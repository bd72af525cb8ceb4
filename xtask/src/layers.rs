//! `cargo xtask layers`.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::workspace::{self, LEARNERS, Package};

/// From the bottom up. A crate may depend only on those in lower layers.
const LAYERS: [&[&str]; 5] =
    [&["pdfa-core"], &["pdfa-oracles"], &LEARNERS, &["pdfa-bench"], &["xtask"]];

/// What a learner must not compile, by the words in a crate's name.
const BARRED: [(&str, &[&str]); 3] = [
    ("command-line", &["clap", "console", "ctrlc", "indicatif"]),
    ("XML", &["xml", "roxmltree", "xmlparser"]),
    ("neural", &["candle", "gemm", "hf", "safetensors", "tokenizers"]),
];

/// The folders of `pdfa-core` that know nothing of files or pictures.
const INNER_FOLDERS: [&str; 4] = ["automaton", "analysis", "job", "log"];
/// The modules that they must not import, under their own names and their public ones.
const OUTER_MODULES: [&str; 7] =
    ["readers", "files", "templates", "traces", "pictures", "export", "map"];

pub fn check() -> Result<()> {
    let mut faults = misplaced(&workspace::metadata()?.packages);
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/pdfa-core/src");
    let mut paths = INNER_FOLDERS.map(|folder| core.join(folder)).to_vec();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        } else if let Some(module) = outer_import(&fs::read_to_string(&path)?) {
            let file = path.strip_prefix(&core)?.display();
            faults.push(format!("pdfa-core's {file} imports `{module}`"));
        }
    }
    for learner in LEARNERS {
        // Unlike `cargo metadata`, this resolves the features for one package alone.
        let mut tree = workspace::cargo("tree --edges normal,build --prefix none --package");
        faults.extend(barred(learner, &workspace::read(tree.arg(learner))?));
    }
    ensure!(faults.is_empty(), "the layers are broken:\n{}", faults.join("\n"));
    println!("The layers hold.");
    Ok(())
}

fn misplaced(packages: &[Package]) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let mut faults = Vec::new();
    for Package { name, dependencies, .. } in packages {
        let Some(own) = layer(name) else {
            faults.push(format!("{name} has no layer"));
            continue;
        };
        for other in dependencies.iter().filter(|other| layer(&other.name) >= Some(own)) {
            faults.push(format!("{name} depends on {}, which is not below it", other.name));
        }
    }
    faults
}

/// The first outer module that some code names after `crate::`. Comments may link to any.
fn outer_import(source: &str) -> Option<&'static str> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join(" ");
    code.split("crate::").skip(1).find_map(|path| {
        let list = path.strip_prefix('{').and_then(|list| list.split(';').next());
        let mut paths = list.map_or(vec![path], |list| list.split(',').collect()).into_iter();
        paths.find_map(|path| {
            let first = path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
            OUTER_MODULES.into_iter().find(|&module| first == Some(module))
        })
    })
}

/// The faults in a learner's `cargo tree`, which has a crate a line.
fn barred(learner: &str, tree: &str) -> Vec<String> {
    let fault = |name: &str| {
        let is_in = |words: &[&str]| name.split(['-', '_']).any(|word| words.contains(&word));
        let (kind, _) = BARRED.iter().find(|(_, words)| is_in(words))?;
        Some(format!("{learner} compiles {name}, which is {kind} code"))
    };
    tree.lines().filter_map(|line| fault(line.split(' ').next()?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Dependency;

    fn faults(name: &str, dependency: &str) -> Vec<String> {
        let dependencies = vec![Dependency { name: dependency.to_owned() }];
        misplaced(&[Package { name: name.to_owned(), version: String::new(), dependencies }])
    }

    #[test]
    fn only_downward_dependencies_pass() {
        assert!(faults("pdfa-omit-zero", "pdfa-core").is_empty());
        assert!(faults("pdfa-core", "serde").is_empty());
        let upward = ["pdfa-core depends on pdfa-oracles, which is not below it"];
        assert_eq!(faults("pdfa-core", "pdfa-oracles"), upward);
        assert_eq!(faults("pdfa-omit-zero", "pdfa-sq-learner").len(), 1);
        assert_eq!(faults("pdfa-extra", "pdfa-core"), ["pdfa-extra has no layer"]);
    }

    #[test]
    fn imports_of_readers_and_pictures_are_found() {
        assert_eq!(outer_import("use crate::traces::Log;"), Some("traces"));
        assert_eq!(outer_import("use crate::{\n    Pdfa,\n    export,\n};"), Some("export"));
        assert_eq!(outer_import("//! See [`crate::map`].\nuse crate::analysis::traces;"), None);
    }

    #[test]
    fn heavy_crates_under_a_learner_fail() {
        let tree = "serde v1.0.0\nclap_builder v4.5.0\nquick-xml v0.38.0\ncandle-core v0.9.0 (*)\n";
        let faults = barred("learner", tree);
        assert_eq!(faults.len(), 3);
        assert_eq!(faults[1], "learner compiles quick-xml, which is XML code");
    }
}
