//! What a model reads before every prefix.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// What a model reads before every prefix. The default is no text. In JSON it is a string, an
/// array of messages, or a request that has those under `messages`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prompt {
    /// A text for the model to continue. It may spell out special tokens.
    Text(String),
    /// A conversation for the model to reply to, written out by its own chat template.
    Chat(Conversation),
}

/// What a chat template is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conversation {
    /// The turns so far.
    pub messages: Vec<Message>,
    /// The template's other variables: a request's `tools`, and its `chat_template_kwargs`.
    pub variables: Map<String, Value>,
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
        if messages.is_empty() { Self::default() } else { messages.into() }
    }

    /// Whether it has no text, or no message.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::Chat(chat) => chat.messages.is_empty(),
        }
    }

    /// This prompt and then another. Beside a conversation, a text is a message from the user.
    pub fn followed_by(self, other: Self) -> Self {
        let conversation = |prompt| match prompt {
            Self::Text(text) => {
                Conversation { messages: vec![Message::new("user", &text)], variables: Map::new() }
            }
            Self::Chat(chat) => chat,
        };
        match (self, other) {
            (first, second) if first.is_empty() => second,
            (first, second) if second.is_empty() => first,
            (Self::Text(first), Self::Text(second)) => Self::Text(first + &second),
            (first, second) => {
                let (mut first, second) = (conversation(first), conversation(second));
                first.messages.extend(second.messages);
                first.variables.extend(second.variables);
                Self::Chat(first)
            }
        }
    }

    /// Reads a conversation from JSON: an array of messages, a request with such an array under
    /// `messages`, or one message after another. A request's `tools` and `chat_template_kwargs` go
    /// to the chat template.
    pub fn parse_messages(json: &str) -> Result<Self, InvalidPrompt> {
        let invalid = |error: serde_json::Error| InvalidPrompt::Messages(error.to_string());
        let values = serde_json::Deserializer::from_str(json).into_iter();
        let values: Vec<Value> = values.collect::<Result<_, _>>().map_err(invalid)?;
        let messages = match &values[..] {
            [list @ Value::Array(_)] => Vec::deserialize(list),
            [Value::Object(request)] if request.get("messages").is_some_and(Value::is_array) => {
                return Self::take_from(&mut request.clone()).map_err(InvalidPrompt::Messages);
            }
            _ => values.iter().map(Message::deserialize).collect(),
        };
        let messages = messages.map_err(invalid)?;
        if messages.is_empty() { Err(InvalidPrompt::Empty) } else { Ok(messages.into()) }
    }

    /// Reads a string, or an array of messages.
    pub(super) fn from_json(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(text.into()),
            Value::Array(messages) if messages.is_empty() => Err("`messages` is empty".to_owned()),
            Value::Array(_) => {
                Vec::deserialize(value).map(Self::from).map_err(|error| error.to_string())
            }
            _ => Err("a prompt is a string, an array of messages, or an object with \"prompt\", \
                      \"messages\" or \"user\""
                .to_owned()),
        }
    }

    /// Reads the prompt in an object, and leaves the fields that are no part of it. A null counts
    /// as absent.
    pub(super) fn take_from(object: &mut Map<String, Value>) -> Result<Self, String> {
        const PARTS: [&str; 6] =
            ["messages", "prompt", "user", "system", "tools", "chat_template_kwargs"];
        object.retain(|key, value| !(value.is_null() && PARTS.contains(&key.as_str())));
        if object.get("continue_final_message").is_some_and(|value| *value == true) {
            return Err(
                "`continue_final_message` is not supported; write the text out as a plain \
                        prompt"
                    .to_owned(),
            );
        }
        let mut take = |name: &str| {
            let value = object.get(name).cloned();
            object.retain(|key, _| key != name);
            value
        };
        let turn = |role: &str, content| json!([{"role": role, "content": content}]);
        let body = take("messages").or_else(|| take("prompt"));
        let body = body.or_else(|| Some(turn("user", take("user")?))).unwrap_or_default();
        let system =
            take("system").map(|text| Self::from_json(turn("system", text))).transpose()?;
        let mut prompt = system.unwrap_or_default().followed_by(Self::from_json(body)?);

        let mut variables = match take("chat_template_kwargs") {
            None => Map::new(),
            Some(Value::Object(variables)) => variables,
            Some(_) => return Err("`chat_template_kwargs` must be an object".to_owned()),
        };
        for name in ["tools", "add_generation_prompt"] {
            let value = take(name).filter(|value| !value.is_null());
            variables.extend(value.map(|value| (name.to_owned(), value)));
        }
        match &mut prompt {
            _ if variables.get("tools").is_some_and(|tools| !tools.is_array()) => {
                return Err("`tools` must be an array".to_owned());
            }
            Self::Chat(chat) => chat.variables = variables,
            Self::Text(_) if variables.is_empty() => {}
            Self::Text(_) => {
                return Err("`tools` and `chat_template_kwargs` are for a chat template, so give \
                            \"user\" or \"messages\" in place of \"prompt\""
                    .to_owned());
            }
        }
        Ok(prompt)
    }
}

impl Serialize for Prompt {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(out),
            Self::Chat(chat) if chat.variables.is_empty() => chat.messages.serialize(out),
            Self::Chat(Conversation { messages, variables }) => {
                json!({"messages": messages, "chat_template_kwargs": variables}).serialize(out)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Prompt {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let prompt = match Value::deserialize(json)? {
            Value::Object(mut request) => Self::take_from(&mut request),
            value => Self::from_json(value),
        };
        prompt.map_err(serde::de::Error::custom)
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

impl From<Vec<Message>> for Prompt {
    fn from(messages: Vec<Message>) -> Self {
        Self::Chat(Conversation { messages, variables: Map::new() })
    }
}

/// The text itself, or a line `name: value` for each variable and each message.
impl fmt::Display for Prompt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Chat(Conversation { messages, variables }) => {
                let variables = variables.iter().map(|(name, value)| format!("{name}: {value}"));
                let turns = messages.iter().map(|turn| format!("{}: {}", turn.role, turn.content));
                formatter.write_str(&Vec::from_iter(variables.chain(turns)).join("\n"))
            }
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
}
