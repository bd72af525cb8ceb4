//! Between text and tokens, as a `tokenizer.json` defines it.

use std::path::PathBuf;

use hashbrown::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::TokenId;
use crate::hf::error::{HfError, InFile};

pub(crate) const TOKENIZER_FILE: &str = "tokenizer.json";

pub(crate) struct Tokenizer {
    path: PathBuf,
    inner: tokenizers::Tokenizer,
    notation: Notation,
    /// The tokens added on top of the vocabulary: each one's text, or `None` if it is special.
    added: HashMap<TokenId, Option<String>>,
    /// Whether it differs from its file in putting a space before a text.
    pub has_other_prefix_space: bool,
}

/// How the vocabulary writes a token's bytes.
enum Notation {
    /// A printable character stands for each byte, as `Ġ` does for a space.
    ByteLevel,
    /// `▁` stands for a space. With `byte_fallback`, the token `<0xC3>` stands for that byte.
    SentencePiece { byte_fallback: bool },
}

impl Tokenizer {
    /// Parses the text of a `tokenizer.json`, which errors say is at `path`.
    pub fn parse(json: &[u8], path: PathBuf) -> Result<Self, HfError> {
        let mut inner = tokenizers::Tokenizer::from_bytes(json).in_file(&path)?;
        inner.with_padding(None).with_truncation(None).in_file(&path)?;

        let steps = json!([inner.get_pre_tokenizer(), inner.get_decoder()]);
        if let Some(kind) = ["WordPiece", "BPEDecoder"].iter().find(|kind| has_step(&steps, kind)) {
            return Err(HfError::UnsupportedDecoder(kind));
        }
        let notation = if has_step(&steps, "ByteLevel") {
            Notation::ByteLevel
        } else {
            Notation::SentencePiece { byte_fallback: has_step(&steps, "ByteFallback") }
        };
        let added = (inner.get_added_tokens_decoder().into_iter())
            .map(|(id, token)| (id, (!token.special).then_some(token.content)))
            .collect();
        Ok(Self { path, inner, notation, added, has_other_prefix_space: false })
    }

    /// The bytes that a token adds to the text. Special tokens and unused numbers have none.
    pub fn bytes(&self, token: TokenId) -> Option<Vec<u8>> {
        if let Some(text) = self.added.get(&token) {
            let text = text.as_ref()?;
            return Some(
                if self.marks_spaces() { text.replace('▁', " ") } else { text.clone() }.into(),
            );
        }
        let written = self.inner.id_to_token(token)?;
        Some(match self.notation {
            Notation::ByteLevel => {
                let bytes: Option<_> = written.chars().map(byte_written_as).collect();
                bytes.unwrap_or_else(|| written.into_bytes())
            }
            Notation::SentencePiece { byte_fallback } => match fallback_byte(&written) {
                Some(byte) if byte_fallback => vec![byte],
                _ => written.replace('▁', " ").into_bytes(),
            },
        })
    }

    /// Whether it writes `▁` for a space, which decoding drops at the start of a text.
    pub fn marks_spaces(&self) -> bool {
        matches!(self.notation, Notation::SentencePiece { .. })
    }

    /// One more than the largest token.
    pub fn token_count(&self) -> usize {
        let after_added = self.added.keys().map(|&token| token as usize + 1).max();
        self.inner.get_vocab_size(false).max(after_added.unwrap_or(0))
    }

    /// A token as the vocabulary writes it.
    pub fn written(&self, token: TokenId) -> Option<String> {
        self.inner.id_to_token(token)
    }

    /// The token that the vocabulary writes so.
    pub fn token(&self, written: &str) -> Option<TokenId> {
        self.inner.token_to_id(written)
    }

    /// The tokens of the start of a text. Special tokens may be written out in it.
    pub fn encode(&self, text: &str) -> Result<Vec<TokenId>, HfError> {
        Ok(self.inner.encode_fast(text, false).in_file(&self.path)?.get_ids().to_vec())
    }

    /// Those, with the special tokens that this tokenizer puts around every text, if it has any.
    pub fn encode_framed(&self, text: &str) -> Result<Vec<TokenId>, HfError> {
        Ok(self.inner.encode_fast(text, true).in_file(&self.path)?.get_ids().to_vec())
    }

    /// Has it put a space before a text, or not, as a `tokenizer_config.json` may say.
    pub fn set_prefix_space(&mut self, adds: bool) -> Result<(), HfError> {
        let adds_now = |it: &Self| {
            let first = it.encode("a")?.first().and_then(|&token| it.bytes(token));
            Ok::<_, HfError>(first.is_some_and(|text| text.starts_with(b" ")))
        };
        if adds_now(self)? != adds {
            self.edit_steps(adds)?;
            self.has_other_prefix_space = true;
        }
        let problem = "this tokenizer with the `add_prefix_space` of its tokenizer_config.json";
        if adds_now(self)? == adds { Ok(()) } else { Err(HfError::Unsupported(problem.to_owned())) }
    }

    /// Sets whether the steps that can put a space before a text do so.
    fn edit_steps(&mut self, adds: bool) -> Result<(), HfError> {
        let normalizer =
            with_prefix_space(self.inner.get_normalizer(), adds).in_file(&self.path)?;
        let splitter =
            with_prefix_space(self.inner.get_pre_tokenizer(), adds).in_file(&self.path)?;
        self.inner.with_normalizer(normalizer).in_file(&self.path)?;
        self.inner.with_pre_tokenizer(splitter);
        Ok(())
    }

    /// The tokens of each piece from the middle of a text: they spell exactly its bytes.
    pub fn spell(&mut self, pieces: &[String]) -> Result<Vec<Vec<TokenId>>, HfError> {
        let for_prompts =
            (self.inner.get_normalizer().cloned(), self.inner.get_pre_tokenizer().cloned());
        self.edit_steps(false)?;
        self.inner.set_encode_special_tokens(true);

        let spell = |piece: &String| {
            let tokens = self.encode(piece)?;
            let bytes: Option<Vec<_>> = tokens.iter().map(|&token| self.bytes(token)).collect();
            if bytes.is_some_and(|bytes| bytes.concat() == piece.as_bytes()) {
                Ok(tokens)
            } else {
                Err(HfError::CannotSpell(piece.clone()))
            }
        };
        let spellings = pieces.iter().map(spell).collect();
        self.inner.with_normalizer(for_prompts.0).in_file(&self.path)?;
        self.inner.with_pre_tokenizer(for_prompts.1);
        self.inner.set_encode_special_tokens(false);
        spellings
    }
}

/// Whether a description of tokenizer steps has one of this type, at any depth.
fn has_step(steps: &Value, kind: &str) -> bool {
    match steps {
        Value::Array(steps) => steps.iter().any(|step| has_step(step, kind)),
        Value::Object(fields) => {
            steps["type"] == kind || fields.values().any(|v| has_step(v, kind))
        }
        _ => false,
    }
}

/// A step of the tokenizer, changed so that it `adds` a space in front of the text, or does not.
fn with_prefix_space<T>(step: Option<&T>, adds: bool) -> serde_json::Result<Option<T>>
where
    T: Serialize + DeserializeOwned,
{
    fn edit(description: &mut Value, adds: bool) {
        match description {
            Value::Array(steps) => steps.iter_mut().for_each(|step| edit(step, adds)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(key, value)| match key.as_str() {
                    "prepend" if !adds => *value = "".into(),
                    "prepend_scheme" => *value = if adds { "first" } else { "never" }.into(),
                    "add_prefix_space" => *value = adds.into(),
                    _ => edit(value, adds),
                })
            }
            _ => {}
        }
    }
    let mut description = serde_json::to_value(step)?;
    edit(&mut description, adds);
    serde_json::from_str(&description.to_string())
}

/// In GPT-2's notation, printable bytes stand for themselves and the rest count up from U+0100.
fn byte_written_as(character: char) -> Option<u8> {
    let byte = match u32::from(character) {
        code @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => code,
        code @ 0x100..=0x120 => code - 0x100,
        code @ 0x121..=0x142 => code - 0x121 + 0x7f,
        0x143 => 0xad,
        _ => return None,
    };
    u8::try_from(byte).ok()
}

fn fallback_byte(written: &str) -> Option<u8> {
    let digits = written.strip_prefix("<0x")?.strip_suffix('>')?;
    u8::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 2)
}
