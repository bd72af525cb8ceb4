//! Attention over a trie: each token looks at the tokens on its own path.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::compute::vector::{Norm, add_scaled, softmax};
use super::config::Heads;
use super::store::{Slot, Store};

/// The tokens that go along their paths side by side. They mostly share a long start, the prompt,
/// whose keys and values are then fetched once for all of them.
const MAX_GROUP: usize = 8;

/// The attention of one layer.
pub(super) struct Attention {
    pub heads: Heads,
    /// The factor on the product of a query and a key.
    pub scale: f32,
    /// Where this layer's keys start in a token's record. Its values follow them.
    pub offset: usize,
    /// How many tokens each one sees, itself included.
    pub window: usize,
}

/// Qwen3's norms of each head's query and key.
pub(super) struct HeadNorms {
    pub query: Norm,
    pub key: Norm,
}

impl HeadNorms {
    /// Normalises the queries and keys in a token's row of queries, keys and values.
    #[inline(always)]
    pub fn apply(&self, heads: Heads, projected: &mut [f32]) {
        let mut input = vec![0.0; heads.width];
        let rows = projected.chunks_exact_mut(heads.width).take(heads.queries + heads.keys);
        for (index, head) in rows.enumerate() {
            input.copy_from_slice(head);
            if index < heads.queries { &self.query } else { &self.key }.apply(&input, head);
        }
    }
}

/// The cosine and sine by which a position turns each pair of a head's features.
pub(super) struct Rotation(Vec<(f32, f32)>);

impl Rotation {
    pub fn new(frequencies: &[f32], position: usize) -> Self {
        Self(frequencies.iter().map(|frequency| (position as f32 * frequency).sin_cos()).collect())
    }

    /// Turns the queries and keys in a token's row of queries, keys and values.
    #[inline(always)]
    pub fn apply(&self, heads: Heads, projected: &mut [f32]) {
        for head in projected.chunks_exact_mut(heads.width).take(heads.queries + heads.keys) {
            let (first, second) = head.split_at_mut(self.0.len());
            for ((x, y), (sin, cos)) in first.iter_mut().zip(second).zip(&self.0) {
                (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
            }
        }
    }
}

impl Attention {
    /// Stores the tokens' keys and values, then fills `mixed` with what each one attends to.
    ///
    /// `projected` has a row of queries, keys and values for each path's last token.
    pub fn apply(
        &self,
        paths: &[Vec<Slot>],
        projected: &[f32],
        store: &mut Store,
        mixed: &mut [f32],
    ) {
        let (width, query_width) = (self.heads.projected_width(), self.heads.query_width());
        for (path, row) in paths.iter().zip(projected.chunks_exact(width)) {
            let record = store.record_mut(path[path.len() - 1]);
            record[self.offset..][..width - query_width].copy_from_slice(&row[query_width..]);
        }
        let paths: Vec<_> =
            paths.iter().map(|path| &path[path.len().saturating_sub(self.window)..]).collect();
        let group = paths.len().div_ceil(rayon::current_num_threads()).min(MAX_GROUP);
        let rows =
            projected.par_chunks(group * width).zip(mixed.par_chunks_mut(group * query_width));
        paths.par_chunks(group).zip(rows).for_each(|(paths, (projected, mixed))| {
            dispatch!(Level::new(), simd => self.attend(simd, paths, projected, store, mixed));
        });
    }

    #[inline(always)]
    fn attend<S: Simd>(
        &self,
        simd: S,
        paths: &[&[Slot]],
        projected: &[f32],
        store: &Store,
        mixed: &mut [f32],
    ) {
        let heads = self.heads;
        let longest = paths.iter().map(|path| path.len()).max().unwrap_or(0);
        let shared_by = heads.queries / heads.keys;
        let key_starts: Vec<_> = (0..heads.queries).map(|h| h / shared_by * heads.width).collect();
        // By token, then head, then position.
        let mut scores = vec![0.0; paths.len() * heads.queries * longest];
        let row = |token: usize, head: usize| (token * heads.queries + head) * longest;

        for position in 0..longest {
            for (token, path) in paths.iter().enumerate() {
                let Some(&slot) = path.get(position) else { continue };
                let keys = &store.record(slot)[self.offset..];
                let queries = &projected[token * heads.projected_width()..];
                for (head, &start) in key_starts.iter().enumerate() {
                    let query = &queries[head * heads.width..][..heads.width];
                    let product = dot(simd, query, &keys[start..][..heads.width]);
                    scores[row(token, head) + position] = self.scale * product;
                }
            }
        }
        for (token, path) in paths.iter().enumerate() {
            for head in 0..heads.queries {
                softmax(&mut scores[row(token, head)..][..path.len()]);
            }
        }
        mixed.fill(0.0);
        for position in 0..longest {
            for (token, path) in paths.iter().enumerate() {
                let Some(&slot) = path.get(position) else { continue };
                let values = &store.record(slot)[self.offset + heads.key_width()..];
                let sums = &mut mixed[token * heads.query_width()..];
                for (head, &start) in key_starts.iter().enumerate() {
                    let sums = &mut sums[head * heads.width..][..heads.width];
                    add_scaled(sums, scores[row(token, head) + position], &values[start..]);
                }
            }
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut sums = f32x16::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums = f32x16::load_array_ref(simd, a).mul_add(f32x16::load_array_ref(simd, b), sums);
    }
    a_rest.iter().zip(b_rest).fold(sums.reduce_sum(), |sum, (a, b)| sum + a * b)
}
