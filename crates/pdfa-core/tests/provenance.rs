//! The record of an extraction: what it settles, and the files that it refuses.

use pdfa_core::analysis::Bounds;
use pdfa_core::provenance::{Measured, Measurement, Origin, Run, Status};
use pdfa_core::{Pattern, Pdfa};

/// " a" or " s", and then a guess. Only the first step was measured, and a tenth of it is open.
fn extracted(pattern: Option<&str>) -> Pdfa {
    let model = Pdfa::from_json(
        br#"{"format": "pdfa", "version": 1, "alphabet": [" a", " s", "rt", "cience"], "separator": "",
             "initial": 0, "states": [{"stop": 0, "next": {" a": [0.75, 1], " s": [0.25, 2]}},
             {"stop": 0, "next": {"rt": [1, 3]}}, {"stop": 0, "next": {"cience": [1, 3]}}, {"stop": 1}]}"#,
    )
    .unwrap();
    let first = Measurement::new(model.distribution(model.initial()));
    let first = Measurement { known: 0.9, open: 0.1, ..first };
    let measured = Measured::new(model.alphabet().clone(), vec![first]);
    let origin = Origin { pattern: pattern.map(str::to_owned), ..Origin::default() };
    model.with_provenance(origin, Run::new(Status::Budget), &measured)
}

#[track_caller]
fn assert_bounds(model: &Pdfa, regex: &str, expected: [f64; 2]) {
    let bounds = model.source_probability_of(&mut Pattern::new(regex, "").unwrap());
    let Bounds { lower, upper } = bounds.unwrap().unwrap();
    assert!(
        (lower - expected[0]).abs() + (upper - expected[1]).abs() < 1e-12,
        "{lower} to {upper}"
    );
}

#[test]
fn the_constraint_settles_what_was_not_measured() {
    assert_bounds(&extracted(Some(" (art|science|medicine)")), " art", [0.675, 0.775]);
    assert_bounds(&extracted(Some(" (art|science|medicine)")), " medicine", [0.0, 0.1]);
    assert_bounds(&extracted(Some(" (art|science|medicine)")), " arts", [0.0, 0.0]);
    assert_bounds(&extracted(Some(" (arts?|science)")), " art", [0.0, 0.775]);
    assert_bounds(&extracted(None), "(?s-u) a.*", [0.675, 0.775]);
}

#[test]
fn the_distance_allows_for_every_guess() {
    assert_eq!(extracted(None).distance_from_source(), Ok(2.0));
    assert_eq!(extracted(None).quotient(|state| state).unwrap().distance_from_source(), Ok(0.0));
}

#[test]
fn a_record_that_does_not_fit_its_model_is_refused() {
    let file = extracted(None).to_json();
    assert_eq!(Pdfa::from_json(file.as_bytes()).unwrap(), extracted(None));
    for (from, to, message) in [
        (r#"{"open":0.1}"#, r#"{"open":1.5}"#, "does not fit"),
        (r#"{"open":0.1}"#, r#"{"next":[[0,0]]}"#, "does not list"),
        (r#"{"open":0.1}"#, r#"{},{}"#, "does not fit"),
        (r#"{"open":0.1}"#, r#"{"row":[0.5,[]]}"#, "does not fit"),
        ("[0.0,2.0]", "[0.0,3.0]", "L1"),
    ] {
        let error = Pdfa::from_json(file.replace(from, to).as_bytes()).unwrap_err().to_string();
        assert!(error.contains("provenance") && error.contains(message), "{error}");
    }
}
