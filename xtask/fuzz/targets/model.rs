//! A model file that loads must survive a round trip, and work in what takes a model.

#![no_main]

use pdfa_core::export::{Listing, Picture};
use pdfa_core::{Pdfa, Sampler, Scorer, seeded};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let loaded = match bytes {
        [b'I', ..] => Pdfa::from_pautomac(&String::from_utf8_lossy(bytes)),
        _ => Pdfa::from_json(bytes),
    };
    let Ok(model) = loaded.map_err(|error| error.to_string()) else { return };
    assert_eq!(Pdfa::from_json(model.to_json().as_bytes()).unwrap(), model);

    let mut trace = Vec::new();
    if Sampler::new(&model).draw(&mut seeded(0), 100, &mut trace).is_ok() {
        assert!(Scorer::new(&model).log_probability(&trace).is_finite());
    }
    assert!(model.minimize().unwrap().state_count() <= model.trim().state_count());
    Listing::new(&model).unwrap().write_sdfa(&mut Vec::new()).unwrap();
    if let Ok(picture) = Picture::new(&model, None) {
        picture.write_dot(&mut Vec::new()).unwrap();
    }
});
