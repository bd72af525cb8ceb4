//! Arithmetic: matrix products on the CPU or a GPU, and functions of one vector.
//!
//! Activations are rows of `f32`, one for each token. On the CPU, every sum is taken in one fixed
//! order, so a token's result does not depend on its batch or on the number of threads.
//!
//! The kernels are our own for that reason, and for speed. Matrix crates choose the order of their
//! sums by the shape of the batch, and rearrange the weights in every call, which is most of the
//! work when a batch has a few tokens.

#[cfg(feature = "cuda")]
mod cuda;
mod kernel;
mod matrix;
mod packed;
mod pages;
pub(super) mod vector;

pub(super) use matrix::{Matrix, Precision, Values};
pub(super) use pages::Pages;

use super::error::HfError;

/// Where the matrix products of a model run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// All the cores, with the widest vector instructions that they have.
    #[default]
    Cpu,
    /// The first NVIDIA GPU, through cuBLAS.
    #[cfg(feature = "cuda")]
    Cuda,
}

impl Device {
    /// Copies matrices into the form that the device multiplies by.
    pub(super) fn load(self, matrices: &[Matrix]) -> Result<Vec<Box<dyn Linear>>, HfError> {
        match self {
            Self::Cpu => packed::pack_all(fearless_simd::Level::new(), matrices),
            #[cfg(feature = "cuda")]
            Self::Cuda => {
                let gpu = cuda::Gpu::open()?;
                matrices.iter().map(|matrix| gpu.upload(matrix)).collect()
            }
        }
    }

    pub(super) fn load_one(self, matrix: Matrix) -> Result<Box<dyn Linear>, HfError> {
        Ok(self.load(&[matrix])?.swap_remove(0))
    }
}

/// A matrix on a device.
pub(super) trait Linear: Send + Sync {
    /// Adds the product of each row of `input` and the matrix to that row of `output`.
    fn multiply_add(&self, input: &[f32], output: &mut [f32]) -> Result<(), HfError>;
}
