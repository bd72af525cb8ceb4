//! The file behind a cache: JSON lines, with a header and then a record a line.
//!
//! It is only appended to, so a crash can tear nothing but its last line, which the next run drops.

use std::fs::{File, TryLockError};
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ModelError;

const FORMAT: &str = "pdfa-cache";
const VERSION: u64 = 1;
const MAX_HEADER_BYTES: u64 = 64 << 20;
/// Written answers survive the process at once, and a loss of power after about this long.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize, PartialEq)]
struct Header {
    format: String,
    version: u64,
    model: String,
    alphabet: String,
}

/// One line after the header.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record<A> {
    pub prefix: Vec<u32>,
    /// A digest of what was asked about the prefix. It is empty for the whole distribution.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub question: String,
    pub answer: A,
}

/// Why a cache file cannot be used. The file is left as it was.
#[derive(Debug, thiserror::Error)]
#[error("the cache {path} {problem}", path = path.display())]
pub struct CacheFileError {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("cannot be used: {0}")]
    Io(#[from] io::Error),
    #[error("is in use by another run")]
    Locked,
    #[error("is some other kind of file: line 1 is not a cache's header")]
    Foreign,
    #[error("has version {0}, and this release reads version {VERSION}")]
    Version(u64),
    #[error(
        "is from another model, prompt or guide: it holds answers of [{theirs}], not of [{ours}]"
    )]
    OtherModel { theirs: String, ours: String },
    #[error("is from a model with other symbols")]
    OtherAlphabet,
    #[error("is damaged at line {0}; delete that line to use the rest")]
    Damaged(usize),
    #[error("changed while it was in use")]
    Changed,
}

impl From<CacheFileError> for ModelError {
    fn from(error: CacheFileError) -> Self {
        Self::failed(error)
    }
}

/// Says whether a record makes sense for the model.
type Check<A> = Box<dyn Fn(&Record<A>) -> bool + Send>;

/// An open, locked file of answers of type `A`. They stay on disk until they are asked for.
pub(crate) struct Journal<A> {
    path: PathBuf,
    file: File,
    length: u64,
    synced: Instant,
    /// Where each record is, by the hash of its prefix and question.
    lines: HashMap<u64, Range<u64>>,
    hasher: RandomState,
    is_valid: Check<A>,
    /// How many answers have been found.
    pub hits: Arc<AtomicUsize>,
}

impl<A: Serialize + DeserializeOwned> Journal<A> {
    /// Opens or creates the file of the model and the alphabet that these texts identify.
    pub fn open(
        path: &Path,
        model: String,
        alphabet: String,
        is_valid: impl Fn(&Record<A>) -> bool + Send + 'static,
    ) -> Result<Self, CacheFileError> {
        let header = Header { format: FORMAT.to_owned(), version: VERSION, model, alphabet };
        Self::load(path, header, Box::new(is_valid))
            .map_err(|problem| CacheFileError { path: path.to_owned(), problem })
    }

    /// The answer to a question about a prefix, if the file has it.
    pub fn get(&mut self, prefix: &[u32], question: &str) -> Result<Option<A>, CacheFileError> {
        let Some(line) = self.lines.get(&self.key(prefix, question)).cloned() else {
            return Ok(None);
        };
        let record = self.read(line).map_err(|problem| self.failure(problem))?;
        let is_same = record.prefix == prefix && record.question == question;
        self.hits.fetch_add(is_same.into(), Ordering::Relaxed);
        Ok(is_same.then_some(record.answer))
    }

    /// Adds a record to the file.
    pub fn put(&mut self, record: &Record<A>) -> Result<(), CacheFileError> {
        let start = self.length;
        let written = json_line(record).and_then(|line| self.append(&line));
        written.map_err(|error| self.failure(error.into()))?;
        self.lines.insert(self.key(&record.prefix, &record.question), start..self.length);
        Ok(())
    }

    fn load(path: &Path, header: Header, is_valid: Check<A>) -> Result<Self, Problem> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(Problem::Foreign);
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Problem::Locked,
            TryLockError::Error(error) => error.into(),
        })?;
        let mut reader = BufReader::new(file.try_clone()?);
        let (path, synced) = (path.to_owned(), Instant::now());
        let (lines, hasher, hits) = Default::default();
        let mut journal = Self { path, file, length: 0, synced, lines, hasher, is_valid, hits };
        let mut line = Vec::new();
        reader.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
        journal.adopt_header(&line, header)?;
        reader.seek(SeekFrom::Start(journal.length))?;
        for number in 2.. {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            let record = journal.parse(&line).ok_or(Problem::Damaged(number))?;
            let (key, start) = (journal.key(&record.prefix, &record.question), journal.length);
            journal.length += line.len() as u64;
            journal.lines.insert(key, start..journal.length);
        }
        journal.file.set_len(journal.length)?;
        Ok(journal)
    }

    /// Checks the first line, or writes it if the file has no more than its beginning.
    fn adopt_header(&mut self, line: &[u8], ours: Header) -> Result<(), Problem> {
        self.length = line.len() as u64;
        if let Some(missing) = json_line(&ours)?.strip_prefix(line) {
            return Ok(self.append(missing)?);
        }
        match serde_json::from_slice::<Header>(line) {
            Ok(theirs) if theirs.format != FORMAT || !line.ends_with(b"\n") => {
                Err(Problem::Foreign)
            }
            Ok(theirs) if theirs.version != VERSION => Err(Problem::Version(theirs.version)),
            Ok(theirs) if theirs.model != ours.model => {
                Err(Problem::OtherModel { theirs: theirs.model, ours: ours.model })
            }
            Ok(theirs) if theirs.alphabet != ours.alphabet => Err(Problem::OtherAlphabet),
            Ok(_) => Ok(()),
            Err(_) => Err(Problem::Foreign),
        }
    }

    fn key(&self, prefix: &[u32], question: &str) -> u64 {
        self.hasher.hash_one((prefix, question))
    }

    fn parse(&self, line: &[u8]) -> Option<Record<A>> {
        serde_json::from_slice(line).ok().filter(&self.is_valid)
    }

    fn read(&mut self, line: Range<u64>) -> Result<Record<A>, Problem> {
        let mut bytes = vec![0; (line.end - line.start) as usize];
        self.file.seek(SeekFrom::Start(line.start))?;
        self.file.read_exact(&mut bytes)?;
        self.parse(&bytes).ok_or(Problem::Changed)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        if self.synced.elapsed() > SYNC_INTERVAL {
            self.file.sync_data()?;
            self.synced = Instant::now();
        }
        Ok(())
    }

    fn failure(&self, problem: Problem) -> CacheFileError {
        CacheFileError { path: self.path.clone(), problem }
    }
}

pub(crate) fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}
