//! The fields of a rewritten schema, whose limit on nesting bounds each recursion here.

use serde_json::Value;

use super::EnumField;
use super::strings::escaped;

/// The key under which a rewritten schema lists its values, if they are few. outlines-core passes
/// over it.
pub(super) const VALUES: &str = "x-values";

/// The keys that lead to each field, in the schema's order.
pub(super) fn list(schema: &Value) -> Vec<Vec<String>> {
    let mut fields = Vec::new();
    add_fields(schema, &[], &mut fields);
    fields
}

fn add_fields(schema: &Value, keys: &[String], fields: &mut Vec<Vec<String>>) {
    if let Some(branches) = schema["anyOf"].as_array() {
        branches.iter().for_each(|branch| add_fields(branch, keys, fields));
    } else if let Some(properties) = schema["properties"].as_object() {
        for (key, value) in properties {
            let key = serde_json::from_str(&format!("\"{key}\"")).expect("we escaped the key");
            add_fields(value, &[keys, &[key]].concat(), fields);
        }
    } else if !keys.is_empty() && schema["type"] != "null" && !fields.iter().any(|f| f == keys) {
        fields.push(keys.to_vec());
    }
}

/// The field at `keys` with its values, if it has a few, and more than one.
pub(super) fn as_enum(schema: &Value, keys: &[String]) -> Option<EnumField> {
    let mut values = values(schema, keys)?;
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| seen.insert(value.clone()));
    (values.iter().flatten().count() > 1).then(|| EnumField { keys: keys.to_vec(), values })
}

fn values(schema: &Value, keys: &[String]) -> Option<Vec<Option<Value>>> {
    if let Some(branches) = schema["anyOf"].as_array() {
        let branches = branches.iter().map(|branch| values(branch, keys));
        return Some(branches.collect::<Option<Vec<_>>>()?.concat());
    }
    let [key, rest @ ..] = keys else {
        return match schema["type"].as_str() {
            Some("boolean") => Some(vec![Some(true.into()), Some(false.into())]),
            Some("null") => Some(vec![Some(Value::Null)]),
            _ => Some(schema[VALUES].as_array()?.iter().cloned().map(Some).collect()),
        };
    };
    let key = escaped(key);
    let Some(property) = schema["properties"].get(&key) else {
        // An object with no listed properties may have any.
        let lacks_it = schema["properties"].is_object()
            || schema["type"].as_str().is_some_and(|name| name != "object");
        return lacks_it.then(|| vec![None]);
    };
    let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&key.into()));
    let mut values = values(property, rest)?;
    values.extend((!is_required).then_some(None));
    Some(values)
}
