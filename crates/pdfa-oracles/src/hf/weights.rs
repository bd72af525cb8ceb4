//! Finds each part of the transformer in a checkpoint, under the names that its family uses.

use super::attention::{Attention, HeadNorms};
use super::checkpoint::{Checkpoint, Tensor};
use super::compute::vector::Norm;
use super::compute::{Device, Matrix};
use super::config::{Config, Family};
use super::error::HfError;
use super::transformer::{Affine, Layer, Transformer};

const OUTPUT_ROWS: &str = "lm_head.weight";

/// Loads the transformer onto a device. Also returns its output rows, which stay in the file.
pub(super) fn load(
    config: Config,
    checkpoint: &Checkpoint,
    device: Device,
) -> Result<(Transformer, Tensor), HfError> {
    let reader = Reader { config: &config, checkpoint };
    let (embedding_name, final_norm, positions) = if reader.is_gpt2() {
        let positions = checkpoint.matrix("wpe.weight", config.context_window, config.width)?;
        ("wte.weight", "ln_f", Some(positions))
    } else {
        ("embed_tokens.weight", "norm", None)
    };
    let tied = config.tied && !checkpoint.contains(OUTPUT_ROWS);
    let output_name = if tied { embedding_name } else { OUTPUT_ROWS };
    let tokens = checkpoint.rows(embedding_name)?;
    let embeddings = checkpoint.matrix(embedding_name, tokens, config.width)?;
    let output_rows = checkpoint.matrix(output_name, tokens, config.width)?;
    let final_norm = reader.norm(final_norm, config.width)?;

    let stored: Vec<_> = (0..config.layers).map(|i| reader.layer(i)).collect::<Result<_, _>>()?;
    let matrices: Vec<_> =
        stored.iter().flat_map(|layer| &layer.maps).map(|map| reader.matrix(map)).collect();
    let mut linears = device.load(&matrices)?.into_iter();
    let layers = stored.into_iter().enumerate().map(|(index, stored)| {
        let StoredLayer { norms, head_norms, maps } = stored;
        let [attention_norm, inner_norm] = norms;
        let [project, combine, expand, contract] = maps.map(|map| Affine {
            linear: linears.next().expect("every matrix was loaded"),
            bias: map.bias,
        });
        let attention = reader.attention(index);
        Layer {
            attention_norm,
            project,
            head_norms,
            attention,
            combine,
            inner_norm,
            expand,
            contract,
        }
    });
    let layers = layers.collect();
    Ok((Transformer { config, embeddings, positions, layers, final_norm }, output_rows))
}

struct StoredLayer {
    norms: [Norm; 2],
    head_norms: Option<HeadNorms>,
    maps: [StoredMap; 4],
}

/// Affine maps of one input, with their outputs side by side so that one product does them all.
struct StoredMap {
    parts: Vec<Tensor>,
    bias: Vec<f32>,
}

struct Reader<'a> {
    config: &'a Config,
    checkpoint: &'a Checkpoint,
}

impl Reader<'_> {
    fn is_gpt2(&self) -> bool {
        matches!(self.config.family, Family::Gpt2 { .. })
    }

    fn layer(&self, index: usize) -> Result<StoredLayer, HfError> {
        let &Config { width, inner_width, heads, .. } = self.config;
        let (queries, keys) = (heads.query_width(), heads.key_width());
        let layer = format!("{}.{index}", if self.is_gpt2() { "h" } else { "layers" });
        let norm = |name: &str| self.norm(&format!("{layer}.{name}"), width);
        let map = |inputs: usize, parts: &[(&str, usize)]| self.map(&layer, inputs, parts);
        Ok(if self.is_gpt2() {
            StoredLayer {
                norms: [norm("ln_1")?, norm("ln_2")?],
                head_norms: None,
                maps: [
                    map(width, &[("attn.c_attn", heads.projected_width())])?,
                    map(queries, &[("attn.c_proj", width)])?,
                    map(width, &[("mlp.c_fc", inner_width)])?,
                    map(inner_width, &[("mlp.c_proj", width)])?,
                ],
            }
        } else {
            let projections = [
                ("self_attn.q_proj", queries),
                ("self_attn.k_proj", keys),
                ("self_attn.v_proj", keys),
            ];
            let head_norm = |name| self.norm(&format!("{layer}.self_attn.{name}"), heads.width);
            let head_norms = match self.config.family {
                Family::Llama { has_head_norms: true, .. } => {
                    Some(HeadNorms { query: head_norm("q_norm")?, key: head_norm("k_norm")? })
                }
                _ => None,
            };
            StoredLayer {
                norms: [norm("input_layernorm")?, norm("post_attention_layernorm")?],
                head_norms,
                maps: [
                    map(width, &projections)?,
                    map(queries, &[("self_attn.o_proj", width)])?,
                    map(width, &[("mlp.gate_proj", inner_width), ("mlp.up_proj", inner_width)])?,
                    map(inner_width, &[("mlp.down_proj", width)])?,
                ],
            }
        })
    }

    fn norm(&self, name: &str, width: usize) -> Result<Norm, HfError> {
        let vector = |part| self.checkpoint.vector(&format!("{name}.{part}"), width);
        Ok(Norm {
            weight: vector("weight")?,
            bias: self.is_gpt2().then(|| vector("bias")).transpose()?,
            epsilon: self.config.norm_epsilon,
        })
    }

    /// Reads `parts`, each a name and a number of outputs.
    fn map(
        &self,
        layer: &str,
        inputs: usize,
        parts: &[(&str, usize)],
    ) -> Result<StoredMap, HfError> {
        let mut map = StoredMap { parts: Vec::new(), bias: Vec::new() };
        for &(name, outputs) in parts {
            let (weight, bias) = (format!("{layer}.{name}.weight"), format!("{layer}.{name}.bias"));
            let (rows, columns) =
                if self.is_gpt2() { (inputs, outputs) } else { (outputs, inputs) };
            map.parts.push(self.checkpoint.matrix(&weight, rows, columns)?);
            if self.is_gpt2() || self.checkpoint.contains(&bias) {
                map.bias.extend(self.checkpoint.vector(&bias, outputs)?);
            } else {
                map.bias.extend(std::iter::repeat_n(0.0, outputs));
            }
        }
        Ok(map)
    }

    fn matrix<'m>(&self, map: &'m StoredMap) -> Matrix<'m> {
        let lines = map.parts.iter().flat_map(Tensor::rows).collect();
        if self.is_gpt2() { Matrix::ByInput(lines) } else { Matrix::ByOutput(lines) }
    }

    fn attention(&self, layer: usize) -> Attention {
        let heads = self.config.heads;
        let (by_head_width, by_layer) = match self.config.family {
            Family::Gpt2 { scale_by_head_width, scale_by_layer } => {
                (scale_by_head_width, scale_by_layer)
            }
            Family::Llama { .. } => (true, false),
        };
        let head_divisor = if by_head_width { (heads.width as f32).sqrt() } else { 1.0 };
        let layer_divisor = if by_layer { (layer + 1) as f32 } else { 1.0 };
        let scale = 1.0 / (head_divisor * layer_divisor);
        Attention {
            heads,
            scale,
            offset: layer * 2 * heads.key_width(),
            window: self.config.windows[layer],
        }
    }
}
