//! Small transformers with random weights, saved as Hugging Face models, for tests and benchmarks
//! that need no download.

use std::path::Path;
use std::{fs, io};

use rand::{Rng, RngExt};
use serde_json::{Map, Value, json};

/// The longest token sequence that these models take.
pub const CONTEXT_WINDOW: usize = 48;

/// The begin and end tokens, which come after the 256 bytes and the merged tokens.
const SPECIAL: [&str; 2] = ["<|begin|>", "<|end|>"];
const MERGES: [[&str; 2]; 5] = [["a", "b"], ["Ġ", "a"], ["Ġa", "b"], ["1", "2"], ["Ã", "©"]];
const BEGIN: usize = 256 + MERGES.len();
const CHAT_TEMPLATE: &str = "{{ bos_token }}{% for message in messages %}{{ message.role[0] }}\
    {{ message.content }}{{ eos_token }}{% endfor %}{% if add_generation_prompt %}>{% endif %}";
/// More than the tokenizer has, as in many real models.
const TOKENS: usize = 270;
const LAYERS: usize = 2;
const WIDTH: usize = 72;
const INNER_WIDTH: usize = 100;
const HEADS: usize = 4;

/// A family of models. Between them, they use each kind of layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// GPT-2, in `f32`.
    Gpt2,
    /// Llama, in `bf16`, with Llama 3's rotary scaling and heads of a width of their own.
    Llama,
    /// Qwen2, in `f32`, with biases and its own output rows.
    Qwen2,
    /// Qwen3, with a norm of each head, a sliding window in its second layer, a chat template and
    /// two end tokens.
    Qwen3,
    /// Mistral, with a sliding window and a chat template.
    Mistral,
}

impl Architecture {
    /// All of them.
    pub const ALL: [Self; 5] = [Self::Gpt2, Self::Llama, Self::Qwen2, Self::Qwen3, Self::Mistral];

    /// Writes a model into `folder`. Its tokens are the bytes, `ab`, ` a`, ` ab`, `12` and `é`.
    /// The tokenizers of Llama and Mistral add the begin token to a text.
    pub fn save_random(self, folder: &Path, seed: u64) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let write = |name, json| fs::write(folder.join(name), sorted(json));
        write("config.json", self.config())?;
        write("tokenizer.json", tokenizer(matches!(self, Self::Llama | Self::Mistral)))?;
        if matches!(self, Self::Qwen3 | Self::Mistral) {
            let [begin, end] = SPECIAL;
            let config = json!({"bos_token": begin, "eos_token": end, "chat_template": CHAT_TEMPLATE, "tokenizer_class": "PreTrainedTokenizerFast"});
            write("tokenizer_config.json", config)?;
        }
        if self == Self::Qwen3 {
            write("generation_config.json", json!({"eos_token_id": [BEGIN + 1, BEGIN]}))?;
        }
        fs::write(folder.join("model.safetensors"), self.weights(&mut pdfa_core::seeded(seed)))
    }

    fn head_width(self) -> usize {
        if matches!(self, Self::Llama | Self::Qwen3) { 16 } else { WIDTH / HEADS }
    }

    fn config(self) -> Value {
        let mut config = match self {
            Self::Gpt2 => json!({
                "model_type": "gpt2", "n_layer": LAYERS, "n_embd": WIDTH, "n_inner": INNER_WIDTH,
                "n_head": HEADS, "n_positions": CONTEXT_WINDOW,
                "scale_attn_by_inverse_layer_idx": true,
            }),
            _ => json!({
                "model_type": format!("{self:?}").to_lowercase(), "num_hidden_layers": LAYERS,
                "hidden_size": WIDTH, "intermediate_size": INNER_WIDTH,
                "num_attention_heads": HEADS, "num_key_value_heads": HEADS / 2,
                "max_position_embeddings": CONTEXT_WINDOW, "rope_theta": 100.0,
                "tie_word_embeddings": self == Self::Llama,
            }),
        };
        if self == Self::Llama {
            config["head_dim"] = json!(self.head_width());
            config["rope_scaling"] = json!({
                "rope_type": "llama3", "factor": 4.0, "low_freq_factor": 1.0,
                "high_freq_factor": 2.0, "original_max_position_embeddings": 16,
            });
        }
        if matches!(self, Self::Qwen3 | Self::Mistral) {
            config["head_dim"] = json!(self.head_width());
            config["sliding_window"] = json!(5);
        }
        if self == Self::Qwen3 {
            config["use_sliding_window"] = json!(true);
            config["max_window_layers"] = json!(1);
        }
        config["vocab_size"] = json!(TOKENS);
        config["bos_token_id"] = json!(BEGIN);
        config["eos_token_id"] = json!(BEGIN + 1);
        config
    }

    /// Each tensor's name and shape.
    fn tensors(self) -> Vec<(String, Vec<usize>)> {
        let mut tensors = Vec::new();
        let mut add = |name: &str, shape: &[usize], bias: Option<usize>| {
            tensors.push((format!("{name}.weight"), shape.to_vec()));
            tensors.extend(bias.map(|len| (format!("{name}.bias"), vec![len])));
        };
        if self == Self::Gpt2 {
            add("transformer.wte", &[TOKENS, WIDTH], None);
            add("transformer.wpe", &[CONTEXT_WINDOW, WIDTH], None);
            add("transformer.ln_f", &[WIDTH], Some(WIDTH));
            for layer in 0..LAYERS {
                for (name, shape) in [
                    ("ln_1", &[WIDTH][..]),
                    ("ln_2", &[WIDTH]),
                    ("attn.c_attn", &[WIDTH, 3 * WIDTH]),
                    ("attn.c_proj", &[WIDTH, WIDTH]),
                    ("mlp.c_fc", &[WIDTH, INNER_WIDTH]),
                    ("mlp.c_proj", &[INNER_WIDTH, WIDTH]),
                ] {
                    add(&format!("transformer.h.{layer}.{name}"), shape, shape.last().copied());
                }
            }
            return tensors;
        }
        let (is_qwen, queries) = (self == Self::Qwen2, HEADS * self.head_width());
        add("model.embed_tokens", &[TOKENS, WIDTH], None);
        add("model.norm", &[WIDTH], None);
        if self != Self::Llama {
            add("lm_head", &[TOKENS, WIDTH], None);
        }
        for layer in 0..LAYERS {
            for (name, shape, has_bias) in [
                ("input_layernorm", &[WIDTH][..], false),
                ("post_attention_layernorm", &[WIDTH], false),
                ("self_attn.q_proj", &[queries, WIDTH], is_qwen),
                ("self_attn.k_proj", &[queries / 2, WIDTH], is_qwen),
                ("self_attn.v_proj", &[queries / 2, WIDTH], is_qwen),
                ("self_attn.o_proj", &[WIDTH, queries], false),
                ("mlp.gate_proj", &[INNER_WIDTH, WIDTH], false),
                ("mlp.up_proj", &[INNER_WIDTH, WIDTH], false),
                ("mlp.down_proj", &[WIDTH, INNER_WIDTH], false),
            ] {
                add(&format!("model.layers.{layer}.{name}"), shape, has_bias.then_some(shape[0]));
            }
            for name in ["q_norm", "k_norm"].into_iter().filter(|_| self == Self::Qwen3) {
                add(&format!("model.layers.{layer}.self_attn.{name}"), &[self.head_width()], None);
            }
        }
        tensors
    }

    /// A safetensors file: the header's length, the header, and the numbers.
    fn weights(self, random: &mut impl Rng) -> Vec<u8> {
        let (dtype, first_byte) = if self == Self::Llama { ("BF16", 2) } else { ("F32", 0) };
        let (mut header, mut data) = (Map::new(), Vec::new());
        for (name, shape) in self.tensors() {
            let start = data.len();
            let mean = if shape.len() == 1 && name.ends_with("weight") { 1.0 } else { 0.0 };
            for _ in 0..shape.iter().product() {
                let value = mean + (random.random::<f32>() - 0.5) / 2.0;
                data.extend(&value.to_le_bytes()[first_byte..]);
            }
            let entry =
                json!({"dtype": dtype, "shape": shape, "data_offsets": [start, data.len()]});
            header.insert(name, entry);
        }
        let header = sorted(header.into());
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
    }
}

/// JSON with its keys in order, so that the files are the same in every build.
fn sorted(mut json: Value) -> String {
    json.sort_all_objects();
    json.to_string()
}

/// A byte-level tokenizer like GPT-2's, in which a byte's token has that byte's number.
fn tokenizer(adds_begin: bool) -> Value {
    let mut spare_characters = '\u{100}'..;
    let bytes = (0..=u8::MAX).filter_map(|byte| match byte {
        0x21..=0x7e | 0xa1..=0xac | 0xae.. => Some(char::from(byte)),
        _ => spare_characters.next(),
    });
    let tokens = bytes.map(String::from).chain(MERGES.map(|pair| pair.concat()));
    let vocabulary: Map<_, _> = tokens.zip((0..).map(Value::from)).collect();
    let special = SPECIAL.iter().zip(vocabulary.len()..).map(|(content, id)| {
        json!({"id": id, "content": content, "special": true, "single_word": false,
               "lstrip": false, "rstrip": false, "normalized": false})
    });
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    let text = json!({"Sequence": {"id": "A", "type_id": 0}});
    let framing = json!({
        "type": "TemplateProcessing", "pair": [text],
        "single": [{"SpecialToken": {"id": SPECIAL[0], "type_id": 0}}, text],
        "special_tokens": {SPECIAL[0]: {"id": SPECIAL[0], "ids": [BEGIN], "tokens": [SPECIAL[0]]}},
    });
    json!({
        "post_processor": adds_begin.then_some(framing),
        "version": "1.0", "added_tokens": special.collect::<Vec<_>>(),
        "pre_tokenizer": byte_level, "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": MERGES},
    })
}
