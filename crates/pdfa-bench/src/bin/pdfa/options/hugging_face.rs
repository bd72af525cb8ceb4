//! The options of an `hf:` source.

use pdfa_oracles::source::Settings;

const HEADING: &str = "For an hf: source";

#[derive(clap::Args)]
pub struct HuggingFaceOptions {
    /// The memory for the keys and values of tokens already seen [default: 1024]
    #[arg(long, value_name = "MIB", help_heading = HEADING)]
    kv_cache: Option<usize>,
    /// Run the matrix products on the first NVIDIA GPU
    #[arg(long, hide = !cfg!(feature = "cuda"), help_heading = HEADING)]
    cuda: bool,
}

impl HuggingFaceOptions {
    /// Each option, and whether it was given.
    pub fn given(&self) -> [(&'static str, bool); 2] {
        [("--kv-cache", self.kv_cache.is_some()), ("--cuda", self.cuda)]
    }

    pub fn apply(&self, settings: &mut Settings) {
        settings.kv_cache_bytes = self.kv_cache.map(|size| size.saturating_mul(1 << 20));
        settings.cuda = self.cuda;
    }
}
