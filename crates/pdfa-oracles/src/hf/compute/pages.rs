//! Large buffers, in huge pages where the system has them.

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::hf::error::HfError;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed, page-aligned memory that costs nothing until it is written.
///
/// With ordinary pages, the faults of filling a model's weights take longer than copying them.
pub struct Pages {
    memory: MmapMut,
    bytes: usize,
}

impl Pages {
    /// Room for `words` 32-bit numbers.
    pub fn new(words: usize) -> Result<Self, HfError> {
        let bytes = 4 * words;
        let mapped = if bytes > HUGE_PAGE { bytes.next_multiple_of(HUGE_PAGE) } else { bytes };
        let memory = MmapMut::map_anon(mapped)
            .map_err(|cause| HfError::Compute(format!("no room for {bytes} bytes: {cause}")))?;
        // Only advice: without huge pages the memory works all the same.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory, bytes })
    }

    pub fn as_slice<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory[..self.bytes])
    }

    pub fn as_mut_slice<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory[..self.bytes])
    }
}
