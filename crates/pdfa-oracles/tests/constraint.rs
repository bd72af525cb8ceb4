//! What each kind of constraint allows, and what it refuses to be made from.

use pdfa_core::Pattern;
use pdfa_oracles::constraint::Constraint;

fn matcher(constraint: &Constraint) -> impl FnMut(&str) -> bool + use<> {
    let mut pattern = Pattern::new(constraint.regex().unwrap(), "").unwrap();
    move |text| {
        let end = pattern.step(Pattern::START, text.as_bytes()).unwrap();
        end.is_some_and(|end| pattern.accepts(end).unwrap())
    }
}

#[test]
fn choices_are_text_and_not_patterns() {
    let mut allows = matcher(&Constraint::choices(["C++", " a|b.", ""]).unwrap());
    assert!(allows("C++") && allows(" a|b.") && allows(""));
    assert!(!allows("CC") && !allows(" a") && !allows(" a|bc"));
    assert!(Constraint::choices([""; 0]).unwrap_err().to_string().contains("nothing is allowed"));
}

#[cfg(feature = "json-schema")]
mod schemas {
    use serde_json::{Value, json};

    use super::*;

    fn schema(json: &str) -> Constraint {
        Constraint::json_schema(json.as_bytes()).unwrap()
    }

    #[test]
    fn keywords_that_outlines_passes_over_are_enforced() {
        let cases: [(&str, &[&str], &[&str]); 11] = [
            (r#"{"type": "string", "enum": ["a", 1]}"#, &[r#""a""#], &["1"]),
            (
                r#"{"type": "string", "pattern": "^a|b.$"}"#,
                &[r#""a""#, r#""bc""#],
                &[r#""a"#, r#""b"""#],
            ),
            (r#"{"type": "string", "format": "time"}"#, &[r#""10:00:00.5Z""#], &[r#""10:00:00""#]),
            (
                r#"{"properties": {"a\"": {}}, "required": ["a\""]}"#,
                &[r#"{"a\"": [1]}"#],
                &["null", "{}"],
            ),
            (
                r#"{"allOf": [{"type": "integer"}, {"minimum": 3}]}"#,
                &["3", "100"],
                &["2", "-4", "03"],
            ),
            (r#"{"type": ["string", "null"], "maxLength": 1}"#, &["null", r#""x""#], &[r#""xy""#]),
            (
                r#"{"type": "array", "items": {"const": 1}, "maxItems": 2}"#,
                &["[]", "[1, 1]"],
                &["[1,1,1]"],
            ),
            (r#"{"const": [{"(a.\"": 1}]}"#, &[r#"[{"(a.\"": 1}]"#], &[r#"[{"(ax\"": 1}]"#]),
            (r#"{"const": {"{a-]}^": 1}}"#, &[r#"{"{a-]}^": 1}"#], &[r#"{"a": 1}"#]),
            (r#"{"oneOf": [{"const": 1}, {"type": "string"}]}"#, &["1", r#""""#], &["2"]),
            (
                r##"{"$ref": "#/$defs/n", "maximum": 1, "$defs": {"n": {"type": "number", "minimum": 0}}}"##,
                &["0", "0.95", "1.0"],
                &["1.01", "-0.1", "2"],
            ),
        ];
        for (json, allowed, refused) in cases {
            let mut allows = matcher(&schema(json));
            allowed.iter().for_each(|text| assert!(allows(text), "{json} should allow {text}"));
            refused.iter().for_each(|text| assert!(!allows(text), "{json} should refuse {text}"));
        }
    }

    /// Limits and numbers are counted in thousandths, so that the truth needs no floats.
    #[test]
    fn a_range_allows_exactly_its_numbers() {
        const LIMITS: [i64; 16] = [
            -120_000, -10_000, -1500, -1000, -50, 0, 10, 250, 257, 990, 1000, 1090, 2000, 9500,
            99_000, 213_000,
        ];
        let steps = [0, 1, 3, 10, 100, 500, 1000, 10_000];
        let near =
            LIMITS.iter().flat_map(|at| steps.into_iter().flat_map(move |d| [at - d, at + d]));
        let numbers: std::collections::BTreeSet<i64> = near.collect();
        let ends =
            LIMITS.iter().flat_map(|&at| [Some((at, true)), Some((at, false))]).chain([None]);
        let ranges = ends.clone().flat_map(|low| ends.clone().map(move |high| (low, high)));
        for ((low, high), name) in ranges.flat_map(|range| [(range, "integer"), (range, "number")])
        {
            let mut json = json!({"type": name});
            for (end, keys) in
                [(low, ["exclusiveMinimum", "minimum"]), (high, ["exclusiveMaximum", "maximum"])]
            {
                end.inspect(|end| json[keys[usize::from(end.1)]] = json!(end.0 as f64 / 1000.0));
            }
            let fits = |n: i64| {
                low.is_none_or(|(at, is_in)| n > at || is_in && n == at)
                    && high.is_none_or(|(at, is_in)| n < at || is_in && n == at)
                    && (name == "number" || n % 1000 == 0)
            };
            let Ok(constraint) = Constraint::json_schema(json.to_string().as_bytes()) else {
                assert!(!numbers.iter().any(|&n| fits(n)), "{json} was refused");
                continue;
            };
            let mut allows = matcher(&constraint);
            for &n in &numbers {
                let number = n as f64 / 1000.0;
                assert_eq!(allows(&number.to_string()), fits(n), "{number} in {json}");
                let padded = format!("{number:.5}");
                assert_eq!(allows(&padded), fits(n) && name == "number", "{padded} in {json}");
            }
            assert!(!["0.", "00", "01", ".5", "-", "1.0."].into_iter().any(allows), "{json}");
        }
    }

    #[test]
    fn a_pattern_is_a_search_and_keeps_to_the_lengths() {
        let cases: [(Value, &[&str], &[&str]); 8] = [
            (json!({"pattern": "^ORD-"}), &["ORD-", "ORD-1 \"é\"\n"], &["xORD-", "ORD"]),
            (json!({"pattern": "\\.pdf$"}), &[".pdf", "a\\b.pdf"], &["a.pdfx", "apdf"]),
            (json!({"pattern": "[0-9]"}), &["1", "a1b"], &["", "ab"]),
            (json!({"pattern": "^a|b$|^c$"}), &["ax", "xb", "c"], &["xa", "bx", "cx", "xc"]),
            (json!({"pattern": "(^|,)a(,|$)"}), &["a", "x,a,y"], &["xa", "ay"]),
            (json!({"pattern": "^#[a-z]+$", "maxLength": 3}), &["#a", "#ab"], &["#", "#abc"]),
            (
                json!({"pattern": "^é", "minLength": 2, "maxLength": 3}),
                &["é\"", "ééé"],
                &["é", "éabc"],
            ),
            (json!({"format": "uri", "minLength": 1}), &["https://a.org/b"], &["a b"]),
        ];
        for (json, allowed, refused) in cases {
            let mut allows = matcher(&schema(&json.to_string()));
            for text in [allowed, refused].concat() {
                assert_eq!(
                    allows(&json!(text).to_string()),
                    allowed.contains(&text),
                    "{json} {text}"
                );
            }
            assert!(!allows(&format!(r#""{0}", "{0}""#, allowed[0])));
        }
    }

    #[test]
    fn dates_and_times_are_those_of_rfc_3339() {
        let mut allows = matcher(&schema(r#"{"format": "date"}"#));
        let years = (0..10_000).map(|year| (year, 2, 29));
        let days = (0..14).flat_map(|month| (0..33).map(move |day| (2023, month, day)));
        for (year, month, day) in years.chain(days) {
            let february = 28 + i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
            let last = [0, 31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0][month];
            let date = format!("\"{year:04}-{month:02}-{day:02}\"");
            assert_eq!(allows(&date), (1..=last).contains(&day), "{date}");
        }
        let mut allows = matcher(&schema(r#"{"format": "date-time"}"#));
        let mut allows = |text: &str| allows(&format!("\"{text}\""));
        assert!(allows("2024-05-01T10:00:00+02:00") && allows("1990-12-31t23:59:60.25z"));
        assert!(!allows("2024-05-01T10:00:00") && !allows("50086-05-01T10:00:00Z"));
        assert!(!allows("2024-05-01T24:00:00Z") && !allows("2024-05-01T10:00:00+0200"));
    }

    #[test]
    fn white_space_may_stand_between_any_two_parts() {
        let json = br#"{"properties": {"a": {"items": {"type": "boolean"}}}, "required": ["a"]}"#;
        let with = |space| Constraint::json_schema_with(json, space);
        let loose = "{\r\n\t\"a\" : [ true\n,\nfalse ]\n}";
        let mut allows = matcher(&with(r"\s*").unwrap());
        assert!(allows(loose) && allows(r#"{"a":[]}"#));
        assert!(
            !allows("{\u{a0}\"a\":[]}") && !allows("{\u{c}\"a\":[]}") && !allows(r#" {"a":[]}"#)
        );
        assert!(!matcher(&with("[ ]?").unwrap())(loose));
        assert!(matcher(&with("|\n| ").unwrap())("{\n\"a\": []}"));
        assert!(["x?", ".*", "("].map(with).iter().all(Result::is_err));
    }

    /// A cache file is accepted only under the expression that it was made with.
    #[test]
    fn what_a_release_allowed_rightly_keeps_its_expression() {
        let released: Vec<(Value, String)> =
            serde_json::from_str(include_str!("released/schemas.json")).unwrap();
        for (json, regex) in released {
            assert_eq!(schema(&json.to_string()).regex(), Some(&*regex), "{json}");
        }
    }

    #[test]
    fn a_pydantic_class_is_read_with_its_enum_fields() {
        let constraint = schema(include_str!("pydantic.json"));
        let fields = constraint.enum_fields().iter().map(|it| (it.keys.join("."), it.values.len()));
        let expected = [("mood", 2), ("stars", 5), ("flag", 4), ("inner.kind", 3)];
        assert_eq!(Vec::from_iter(fields), expected.map(|(name, count)| (name.to_owned(), count)));
        let text =
            r#"{"mood":"sad","stars":5,"price":0.01,"score":1.0,"tags":["ab"],"inner":null}"#;
        let mut allows = matcher(&constraint);
        assert!(allows(text));
        for (right, wrong) in [(":5", ":6"), ("0.01", "0.0"), ("1.0", "1.01"), ("ab", "abcd")] {
            assert!(!allows(&text.replace(right, wrong)), "{wrong}");
        }
    }

    #[test]
    fn fields_keep_the_schemas_order() {
        let json = r##"{"properties": {"z": {"type": "boolean"}, "a": {"anyOf": [{"$ref": "#/$defs/a"},
            {"type": "null"}]}}, "$defs": {"a": {"properties": {"b": {"type": "array"}}}}}"##;
        assert_eq!(schema(json).fields(), [vec!["z"], vec!["a", "b"]]);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        let deep = (0..40).fold("{}".to_owned(), |inner, _| format!(r#"{{"items": {inner}}}"#));
        for (json, cause) in [
            (
                r#"{"properties": {"n": {"type": "integer", "multipleOf": 2}}}"#,
                "`multipleOf` at #/properties/n",
            ),
            (r#"{"type": "array", "uniqueItems": true}"#, "`uniqueItems`"),
            (r#"{"not": {"type": "string"}}"#, "`not`"),
            (
                r#"{"type": "string", "pattern": "a+", "maxLength": 3}"#,
                "`pattern` at # is not supported beside",
            ),
            (r#"{"type": "number", "minimum": 1e20}"#, "`minimum`"),
            (r#"{"pattern": "^(?!a)b"}"#, "`pattern` at # is not supported with look-ahead"),
            (r#"{"pattern": "a?^b"}"#, "anywhere but at its ends"),
            (r#"{"oneOf": [{"type": "integer"}, {"type": "number"}]}"#, "may overlap"),
            (r##"{"properties": {"next": {"$ref": "#"}}}"##, "contains itself"),
            (r#"{"enum": []}"#, "allows nothing at #: `enum` is empty"),
            (r#"{"type": "integer", "minimum": 5, "exclusiveMaximum": 5}"#, "allows nothing"),
            (r#"{"type": "text"}"#, "\"text\" is not a type"),
            ("{\n'a'", "not JSON: key must be a string at line 2"),
            (&deep, "too large"),
        ] {
            let message = Constraint::json_schema(json.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{json}: {message}");
        }
    }
}
