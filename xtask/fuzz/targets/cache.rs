//! A cache file is either refused and left alone, or can be used and then opened again.

#![no_main]

use std::fs;

use pdfa_core::{Pdfa, Symbol};
use pdfa_oracles::cache::{CacheFile};
use pdfa_oracles::{AutomatonModel, LanguageModel};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let model = Pdfa::from_json(include_bytes!("../seeds/model/back-off.json")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = || CacheFile::open(AutomatonModel::new(&model), file.path());
    // An input that starts with a new line gets a valid header in front of it.
    drop(open().unwrap());
    let header = fs::read(&file).unwrap();
    let content = bytes.strip_prefix(b"\n").map_or(bytes.to_vec(), |rest| [&header, rest].concat());
    fs::write(&file, &content).unwrap();

    let Ok(mut cache) = open() else {
        assert_eq!(fs::read(&file).unwrap(), content);
        return;
    };
    let prefix = [Symbol::new(0), Symbol::new(1)];
    let answer = cache.after(&prefix).unwrap();
    drop(cache);
    assert_eq!(open().unwrap().after(&prefix).unwrap(), answer);
});
