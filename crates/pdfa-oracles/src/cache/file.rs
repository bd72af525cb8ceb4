//! Answers kept in a file, so that they outlive the run that paid for them.
//!
//! The file is JSON lines: a header, then an answer a line. It is only appended to, so a crash
//! can tear nothing but its last line, which the next run drops.

use std::convert::Infallible;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use pdfa_core::{Distribution, Symbol};
use serde::{Deserialize, Serialize};

use crate::language_model::{PrefixId, PrefixMap, fingerprint};
use crate::language_model::{ask, same_symbols_as};
use crate::{Guide, LanguageModel, ModelError, PrefixTrie, Query};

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

#[derive(Serialize, Deserialize)]
struct Record {
    prefix: Vec<u32>,
    /// The probability of stopping, and those of the symbols.
    answer: Option<(f64, Vec<(u32, f64)>)>,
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

/// A model whose answers are looked up in a file first, and added to it as they come.
pub struct CacheFile<M> {
    model: M,
    path: PathBuf,
    file: File,
    length: u64,
    synced: Instant,
    /// The prefixes in the file, and where each one's line is. The answers stay on disk.
    stored: PrefixTrie,
    lines: HashMap<PrefixId, Range<u64>>,
    stored_ids: PrefixMap<PrefixId>,
    hits: usize,
}

impl<M: LanguageModel> CacheFile<M> {
    /// Opens or creates the file. One with another model's answers is refused.
    pub fn open(model: M, path: &Path) -> Result<Self, CacheFileError> {
        Self::load(model, path).map_err(|problem| CacheFileError { path: path.to_owned(), problem })
    }

    /// How many queries the file has answered.
    pub fn hits(&self) -> usize {
        self.hits
    }

    fn load(model: M, path: &Path) -> Result<Self, Problem> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(Problem::Foreign);
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Problem::Locked,
            TryLockError::Error(error) => error.into(),
        })?;
        let mut reader = BufReader::new(file.try_clone()?);
        let mut cache = Self {
            model,
            path: path.to_owned(),
            file,
            length: 0,
            synced: Instant::now(),
            stored: PrefixTrie::default(),
            lines: HashMap::new(),
            stored_ids: PrefixMap::new(PrefixTrie::ROOT),
            hits: 0,
        };
        let mut line = Vec::new();
        reader.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
        cache.adopt_header(&line)?;
        reader.seek(SeekFrom::Start(cache.length))?;
        for number in 2.. {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            let (prefix, _) = cache.parse(&line).ok_or(Problem::Damaged(number))?;
            let start = cache.length;
            cache.length += line.len() as u64;
            cache.lines.insert(cache.stored.insert(&prefix), start..cache.length);
        }
        cache.file.set_len(cache.length)?;
        Ok(cache)
    }

    /// Checks the first line, or writes it if the file has no more than its beginning.
    fn adopt_header(&mut self, line: &[u8]) -> Result<(), Problem> {
        let names: Vec<&str> = self.model.alphabet().names().collect();
        let alphabet = fingerprint(json_line(&names)?);
        let ours = Header {
            format: FORMAT.to_owned(),
            version: VERSION,
            model: self.model.identity(),
            alphabet,
        };
        let our_line = json_line(&ours)?;
        if let Some(missing) = our_line.strip_prefix(line) {
            self.length = line.len() as u64;
            return Ok(self.append(missing)?);
        }
        self.length = line.len() as u64;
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

    fn parse(&self, line: &[u8]) -> Option<(Vec<Symbol>, Option<Distribution>)> {
        let record: Record = serde_json::from_slice(line).ok()?;
        let size = self.model.alphabet().len();
        let symbol = |index: u32| ((index as usize) < size).then(|| Symbol::new(index as usize));
        let prefix = record.prefix.into_iter().map(symbol).collect::<Option<_>>()?;
        let Some((stop, next)) = record.answer else { return Some((prefix, None)) };
        let next =
            next.into_iter().map(|(index, p)| Some((symbol(index)?, p))).collect::<Option<_>>()?;
        Some((prefix, Some(Distribution::from_probabilities(stop, next)?)))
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

    fn recall(&mut self, line: Range<u64>) -> Result<Option<Distribution>, Problem> {
        let mut bytes = vec![0; (line.end - line.start) as usize];
        self.file.seek(SeekFrom::Start(line.start))?;
        self.file.read_exact(&mut bytes)?;
        self.hits += 1;
        Ok(self.parse(&bytes).ok_or(Problem::Changed)?.1)
    }

    fn remember(&mut self, id: PrefixId, answer: Option<&Distribution>) -> Result<(), Problem> {
        let index = |symbol: Symbol| symbol.index() as u32;
        let prefix = self.stored.symbols(id).into_iter().map(index).collect();
        let answer =
            answer.map(|d| (d.stop(), d.next().iter().map(|&(s, p)| (index(s), p)).collect()));
        let start = self.length;
        self.append(&json_line(&Record { prefix, answer })?)?;
        self.lines.insert(id, start..self.length);
        Ok(())
    }

    fn failure(&self, problem: Problem) -> ModelError {
        ModelError::failed(CacheFileError { path: self.path.clone(), problem })
    }
}

pub(crate) fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

impl<M: LanguageModel> LanguageModel for CacheFile<M> {
    same_symbols_as!(model);

    fn identity(&self) -> String {
        self.model.identity()
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let mut answers = vec![None; queries.len()];
        let (mut missing, mut places) = (Vec::new(), Vec::new());
        for (place, query) in queries.iter().enumerate() {
            let extend = |parent, symbol| Ok::<_, Infallible>(self.stored.child(parent, symbol));
            let Ok(id) = self.stored_ids.get(prefixes, query.prefix, extend);
            if let Some(line) = self.lines.get(&id).cloned() {
                answers[place] = self.recall(line).map_err(|problem| self.failure(problem))?;
            } else {
                missing.push(query.prefix);
                places.push((place, id));
            }
        }
        if !missing.is_empty() {
            for ((place, id), answer) in
                places.into_iter().zip(ask(&mut self.model, prefixes, &missing)?)
            {
                self.remember(id, answer.as_ref()).map_err(|problem| self.failure(problem))?;
                answers[place] = answer;
            }
        }
        Ok(answers)
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.model.guide()
    }
}
