//! What a model reads before every prefix.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// What a model reads before every prefix. The default is no text. In JSON it is a string, or an
/// array of messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Prompt {
    /// A text for the model to continue. It may spell out special tokens.
    Text(String),
    /// A conversation for the model to reply to, written out by its own chat template.
    Chat(Vec<Message>),
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "an object with \"role\" and \"content\"")]
pub struct Message {
    /// Who speaks: `system`, `user` or `assistant`, as a rule.
    pub role: String,
    /// What they say.
    #[serde(deserialize_with = "text_of_content")]
    pub content: String,
    /// Any other fields, such as `tool_calls`. The chat template gets them as they are.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// What is wrong with a file of prompts or messages.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidPrompt {
    /// It is not JSON of the right shape.
    #[error("not a list of messages such as [{{\"role\": \"user\", \"content\": \"Hi\"}}]: {0}")]
    Messages(String),
    /// One line of a list of prompts is not a prompt.
    #[error("line {line}: {cause}")]
    Line {
        /// The line's number, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// There is no message, or no prompt.
    #[error("it is empty")]
    Empty,
}

impl Message {
    /// A message with no other fields.
    pub fn new(role: &str, content: &str) -> Self {
        Self { role: role.to_owned(), content: content.to_owned(), other: Map::new() }
    }
}

impl Prompt {
    /// A conversation of a system message and a user's message, each if it is given. With neither
    /// it is the default.
    pub fn chat(system: Option<&str>, user: Option<&str>) -> Self {
        let turns = [("system", system), ("user", user)].into_iter();
        let messages: Vec<_> =
            turns.filter_map(|(role, text)| Some(Message::new(role, text?))).collect();
        if messages.is_empty() { Self::default() } else { Self::Chat(messages) }
    }

    /// Whether it has no text, or no message.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::Chat(messages) => messages.is_empty(),
        }
    }

    /// This prompt and then another. Beside a conversation, a text is a message from the user.
    pub fn followed_by(self, other: Self) -> Self {
        let messages = |prompt| match prompt {
            Self::Text(text) => vec![Message::new("user", &text)],
            Self::Chat(messages) => messages,
        };
        match (self, other) {
            (first, second) if first.is_empty() => second,
            (first, second) if second.is_empty() => first,
            (Self::Text(first), Self::Text(second)) => Self::Text(first + &second),
            (first, second) => Self::Chat([messages(first), messages(second)].concat()),
        }
    }

    /// Reads a conversation from JSON: an array of messages, a request with such an array under
    /// `messages`, or one message after another.
    pub fn parse_messages(json: &str) -> Result<Self, InvalidPrompt> {
        let invalid = |error: serde_json::Error| InvalidPrompt::Messages(error.to_string());
        let values = serde_json::Deserializer::from_str(json).into_iter();
        let values: Vec<Value> = values.collect::<Result<_, _>>().map_err(invalid)?;
        let messages = match &values[..] {
            [list @ Value::Array(_)] => Vec::deserialize(list),
            [request] if request.get("messages").is_some() => {
                Vec::deserialize(&request["messages"])
            }
            _ => values.iter().map(Message::deserialize).collect(),
        };
        let messages = messages.map_err(invalid)?;
        if messages.is_empty() { Err(InvalidPrompt::Empty) } else { Ok(Self::Chat(messages)) }
    }

    /// Reads a prompt from each line that is not blank.
    ///
    /// If the first such line is a JSON string, array or object, then all are JSON: a string, an
    /// array of messages, or an object with `prompt`, with `messages`, or with `user` and perhaps
    /// `system`. The lines may also form one JSON array of those. Otherwise each line is a text,
    /// and such an array or object among them is refused.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, InvalidPrompt> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let (_, first) = lines.clone().next().ok_or(InvalidPrompt::Empty)?;
        if let Ok(Value::Array(items)) = serde_json::from_str(text)
            && items.first().is_none_or(|item| item.get("role").is_none())
        {
            let prompts = (1..).zip(&items).map(|(number, item)| {
                Self::from_json(item).map_err(|cause| InvalidPrompt::Line {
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
                let is_prompt =
                    |value: Value| !value.is_string() && Self::from_json(&value).is_ok();
                if serde_json::from_str(text).is_ok_and(is_prompt) {
                    let cause = "a prompt in JSON among plain ones; write them all as JSON, with \
                                 each text in double quotes";
                    return Err(InvalidPrompt::Line { line, cause: cause.to_owned() });
                }
                return Ok(text.into());
            }
            let value = serde_json::from_str(text).map_err(|error| format!("not JSON ({error})"));
            let prompt = value.and_then(|value| Self::from_json(&value));
            prompt.map_err(|cause| InvalidPrompt::Line { line, cause })
        };
        lines.map(read).collect()
    }

    fn from_json(value: &Value) -> Result<Self, String> {
        let value = value.get("messages").or(value.get("prompt")).unwrap_or(value);
        match (value, value["user"].as_str()) {
            (Value::String(text), _) => Ok(text.as_str().into()),
            (Value::Array(messages), _) if !messages.is_empty() => {
                Vec::deserialize(value).map(Self::Chat).map_err(|error| error.to_string())
            }
            (_, user @ Some(_)) => Ok(Self::chat(value["system"].as_str(), user)),
            _ => Err("a prompt is a string, an array of messages, or an object with \"prompt\", \
                      \"messages\" or \"user\""
                .to_owned()),
        }
    }
}

/// Content as the chat APIs have it: a string, null, or parts that are all text.
fn text_of_content<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    let text = match Value::deserialize(json)? {
        Value::String(text) => Some(text),
        Value::Null => Some(String::new()),
        Value::Array(parts) => parts.iter().map(|part| part["text"].as_str()).collect(),
        _ => None,
    };
    text.ok_or_else(|| serde::de::Error::custom("a message's content must be text"))
}

impl Default for Prompt {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

/// The text itself, or a line `role: content` for each message.
impl fmt::Display for Prompt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Chat(messages) => messages.iter().enumerate().try_for_each(|(at, message)| {
                let separator = if at == 0 { "" } else { "\n" };
                write!(formatter, "{separator}{}: {}", message.role, message.content)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_read_in_each_usual_shape() {
        let (system, user) =
            (r#"{"role": "system", "content": "s"}"#, r#"{"role": "user", "content": "u"}"#);
        let parts = r#"{"role": "user", "content": [{"type": "text", "text": "u"}]}"#;
        for json in [
            format!("[{system},\r\n{user}]"),
            format!(r#"{{"model": "m", "messages": [{system}, {parts}]}}"#),
            format!("{system}\n\n{user}\n"),
        ] {
            assert_eq!(Prompt::parse_messages(&json).unwrap(), Prompt::chat(Some("s"), Some("u")));
        }
        for (json, part) in [("[]", "empty"), ("Hi", "line 1"), (r#"[{"role": "x"}]"#, "content")] {
            let message = Prompt::parse_messages(json).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }

    #[test]
    fn a_list_is_all_text_or_all_json() {
        let list = |text| Prompt::parse_list(text).map_err(|error| error.to_string());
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
