//! The architecture that a `config.json` describes.
//!
//! Field names and defaults are those of the configuration classes in `transformers`.

use std::f32::consts::TAU;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::error::{HfError, InFile};

pub(super) const FILE: &str = "config.json";

/// The largest width, depth or head count believed. It keeps their products from overflowing.
const MAX_DIMENSION: usize = 1 << 20;

/// Each field that GPT-2 has under a name of its own. It ignores the usual name, if that is there too.
const GPT2_NAMES: [(&str, &str); 7] = [
    ("num_hidden_layers", "n_layer"),
    ("hidden_size", "n_embd"),
    ("intermediate_size", "n_inner"),
    ("num_attention_heads", "n_head"),
    ("max_position_embeddings", "n_positions"),
    ("rms_norm_eps", "layer_norm_epsilon"),
    ("hidden_act", "activation_function"),
];

/// The shape of a decoder-only transformer.
pub(super) struct Config {
    pub family: Family,
    pub layers: usize,
    pub width: usize,
    pub inner_width: usize,
    pub heads: Heads,
    pub context_window: usize,
    pub norm_epsilon: f32,
    /// Whether the token embeddings may serve as the output rows.
    pub tied: bool,
    /// For each layer, how many tokens back its attention sees.
    pub windows: Vec<usize>,
}

pub(super) enum Family {
    /// Learned positions, layer norm and GELU.
    Gpt2 { scale_by_head_width: bool, scale_by_layer: bool },
    /// Rotary positions, RMS norm and gated SiLU. Qwen2 adds biases, Qwen3 a norm of each head,
    /// and Mistral a sliding window.
    Llama { frequencies: Vec<f32>, has_head_norms: bool },
}

/// The attention heads of one layer. Several query heads may share their keys and values.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    pub queries: usize,
    pub keys: usize,
    pub width: usize,
}

impl Heads {
    pub fn query_width(self) -> usize {
        self.queries * self.width
    }

    pub fn key_width(self) -> usize {
        self.keys * self.width
    }

    /// The width of a token's queries, keys and values side by side.
    pub fn projected_width(self) -> usize {
        self.query_width() + 2 * self.key_width()
    }
}

#[derive(Deserialize)]
struct Kind {
    model_type: String,
    quantization_config: Option<IgnoredAny>,
    is_causal: Option<bool>,
}

#[derive(Deserialize)]
struct Fields {
    model_type: String,
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: Option<usize>,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: usize,
    rms_norm_eps: Option<f32>,
    hidden_act: Option<String>,
    tie_word_embeddings: Option<bool>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    rope_parameters: Option<Rope>,
    use_sliding_window: Option<bool>,
    sliding_window: Option<usize>,
    max_window_layers: Option<usize>,
    layer_types: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
}

impl Config {
    /// Reads the configuration in `folder`, and refuses what the forward pass would get wrong.
    pub fn read(folder: &Path) -> Result<Self, HfError> {
        let path = folder.join(FILE);
        let is_gguf = |entry: fs::DirEntry| entry.path().extension().is_some_and(|it| it == "gguf");
        if !path.exists() && fs::read_dir(folder).is_ok_and(|all| all.flatten().any(is_gguf)) {
            return Err(HfError::Unsupported("a GGUF file".to_owned()));
        }
        let json = fs::read(&path).in_file(&path)?;
        let kind: Kind = serde_json::from_slice(&json).in_file(&path)?;
        let is_gpt2 = match kind.model_type.as_str() {
            "gpt2" => true,
            "llama" | "mistral" | "qwen2" | "qwen3" => false,
            other => return Err(HfError::Unsupported(format!("the architecture `{other}`"))),
        };
        if kind.quantization_config.is_some() {
            return Err(HfError::Unsupported("a quantised model".into()));
        } else if kind.is_causal == Some(false) {
            return Err(HfError::Unsupported("a model with `is_causal: false`".into()));
        }
        let mut fields: Map<_, _> = serde_json::from_slice(&json).in_file(&path)?;
        for (usual, own) in GPT2_NAMES.into_iter().filter(|_| is_gpt2) {
            fields.remove(usual);
            fields.extend(fields.get(own).map(|value| (usual.to_owned(), value.clone())));
        }
        fields.entry("sliding_window").or_insert(4096.into());
        if kind.model_type == "qwen3" {
            fields.entry("head_dim").or_insert(128.into());
        }
        let fields = Fields::deserialize(Value::Object(fields)).in_file(&path)?;
        let heads = fields.heads().ok_or_else(|| {
            HfError::file(&path, "the numbers of layers, heads and features do not fit together")
        })?;
        let family = if is_gpt2 { fields.gpt2()? } else { fields.llama(heads)? };

        Ok(Self {
            family,
            layers: fields.num_hidden_layers,
            width: fields.hidden_size,
            inner_width: fields.intermediate_size.unwrap_or(4 * fields.hidden_size),
            heads,
            context_window: fields.max_position_embeddings,
            norm_epsilon: fields.rms_norm_eps.unwrap_or(if is_gpt2 { 1e-5 } else { 1e-6 }),
            tied: fields.tie_word_embeddings.unwrap_or(is_gpt2),
            windows: (0..fields.num_hidden_layers).map(|layer| fields.window(layer)).collect(),
        })
    }
}

impl Fields {
    /// The heads, if all the dimensions make sense.
    fn heads(&self) -> Option<Heads> {
        let queries = self.num_attention_heads;
        let keys = self.num_key_value_heads.unwrap_or(queries);
        let width = self.head_dim.or(self.hidden_size.checked_div(queries))?;
        let inner_width = self.intermediate_size.unwrap_or(1);
        let dimensions =
            [self.num_hidden_layers, self.hidden_size, inner_width, queries, keys, width];
        let sensible = dimensions.iter().all(|size| (1..=MAX_DIMENSION).contains(size));
        (sensible && queries.is_multiple_of(keys)).then_some(Heads { queries, keys, width })
    }

    /// How many tokens back a layer's attention sees.
    fn window(&self, layer: usize) -> usize {
        let slides = match (self.model_type.as_str(), &self.layer_types) {
            ("mistral", None) => true,
            ("qwen2" | "qwen3", _) if self.use_sliding_window != Some(true) => false,
            ("qwen2" | "qwen3", None) => layer >= self.max_window_layers.unwrap_or(28),
            ("mistral" | "qwen2" | "qwen3", Some(types)) => {
                types.get(layer).is_some_and(|kind| kind == "sliding_attention")
            }
            _ => false,
        };
        self.sliding_window.filter(|&size| slides && size > 0).unwrap_or(usize::MAX)
    }

    fn require_activation(&self, names: &[&str]) -> Result<(), HfError> {
        match self.hidden_act.as_deref() {
            Some(name) if !names.contains(&name) => {
                Err(HfError::Unsupported(format!("the activation `{name}`")))
            }
            _ => Ok(()),
        }
    }

    fn gpt2(&self) -> Result<Family, HfError> {
        self.require_activation(&["gelu_new", "gelu_fast", "gelu_pytorch_tanh"])?;
        Ok(Family::Gpt2 {
            scale_by_head_width: self.scale_attn_weights.unwrap_or(true),
            scale_by_layer: self.scale_attn_by_inverse_layer_idx.unwrap_or(false),
        })
    }

    fn llama(&self, heads: Heads) -> Result<Family, HfError> {
        self.require_activation(&["silu", "swish"])?;
        let unscaled = Rope::default();
        let rope =
            self.rope_scaling.as_ref().or(self.rope_parameters.as_ref()).unwrap_or(&unscaled);
        let theta = rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        let frequencies = (0..heads.width / 2)
            .map(|pair| rope.scale(1.0 / theta.powf((2 * pair) as f32 / heads.width as f32)))
            .collect::<Option<_>>()
            .ok_or_else(|| {
                HfError::Unsupported(format!("this `{}` rotary scaling", rope.kind()))
            })?;
        Ok(Family::Llama { frequencies, has_head_norms: self.model_type == "qwen3" })
    }
}

impl Rope {
    fn kind(&self) -> &str {
        self.rope_type.as_deref().or(self.r#type.as_deref()).unwrap_or("default")
    }

    /// Stretches one rotary frequency, if the rule is known and has its parameters.
    fn scale(&self, frequency: f32) -> Option<f32> {
        match self.kind() {
            "default" => Some(frequency),
            "linear" => Some(frequency / self.factor?),
            "llama3" => {
                let (low, high) = (self.low_freq_factor?, self.high_freq_factor?);
                let turns = self.original_max_position_embeddings? * frequency / TAU;
                let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                Some((1.0 - kept) * frequency / self.factor? + kept * frequency)
            }
            _ => None,
        }
    }
}
