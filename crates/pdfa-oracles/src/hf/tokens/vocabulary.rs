//! A model's tokenizer, special tokens and chat template.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use pdfa_core::job::Run;
use serde_json::Value;

use super::tokenizer::{TOKENIZER_FILE, Tokenizer};
use super::{TokenId, chat};
use crate::hf::Hub;
use crate::hf::error::{HfError, InFile};
use crate::language_model::Prompt;

const CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const SPECIAL_TOKENS: &str = "special_tokens_map.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
pub(crate) const TOOL_TEMPLATE: &str = "additional_chat_templates/tool_use.jinja";

/// The files that are read beside the tokenizer's own, if the model has them.
pub(crate) const OPTIONAL_FILES: [&str; 5] =
    [CONFIG, GENERATION_CONFIG, TOKENIZER_CONFIG, SPECIAL_TOKENS, CHAT_TEMPLATE];

/// A model's tokenizer, special tokens and chat template.
pub struct Vocabulary {
    pub(crate) tokenizer: Tokenizer,
    /// The number of tokens that the model has, which may be more than the tokenizer's.
    pub(crate) size: usize,
    /// The tokens that end a text, in order.
    pub(crate) ends: Vec<TokenId>,
    /// The token that stands for an empty prompt.
    begin: Option<TokenId>,
    /// The begin and end tokens that `config.json` names, which other files may overrule.
    pub(crate) configured: (Option<TokenId>, Vec<TokenId>),
    /// The texts of `bos_token`, `eos_token` and the like.
    special_tokens: BTreeMap<String, String>,
    chat_template: Option<String>,
    /// The template for a conversation with tools, if the model has one apart.
    tool_template: Option<String>,
}

impl Vocabulary {
    /// Reads it from a folder, or downloads that of a model on the hub.
    pub fn open(model: &str, run: &Run) -> Result<Self, HfError> {
        Self::read(&Hub::from_env().locate_tokenizer(model, run)?)
    }

    /// Makes it from the texts of a `tokenizer.json` and a `tokenizer_config.json`. The second has
    /// `eos_token`, and may have `bos_token`, other special tokens and `chat_template`. If several
    /// tokens end a text, it also lists them as `eos_token_id`.
    pub fn from_json(tokenizer: &str, config: &str) -> Result<Self, HfError> {
        let tokenizer = Tokenizer::parse(tokenizer.as_bytes(), TOKENIZER_FILE.into())?;
        let is_config = |name: &str| [TOKENIZER_CONFIG, GENERATION_CONFIG].contains(&name);
        let file = |name: &str| Ok(is_config(name).then(|| config.to_owned()));
        Self::new(tokenizer, Path::new("the tokenizer"), file)
    }

    pub(crate) fn read(folder: &Path) -> Result<Self, HfError> {
        let path = folder.join(TOKENIZER_FILE);
        let tokenizer = Tokenizer::parse(&fs::read(&path).in_file(&path)?, path)?;
        Self::new(tokenizer, folder, |name| read_if_present(&folder.join(name)))
    }

    /// `file` gives the text of each of the [`OPTIONAL_FILES`] that there is.
    fn new(
        mut tokenizer: Tokenizer,
        folder: &Path,
        file: impl Fn(&str) -> Result<Option<String>, HfError>,
    ) -> Result<Self, HfError> {
        let json = |name| {
            let parse = |text: String| serde_json::from_str(&text).in_file(&folder.join(name));
            file(name)?.map_or(Ok(Value::Null), parse)
        };
        let (config, generation) = (json(CONFIG)?, json(GENERATION_CONFIG)?);
        let tokenizer_config = json(TOKENIZER_CONFIG)?;
        // transformers' general classes leave `tokenizer.json` as it is, and the others do not.
        let class = tokenizer_config["tokenizer_class"].as_str().unwrap_or_default();
        if let Some(adds) = tokenizer_config["add_prefix_space"].as_bool()
            && !["PreTrainedTokenizerFast", "TokenizersBackend"].contains(&class)
        {
            tokenizer.set_prefix_space(adds)?;
        }

        let mut special_tokens = BTreeMap::new();
        for file in [&json(SPECIAL_TOKENS)?, &tokenizer_config] {
            let fields = file.as_object().into_iter().flatten();
            for (name, value) in fields.filter(|(name, _)| name.ends_with("_token")) {
                let text = value.get("content").unwrap_or(value).as_str();
                special_tokens.extend(text.map(|text| (name.clone(), text.to_owned())));
            }
        }
        // `generate` takes these from the generation config, and falls back on the model's.
        let special = |name: &str| {
            let field = format!("{name}_id");
            let by_text = special_tokens.get(name).and_then(|text| tokenizer.token(text));
            [token_ids(&generation[&field]), token_ids(&config[&field]), Vec::from_iter(by_text)]
                .into_iter()
                .find(|tokens| !tokens.is_empty())
        };
        let ends = special("eos_token").ok_or_else(|| HfError::NoEndToken(folder.into()))?;
        let begin = special("bos_token").map(|tokens| tokens[0]);
        let configured =
            (token_ids(&config["bos_token_id"]).pop(), token_ids(&config["eos_token_id"]));

        let named = |name: &str| {
            let templates = tokenizer_config["chat_template"].as_array()?;
            templates.iter().find(|it| it["name"] == name)?["template"].as_str()
        };
        let in_config = tokenizer_config["chat_template"].as_str().or(named("default"));
        let (chat_template, tool_template) = match file(CHAT_TEMPLATE)? {
            None => (in_config.map(str::to_owned), named("tool_use").map(str::to_owned)),
            in_file => (in_file, file(TOOL_TEMPLATE)?),
        };
        let size = tokenizer.token_count().max(config["vocab_size"].as_u64().unwrap_or(0) as usize);
        Ok(Self {
            tokenizer,
            size,
            ends,
            begin,
            configured,
            special_tokens,
            chat_template,
            tool_template,
        })
    }

    /// A prompt as text: a conversation goes through the chat template.
    pub(crate) fn prompt_text(&self, prompt: &Prompt) -> Result<String, HfError> {
        let chat = match prompt {
            Prompt::Text(text) => return Ok(text.clone()),
            Prompt::Chat(chat) => chat,
        };
        let for_tools =
            self.tool_template.as_ref().filter(|_| chat.variables.contains_key("tools"));
        let template = for_tools.or(self.chat_template.as_ref()).ok_or(HfError::NoChatTemplate)?;
        chat::render(template, chat, &self.special_tokens)
    }

    /// The tokens that the model reads for a prompt. A text gets a begin token only
    /// from a tokenizer that adds one, and a conversation only from its template. If that leaves
    /// no token at all, the begin token stands alone.
    pub(crate) fn prompt_tokens(&self, prompt: &Prompt) -> Result<Vec<TokenId>, HfError> {
        let tokens = match prompt {
            Prompt::Text(text) => self.tokenizer.encode_framed(text)?,
            Prompt::Chat(_) => self.tokenizer.encode(&self.prompt_text(prompt)?)?,
        };
        if tokens.is_empty() {
            return Ok(vec![self.begin.ok_or(HfError::NeedsPrompt)?]);
        }
        Ok(tokens)
    }
}

fn read_if_present(path: &Path) -> Result<Option<String>, HfError> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).in_file(path),
    }
}

/// The distinct tokens, in order, of a field that holds one or a list.
fn token_ids(field: &Value) -> Vec<TokenId> {
    let values = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
    let mut tokens: Vec<TokenId> =
        values.iter().filter_map(|value| value.as_u64()?.try_into().ok()).collect();
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}
