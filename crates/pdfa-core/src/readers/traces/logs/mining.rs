//! Mining a log's messages on a thread of their own, while the reader makes cases of its lines.

use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::{io, mem};

use crate::templates::{Level, Line, MAX_LINE, Miner, Shape};

/// A batch is sent when it has so many bytes, and so many batches may wait.
const BATCH_BYTES: usize = 1 << 16;
const QUEUED_BATCHES: usize = 4;

/// Takes messages, and gives their shapes once all have come.
pub(super) struct Mining {
    batch: Batch,
    sender: SyncSender<Batch>,
    thread: JoinHandle<(Miner, Messages)>,
}

/// Messages that are still to be mined. Each stands in the text with its case's id after it.
#[derive(Default)]
struct Batch {
    text: String,
    rows: Vec<Row>,
}

struct Row {
    /// The lengths of the message and of the id.
    lengths: [usize; 2],
    time: Range<usize>,
    level: Option<Level>,
}

/// The shape of each message, and the texts of its values, which have no slots until the templates
/// are known.
#[derive(Default)]
pub(super) struct Messages {
    pub shapes: Vec<Shape>,
    /// Each text, and then the mark that follows it in its line, as in `10:30`.
    text: String,
    lengths: Vec<u16>,
    /// Where each message ends in those two. It is empty if values are not kept.
    ends: Vec<[usize; 2]>,
}

impl Mining {
    pub fn start(keeps_values: bool) -> io::Result<Self> {
        let (sender, batches) = sync_channel::<Batch>(QUEUED_BATCHES);
        let thread = thread::Builder::new().spawn(move || {
            let (mut miner, mut messages) = (Miner::default(), Messages::default());
            for batch in batches {
                let mut rest = &*batch.text;
                for Row { lengths, time, level } in batch.rows {
                    let (text, case);
                    (text, rest) = rest.split_at(lengths[0]);
                    (case, rest) = rest.split_at(lengths[1]);
                    let line = Line { text: text.as_bytes(), time, level };
                    let (shape, spans) = miner.add_line(&line);
                    messages.shapes.push(shape);
                    if keeps_values {
                        messages.add_values(text, spans, case);
                    }
                }
            }
            (miner, messages)
        })?;
        Ok(Self { batch: Batch::default(), sender, thread })
    }

    /// Takes a message, with the place of its time, the level in its fields, and its case's id.
    #[inline]
    pub fn add(&mut self, text: &str, time: Range<usize>, level: Option<Level>, case: &str) {
        let text = &text[..text.ceil_char_boundary(MAX_LINE)];
        self.batch.text.extend([text, case]);
        self.batch.rows.push(Row { lengths: [text.len(), case.len()], time, level });
        if self.batch.text.len() >= BATCH_BYTES {
            let rows = Vec::with_capacity(2 * self.batch.rows.len());
            let next = Batch { text: String::with_capacity(BATCH_BYTES + 2 * MAX_LINE), rows };
            // The thread ends early only by a panic, which `finish` passes on.
            _ = self.sender.send(mem::replace(&mut self.batch, next));
        }
    }

    pub fn finish(self) -> (Miner, Messages) {
        _ = self.sender.send(self.batch);
        drop(self.sender);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Messages {
    /// A value that is the case's id says nothing, and is kept as an empty one.
    #[inline]
    fn add_values(&mut self, line: &str, spans: &[Range<usize>], case: &str) {
        for span in spans {
            let value = line.get(span.clone()).filter(|&value| value != case).unwrap_or_default();
            self.text.push_str(value);
            self.text.push(if line.as_bytes().get(span.end) == Some(&b',') { ',' } else { ':' });
            self.lengths.push(value.len() as u16);
        }
        self.ends.push([self.text.len(), self.lengths.len()]);
    }

    /// Gives a text that has the values of the message with this index, and puts their places in `spans`.
    #[inline]
    pub fn values(&self, message: usize, spans: &mut Vec<Range<usize>>) -> &str {
        let [mut at, first] = message.checked_sub(1).map_or([0, 0], |before| self.ends[before]);
        spans.clear();
        spans.extend(self.lengths[first..self.ends[message][1]].iter().map(|&length| {
            let span = at..at + usize::from(length);
            at = span.end + 1;
            span
        }));
        &self.text
    }
}
