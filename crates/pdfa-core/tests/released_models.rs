//! Model files with a `detector`, a `reading` or a `provenance`, as the first release with those
//! fields wrote them. The expected figures are what it printed. Never make these files again.

use pdfa_core::Pdfa;
use pdfa_core::analysis::Question;
use serde_json::Value;

const FROM_A_LOG: &str = include_str!("released/from-a-log.json");
const EXTRACTED: &str = include_str!("released/extracted.json");

fn model(json: &str) -> Pdfa {
    Pdfa::from_json(json.as_bytes()).unwrap()
}

#[test]
fn saving_one_again_loses_nothing() {
    let fields = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    for json in [FROM_A_LOG, EXTRACTED] {
        assert_eq!(fields(&model(json).to_json()), fields(json));
    }
}

#[test]
fn an_extracted_model_still_bounds_its_source() {
    let answer = Question::new("ab").ask(&model(EXTRACTED)).unwrap();
    let bounds = answer.bounds.unwrap();
    assert!(bounds.is_exact() && (bounds.lower - 0.371_428_571_428_571).abs() < 1e-12);
    assert!((answer.provenance.unwrap().l1_at_most - 0.626_523_428_571_428).abs() < 1e-12);
}

#[cfg(feature = "raw-logs")]
#[test]
fn a_model_of_a_log_still_reads_and_judges_new_lines() {
    use pdfa_core::anomaly::Detector;
    use pdfa_core::traces::{ReadOptions, Trace, TraceReader};

    let log = "2024-03-15 09:00:00 INFO order-1 Opened cart with 12 items\n\
        2024-03-15 09:00:01 INFO order-2 Opened cart with 3 items\n\
        2024-03-15 09:00:02 INFO order-1 Charged 140 EUR\n\
        2024-03-15 09:00:03 INFO order-2 Charged 7 EUR\n\
        2024-03-15 09:00:04 INFO order-2 Charged 7 EUR\n";
    let (model, mut trace) = (model(FROM_A_LOG), Trace::default());
    let mut reader = TraceReader::new_for(log.as_bytes(), &ReadOptions::default(), &model).unwrap();
    for (id, p_value) in [("order-1", 1.0), ("order-2", 0.002_902_722_989_757)] {
        assert!(reader.read(&mut trace).unwrap() && trace.id == id);
        let verdict = Detector::new(&model, None).judge(&trace.symbols);
        assert!((verdict.p_value.unwrap() - p_value).abs() < 1e-12, "{verdict:?}");
    }
}

/// Each row has a log that is read in another way today, the model that the release learned from it,
/// and the traces that it read.
#[cfg(feature = "raw-logs")]
#[test]
fn a_model_of_a_log_keeps_the_rules_that_gave_its_symbols() {
    use pdfa_core::traces::{ReadOptions, Trace, TraceReader};

    for row in include_str!("released/raw-logs.jsonl").lines() {
        let row: Value = serde_json::from_str(row).unwrap();
        let (model, log) = (model(row["model"].as_str().unwrap()), row["log"].as_str().unwrap());
        let mut reader =
            TraceReader::new_for(log.as_bytes(), &ReadOptions::default(), &model).unwrap();
        let mut trace = Trace::default();
        for expected in row["traces"].as_array().unwrap() {
            assert!(reader.read(&mut trace).unwrap());
            assert_eq!(Value::from(reader.alphabet().names_of(&trace.symbols)), *expected);
        }
    }
}
