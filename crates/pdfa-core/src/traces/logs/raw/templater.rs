//! Symbols for messages: by mining templates, or by those that a model has saved.

use std::borrow::Cow;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::Symbol;
use crate::templates::{Matcher, Miner, Shape, Templates};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::uncoloured;
use crate::traces::logs::events::Templater;
use crate::traces::source::{Findings, Names};

pub(in crate::traces::logs) fn templater(
    saved: Option<serde_json::Value>,
) -> Result<Box<dyn Templater>, TraceError> {
    Ok(match saved.map(serde_json::from_value::<Templates>) {
        Some(Ok(templates)) => Box::new(templates.matcher()),
        Some(Err(error)) => {
            return Err(malformed(format!("the model's templates are damaged: {error}")));
        }
        None => Box::new(Mining::start()),
    })
}

/// A message without the stack trace that may follow it, and without colours or stray bytes.
#[inline]
fn plain(message: &str) -> Cow<'_, str> {
    if message.is_ascii() && memchr::memchr2(b'\n', 0x1B, message.as_bytes()).is_none() {
        return message.into();
    }
    let first = uncoloured(message.trim_start().lines().next().unwrap_or_default());
    first.replace(char::REPLACEMENT_CHARACTER, "").replace('\u{a0}', " ").into()
}

impl Templater for Matcher {
    fn symbol(&mut self, message: &str, names: &mut Names) -> Symbol {
        names.intern(self.name(plain(message).as_bytes()))
    }
}

/// The bytes of messages that go to the miner together, and how many such batches may wait.
const BATCH: usize = 1 << 16;
const AHEAD: usize = 4;

/// A miner on a second thread, since masking a line takes about as long as reading it.
struct Mining {
    /// Messages, each with a line break after it.
    batch: Vec<u8>,
    batches: SyncSender<Vec<u8>>,
    /// It ends with the miner, and the shape of every message in turn.
    thread: JoinHandle<(Miner, Vec<Shape>)>,
}

impl Mining {
    fn start() -> Self {
        let (batches, received) = sync_channel::<Vec<u8>>(AHEAD);
        let thread = std::thread::spawn(move || {
            let (mut miner, mut shapes) = (Miner::default(), Vec::new());
            for batch in received {
                let mut start = 0;
                for end in memchr::memchr_iter(b'\n', &batch) {
                    shapes.push(miner.add(&batch[start..end]));
                    start = end + 1;
                }
            }
            (miner, shapes)
        });
        Self { batch: Vec::new(), batches, thread }
    }

    fn send(&mut self) {
        let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(2 * BATCH));
        self.batches.send(batch).expect("the miner is running");
    }
}

impl Templater for Mining {
    fn symbol(&mut self, message: &str, _: &mut Names) -> Symbol {
        self.batch.extend_from_slice(plain(message).as_bytes());
        self.batch.push(b'\n');
        if self.batch.len() >= BATCH {
            self.send();
        }
        Symbol::default()
    }

    fn is_provisional(&self) -> bool {
        true
    }

    fn finish(mut self: Box<Self>, symbols: &mut [Symbol], findings: &mut Findings) {
        self.send();
        drop(self.batches);
        let (miner, shapes) = self.thread.join().expect("mining does not panic");
        let mined = miner.finish();
        let all = 0..shapes.iter().max().map_or(0, |last| last.index() + 1);
        let named: Vec<_> =
            all.map(|shape| findings.names.intern(mined.name(Shape::new(shape)))).collect();
        assert_eq!(symbols.len(), shapes.len(), "each message is one event");
        symbols.iter_mut().zip(shapes).for_each(|(symbol, shape)| *symbol = named[shape.index()]);
        let templates =
            serde_json::to_value(mined.into_templates()).expect("templates are plain data");
        findings.reading.get_or_insert_default().templates = Some(templates);
    }
}
