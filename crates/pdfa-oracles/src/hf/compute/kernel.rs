//! The inner loop of a matrix product: a few tokens against one panel of weights.

use fearless_simd::prelude::*;

/// The outputs in a panel.
pub const PANEL: usize = 64;
/// The tokens in a tile. With four vectors of sums each, they fill 24 of 32 registers.
pub const TILE: usize = 6;
/// The inputs in a block of a panel, which stays in the second-level cache while the tiles pass.
const BLOCK: usize = 1024;

/// The weights from one input to the outputs of a panel.
pub trait PanelRow: bytemuck::Pod {
    fn pack(weights: &[f32; PANEL], lanes: usize) -> Self;

    /// The weights of the outputs in vectors `2 * pair` and `2 * pair + 1`.
    fn unpack<S: Simd>(&self, simd: S, pair: usize) -> [S::f32s; 2];
}

/// Weights in full precision.
pub type WideRow = [f32; PANEL];
/// bfloat16 weights, which take half the time to fetch. A word holds one lane of two vectors.
pub type NarrowRow = [u32; PANEL / 2];

impl PanelRow for WideRow {
    fn pack(weights: &[f32; PANEL], _lanes: usize) -> Self {
        *weights
    }

    #[inline(always)]
    fn unpack<S: Simd>(&self, simd: S, pair: usize) -> [S::f32s; 2] {
        let lanes = S::f32s::LEN;
        let (first, second) = self[2 * pair * lanes..][..2 * lanes].split_at(lanes);
        [S::f32s::from_slice(simd, first), S::f32s::from_slice(simd, second)]
    }
}

impl PanelRow for NarrowRow {
    fn pack(weights: &[f32; PANEL], lanes: usize) -> Self {
        let mut row = [0; PANEL / 2];
        for (words, pair) in row.chunks_exact_mut(lanes).zip(weights.chunks_exact(2 * lanes)) {
            let (first, second) = pair.split_at(lanes);
            for ((word, first), second) in words.iter_mut().zip(first).zip(second) {
                *word = first.to_bits() >> 16 | second.to_bits();
            }
        }
        row
    }

    #[inline(always)]
    fn unpack<S: Simd>(&self, simd: S, pair: usize) -> [S::f32s; 2] {
        let lanes = S::f32s::LEN;
        let words = S::u32s::from_slice(simd, &self[pair * lanes..][..lanes]);
        [S::f32s::from_bits(words << 16), S::f32s::from_bits(words & 0xffff_0000)]
    }
}

/// The `f32` lanes in one of the CPU's vectors.
pub fn lanes<S: Simd>(_simd: S) -> usize {
    S::f32s::LEN
}

/// Adds the product of each row of `input` and `panel` to the matching slice of `outputs`.
pub fn multiply_panel<S: Simd, R: PanelRow>(
    simd: S,
    panel: &[R],
    input: &[f32],
    outputs: &mut [&mut [f32]],
) {
    let width = panel.len();
    let block_len = width.div_ceil(width.div_ceil(BLOCK));
    let tiles = outputs.len().div_ceil(TILE);
    // Panels lie end to end, so the weights needed next are the ones after this block.
    // The tiles share the job of fetching them, which hides the wait for main memory.
    let step = size_of::<R>().div_ceil(tiles).min(64);
    for (index, weights) in panel.chunks(block_len).enumerate() {
        let rows = input.chunks(TILE * width).zip(outputs.chunks_mut(TILE));
        for (tile, (input, outputs)) in rows.enumerate() {
            let input = &input[index * block_len..];
            let next = weights.as_ptr_range().end.cast::<u8>();
            let ahead = next.wrapping_add(tile * step * weights.len());
            let tile = Tile { weights, input, width, ahead, step };
            match outputs.len() {
                1 => tile.multiply::<S, 1>(simd, outputs),
                2 => tile.multiply::<S, 2>(simd, outputs),
                3 => tile.multiply::<S, 3>(simd, outputs),
                4 => tile.multiply::<S, 4>(simd, outputs),
                5 => tile.multiply::<S, 5>(simd, outputs),
                _ => tile.multiply::<S, TILE>(simd, outputs),
            }
        }
    }
}

struct Tile<'a, R> {
    weights: &'a [R],
    /// The first token's inputs; each further token's start `width` later.
    input: &'a [f32],
    width: usize,
    /// Where to prefetch, moving on `step` bytes with each input.
    ahead: *const u8,
    step: usize,
}

impl<R: PanelRow> Tile<'_, R> {
    fn multiply<S: Simd, const TOKENS: usize>(&self, simd: S, outputs: &mut [&mut [f32]]) {
        simd.vectorize(
            #[inline(always)]
            || {
                if outputs[0].len() == PANEL {
                    return self.multiply_whole::<S, TOKENS>(simd, outputs);
                }
                let mut padded = [[0.0; PANEL]; TOKENS];
                for (padded, output) in padded.iter_mut().zip(&*outputs) {
                    padded[..output.len()].copy_from_slice(output);
                }
                self.multiply::<S, TOKENS>(simd, &mut padded.each_mut().map(|row| &mut row[..]));
                for (padded, output) in padded.iter().zip(outputs) {
                    output.copy_from_slice(&padded[..output.len()]);
                }
            },
        );
    }

    #[inline(always)]
    fn multiply_whole<S: Simd, const TOKENS: usize>(&self, simd: S, outputs: &mut [&mut [f32]]) {
        let pairs = PANEL / (2 * S::f32s::LEN);
        // AVX-512 and NEON have 32 vector registers; the others have 16.
        if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
            for first in (0..pairs).step_by(2) {
                self.accumulate::<S, TOKENS, 2>(simd, first, outputs);
            }
        } else {
            for first in 0..pairs {
                self.accumulate::<S, TOKENS, 1>(simd, first, outputs);
            }
        }
    }

    /// Computes `PAIRS` pairs of vectors of each token's outputs, all held in registers.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges unroll reliably")]
    fn accumulate<S: Simd, const TOKENS: usize, const PAIRS: usize>(
        &self,
        simd: S,
        first_pair: usize,
        outputs: &mut [&mut [f32]],
    ) {
        let lanes = S::f32s::LEN;
        let columns = |pair: usize, half: usize| {
            let start = (2 * (first_pair + pair) + half) * lanes;
            start..start + lanes
        };
        let zero = S::f32s::splat(simd, 0.0);
        let mut inputs = [self.input; TOKENS];
        let mut sums = [[[zero; 2]; PAIRS]; TOKENS];
        for token in 0..TOKENS {
            inputs[token] = &self.input[token * self.width..][..self.weights.len()];
        }
        for index in 0..self.weights.len() {
            prefetch(self.ahead.wrapping_add(index * self.step));
            let mut weights = [[zero; 2]; PAIRS];
            for pair in 0..PAIRS {
                weights[pair] = self.weights[index].unpack(simd, first_pair + pair);
            }
            for token in 0..TOKENS {
                let input = S::f32s::splat(simd, inputs[token][index]);
                for pair in 0..PAIRS {
                    let sums = &mut sums[token][pair];
                    sums[0] = weights[pair][0].mul_add(input, sums[0]);
                    sums[1] = weights[pair][1].mul_add(input, sums[1]);
                }
            }
        }
        for token in 0..TOKENS {
            for pair in 0..PAIRS {
                for half in 0..2 {
                    let output = &mut outputs[token][columns(pair, half)];
                    (S::f32s::from_slice(simd, output) + sums[token][pair][half])
                        .store_slice(output);
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn prefetch(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 CPU has SSE, and a prefetch is a hint that is harmless at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_address: *const u8) {}
