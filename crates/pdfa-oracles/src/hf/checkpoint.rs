//! The tensors in a model's safetensors files, mapped into memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use memmap2::Mmap;
use rayon::prelude::*;
use ring::digest::{SHA256, digest};
use safetensors::tensor::TensorInfo;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::compute::{Precision, Values};
use super::error::{HfError, InFile};

/// The weights of a model that has them in one file.
pub(super) const FILE: &str = "model.safetensors";
/// The list of files of a model that has several.
pub(super) const INDEX_FILE: &str = "model.safetensors.index.json";

/// The names of the files that hold the weights of the model in `folder`.
pub(super) fn weight_files(folder: &Path) -> Result<BTreeSet<String>, HfError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    let path = folder.join(INDEX_FILE);
    if folder.join(FILE).exists() {
        return Ok([FILE.to_owned()].into());
    } else if !path.exists() {
        return Err(HfError::Unsupported(format!("a model without {FILE}")));
    }
    let index: Index = serde_json::from_slice(&fs::read(&path).in_file(&path)?).in_file(&path)?;
    let files: BTreeSet<_> = index.weight_map.into_values().collect();
    match files.iter().find(|name| !is_plain_name(name)) {
        Some(name) => Err(HfError::file(&path, format!("`{name}` is not a plain file name"))),
        None => Ok(files),
    }
}

/// Whether a name can stand, unescaped, as one step of a path or an address.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(is_plain)
}

/// Every tensor of a model, by its name without the `model.` or `transformer.` in front.
pub(super) struct Checkpoint {
    folder: PathBuf,
    files: Vec<Arc<Mmap>>,
    entries: HashMap<String, Entry>,
}

struct Entry {
    file: Arc<Mmap>,
    data_start: usize,
    info: TensorInfo,
}

/// A matrix in a mapped file, row after row.
pub(super) struct Tensor {
    file: Arc<Mmap>,
    bytes: Range<usize>,
    precision: Precision,
    rows: usize,
}

impl Checkpoint {
    pub fn open(folder: &Path) -> Result<Self, HfError> {
        let (mut files, mut entries) = (Vec::new(), HashMap::new());
        for name in weight_files(folder)? {
            let path = folder.join(name);
            let file = Arc::new(map(&File::open(&path).in_file(&path)?).in_file(&path)?);
            let (header, metadata) = SafeTensors::read_metadata(&file).map_err(|cause| {
                HfError::file(&path, format!("cut off or damaged ({cause}); fetch it again"))
            })?;
            let data_start = size_of::<u64>() + header;
            for (name, info) in metadata.tensors() {
                let short = name.trim_start_matches("model.").trim_start_matches("transformer.");
                let entry = Entry { file: Arc::clone(&file), data_start, info: info.clone() };
                entries.insert(short.to_owned(), entry);
            }
            files.push(file);
        }
        Ok(Self { folder: folder.to_owned(), files, entries })
    }

    /// Bytes that change if any of the files does.
    pub fn digest(&self) -> Vec<u8> {
        let parts = self.files.par_iter().flat_map(|file| file.par_chunks(1 << 24));
        parts.flat_map_iter(|part| digest(&SHA256, part).as_ref().to_vec()).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// The length of a tensor's first axis.
    pub fn rows(&self, name: &str) -> Result<usize, HfError> {
        Ok(self.entry(name)?.info.shape.first().copied().unwrap_or(0))
    }

    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Tensor, HfError> {
        self.tensor(name, &[rows, columns], rows)
    }

    pub fn vector(&self, name: &str, len: usize) -> Result<Vec<f32>, HfError> {
        let tensor = self.tensor(name, &[len], 1)?;
        let mut vector = vec![0.0; len];
        tensor.row(0).read(0, &mut vector);
        Ok(vector)
    }

    fn entry(&self, name: &str) -> Result<&Entry, HfError> {
        let missing = || HfError::file(&self.folder, format!("the weights lack `{name}`"));
        self.entries.get(name).ok_or_else(missing)
    }

    fn tensor(&self, name: &str, shape: &[usize], rows: usize) -> Result<Tensor, HfError> {
        let Entry { file, data_start, info } = self.entry(name)?;
        let precision = match info.dtype {
            Dtype::F32 => Precision::F32,
            Dtype::F16 => Precision::F16,
            Dtype::BF16 => Precision::Bf16,
            other => return Err(HfError::Unsupported(format!("a weight of type {other}"))),
        };
        if info.shape != shape {
            let found = &info.shape;
            let cause = format!("`{name}` has shape {found:?}, but config.json implies {shape:?}");
            return Err(HfError::file(&self.folder, cause));
        }
        let bytes = data_start + info.data_offsets.0..data_start + info.data_offsets.1;
        Ok(Tensor { file: Arc::clone(file), bytes, precision, rows })
    }
}

impl Tensor {
    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn row(&self, index: usize) -> Values<'_> {
        let size = self.bytes.len() / self.rows;
        Values::new(self.precision, &self.file[self.bytes.clone()][index * size..][..size])
    }

    pub fn rows(&self) -> impl Iterator<Item = Values<'_>> {
        (0..self.rows).map(|index| self.row(index))
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> std::io::Result<Mmap> {
    // SAFETY: a mapped file must not change. Files in the hub's cache never do, and
    // `HfModel::load` asks the same of a local folder.
    unsafe { Mmap::map(file) }
}
