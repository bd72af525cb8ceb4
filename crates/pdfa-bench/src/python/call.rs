//! Running a job on a thread of its own, while the calling thread stays Python's.
//!
//! The calling thread waits without the GIL. It looks for Ctrl-C, shows progress, and runs whatever
//! Python code the job needs, so a user's function sees the thread and context that it was called
//! from. Any exception there cancels the job, and is raised as it is.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pdfa_core::job::{Cancelled, Run};
use pyo3::prelude::*;

use super::errors;
use super::frame::PythonFrame;
use super::objects::Automaton;
use crate::command::commands::Command;
use crate::system::host::{HOST, Host};

/// How often the calling thread looks for a signal, and shows progress.
const POLL: Duration = Duration::from_millis(50);
/// How long a cancelled job is waited for. After that, it ends in the background.
const GRACE: Duration = Duration::from_millis(300);
/// That of a program's main thread, on which the command runs its jobs.
const STACK_BYTES: usize = 8 << 20;

/// The attributes of `pdfa._call.Call`.
#[derive(FromPyObject)]
pub struct Call<'py> {
    arguments: Vec<OsString>,
    texts: BTreeMap<PathBuf, String>,
    models: BTreeMap<PathBuf, Bound<'py, Automaton>>,
    frames: Vec<Bound<'py, PyAny>>,
    progress: Bound<'py, PyAny>,
}

type Task = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

enum Message {
    Task(Task),
    Done,
}

/// The stage, the work done, its total and its unit.
type Status = (String, u64, Option<u64>, String);

/// A job's way back to the thread that called it.
#[derive(Clone, Debug)]
pub struct Caller {
    messages: Sender<Message>,
    pub run: Run,
}

impl Caller {
    /// Runs Python code on the calling thread. If that fails, the run is cancelled.
    pub fn ask<T: Send + 'static>(
        &self,
        task: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, Cancelled> {
        let (reply, replies) = channel();
        let task: Task = Box::new(move |py| task(py).map(|answer| _ = reply.send(answer)));
        _ = self.messages.send(Message::Task(task));
        replies.recv().map_err(|_| {
            self.run.cancel();
            Cancelled
        })
    }
}

impl Call<'_> {
    /// Parses the arguments, and does the work with the call's values in place of files.
    pub fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(Command, &Caller) -> anyhow::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let Self { arguments, texts, models, frames, progress } = self;
        let status = Arc::new(Mutex::new(None::<Status>));
        let latest = Arc::clone(&status);
        let run = Run::default().with_progress(move |it| {
            *lock(&latest) = Some((it.stage.to_owned(), it.done, it.total, it.unit.to_owned()));
        });
        let (sender, mut messages) = channel();
        let caller = Caller { messages: sender, run: run.clone() };
        let frames =
            frames.iter().map(|frame| Ok(Arc::new(PythonFrame::new(frame, &caller)?) as _));
        let host = Host {
            run: run.clone(),
            texts: texts.into_iter().map(|(path, text)| (path, text.into_bytes())).collect(),
            models: models.into_iter().map(|(path, it)| (path, Arc::clone(&it.get().0))).collect(),
            frames: frames.collect::<PyResult<_>>()?,
            said: Vec::new(),
        };
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            HOST.set(Some(host));
            let job = || work(super::options::parse(arguments)?, &caller);
            let result = catch_unwind(AssertUnwindSafe(job));
            _ = caller.messages.send(Message::Done);
            result
        })?;

        let py = progress.py();
        if let Err(error) = serve(&mut messages, &progress, &status) {
            drop(messages);
            // A job with a partial result goes on to finish it, until it is cancelled again.
            let (ended, end) = channel::<()>();
            thread::Builder::new().spawn(move || {
                while !worker.is_finished() {
                    run.cancel();
                    thread::sleep(Duration::from_millis(2));
                }
                drop(ended);
            })?;
            py.detach(move || _ = end.recv_timeout(GRACE));
            return Err(error);
        }
        match py.detach(|| worker.join()).flatten() {
            Ok(result) => result.map_err(errors::exception),
            Err(panic) => Err(errors::internal(&*panic)),
        }
    }
}

/// Does a job's tasks until it is done, or until Python raises an exception.
fn serve(
    messages: &mut Receiver<Message>,
    progress: &Bound<'_, PyAny>,
    status: &Mutex<Option<Status>>,
) -> PyResult<()> {
    let (py, mut shown) = (progress.py(), Instant::now());
    loop {
        let waiting = &mut *messages;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(Message::Task(task)) => task(py)?,
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        py.check_signals()?;
        if shown.elapsed() >= POLL {
            let latest = lock(status).clone();
            latest.map(|latest| progress.call1(latest)).transpose()?;
            shown = Instant::now();
        }
    }
}

/// Locks a value, even after a panic of the job that last held it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
