//! Small `f32` matrices, and their products in the CPU's widest vector instructions.
//!
//! A general matrix library rearranges its operands in every call, which would be most of the work
//! here, where a product often has only a few rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

/// Rows are whole numbers of blocks, each of this many values.
pub const LANES: usize = 16;
pub type Block = [f32; LANES];

/// Rows of equal width, end to end. They start on a cache line, so no load straddles two.
pub struct Matrix {
    storage: Vec<f32>,
    values: Range<usize>,
    width: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let mut matrix = Self { storage: Vec::new(), values: 0..0, width };
        matrix.reshape(rows, width);
        matrix
    }

    /// Changes the shape and leaves arbitrary values. The width is rounded up to whole blocks.
    pub fn reshape(&mut self, rows: usize, width: usize) {
        self.width = width.next_multiple_of(LANES);
        let len = rows * self.width;
        self.storage.resize(self.storage.len().max(len + LANES), 0.0);
        let start = self.storage.as_ptr().align_offset(size_of::<Block>()).min(LANES);
        self.values = start..start + len;
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn all(&self) -> &[f32] {
        &self.storage[self.values.clone()]
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.values.clone()]
    }

    #[inline(always)]
    pub fn rows(&self, rows: Range<usize>) -> &[f32] {
        &self.storage[self.values.start + rows.start * self.width..][..rows.len() * self.width]
    }

    #[inline(always)]
    pub fn rows_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        &mut self.storage[self.values.start + rows.start * self.width..][..rows.len() * self.width]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        self.rows(row..row + 1)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        self.rows_mut(row..row + 1)
    }
}

impl Default for Matrix {
    fn default() -> Self {
        Self::zeros(0, LANES)
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.height(), self.width);
        copy.all_mut().copy_from_slice(self.all());
        copy
    }
}

/// The blocks of a row.
#[inline(always)]
fn blocks(row: &[f32]) -> impl Iterator<Item = &Block> {
    row.as_chunks().0.iter()
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::load_array_ref(simd, block)
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sums = f32x16::splat(simd, 0.0);
    for (a, b) in blocks(a).zip(blocks(b)) {
        sums = load(simd, a).mul_add(load(simd, b), sums);
    }
    sums.reduce_sum()
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let mut sums = f32x16::splat(simd, 0.0);
    for block in blocks(row) {
        sums += load(simd, block);
    }
    sums.reduce_sum()
}

/// `out = factor * a * b`, value by value.
#[inline(always)]
pub fn set_product<S: Simd>(simd: S, out: &mut [f32], factor: f32, a: &[f32], b: &[f32]) {
    for ((out, a), b) in out.as_chunks_mut().0.iter_mut().zip(blocks(a)).zip(blocks(b)) {
        (load(simd, a) * load(simd, b) * factor).store_array(out);
    }
}

/// `out += factor * a * b`, value by value.
#[inline(always)]
pub fn add_product<S: Simd>(simd: S, out: &mut [f32], factor: f32, a: &[f32], b: &[f32]) {
    for ((out, a), b) in out.as_chunks_mut().0.iter_mut().zip(blocks(a)).zip(blocks(b)) {
        (load(simd, a) * factor).mul_add(load(simd, b), load(simd, out)).store_array(out);
    }
}

/// `out += factor * a`
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, out: &mut [f32], factor: f32, a: &[f32]) {
    for (out, a) in out.as_chunks_mut().0.iter_mut().zip(blocks(a)) {
        load(simd, a).mul_add(factor, load(simd, out)).store_array(out);
    }
}

/// Replaces each value with `factor * value + term`.
#[inline(always)]
pub fn rescale<S: Simd>(simd: S, row: &mut [f32], factor: f32, term: f32) {
    for block in row.as_chunks_mut().0 {
        load(simd, block).mul_add(factor, term).store_array(block);
    }
}

/// `out = √(factor * a)`
#[inline(always)]
pub fn set_root<S: Simd>(simd: S, out: &mut [f32], factor: f32, a: &[f32]) {
    for (out, a) in out.as_chunks_mut().0.iter_mut().zip(blocks(a)) {
        (load(simd, a) * factor).sqrt().store_array(out);
    }
}

/// Sets `out` to `left` times `right`, where `right` and `out` have rows of this width.
pub fn multiply(left: &[f32], right: &[f32], out: &mut [f32], width: usize) {
    dispatch!(Level::new(), simd => product::<_, false>(simd, left, right, out, width));
}

/// Adds the transpose of `left` times `right` to `out`. All three have rows of this width.
pub fn add_transposed_product(left: &[f32], right: &[f32], out: &mut [f32], width: usize) {
    // So many rows of both operands stay in the first-level cache.
    let part = (3_072 / width).max(LANES) * width;
    for (left, right) in left.chunks(part).zip(right.chunks(part)) {
        dispatch!(Level::new(), simd => product::<_, true>(simd, left, right, out, width));
    }
}

/// Writes the transpose of a square matrix.
pub fn transpose(square: &[f32], out: &mut [f32], width: usize) {
    // Four rows at a time, so that each store fills a vector.
    for (first, rows) in (0..).step_by(4).zip(square.chunks_exact(4 * width)) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|row| &rows[row * width..][..width]);
        for column in 0..width {
            let values = [a[column], b[column], c[column], d[column]];
            out[column * width + first..][..4].copy_from_slice(&values);
        }
    }
}

/// Covers the output with tiles whose sums fit in the registers: wider ones if there are few rows.
#[inline(always)]
fn product<S: Simd, const TRANSPOSED: bool>(
    simd: S,
    left: &[f32],
    right: &[f32],
    out: &mut [f32],
    width: usize,
) {
    let (rows, inner) = ((out.len() as u32 / width as u32), (right.len() as u32 / width as u32));
    let operands = Operands::<S, TRANSPOSED> { simd, left, right, width, inner: inner as usize };
    let mut row = 0;
    while row < rows as usize {
        row += match rows as usize - row {
            1 => operands.strip::<1, 4>(row, out),
            2 => operands.strip::<2, 2>(row, out),
            3 => operands.strip::<3, 2>(row, out),
            4 | 7 | 8 => operands.strip::<4, 1>(row, out),
            5 => operands.strip::<5, 1>(row, out),
            _ => operands.strip::<6, 1>(row, out),
        };
    }
}

struct Operands<'a, S, const TRANSPOSED: bool> {
    simd: S,
    left: &'a [f32],
    right: &'a [f32],
    width: usize,
    /// The number of rows of `right`.
    inner: usize,
}

impl<S: Simd, const TRANSPOSED: bool> Operands<'_, S, TRANSPOSED> {
    /// Computes `ROWS` whole rows, and gives that number.
    #[inline(always)]
    fn strip<const ROWS: usize, const BLOCKS: usize>(&self, row: usize, out: &mut [f32]) -> usize {
        let mut column = 0;
        while column + BLOCKS * LANES <= self.width {
            self.tile::<ROWS, BLOCKS>(row, column, out);
            column += BLOCKS * LANES;
        }
        if BLOCKS > 2 && column + 2 * LANES <= self.width {
            self.tile::<ROWS, 2>(row, column, out);
            column += 2 * LANES;
        }
        if BLOCKS > 1 && column < self.width {
            self.tile::<ROWS, 1>(row, column, out);
        }
        ROWS
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges unroll reliably")]
    fn tile<const ROWS: usize, const BLOCKS: usize>(
        &self,
        top: usize,
        column: usize,
        out: &mut [f32],
    ) {
        let Self { simd, left, right, width, inner } = *self;
        let mut sums = [[f32x16::splat(simd, 0.0); BLOCKS]; ROWS];
        let mut lefts = [left; ROWS];
        if !TRANSPOSED {
            for row in 0..ROWS {
                lefts[row] = &left[(top + row) * inner..][..inner];
            }
        }
        for index in 0..inner {
            let at = index * width;
            let weights = right[at + column..at + column + BLOCKS * LANES].as_chunks().0;
            let across = if TRANSPOSED { &left[at + top..at + top + ROWS] } else { left };
            for row in 0..ROWS {
                let factor = if TRANSPOSED { across[row] } else { lefts[row][index] };
                for block in 0..BLOCKS {
                    sums[row][block] =
                        load(simd, &weights[block]).mul_add(factor, sums[row][block]);
                }
            }
        }
        for row in 0..ROWS {
            let out = out[(top + row) * width + column..][..BLOCKS * LANES].as_chunks_mut().0;
            for block in 0..BLOCKS {
                if TRANSPOSED {
                    sums[row][block] += load(simd, &out[block]);
                }
                sums[row][block].store_array(&mut out[block]);
            }
        }
    }
}
