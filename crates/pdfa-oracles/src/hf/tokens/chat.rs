//! Chat templates, run as transformers' `apply_chat_template` runs them.

use std::collections::BTreeMap;

use minijinja::value::{Kwargs, Value};
use minijinja::{Environment, Error, ErrorKind};
use serde::Serialize;
use serde_json::json;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::hf::error::HfError;
use crate::language_model::Conversation;

/// Writes out a conversation, up to where the model's reply starts. `special_tokens` gives the
/// template its variables, such as `bos_token`.
pub(super) fn render(
    template: &str,
    Conversation { messages, variables }: &Conversation,
    special_tokens: &BTreeMap<String, String>,
) -> Result<String, HfError> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| Err::<(), _>(failure(message)));
    environment.add_function("strftime_now", |format: &str| {
        jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_err(failure)
    });
    environment.add_filter("tojson", to_json);

    // To minijinja, `none` is an empty sequence. To Python it is not.
    environment.add_test("iterable", |value: &Value| !value.is_none() && value.try_iter().is_ok());

    let mut context = json!({"add_generation_prompt": true, "tools": null, "documents": null});
    special_tokens.iter().for_each(|(name, text)| context[name] = json!(text));
    variables.iter().for_each(|(name, value)| context[name] = value.clone());
    context["messages"] = json!(messages);
    environment.render_str(&without_generation_tags(template), context).map_err(|error| {
        let cause = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
        let line = error.line().map_or(String::new(), |line| format!(" (its line {line})"));
        HfError::ChatTemplate(cause + &line)
    })
}

fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

/// transformers adds a `generation` block to Jinja, which marks the assistant's text for training
/// and writes it unchanged. So does `if true`.
fn without_generation_tags(template: &str) -> String {
    let tags = template.split_inclusive("%}").map(|piece| {
        let (text, tag) = piece.split_at(piece.rfind("{%").unwrap_or(piece.len()));
        match tag.trim_matches(|c: char| !c.is_alphabetic()) {
            "generation" => text.to_owned() + &tag.replace("generation", "if true"),
            "endgeneration" => text.to_owned() + &tag.replace("generation", "if"),
            _ => piece.to_owned(),
        }
    });
    tags.collect()
}

/// Python's `json.dumps`. Jinja's own filter escapes HTML, and puts no space after `,` or `:`.
fn to_json(value: &Value, options: Kwargs) -> Result<String, Error> {
    let width = options.get::<Option<usize>>("indent")?;
    for name in ["ensure_ascii", "sort_keys", "separators"] {
        if options.get::<Option<Value>>(name)?.is_some_and(|value| value.is_true()) {
            return Err(failure(format!("`tojson` with `{name}` is not supported")));
        }
    }
    let (mut json, indent) = (Vec::new(), vec![b' '; width.unwrap_or(0)]);
    let formatter = PrettyFormatter::with_indent(&indent);
    value.serialize(&mut Serializer::with_formatter(&mut json, formatter)).map_err(failure)?;
    let json = String::from_utf8(json).map_err(failure)?;
    // With no indent it is all on one line. A line break in a string is escaped, so it stays.
    Ok(if width.is_some() { json } else { json.replace(",\n", ", ").replace('\n', "") })
}
