//! A child process that is spoken to in lines, never waited on for ever, and never left behind.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crate::budget::Run;

const MAX_LINE_BYTES: u64 = 1 << 30;
const POLL: Duration = Duration::from_millis(20);
/// How long a child may take to end by itself once its input is closed.
const EXIT_GRACE: Duration = Duration::from_secs(1);

/// Why no line came. The child has been ended.
#[derive(Clone, Copy)]
pub(super) enum Silence {
    Ended(Option<ExitStatus>),
    TimedOut(Duration),
    Endless,
    Interrupted,
}

type Process = Mutex<Option<process::Child>>;

/// Every child that may still be running.
static CHILDREN: Mutex<Vec<Weak<Process>>> = Mutex::new(Vec::new());

/// Kills the child of every [`CommandModel`](super::CommandModel). Call it when a signal ends the
/// program, since no destructor runs then, and the children do not get the signal.
pub fn kill_children() {
    let children = CHILDREN.lock().unwrap_or_else(PoisonError::into_inner);
    children.iter().filter_map(Weak::upgrade).for_each(|process| KillSwitch(process).kill());
}

/// Ends a child from any thread.
struct KillSwitch(Arc<Process>);

impl KillSwitch {
    fn new(process: process::Child) -> Self {
        let process = Arc::new(Mutex::new(Some(process)));
        let mut children = CHILDREN.lock().unwrap_or_else(PoisonError::into_inner);
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&process));
        Self(process)
    }

    /// Kills the child, and on Unix all that it started. Later calls do nothing.
    fn kill(&self) {
        let Some(mut process) = self.process().take() else { return };
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&process), Signal::KILL);
        }
        _ = process.kill();
        _ = process.wait();
    }

    fn process(&self) -> MutexGuard<'_, Option<process::Child>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        self.process().as_mut()?.try_wait().ok()?
    }
}

pub(super) struct Child {
    process: KillSwitch,
    /// Pipes block, so a thread serves each. Dropping the sender closes the child's input.
    requests: Option<Sender<Vec<u8>>>,
    lines: Receiver<Vec<u8>>,
    timeout: Duration,
    /// Whether it was killed after a silence.
    pub has_ended: bool,
}

impl Child {
    pub fn spawn(command: &mut Command, timeout: Duration) -> io::Result<Self> {
        // In a group of its own, the child does not get our Ctrl-C, and can be killed with its children.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = process.stdin.take().expect("the input is piped");
        let mut output = BufReader::new(process.stdout.take().expect("the output is piped"));
        let (requests, to_write) = mpsc::channel::<Vec<u8>>();
        let (read, lines) = mpsc::sync_channel(0);
        thread::spawn(move || to_write.iter().try_for_each(|request| input.write_all(&request)));
        thread::spawn(move || {
            loop {
                let mut line = Vec::new();
                let length = output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
                if length.unwrap_or(0) == 0 || read.send(line).is_err() {
                    break;
                }
            }
        });
        let process = KillSwitch::new(process);
        Ok(Self { process, requests: Some(requests), lines, timeout, has_ended: false })
    }

    /// Sends these bytes, and waits for a line that is not blank.
    pub fn exchange(&mut self, request: Vec<u8>, run: &Run) -> Result<Vec<u8>, Silence> {
        if let Some(requests) = &self.requests {
            // A child that no longer reads shows that by its silence.
            _ = requests.send(request);
        }
        self.next_line(run).inspect_err(|_| {
            self.has_ended = true;
            self.process.kill();
        })
    }

    fn next_line(&mut self, run: &Run) -> Result<Vec<u8>, Silence> {
        let (start, mut told_to_end, mut exited) = (Instant::now(), None, None);
        loop {
            match self.lines.recv_timeout(POLL) {
                Ok(line) if line.len() as u64 == MAX_LINE_BYTES => return Err(Silence::Endless),
                Ok(line) if !line.trim_ascii().is_empty() => return Ok(line),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Silence::Ended(self.wait_for_exit()));
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
            }
            // A grandchild can hold the pipe open after the child has gone.
            if let Some(status) = self.process.exit_status()
                && exited.get_or_insert_with(Instant::now).elapsed() > EXIT_GRACE
            {
                return Err(Silence::Ended(Some(status)));
            }
            if run.check_clock().is_err()
                && told_to_end.get_or_insert_with(Instant::now).elapsed() > run.grace()
            {
                return Err(Silence::Interrupted);
            }
            if start.elapsed() > self.timeout {
                return Err(Silence::TimedOut(self.timeout));
            }
        }
    }

    fn wait_for_exit(&mut self) -> Option<ExitStatus> {
        self.requests = None;
        let start = Instant::now();
        while self.process.exit_status().is_none() && start.elapsed() < EXIT_GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        self.process.exit_status()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.has_ended {
            self.wait_for_exit();
        }
        self.process.kill();
    }
}
