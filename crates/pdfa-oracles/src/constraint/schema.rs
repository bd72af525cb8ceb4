//! A JSON schema as a regular expression.
//!
//! outlines-core writes the expression, so the texts are those that Outlines allows. But it acts on
//! one keyword of each subschema and passes over the rest in silence, joins the parts of `allOf` end
//! to end, and drops properties behind deep references. So the schema is first rewritten into one
//! that it reads rightly, and a keyword that is left over is an error.

use outlines_core::json_schema::{FormatType, regex_from_value};
use serde_json::{Map, Value, json};

use super::ConstraintError;
use super::place::{Keywords, Result, SchemaPath};
use super::values::{escaped, inside_string, numbers, with_escaped_keys};

const MAX_DEPTH: usize = 64;
/// The most subschemas in the expression, which repeats some many times.
const MAX_PARTS: usize = 200_000;
/// About how many subschemas outlines-core makes of a value that may be anything.
const PARTS_OF_ANYTHING: usize = 500;
const LARGEST: i64 = (1 << 53) - 1;

const NUMBER_KEYWORDS: &str = "minimum maximum exclusiveMinimum exclusiveMaximum";
/// Each type, with the keywords that apply to it alone.
const TYPES: [(&str, &str); 7] = [
    ("object", "properties required additionalProperties"),
    ("array", "items prefixItems minItems maxItems"),
    ("string", "minLength maxLength pattern format"),
    ("number", NUMBER_KEYWORDS),
    ("integer", NUMBER_KEYWORDS),
    ("boolean", ""),
    ("null", ""),
];

/// The expression, and the keys that lead to each field.
pub(super) fn compile(schema: &Value) -> Result<(String, Vec<Vec<String>>)> {
    let mut rewriter = Rewriter { root: schema, parts: 0, expressions: Vec::new() };
    let top = SchemaPath { pointer: "#".to_owned(), references: Vec::new(), depth: 0, copies: 1 };
    let plain = rewriter.rewrite(schema, &top)?;
    let convert = |schema| regex_from_value(&schema, None, None).map_err(|error| top.faulty(error));
    let mut fields = Vec::new();
    list_fields(&plain, &[], &mut fields);
    let mut regex = convert(plain)?;
    for (index, expression) in rewriter.expressions.iter().enumerate() {
        regex = regex.replace(&convert(stand_in(index))?, expression);
    }
    Ok((regex, fields))
}

/// A constant that holds the place of one of our own expressions.
fn stand_in(index: usize) -> Value {
    json!({"const": format!("\0pdfa expression {index}")})
}

fn list_fields(plain: &Value, keys: &[String], fields: &mut Vec<Vec<String>>) {
    if let Some(branches) = plain["anyOf"].as_array() {
        branches.iter().for_each(|branch| list_fields(branch, keys, fields));
    } else if let Some(properties) = plain["properties"].as_object() {
        for (key, value) in properties {
            let key = serde_json::from_str(&format!("\"{key}\"")).expect("we escaped the key");
            list_fields(value, &[keys, &[key]].concat(), fields);
        }
    } else if !keys.is_empty() && plain["type"] != "null" && !fields.iter().any(|f| f == keys) {
        fields.push(keys.to_vec());
    }
}

struct Rewriter<'a> {
    root: &'a Value,
    parts: usize,
    expressions: Vec<String>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, schema: &Value, at: &SchemaPath) -> Result<Value> {
        self.spend(1, at)?;
        let mut keywords = at.keywords(schema)?;
        if let Some(reference) = keywords.shift_remove("$ref") {
            let pointer = reference.as_str().and_then(|text| text.strip_prefix('#'));
            let pointer = pointer.ok_or_else(|| at.unsupported("$ref", " for another file"))?;
            let target = self.root.pointer(pointer);
            let target = target.ok_or_else(|| at.faulty(format!("{reference} is not there")))?;
            if at.references.iter().any(|earlier| earlier == pointer) {
                return Err(at.unsupported("$ref", " where a schema contains itself"));
            }
            let mut there = SchemaPath { pointer: format!("#{pointer}"), ..at.enter("", 1) };
            there.references.push(pointer.to_owned());
            return self.rewrite(&at.merge(keywords, target)?, &there);
        }
        if let Some(parts) = keywords.shift_remove("allOf") {
            let merge = |all: Value, part| at.merge(at.keywords(&all)?, part);
            let all = at.list("allOf", parts)?.iter().try_fold(keywords.into(), merge)?;
            return self.rewrite(&all, &at.enter("allOf", 1));
        }
        for keyword in ["anyOf", "oneOf"] {
            let Some(list) = keywords.shift_remove(keyword) else { continue };
            let mut branches = Vec::new();
            for (index, branch) in at.list(keyword, list)?.iter().enumerate() {
                let there = at.enter(format!("{keyword}/{index}"), 1);
                let branch = self.rewrite(&there.merge(keywords.clone(), branch)?, &there)?;
                if keyword == "oneOf" && !branches.iter().all(|other| disjoint(other, &branch)) {
                    return Err(at.unsupported(keyword, " where branches may overlap; use anyOf"));
                }
                branches.push(branch);
            }
            return Ok(json!({"anyOf": branches}));
        }
        self.by_type(keywords, at)
    }

    fn spend(&mut self, parts: usize, at: &SchemaPath) -> Result<()> {
        self.parts = self.parts.saturating_add(parts.saturating_mul(at.copies));
        let fits = self.parts <= MAX_PARTS && at.depth <= MAX_DEPTH;
        fits.then_some(()).ok_or(ConstraintError::TooLarge)
    }

    fn by_type(&mut self, mut keywords: Keywords, at: &SchemaPath) -> Result<Value> {
        let owns = |owned: &str, key: &str| owned.split(' ').any(|keyword| keyword == key);
        let types = match keywords.shift_remove("type") {
            Some(name @ Value::String(_)) => vec![name],
            Some(names) => at.list("type", names)?,
            None => (TYPES.iter())
                .filter(|(_, owned)| keywords.keys().any(|key| owns(owned, key)))
                .map(|(name, _)| Value::from(*name))
                .collect(),
        };
        let constant = keywords.shift_remove("const").map(|value| json!([value]));
        if let Some(values) = constant.or_else(|| keywords.shift_remove("enum")) {
            if let Some(key) = keywords.keys().next() {
                return Err(at.unsupported(key, " beside `enum` or `const`"));
            }
            let mut values = at.list("enum", values)?;
            values.retain(|value| types.is_empty() || types.iter().any(|t| has_type(value, t)));
            if values.is_empty() {
                return Err(at.nothing("no value of `enum` or `const` has the `type`"));
            }
            self.spend(values.len(), at)?;
            return Ok(json!({"enum": with_escaped_keys(&values.into())}));
        }
        if let Some(key) = keywords.keys().find(|key| !TYPES.iter().any(|t| owns(t.1, key))) {
            return Err(at.unsupported(key, ""));
        }
        let mut branches = Vec::new();
        for name in &types {
            let mut branch = match name.as_str() {
                Some("object") => self.object(&keywords, at)?,
                Some("array") => self.array(&keywords, at)?,
                Some("string") => string(&keywords, at)?,
                Some(name @ ("number" | "integer")) => self.number(&keywords, name, at)?,
                Some("boolean" | "null") => json!({}),
                _ => return Err(at.faulty(format!("{name} is not a type"))),
            };
            branch["type"] = name.clone();
            branches.push(branch);
        }
        match branches.len() {
            // Alone, the empty schema would become alternatives with no brackets around them.
            0 => self.spend(PARTS_OF_ANYTHING, at).map(|()| json!({"anyOf": [{}]})),
            1 => Ok(branches.remove(0)),
            _ => Ok(json!({"anyOf": branches})),
        }
    }

    fn object(&mut self, keywords: &Keywords, at: &SchemaPath) -> Result<Value> {
        let listed =
            keywords.get("properties").map_or(Some(&Map::new()), Value::as_object).cloned();
        let listed = listed.ok_or_else(|| at.faulty("`properties` must be an object"))?;
        let required = keywords.get("required").cloned().unwrap_or(json!([]));
        let required: Vec<String> = serde_json::from_value(required)
            .map_err(|_| at.faulty("`required` must be an array of names"))?;
        if !required.iter().all(|name| listed.contains_key(name)) {
            return Err(at.unsupported("required", " for a name that `properties` lacks"));
        }
        if !keywords.contains_key("properties") {
            return Ok(match keywords.get("additionalProperties").unwrap_or(&json!(true)) {
                Value::Bool(false) => json!({"properties": {}}),
                Value::Bool(true) => self.spend(PARTS_OF_ANYTHING, at).map(|()| json!({}))?,
                values => {
                    let values = self.rewrite(values, &at.enter("additionalProperties", 2))?;
                    json!({"additionalProperties": values})
                }
            });
        }
        let copies = if required.is_empty() { listed.len() } else { 1 };
        let mut properties = Map::new();
        for (name, schema) in &listed {
            let there = at.enter(format!("properties/{name}"), copies);
            properties.insert(escaped(name), self.rewrite(schema, &there)?);
        }
        let required: Vec<_> = required.iter().map(|name| escaped(name)).collect();
        Ok(json!({"properties": properties, "required": required}))
    }

    fn array(&mut self, keywords: &Keywords, at: &SchemaPath) -> Result<Value> {
        let (least, most) = at.lengths(keywords, ["minItems", "maxItems"])?;
        if let Some(items) = keywords.get("prefixItems") {
            let items = at.list("prefixItems", items.clone())?;
            if !(least..=most).contains(&(items.len() as u64)) {
                return Err(at.unsupported("prefixItems", " for an array of another length"));
            }
            let items = items.iter().enumerate().map(|(index, item)| {
                self.rewrite(item, &at.enter(format!("prefixItems/{index}"), 1))
            });
            return Ok(json!({"prefixItems": items.collect::<Result<Vec<_>>>()?}));
        }
        let items = keywords.get("items").unwrap_or(&Value::Bool(true));
        let items = self.rewrite(items, &at.enter("items", 2))?;
        Ok(json!({"items": items, "minItems": least, "maxItems": keywords.get("maxItems")}))
    }

    fn number(&mut self, keywords: &Keywords, name: &str, at: &SchemaPath) -> Result<Value> {
        let fractions = name == "number";
        let limit = |keyword: &str, round: fn(f64) -> f64| match keywords.get(keyword) {
            None => Ok(None),
            Some(limit) => match limit.as_f64() {
                None => Err(at.faulty(format!("`{keyword}` must be a number"))),
                Some(value) if fractions && round(value) != value => Err(at.unsupported(
                    keyword,
                    " for a `number`, whose limits must be whole and inclusive",
                )),
                // A limit too large for a float to hold exactly is drawn in, never out.
                Some(value) => Ok(Some((round(value) as i64).clamp(-LARGEST, LARGEST))),
            },
        };
        let lows = [limit("minimum", f64::ceil)?, limit("exclusiveMinimum", |x| x.floor() + 1.0)?];
        let highs = [limit("maximum", f64::floor)?, limit("exclusiveMaximum", |x| x.ceil() - 1.0)?];
        match (lows.into_iter().flatten().max(), highs.into_iter().flatten().min()) {
            (None, None) => Ok(json!({})),
            (Some(LARGEST), _) => Err(at.unsupported("minimum", " above 2^53")),
            (_, Some(high)) if high == -LARGEST => Err(at.unsupported("maximum", " below -2^53")),
            (Some(low), Some(high)) if low > high => {
                Err(at.nothing(format!("no {name} lies between its minimum and its maximum")))
            }
            (low, high) => {
                self.spend(100, at)?;
                self.expressions.push(numbers(low, high, fractions));
                Ok(stand_in(self.expressions.len() - 1))
            }
        }
    }
}

fn string(keywords: &Keywords, at: &SchemaPath) -> Result<Value> {
    let (least, most) = at.lengths(keywords, ["minLength", "maxLength"])?;
    let text = |keyword| {
        let text = keywords.get(keyword).map(|value| value.as_str());
        text.map(|text| text.ok_or_else(|| at.faulty(format!("`{keyword}` must be a string"))))
    };
    let (keyword, pattern) = match (text("pattern").transpose()?, text("format").transpose()?) {
        (None, None) if most == u64::MAX => return Ok(json!({"minLength": least})),
        (None, None) => return Ok(json!({"minLength": least, "maxLength": most})),
        (Some(_), Some(_)) => return Err(at.unsupported("format", " beside `pattern`")),
        (Some(pattern), None) => ("pattern", pattern.to_owned()),
        (None, Some(format)) => {
            let others = ", except as date-time, date, time, uuid, uri or email";
            let format = FormatType::from_str(format).ok_or(at.unsupported("format", others))?;
            // The expression for `time` has a backslash too many before its point.
            ("format", format.to_regex().trim_matches('"').replace(r"\\.", r"\."))
        }
    };
    if (least, most) != (0, u64::MAX) {
        return Err(at.unsupported(keyword, " beside `minLength` or `maxLength`"));
    }
    let pattern = regex_syntax::parse(&pattern).map_err(|error| at.faulty(error))?;
    Ok(json!({"pattern": format!("(?:{})", inside_string(&pattern))}))
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(n) => name == "number" || name == "integer" && !n.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// Whether it is plain that no value fits both of two rewritten schemas: they differ in their
/// types, in their constants, or in a property that both require.
fn disjoint(a: &Value, b: &Value) -> bool {
    let kind = |schema: &Value| Some(schema["type"].as_str()?.replace("integer", "number"));
    let excludes = |listed: &Value, other: &Value| {
        let fits = |value| match other["enum"].as_array() {
            Some(values) => values.contains(value),
            None => kind(other).is_none_or(|kind| has_type(value, &kind.into())),
        };
        listed["enum"].as_array().is_some_and(|values| !values.iter().any(fits))
    };
    let required = |schema: &Value| schema["required"].as_array().cloned().unwrap_or_default();
    let tells_apart = |name: &Value| {
        let key = name.as_str().unwrap_or_default();
        required(b).contains(name) && disjoint(&a["properties"][key], &b["properties"][key])
    };
    kind(a).zip(kind(b)).is_some_and(|(a, b)| a != b)
        || excludes(a, b)
        || excludes(b, a)
        || required(a).iter().any(tells_apart)
}
