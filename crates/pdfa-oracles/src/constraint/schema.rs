//! A JSON schema as a regular expression.
//!
//! outlines-core writes the expression, so the texts are those that Outlines allows. But it acts on
//! one keyword of each subschema and passes over the rest in silence, joins the parts of `allOf` end
//! to end, and drops properties behind deep references. So the schema is first rewritten into one
//! that it reads rightly, and a keyword that is left over is an error.

use outlines_core::json_schema::regex_from_value;
use serde_json::{Map, Value, json};

use super::numbers::Range;
use super::path::{Keywords, Result, SchemaPath};
use super::strings::{self, escaped};
use super::{ConstraintError, EnumField, fields, whitespace};

const MAX_DEPTH: usize = 64;
/// The most subschemas in the expression, which repeats some many times.
const MAX_PARTS: usize = 200_000;
/// About how many subschemas outlines-core makes of a value that may be anything.
const PARTS_OF_ANYTHING: usize = 500;
/// An integer with at most this many values counts as an enum.
const MAX_LISTED_INTEGERS: usize = 101;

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

/// A schema's expression and its fields.
pub(super) struct Compiled {
    pub regex: String,
    /// The keys that lead to each field.
    pub fields: Vec<Vec<String>>,
    pub enums: Vec<EnumField>,
}

/// `space` is the expression for what may stand between any two parts.
pub(super) fn compile(schema: &Value, space: &str) -> Result<Compiled> {
    let mut rewriter = Rewriter { root: schema, parts: 0, expressions: Vec::new() };
    let top = SchemaPath { pointer: "#".to_owned(), references: Vec::new(), depth: 0, copies: 1 };
    let plain = rewriter.rewrite(schema, &top)?;
    let convert = |schema: &Value| {
        regex_from_value(schema, Some(whitespace::MARK), None).map_err(|error| top.faulty(error))
    };
    let mut regex = whitespace::fill_in(&convert(&plain)?, space)?;
    for (index, expression) in rewriter.expressions.iter().enumerate() {
        regex = regex.replace(&convert(&stand_in(index))?, expression);
    }
    let fields = fields::list(&plain);
    let enums = fields.iter().filter_map(|keys| fields::as_enum(&plain, keys)).collect();
    Ok(Compiled { regex, fields, enums })
}

/// A constant that holds the place of one of our own expressions.
fn stand_in(index: usize) -> Value {
    json!({"const": format!("\0pdfa expression {index}")})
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
        let listed = keywords.shift_remove("enum").map(|list| at.list("enum", list)).transpose()?;
        let constant = keywords.shift_remove("const").map(|value| vec![value]);
        if let Some(mut values) = constant.or_else(|| listed.clone()) {
            if let Some(key) = keywords.keys().next() {
                return Err(at.unsupported(key, " beside `enum` or `const`"));
            }
            if listed.is_some_and(|listed| !listed.contains(&values[0])) {
                return Err(at.nothing("`const` is not in `enum`"));
            }
            values.retain(|value| types.is_empty() || types.iter().any(|t| has_type(value, t)));
            if values.is_empty() {
                return Err(at.nothing("no value of `enum` or `const` has the `type`"));
            }
            self.spend(values.len(), at)?;
            return Ok(json!({"enum": with_escaped_keys(&json!(values)), fields::VALUES: values}));
        }
        if let Some(key) = keywords.keys().find(|key| !TYPES.iter().any(|t| owns(t.1, key))) {
            return Err(at.unsupported(key, ""));
        }
        let mut branches = Vec::new();
        for name in &types {
            let mut branch = match name.as_str() {
                Some("object") => self.object(&keywords, at)?,
                Some("array") => self.array(&keywords, at)?,
                Some("string") => strings::rewrite(&keywords, at)?,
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
        let Some(range) = Range::read(keywords, name, at)? else { return Ok(json!({})) };
        self.spend(100, at)?;
        self.expressions.push(range.regex());
        let mut number = stand_in(self.expressions.len() - 1);
        number[fields::VALUES] = json!(range.listed(MAX_LISTED_INTEGERS));
        Ok(number)
    }
}

/// A constant with its keys escaped, since outlines-core puts them in the expression as they are.
/// The JSON parser's limit on nesting bounds the recursion.
fn with_escaped_keys(constant: &Value) -> Value {
    match constant {
        Value::Array(items) => items.iter().map(with_escaped_keys).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| (literal(&escaped(key)), with_escaped_keys(value)))
            .collect(),
        _ => constant.clone(),
    }
}

/// An expression for just this text. `regex_syntax::escape` would also escape harmless characters
/// such as `-`, and a cache file is accepted only under the very expression that it was made with.
fn literal(text: &str) -> String {
    let guard = |c| r"\.+*?()|[{^$".contains(c).then_some('\\');
    text.chars().flat_map(|c| guard(c).into_iter().chain([c])).collect()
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
