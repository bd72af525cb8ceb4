//! A file's text in blocks, which can be waited for with a deadline.
//!
//! A thread of its own reads each file that is opened by path. That is the portable way to stop
//! waiting for a pipe, and it also takes unzipping off the parser's thread.

use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use super::decode::{decode, read_some};
use crate::job::{Progress, Run};
use crate::traces::error::{Fault, TraceError};
use crate::traces::{ReadOptions, StopReading};

pub const BLOCK_BYTES: usize = 1 << 16;
/// How far the thread may read ahead.
const QUEUED_BLOCKS: usize = 8;
/// How often a waiting reader looks whether it is cancelled or told to stop.
const POLL: Duration = Duration::from_millis(50);
/// After it is told to stop, so many more blocks are taken: enough for the queue and for a full pipe.
const BLOCKS_AFTER_STOP: usize = 64;

/// How long to wait for a pipe. A file on disk is always waited for.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Endless,
    Until(Instant),
}

impl Patience {
    pub fn of(length: Duration) -> Self {
        Self::Until(Instant::now() + length)
    }
}

type Block = Result<Vec<u8>, TraceError>;

enum Origin<'a> {
    Reader(Box<dyn Read + 'a>),
    Thread(Receiver<Block>),
    /// With the error that ended it, until that is given out.
    Ended(Option<TraceError>),
}

pub struct Feed<'a> {
    origin: Origin<'a>,
    /// Text that has come, and is not yet taken.
    pending: Vec<u8>,
    is_pipe: bool,
    run: Run,
    stop: StopReading,
    meter: Meter,
    blocks_after_stop: usize,
}

/// How many bytes have been taken from a reader's files, before any unzipping, and how many they have.
#[derive(Clone, Default)]
pub struct Meter {
    pub done: Arc<AtomicU64>,
    pub total: Option<u64>,
}

impl<'a> Feed<'a> {
    fn new(origin: Origin<'a>, is_pipe: bool, options: &ReadOptions, meter: Meter) -> Self {
        let (run, stop) = (options.run.clone(), options.stop.clone());
        Self { origin, pending: Vec::new(), is_pipe, run, stop, meter, blocks_after_stop: 0 }
    }

    pub fn from_reader(bytes: impl Read + 'a, options: &ReadOptions) -> Result<Self, TraceError> {
        let meter = Meter::default();
        let text = decode(Box::new(Metered(bytes, meter.clone())), options.encoding)?;
        Ok(Self::new(Origin::Reader(text), false, options, meter))
    }

    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, options: &ReadOptions, meter: &Meter) -> Result<Self, TraceError> {
        let bytes: Box<dyn Read + Send> = if path == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(Fault::Open)?)
        };
        let (encoding, metered) = (options.encoding, Metered(bytes, meter.clone()));
        let (sender, blocks) = sync_channel(QUEUED_BLOCKS);
        std::thread::Builder::new().spawn(move || {
            let text = decode(Box::new(metered), encoding);
            if let Err(error) = text.and_then(|text| Ok(send_lines(text, &sender)?)) {
                _ = sender.send(Err(error));
            }
        })?;
        let is_pipe = is_pipe(path);
        Ok(Self::new(Origin::Thread(blocks), is_pipe, options, meter.clone()))
    }

    /// Whether something other than white space comes in time: text, an error or the end.
    pub fn wait(&mut self, patience: Patience) -> bool {
        let Patience::Until(deadline) = patience else { return true };
        while self.is_pipe
            && matches!(self.origin, Origin::Thread(_))
            && self.run.check().is_ok()
            && self.pending.len() < BLOCK_BYTES
            && self.pending.trim_ascii_start().is_empty()
        {
            let left = deadline.saturating_duration_since(Instant::now());
            if !self.receive(left.min(POLL)) && left <= POLL {
                return false;
            }
        }
        true
    }

    /// Waits for more text, and appends it. Returns its length, which is 0 at the end.
    pub fn append_to(&mut self, out: &mut Vec<u8>) -> Result<usize, TraceError> {
        let (done, total) = (self.meter.done.load(Ordering::Relaxed), self.meter.total);
        self.run.report(Progress { stage: "reading", done, total, unit: "bytes" });
        while self.pending.is_empty() {
            self.run.check().map_err(Fault::from)?;
            match &mut self.origin {
                Origin::Reader(bytes) => {
                    return Ok(bytes.take(BLOCK_BYTES as u64).read_to_end(out)?);
                }
                Origin::Thread(_) => _ = self.receive(POLL),
                Origin::Ended(error) => return error.take().map_or(Ok(0), Err),
            }
        }
        let length = self.pending.len();
        move_to_end(mem::take(&mut self.pending), out);
        Ok(length)
    }

    /// Puts back text that was taken.
    pub fn unread(&mut self, mut text: Vec<u8>) {
        text.append(&mut self.pending);
        self.pending = text;
    }

    /// Returns false if nothing happened in time.
    fn receive(&mut self, timeout: Duration) -> bool {
        let Origin::Thread(blocks) = &self.origin else { return true };
        let is_stopped = self.stop.is_raised();
        match blocks.recv_timeout(if is_stopped { POLL } else { timeout }) {
            Ok(Ok(block)) => move_to_end(block, &mut self.pending),
            Ok(Err(error)) => self.origin = Origin::Ended(Some(error)),
            Err(RecvTimeoutError::Timeout) if !is_stopped => return false,
            Err(_) => self.origin = Origin::Ended(None),
        }
        self.blocks_after_stop += usize::from(is_stopped);
        if self.blocks_after_stop > BLOCKS_AFTER_STOP {
            self.origin = Origin::Ended(None);
        }
        true
    }
}

/// Whether a path is something other than a file on disk, so that it may never end.
pub fn is_pipe(path: &Path) -> bool {
    path == "-" || !path.is_file()
}

fn move_to_end(text: Vec<u8>, out: &mut Vec<u8>) {
    if out.is_empty() { *out = text } else { out.extend(text) }
}

/// Sends what each read gives, up to its last line end, so that a block that has come can be
/// parsed without waiting for the next.
fn send_lines(mut text: impl Read, blocks: &SyncSender<Block>) -> io::Result<()> {
    let mut unfinished = Vec::new();
    loop {
        let mut block = vec![0; unfinished.len() + BLOCK_BYTES];
        block[..unfinished.len()].copy_from_slice(&unfinished);
        let count = read_some(&mut text, &mut block[unfinished.len()..])?;
        block.truncate(unfinished.len() + count);
        let end = match memchr::memrchr2(b'\n', b'\r', &block) {
            Some(last) if count > 0 => last + 1,
            None if count > 0 && block.len() < BLOCK_BYTES => 0,
            _ => block.len(),
        };
        unfinished = block.split_off(end);
        if (end > 0 && blocks.send(Ok(block)).is_err()) || count == 0 {
            return Ok(());
        }
    }
}

/// Counts the bytes of each read.
struct Metered<R>(R, Meter);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        self.1.done.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
