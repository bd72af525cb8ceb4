//! The prompts of an evaluation, each with the other fields of its line.

use serde_json::{Map, Value};

use super::{InvalidPrompt, Prompt};

/// One prompt of an evaluation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// What the model reads.
    pub prompt: Prompt,
    /// The other fields of its line, such as `id` and `expected`. Results carry them along.
    pub fields: Map<String, Value>,
}

impl Example {
    /// Reads a string, an array of messages, or an object with `prompt`, `messages` or `user`, and
    /// perhaps `system`, `tools` and `chat_template_kwargs`. The error says what is wrong.
    pub fn from_json(value: Value) -> Result<Self, String> {
        match value {
            Value::Object(mut fields) => {
                Ok(Self { prompt: Prompt::take_from(&mut fields)?, fields })
            }
            value => Prompt::from_json(value).map(Self::from),
        }
    }

    /// The right answer, if the line gives one.
    pub fn expected(&self) -> Option<&Value> {
        self.fields.get("expected").filter(|value| !value.is_null())
    }

    /// Reads a prompt from each line that is not blank.
    ///
    /// If the first such line is a JSON string, array or object, then all are
    /// [JSON](Self::from_json). The lines may also form one JSON array of those. Otherwise each line
    /// is a text, and such an array or object among them is refused.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, InvalidPrompt> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let (_, first) = lines.clone().next().ok_or(InvalidPrompt::Empty)?;
        if let Ok(Value::Array(items)) = serde_json::from_str(text)
            && items.first().is_none_or(|item| item.get("role").is_none())
        {
            let prompts = (1..).zip(&items).map(|(number, item)| {
                Self::from_json(item.clone()).map_err(|cause| InvalidPrompt::Line {
                    line: 1,
                    cause: format!("item {number} of the array: {cause}"),
                })
            });
            return if items.is_empty() { Err(InvalidPrompt::Empty) } else { prompts.collect() };
        }
        let opens_json = ["{\"", "[{", "[\""].iter().any(|start| first.starts_with(start));
        let is_json = opens_json
            || ["{", "["].contains(&first.trim())
            || serde_json::from_str::<Value>(first)
                .is_ok_and(|value| value.is_string() || value.is_array() || value.is_object());
        let read = |(line, text): (usize, &str)| {
            if !is_json {
                let is_prompt = |value: Value| !value.is_string() && Self::from_json(value).is_ok();
                if serde_json::from_str(text).is_ok_and(is_prompt) {
                    let cause = "a prompt in JSON among plain ones; write them all as JSON, with \
                                 each text in double quotes";
                    return Err(InvalidPrompt::Line { line, cause: cause.to_owned() });
                }
                return Ok(Prompt::from(text).into());
            }
            let value = serde_json::from_str(text).map_err(|error| format!("not JSON ({error})"));
            let prompt = value.and_then(Self::from_json);
            prompt.map_err(|cause| InvalidPrompt::Line { line, cause })
        };
        lines.map(read).collect()
    }
}

impl From<Prompt> for Example {
    fn from(prompt: Prompt) -> Self {
        Self { prompt, fields: Map::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_all_text_or_all_json() {
        let list = |text| {
            let examples = Example::parse_list(text).map_err(|error| error.to_string())?;
            Ok::<_, String>(Vec::from_iter(examples.into_iter().map(|example| example.prompt)))
        };
        assert_eq!(list("12\r\n\r\n\"b\" \n").unwrap(), ["12".into(), "\"b\" ".into()]);
        let expected = ["a\n".into(), "b".into(), Prompt::chat(None, Some("c"))];
        assert_eq!(list("\"a\\n\"\n{\"prompt\": \"b\"}\n{\"user\": \"c\"}").unwrap(), expected);
        assert_eq!(list("[\n\"a\\n\",\n\"b\", {\"user\": \"c\"}]").unwrap(), expected);
        assert_eq!(list(r#"[{"role": "user", "content": "c"}]"#).unwrap(), expected[2..]);
        assert!(list("{\"prompt\": \"a\"}\n\nb").unwrap_err().starts_with("line 3: not JSON"));
        assert!(list("{\"text\": \"a\"}").unwrap_err().contains("\"prompt\""));
        assert!(list("a\n{\"prompt\":\"b\"}").unwrap_err().starts_with("line 2: a prompt in JSON"));
        assert!(list(" \n").unwrap_err().contains("empty"));
    }
}
