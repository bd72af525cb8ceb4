//! Reading the fields' values from a JSON text that has only begun, which `serde_json` refuses.

use std::rc::Rc;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

/// For each field, its value as compact JSON if the text has got past it. Empty means absent.
pub type Values = Vec<Option<Rc<str>>>;

/// The values in the beginning of a JSON text.
pub fn read_fields(mut text: &[u8], fields: &[Vec<String>]) -> Values {
    let mut values: Values = vec![None; fields.len()];
    let mut path: Vec<String> = Vec::new();
    // Gives a value to the field at `path`, and marks those below it that had none as absent.
    let mut close = |path: &[String], value: &str| {
        for (field, slot) in fields.iter().zip(&mut values).filter(|pair| pair.0.starts_with(path))
        {
            slot.get_or_insert_with(|| if field == path { value } else { "" }.into());
        }
    };
    loop {
        // The text stands at the value of `path`.
        text = text.trim_ascii_start();
        let is_field = fields.contains(&path);
        if let (Some(inside), false) = (text.strip_prefix(b"{"), is_field) {
            text = inside;
        } else if let Some((value, rest)) = leading_value(text) {
            close(&path, &value.to_string());
            (_, text) = (path.pop(), rest);
        } else {
            return values;
        }
        // Next comes a key, unless objects end first.
        while let [mark @ (b',' | b'}'), rest @ ..] = text.trim_ascii_start() {
            if *mark == b'}' {
                close(&path, "");
                path.pop();
            }
            text = rest;
        }
        let Some((Value::String(key), rest)) = leading_value(text) else { return values };
        let Some(rest) = rest.trim_ascii_start().strip_prefix(b":") else { return values };
        path.push(key);
        text = rest;
    }
}

/// The value that a text begins with, and what follows it, unless the value may yet go on.
fn leading_value(text: &[u8]) -> Option<(Value, &[u8])> {
    let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let (value, rest) = text.split_at(values.byte_offset());
    let may_go_on = rest.is_empty() && value.last().is_some_and(u8::is_ascii_digit);
    // A number may be too large to parse.
    let as_written = |_| String::from_utf8_lossy(value).into();
    (!may_go_on).then(|| (serde_json::from_slice(value).unwrap_or_else(as_written), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_known_once_it_cannot_go_on() {
        let fields =
            ["n", "o.s", "o.t", "a"].map(|name| name.split('.').map(String::from).collect());
        let read = |text: &str| {
            let values = read_fields(text.as_bytes(), &fields);
            values.iter().map(|value| value.as_deref().unwrap_or("?")).collect::<Vec<_>>().join("|")
        };
        assert_eq!(read(r#"{"n": 1"#), "?|?|?|?");
        assert_eq!(read(r#"{"n": 1."#), "?|?|?|?");
        assert_eq!(read(r#"{ "n" : 12 , "o": {"s": "},"#), "12|?|?|?");
        assert_eq!(read(r#"{"n":12,"o":{"s":"},"},"a":[1, {"n": 2}"#), r#"12|"},"||?"#);
        assert_eq!(read(r#"{"o":null,"a":[1, 2] }"#), "|||[1,2]");
        assert_eq!(read("{\r\n\t\"n\"\t:\n1\n,\n\"o\":{\n}\n}"), "1|||");
    }
}
