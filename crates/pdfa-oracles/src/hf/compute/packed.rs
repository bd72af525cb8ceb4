//! Matrix products on the CPU.
//!
//! A general matrix library rearranges the weights in every call, which is most of the work
//! for the small batches that a learner asks for. Here that is done once: each matrix is cut into
//! panels of [`PANEL`] outputs, stored so that a product reads it from start to end.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::kernel::{self, NarrowRow, PANEL, PanelRow, TILE, WideRow};
use super::{Linear, Matrix, Pages};
use crate::hf::error::HfError;

/// The panels that one task packs, so that it uses much of each page that it reads.
const PANELS_PACKED_TOGETHER: usize = 12;
/// The most tokens that one task multiplies, so that their inputs stay in the cache.
const MAX_TASK_TOKENS: usize = 32 * TILE;

#[derive(Clone, Copy)]
struct Shape {
    inputs: usize,
    outputs: usize,
    narrow: bool,
}

impl Shape {
    fn of(matrix: &Matrix) -> Self {
        Self { inputs: matrix.inputs(), outputs: matrix.outputs(), narrow: matrix.is_bf16() }
    }

    fn panels(self) -> usize {
        self.outputs.div_ceil(PANEL)
    }

    fn words(self) -> usize {
        self.panels() * self.inputs * if self.narrow { PANEL / 2 } else { PANEL }
    }
}

struct Packed {
    level: Level,
    shape: Shape,
    pages: Arc<Pages>,
    words: Range<usize>,
}

/// Packs matrices end to end, for the vector instructions of `level`.
pub fn pack_all(level: Level, matrices: &[Matrix]) -> Result<Vec<Box<dyn Linear>>, HfError> {
    let lanes = dispatch!(level, simd => kernel::lanes(simd));
    let shapes: Vec<_> = matrices.iter().map(Shape::of).collect();
    let mut pages = Pages::new(shapes.iter().map(|shape| shape.words()).sum())?;
    let mut free: &mut [u32] = pages.as_mut_slice();
    let places: Vec<_> = shapes
        .iter()
        .map(|shape| free.split_off_mut(..shape.words()).expect("the pages hold every matrix"))
        .collect();
    (matrices, &shapes, places).into_par_iter().for_each(|(matrix, shape, place)| {
        if shape.narrow {
            pack::<NarrowRow>(matrix, lanes, bytemuck::cast_slice_mut(place));
        } else {
            pack::<WideRow>(matrix, lanes, bytemuck::cast_slice_mut(place));
        }
    });

    let pages = Arc::new(pages);
    let mut end = 0;
    let linears = shapes.into_iter().map(|shape| -> Box<dyn Linear> {
        let words = end..end + shape.words();
        end = words.end;
        Box::new(Packed { level, shape, pages: Arc::clone(&pages), words })
    });
    Ok(linears.collect())
}

fn pack<R: PanelRow + Send>(matrix: &Matrix, lanes: usize, rows: &mut [R]) {
    let inputs = matrix.inputs();
    rows.par_chunks_mut(PANELS_PACKED_TOGETHER * inputs).enumerate().for_each(|(group, rows)| {
        let mut square = [[0.0; PANEL]; PANEL];
        for first_input in (0..inputs).step_by(PANEL) {
            let square = &mut square[..PANEL.min(inputs - first_input)];
            for (index, panel) in rows.chunks_mut(inputs).enumerate() {
                let first_output = (group * PANELS_PACKED_TOGETHER + index) * PANEL;
                read_square(matrix, first_input, first_output, square);
                for (row, weights) in panel[first_input..].iter_mut().zip(&*square) {
                    *row = R::pack(weights, lanes);
                }
            }
        }
    });
}

/// Reads a row of one panel for each input. Columns past the last output are left as they are.
fn read_square(matrix: &Matrix, first_input: usize, first_output: usize, square: &mut [WideRow]) {
    let outputs = PANEL.min(matrix.outputs() - first_output);
    match matrix {
        Matrix::ByInput(lines) => {
            for (row, line) in square.iter_mut().zip(&lines[first_input..]) {
                line.read(first_output, &mut row[..outputs]);
            }
        }
        Matrix::ByOutput(lines) => {
            let mut column = [0.0; PANEL];
            for (output, line) in lines[first_output..][..outputs].iter().enumerate() {
                line.read(first_input, &mut column[..square.len()]);
                square.iter_mut().zip(&column).for_each(|(row, &weight)| row[output] = weight);
            }
        }
    }
}

impl Linear for Packed {
    fn multiply_add(&self, input: &[f32], output: &mut [f32]) -> Result<(), HfError> {
        let words = &self.pages.as_slice::<u32>()[self.words.clone()];
        if self.shape.narrow {
            self.multiply::<NarrowRow>(bytemuck::cast_slice(words), input, output);
        } else {
            self.multiply::<WideRow>(bytemuck::cast_slice(words), input, output);
        }
        Ok(())
    }
}

impl Packed {
    /// Shares the product out as one task for each panel and run of tokens.
    fn multiply<R: PanelRow + Sync>(&self, rows: &[R], input: &[f32], output: &mut [f32]) {
        let Shape { inputs, outputs, .. } = self.shape;
        let (tokens, panels) = (input.len() / inputs, self.shape.panels());
        let to_occupy_threads = (2 * rayon::current_num_threads()).div_ceil(panels);
        let runs = tokens.div_ceil(MAX_TASK_TOKENS).max(to_occupy_threads);
        let run = tokens.div_ceil(runs).next_multiple_of(TILE);

        input.par_chunks(run * inputs).zip(output.par_chunks_mut(run * outputs)).for_each(
            |(input, output)| {
                let tokens = input.len() / inputs;
                let mut by_token: Vec<_> =
                    output.chunks_mut(outputs).map(|row| row.chunks_mut(PANEL)).collect();
                let mut by_panel = Vec::with_capacity(panels * tokens);
                for _ in 0..panels {
                    by_panel.extend(by_token.iter_mut().filter_map(Iterator::next));
                }
                let tasks = rows.par_chunks(inputs).zip(by_panel.par_chunks_mut(tokens));
                tasks.with_max_len(1).for_each(|(panel, outputs)| {
                    dispatch!(self.level, simd => kernel::multiply_panel(simd, panel, input, outputs));
                });
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Precision, Values};
    use super::*;

    /// The CPU's own instruction set and the narrower ones that it also runs.
    fn levels() -> Vec<Level> {
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        levels
    }

    fn encode(precision: Precision, value: f32) -> Vec<u8> {
        match precision {
            Precision::F32 => value.to_le_bytes().into(),
            Precision::F16 => half::f16::from_f32(value).to_le_bytes().into(),
            Precision::Bf16 => half::bf16::from_f32(value).to_le_bytes().into(),
        }
    }

    /// Small integers are exact in every precision and in every order of summation.
    fn small_integer(a: usize, b: usize) -> f32 {
        ((a * 31 + b * 17 + a * b) % 23) as f32 - 11.0
    }

    fn check(precision: Precision, by_input: bool, [tokens, inputs, outputs]: [usize; 3]) {
        let weight = |i: usize, o: usize| small_integer(i, o + 5);
        let (lines, len) = if by_input { (inputs, outputs) } else { (outputs, inputs) };
        let bytes: Vec<Vec<u8>> = (0..lines)
            .map(|a| (0..len).map(move |b| if by_input { weight(a, b) } else { weight(b, a) }))
            .map(|line| line.flat_map(|value| encode(precision, value)).collect())
            .collect();
        let lines = bytes.iter().map(|line| Values::new(precision, line)).collect();
        let matrix = [if by_input { Matrix::ByInput(lines) } else { Matrix::ByOutput(lines) }];

        let input: Vec<_> =
            (0..tokens * inputs).map(|at| small_integer(at / inputs, at % inputs)).collect();
        let product = |t, o| (0..inputs).map(|i| small_integer(t, i) * weight(i, o)).sum::<f32>();
        let expected: Vec<_> =
            (0..tokens * outputs).map(|at| 1.0 + product(at / outputs, at % outputs)).collect();
        for level in levels() {
            let mut output = vec![1.0; tokens * outputs];
            pack_all(level, &matrix).unwrap()[0].multiply_add(&input, &mut output).unwrap();
            assert!(output == expected, "{level:?}, {tokens} × {inputs} × {outputs}");
        }
    }

    #[test]
    fn products_equal_the_definition_at_every_edge_of_a_tile_panel_and_block() {
        let small = (1..=7).map(|tokens| [tokens, 5, 67]);
        for shape in small.chain([[200, 3, 64], [8, 1100, 10], [2, 65, 800]]) {
            for precision in [Precision::F32, Precision::F16, Precision::Bf16] {
                check(precision, true, shape);
                check(precision, false, shape);
            }
        }
    }
}
