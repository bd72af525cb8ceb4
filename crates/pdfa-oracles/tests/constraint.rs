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
            (r#"{"type": "string", "format": "time"}"#, &[r#""10:00:00.5""#], &[r#""10:00""#]),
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

    #[test]
    fn a_range_allows_exactly_its_numbers() {
        let limits = [-120, -10, -1, 0, 1, 7, 10, 99, 100, 213];
        for (low, high) in
            limits.iter().flat_map(|&low| limits.map(|high| (low, high))).filter(|r| r.0 <= r.1)
        {
            for name in ["integer", "number"] {
                let json = format!(r#"{{"type": "{name}", "minimum": {low}, "maximum": {high}}}"#);
                let mut allows = matcher(&schema(&json));
                for number in (-500..500).map(|halves| f64::from(halves) / 2.0) {
                    let fits = (f64::from(low)..=f64::from(high)).contains(&number);
                    let fits = fits && (name == "number" || number.fract() == 0.0);
                    assert_eq!(allows(&number.to_string()), fits, "{number} in {json}");
                }
            }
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
            (r#"{"type": "number", "minimum": 0.5}"#, "`minimum`"),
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
