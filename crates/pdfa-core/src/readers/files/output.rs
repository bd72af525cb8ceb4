//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::{NamedTempFile, TempPath};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// A place that has been found fit to write to. Make it before the work, so as to fail early.
///
/// A file is written beside its place, gzipped if its name ends in `.gz`, and moved there when it
/// is complete. Links are followed, and permissions are kept. What cannot be replaced, such as a
/// pipe or `/dev/stdout`, is added to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output(Place);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    StandardOutput,
    StandardError,
    /// A device, a pipe, or another descriptor that the program was started with.
    Stream(PathBuf),
    File {
        path: PathBuf,
        gzipped: bool,
    },
}

impl Output {
    /// The program's standard output.
    pub const STANDARD: Self = Self(Place::StandardOutput);

    /// Checks that `path` can be written, and changes nothing. A read-only file is refused.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        let named = path.as_ref();
        let path = follow_links(named)?;
        let old = fs::metadata(&path).ok();
        Ok(Self(match (descriptor(&path), old) {
            (Some(1), _) => Place::StandardOutput,
            (Some(2), _) => Place::StandardError,
            (_, Some(old)) if old.is_dir() => {
                return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
            }
            (Some(_), Some(_)) => Place::Stream(path),
            (_, Some(old)) if !old.is_file() => Place::Stream(path),
            (_, Some(old)) if old.permissions().readonly() => {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
            }
            (_, old) => {
                // Moving a file into place asks only for the folder's permission.
                old.map(|_| File::options().write(true).open(&path)).transpose()?;
                temporary_beside(&path)?;
                Place::File { path, gzipped: super::is_gzipped(named) }
            }
        }))
    }

    /// Whether writing this would replace the file that `other` leads to.
    pub fn replaces(&self, other: &Path) -> bool {
        let Place::File { path, .. } = &self.0 else { return false };
        other.canonicalize().or_else(|_| follow_links(other)).is_ok_and(|other| other == *path)
    }

    /// Starts writing. The writes are not buffered.
    pub fn begin(&self) -> io::Result<Draft> {
        let (sink, replacing) = match &self.0 {
            Place::StandardOutput => (Sink::Stream(Box::new(io::stdout())), None),
            Place::StandardError => (Sink::Stream(Box::new(io::stderr())), None),
            Place::Stream(path) => {
                (Sink::Stream(Box::new(File::options().append(true).open(path)?)), None)
            }
            Place::File { path, gzipped } => {
                let (file, temporary) = temporary_beside(path)?.into_parts();
                if let Ok(old) = fs::metadata(path) {
                    file.set_permissions(old.permissions())?;
                }
                let sink = match gzipped {
                    true => Sink::Gzip(Box::new(GzEncoder::new(file, Compression::default()))),
                    false => Sink::File(file),
                };
                (sink, Some((temporary, path.clone())))
            }
        };
        Ok(Draft { sink, replacing, is_live: false })
    }
}

/// An [`Output`] that is being written. Dropping it leaves the old file as it was.
pub struct Draft {
    sink: Sink,
    /// The temporary file, and the place that it goes to.
    replacing: Option<(TempPath, PathBuf)>,
    is_live: bool,
}

enum Sink {
    Stream(Box<dyn Write + Send>),
    File(File),
    Gzip(Box<GzEncoder<File>>),
}

impl Draft {
    /// For output that is read while it is written: the first flush puts the file in its place,
    /// and later writes add to it there.
    pub fn live(self) -> Self {
        Self { is_live: true, ..self }
    }

    /// The temporary file, for a signal handler to remove.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.replacing.as_ref().map(|(temporary, _)| &**temporary)
    }

    /// Puts what was written on the disk, and then in its place.
    pub fn commit(self) -> io::Result<()> {
        match self.sink {
            Sink::Stream(mut stream) => stream.flush()?,
            Sink::File(file) => file.sync_data()?,
            Sink::Gzip(zipped) => zipped.finish()?.sync_data()?,
        }
        Ok(self.replacing.map_or(Ok(()), |(temporary, path)| temporary.persist(path))?)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::Stream(stream) => stream,
            Sink::File(file) => file,
            Sink::Gzip(zipped) => zipped,
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()?;
        let now = self.replacing.take_if(|_| self.is_live);
        Ok(now.map_or(Ok(()), |(temporary, path)| temporary.persist(path))?)
    }
}

/// Where a path's links end, whether or not anything is there. An open descriptor counts as an
/// end: the file behind `/dev/stdout` is the shell's, and must not be replaced.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        // `file_name` would take "results/" for a file called "results".
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let parts = path.parent().zip(path.file_name()).filter(|_| !is_folder);
        let Some((folder, name)) = parts else { return path.canonicalize() };
        let folder = folder.canonicalize()?;
        let place = folder.join(name);
        match place.read_link() {
            Ok(target) if descriptor(&place).is_none() => path = folder.join(target),
            _ => return Ok(place),
        }
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// The number of the open descriptor that a path stands for, given with its folder's links followed.
fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    (path.parent()? == Path::new("/dev/fd").canonicalize().ok()?).then_some(number)
}

/// A temporary file beside `path`, with the permissions of any new file.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    tempfile::Builder::new().prefix(".pdfa-").make_in(folder, |path| File::create_new(path))
}
