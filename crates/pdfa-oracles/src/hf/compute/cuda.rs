//! Matrix products on an NVIDIA GPU. The driver and cuBLAS are loaded when the GPU is opened.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream};

use super::{Linear, Matrix};
use crate::hf::error::HfError;

#[derive(Clone)]
pub struct Gpu {
    stream: Arc<CudaStream>,
    blas: Arc<Mutex<CudaBlas>>,
}

struct GpuMatrix {
    gpu: Gpu,
    weights: CudaSlice<f32>,
    inputs: usize,
    outputs: usize,
    by_output: bool,
}

fn fault(cause: impl Debug) -> HfError {
    HfError::Compute(format!("CUDA reports {cause:?}"))
}

impl Gpu {
    #[allow(unsafe_code)]
    pub fn open() -> Result<Self, HfError> {
        // SAFETY: this loads NVIDIA's own libraries, as any use of the GPU must.
        let installed = unsafe {
            cudarc::driver::sys::is_culib_present() && cudarc::cublas::sys::is_culib_present()
        };
        if !installed {
            return Err(HfError::Compute("NVIDIA's driver or cuBLAS is not installed".into()));
        }
        let stream = CudaContext::new(0).map_err(fault)?.default_stream();
        let blas = CudaBlas::new(Arc::clone(&stream)).map_err(fault)?;
        Ok(Self { stream, blas: Arc::new(Mutex::new(blas)) })
    }

    pub fn upload(&self, matrix: &Matrix) -> Result<Box<dyn Linear>, HfError> {
        let (inputs, outputs) = (matrix.inputs(), matrix.outputs());
        let (Matrix::ByOutput(lines) | Matrix::ByInput(lines)) = matrix;
        let mut weights = vec![0.0; inputs * outputs];
        for (line, row) in lines.iter().zip(weights.chunks_mut(inputs * outputs / lines.len())) {
            line.read(0, row);
        }
        let weights = self.stream.clone_htod(&weights).map_err(fault)?;
        let by_output = matches!(matrix, Matrix::ByOutput(_));
        Ok(Box::new(GpuMatrix { gpu: self.clone(), weights, inputs, outputs, by_output }))
    }
}

impl Linear for GpuMatrix {
    #[allow(unsafe_code)]
    fn multiply_add(&self, input: &[f32], output: &mut [f32]) -> Result<(), HfError> {
        let tokens = input.len() / self.inputs;
        assert_eq!(output.len(), tokens * self.outputs);
        let size = |size: usize| i32::try_from(size).map_err(fault);
        let (m, n, k) = (size(self.outputs)?, size(tokens)?, size(self.inputs)?);
        // cuBLAS is column-major, so to it a token is a column: output += weights · input.
        let (transa, lda) = if self.by_output { (CUBLAS_OP_T, k) } else { (CUBLAS_OP_N, m) };
        let transb = CUBLAS_OP_N;
        let config =
            GemmConfig { transa, transb, m, n, k, alpha: 1.0, lda, ldb: k, beta: 1.0, ldc: m };

        let stream = &self.gpu.stream;
        let blas = self.gpu.blas.lock().unwrap_or_else(PoisonError::into_inner);
        let input = stream.clone_htod(input).map_err(fault)?;
        let mut sums = stream.clone_htod(&*output).map_err(fault)?;
        // SAFETY: the buffers hold m × k, at least k × n, and m × n numbers, as `config` says.
        unsafe { blas.gemm(config, &self.weights, &input, &mut sums) }.map_err(fault)?;
        stream.memcpy_dtoh(&sums, output).map_err(fault)?;
        stream.synchronize().map_err(fault)
    }
}
