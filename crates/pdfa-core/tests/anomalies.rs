//! Rules from release 0.1, rules in files, and judging a stream. The learner tests learned rules.

use pdfa_core::anomaly::{Detector, OtherAlphabet};
use pdfa_core::traces::{ReadOptions, TraceError, TraceReader};
use pdfa_core::{Alphabet, Pdfa, Symbol};

/// Release 0.1 wrote these.
const RELEASED: [&str; 2] =
    [include_str!("released/with-sets.json"), include_str!("released/without-sets.json")];
/// On each line, that release's verdicts under each model at each of [`RATES`], and then the trace.
const VERDICTS: &str = include_str!("released/verdicts.txt");
/// These follow the model's own rate.
const RATES: [f64; 9] = [0.0, 0.00001, 0.0005, 0.001, 0.003, 0.0075, 0.02, 0.1, 0.5];

fn model(json: &str) -> Pdfa {
    Pdfa::from_json(json.as_bytes()).unwrap()
}

fn symbols(alphabet: &mut Alphabet, trace: &str) -> Vec<Symbol> {
    trace.split_whitespace().map(|name| alphabet.intern(name)).collect()
}

#[test]
fn a_released_rule_flags_what_it_did_also_when_saved_again() {
    for (column, json) in RELEASED.into_iter().enumerate() {
        let (model, saved) = (model(json), model(&model(json).to_json()));
        assert_eq!(model, saved);
        let mut alphabet = model.alphabet().clone();
        for (at, rate) in [None].into_iter().chain(RATES.map(Some)).enumerate() {
            let mut detector = Detector::new(&model, rate);
            for line in VERDICTS.lines() {
                let cells: Vec<_> = line.splitn(3, ' ').collect();
                let verdict = detector.judge(&symbols(&mut alphabet, cells[2]));
                assert_eq!(verdict.anomalous, &cells[column][at..=at] == "t", "{line} at {rate:?}");
            }
        }
    }
}

#[test]
fn a_version_1_detector_gives_the_p_values_of_the_release_that_wrote_it() {
    let saved = model(include_str!("released/with-detector.json")).to_json();
    assert!(saved.contains(r#""version":1,"#));
    let model = model(&saved);
    let (mut detector, mut alphabet) = (Detector::new(&model, None), model.alphabet().clone());
    for line in include_str!("released/p-values.txt").lines() {
        let cells: Vec<_> = line.splitn(3, ' ').collect();
        let verdict = detector.judge(&symbols(&mut alphabet, cells[2]));
        let ratio = verdict.p_value.unwrap() / cells[1].parse::<f64>().unwrap();
        assert!(verdict.anomalous.to_string() == cells[0] && (ratio - 1.0).abs() < 1e-9, "{line}");
    }
}

#[test]
fn a_released_rule_still_names_what_a_set_lacks() {
    let model = model(RELEASED[0]);
    let trace = model.alphabet().trace(["read", "close"]).unwrap();
    let mut verdict = Detector::new(&model, Some(0.003)).judge(&trace);
    assert!(verdict.anomalous);
    let reason = verdict.reason(&model, &trace).describe(model.alphabet());
    assert!(reason.contains("open"), "{reason}");
    verdict = Detector::new(&model, None).judge_open(&model.alphabet().trace(["open"]).unwrap());
    assert!(!verdict.anomalous);
}

#[test]
fn a_rule_is_only_for_its_own_alphabet() {
    let [first, second] = RELEASED.map(model);
    assert_ne!(first.alphabet(), second.alphabet());
    let rule = first.anomaly_rule().cloned();
    assert_eq!(second.with_anomaly_rule(rule.clone()), Err(OtherAlphabet));
    assert_eq!(first.clone().with_anomaly_rule(None).unwrap().with_anomaly_rule(rule), Ok(first));
}

#[test]
fn a_damaged_rule_is_refused_with_its_fault() {
    let saved = model(RELEASED[0]).to_json();
    for (json, from, to, fault) in [
        (RELEASED[0], r#""thresholds":["#, r#""thresholds":[[2,-1],"#, "rate 2"),
        (RELEASED[0], r#""thresholds":["#, r#""thresholds":[[0.9,-1],"#, "rise"),
        (RELEASED[0], r#""sets":["#, r#""sets":[["z"],"#, "\"z\""),
        (&saved, r#""spreads":["#, r#""spreads":[0,"#, "a spread for each"),
        (&saved, r#""ranked":["#, r#""ranked":[99,"#, "not in the alphabet"),
        (&saved, r#""knots":["#, r#""knots":[[1e9,0],"#, "falls"),
        (&saved, r#""measure":"set""#, r#""measure":"counts""#, "without its automaton"),
        (&saved, r#""set":["#, r#""set":[[0.5,[],null],"#, "sum to 0.5"),
    ] {
        let error = Pdfa::from_json(json.replacen(from, to, 1).as_bytes()).unwrap_err().to_string();
        assert!(error.contains("anomalies") && error.contains(fault), "{error}");
    }
}

#[test]
fn a_stream_gets_each_trace_s_verdict_in_order_up_to_an_error() {
    let model = model(RELEASED[0]);
    let traces: Vec<_> = VERDICTS.lines().map(|line| line.splitn(3, ' ').last().unwrap()).collect();
    let text = traces.repeat(40).join("\n") + "\n\nopen\n";
    let mut reader =
        TraceReader::new(text.as_bytes(), &ReadOptions::default(), model.alphabet().clone())
            .unwrap();
    let (mut alone, mut count) = (Detector::new(&model, None), 0);
    let ended = Detector::new(&model, None).judge_all(&mut reader, |batch| {
        for (trace, verdict) in batch.traces.iter().zip(batch.verdicts) {
            count += 1;
            assert_eq!((trace.number, *verdict), (count, alone.judge(&trace.symbols)));
        }
        Ok::<(), TraceError>(())
    });
    assert!(ended.is_err());
    assert_eq!(count, 40 * traces.len() as u64);
}
