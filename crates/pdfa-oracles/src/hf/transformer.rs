//! The forward pass, for a batch of tokens from anywhere in the trie.

use rayon::prelude::*;

use super::attention::{Attention, HeadNorms, Rotation};
use super::checkpoint::Tensor;
use super::compute::Linear;
use super::compute::vector::{self, Norm, vectorized};
use super::config::{Config, Family};
use super::error::HfError;
use super::store::{Slot, Store};
use super::tokens::TokenId;

/// Fewer rows than this are not worth handing to another thread.
const MIN_TASK_ROWS: usize = 8;

/// A decoder-only transformer, up to the final state of each token.
pub(super) struct Transformer {
    pub config: Config,
    pub embeddings: Tensor,
    pub positions: Option<Tensor>,
    pub layers: Vec<Layer>,
    pub final_norm: Norm,
}

pub(super) struct Layer {
    pub attention_norm: Norm,
    pub project: Affine,
    pub head_norms: Option<HeadNorms>,
    pub attention: Attention,
    pub combine: Affine,
    pub inner_norm: Norm,
    pub expand: Affine,
    pub contract: Affine,
}

/// A matrix and a bias.
pub(super) struct Affine {
    pub linear: Box<dyn Linear>,
    pub bias: Vec<f32>,
}

/// The activations of a batch, a row for each token. Kept between batches for their memory.
#[derive(Default)]
pub(super) struct Activations {
    residual: Rows,
    normed: Rows,
    wide: Rows,
    narrowed: Rows,
}

#[derive(Default)]
struct Rows {
    buffer: Vec<f32>,
    count: usize,
    width: usize,
}

impl Rows {
    /// Changes the shape, and leaves the contents arbitrary.
    fn reshape(&mut self, count: usize, width: usize) -> &mut Self {
        self.buffer.resize(self.buffer.len().max(count * width), 0.0);
        (self.count, self.width) = (count, width);
        self
    }

    fn values(&self) -> &[f32] {
        &self.buffer[..self.count * self.width]
    }

    fn values_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.count * self.width]
    }

    fn row(&self, index: usize) -> &[f32] {
        &self.buffer[index * self.width..][..self.width]
    }

    fn for_each(&mut self, update: impl Fn(usize, &mut [f32]) + Sync) {
        let width = self.width;
        let rows = self.values_mut().par_chunks_mut(width).with_min_len(MIN_TASK_ROWS);
        rows.enumerate().for_each(|(index, row)| update(index, row));
    }

    fn set_normed(&mut self, norm: &Norm, input: &Rows) {
        self.reshape(input.count, input.width)
            .for_each(|index, row| vectorized!(norm.apply(input.row(index), row)));
    }

    fn set_affine(&mut self, affine: &Affine, input: &Rows) -> Result<(), HfError> {
        self.reshape(input.count, affine.bias.len())
            .for_each(|_, row| row.copy_from_slice(&affine.bias));
        affine.linear.multiply_add(input.values(), self.values_mut())
    }

    fn add_affine(&mut self, affine: &Affine, input: &Rows) -> Result<(), HfError> {
        self.for_each(|_, row| vectorized!(vector::add_scaled(row, 1.0, &affine.bias)));
        affine.linear.multiply_add(input.values(), self.values_mut())
    }
}

impl Transformer {
    /// The numbers in a token's record: each layer's keys and values, then its final state.
    pub fn record_len(&self) -> usize {
        self.state_offset() + self.config.width
    }

    pub fn state_offset(&self) -> usize {
        self.layers.len() * 2 * self.config.heads.key_width()
    }

    /// Writes the records of `tokens`. Each one's path lists the slots of its sequence, ending in
    /// its own. The earlier records on a path are written already, or belong to this batch.
    /// If `before_layer` fails, the records are left half written.
    pub fn forward(
        &self,
        tokens: &[TokenId],
        paths: &[Vec<Slot>],
        store: &mut Store,
        activations: &mut Activations,
        before_layer: impl Fn() -> Result<(), HfError>,
    ) -> Result<(), HfError> {
        let Activations { residual, normed, wide, narrowed } = activations;
        let (config, count) = (&self.config, tokens.len());
        let position = |index: usize| paths[index].len() - 1;
        let rotations: Option<Vec<_>> = match &config.family {
            Family::Gpt2 { .. } => None,
            Family::Llama { frequencies, .. } => {
                Some((0..count).map(|index| Rotation::new(frequencies, position(index))).collect())
            }
        };
        residual
            .reshape(count, config.width)
            .for_each(|index, row| self.embed(tokens[index], position(index), row));

        for layer in &self.layers {
            before_layer()?;
            normed.set_normed(&layer.attention_norm, residual);
            wide.set_affine(&layer.project, normed)?;
            if let Some(norms) = &layer.head_norms {
                wide.for_each(|_, row| vectorized!(norms.apply(config.heads, row)));
            }
            if let Some(rotations) = &rotations {
                wide.for_each(|index, row| vectorized!(rotations[index].apply(config.heads, row)));
            }
            narrowed.reshape(count, config.heads.query_width());
            layer.attention.apply(paths, wide.values(), store, narrowed.values_mut());
            residual.add_affine(&layer.combine, narrowed)?;

            normed.set_normed(&layer.inner_norm, residual);
            wide.set_affine(&layer.expand, normed)?;
            narrowed.reshape(count, config.inner_width).for_each(|index, row| {
                vectorized!(match config.family {
                    Family::Gpt2 { .. } => vector::gelu(wide.row(index), row),
                    Family::Llama { .. } => vector::gated_silu(wide.row(index), row),
                });
            });
            residual.add_affine(&layer.contract, narrowed)?;
        }

        normed.set_normed(&self.final_norm, residual);
        for (index, path) in paths.iter().enumerate() {
            let record = store.record_mut(path[position(index)]);
            record[self.state_offset()..].copy_from_slice(normed.row(index));
        }
        Ok(())
    }

    fn embed(&self, token: TokenId, position: usize, row: &mut [f32]) {
        self.embeddings.row(token as usize).read(0, row);
        if let Some(positions) = &self.positions {
            let mut learned = vec![0.0; row.len()];
            positions.row(position).read(0, &mut learned);
            vector::add_scaled(row, 1.0, &learned);
        }
    }
}
