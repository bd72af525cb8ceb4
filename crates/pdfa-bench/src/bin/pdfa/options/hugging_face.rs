//! The `hf:` source and its options.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pdfa_oracles::LanguageModel;
use pdfa_oracles::budget::Budget;

use crate::Usage;

const HEADING: &str = "For an hf: source";

#[derive(clap::Args)]
pub struct HuggingFaceOptions {
    /// The text that comes before every trace
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    prompt: Option<String>,
    /// A JSON array of strings to use as the symbols [default: the model's own tokens]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    symbols: Option<PathBuf>,
    /// The memory for the keys and values of tokens already seen [default: 1024]
    #[arg(long, value_name = "MIB", help_heading = HEADING)]
    kv_cache: Option<usize>,
    /// Run the matrix products on the first NVIDIA GPU
    #[arg(long, hide = !cfg!(feature = "cuda"), help_heading = HEADING)]
    cuda: bool,
}

impl HuggingFaceOptions {
    pub fn file(&self) -> Option<&Path> {
        self.symbols.as_deref()
    }

    /// Fails if one of these options was given, for a source that would ignore it.
    pub fn refuse(&self) -> Result<(), Usage> {
        let options = [
            ("--prompt", self.prompt.is_some()),
            ("--symbols", self.symbols.is_some()),
            ("--kv-cache", self.kv_cache.is_some()),
            ("--cuda", self.cuda),
        ];
        match options.iter().find(|(_, given)| *given) {
            Some((option, _)) => Err(Usage(format!("{option} is only for an hf: source"))),
            None => Ok(()),
        }
    }

    #[cfg(not(feature = "hf"))]
    pub fn open(&self, _model: &str, _budget: &Budget) -> Result<Box<dyn LanguageModel>> {
        Err(Usage("this pdfa was built without the hf feature".to_owned()).into())
    }

    #[cfg(feature = "hf")]
    pub fn open(&self, model: &str, budget: &Budget) -> Result<Box<dyn LanguageModel>> {
        use anyhow::Context;
        use pdfa_oracles::hf::{Device, HfModel, HfOptions};

        let device = match self.cuda {
            false => Device::Cpu,
            #[cfg(feature = "cuda")]
            true => Device::Cuda,
            #[cfg(not(feature = "cuda"))]
            true => anyhow::bail!(Usage("this pdfa was built without the cuda feature".into())),
        };
        let read_symbols = |path| {
            serde_json::from_slice(&crate::system::input::bytes(path)?).with_context(|| {
                format!("{} is not a JSON array of strings", crate::system::input::name(path))
            })
        };
        let default_bytes = HfOptions::default().cache_bytes;
        let options = HfOptions {
            prompt: self.prompt.clone().unwrap_or_default(),
            symbols: self.file().map(read_symbols).transpose()?,
            cache_bytes: self.kv_cache.map_or(default_bytes, |size| size.saturating_mul(1 << 20)),
            device,
        };
        let load = || HfModel::load(&locate(model)?, &options);
        let mut model = load().with_context(|| format!("hf:{model}"))?;
        model.watch(budget);
        Ok(Box::new(model))
    }
}

/// The model's folder. What has to be downloaded first is shown.
#[cfg(feature = "hf")]
fn locate(model: &str) -> Result<PathBuf, pdfa_oracles::hf::HfError> {
    let mut bar = None;
    pdfa_oracles::hf::Hub::from_env().locate(model, |download| {
        let shown = bar.get_or_insert_with(|| {
            let label = format!("{} ({})", download.file, indicatif::HumanBytes(download.size));
            crate::system::terminal::progress("downloading", Some(download.size))
                .with_message(label)
        });
        shown.set_position(download.received);
        if download.received == download.size {
            bar = None;
        }
    })
}
