//! Weights as a file holds them: little-endian, in any precision, at any alignment.

use half::{bf16, f16};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    F32,
    F16,
    Bf16,
}

/// A run of numbers.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    precision: Precision,
    bytes: &'a [u8],
}

impl<'a> Values<'a> {
    pub fn new(precision: Precision, bytes: &'a [u8]) -> Self {
        Self { precision, bytes }
    }

    fn len(self) -> usize {
        self.bytes.len() / if self.precision == Precision::F32 { 4 } else { 2 }
    }

    /// Fills `output` with the numbers from `start` on.
    #[inline]
    pub fn read(self, start: usize, output: &mut [f32]) {
        #[inline]
        fn widen<const N: usize>(from: &[[u8; N]], to: &mut [f32], by: impl Fn([u8; N]) -> f32) {
            to.iter_mut().zip(from).for_each(|(value, &bytes)| *value = by(bytes));
        }
        let range = start..start + output.len();
        match self.precision {
            Precision::F32 => widen(&self.bytes.as_chunks().0[range], output, f32::from_le_bytes),
            Precision::F16 => widen(&self.bytes.as_chunks().0[range], output, |bytes| {
                f16::from_le_bytes(bytes).to_f32_const()
            }),
            Precision::Bf16 => widen(&self.bytes.as_chunks().0[range], output, |bytes| {
                bf16::from_le_bytes(bytes).to_f32()
            }),
        }
    }
}

/// A linear map, as equally long lines of weights.
pub enum Matrix<'a> {
    /// A line for each output, as in most models.
    ByOutput(Vec<Values<'a>>),
    /// A line for each input, as in GPT-2.
    ByInput(Vec<Values<'a>>),
}

impl Matrix<'_> {
    pub fn inputs(&self) -> usize {
        match self {
            Self::ByOutput(lines) => lines[0].len(),
            Self::ByInput(lines) => lines.len(),
        }
    }

    pub fn outputs(&self) -> usize {
        match self {
            Self::ByOutput(lines) => lines.len(),
            Self::ByInput(lines) => lines[0].len(),
        }
    }

    pub fn is_bf16(&self) -> bool {
        let (Self::ByOutput(lines) | Self::ByInput(lines)) = self;
        lines.iter().all(|line| line.precision == Precision::Bf16)
    }
}
