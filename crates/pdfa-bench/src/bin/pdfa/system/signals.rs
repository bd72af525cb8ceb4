//! Ctrl-C, SIGTERM and SIGHUP: end a run gracefully where that is on offer, and else clean up and
//! leave.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use pdfa_core::job::Run;

use crate::system::host;

struct Plan {
    graceful: Option<Box<dyn FnOnce() + Send>>,
    cleanups: Vec<Box<dyn Fn() + Send>>,
}

/// Changes what the next signal does. A host has its own handlers, which must stay.
fn change_plan(change: impl FnOnce(&mut Plan)) {
    if host::with(|_| ()).is_none() {
        change(&mut plan());
    }
}

/// What the next signal does. The first call starts listening.
fn plan() -> MutexGuard<'static, Plan> {
    static PLAN: Mutex<Plan> = Mutex::new(Plan { graceful: None, cleanups: Vec::new() });
    static LISTENING: Once = Once::new();
    #[cfg(unix)]
    LISTENING.call_once(listen);
    PLAN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn listen() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let wanted = [SIGINT, SIGTERM].into_iter().chain(hangup);
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            let mut plan = plan();
            if let Some(finish) = plan.graceful.take() {
                // On a thread of its own, so that a second signal is heard even if it blocks.
                std::thread::spawn(finish);
            } else {
                plan.cleanups.iter().for_each(|cleanup| cleanup());
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
}

/// Whether the program was told to ignore a signal, as `nohup` does. A handler would undo that.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Lets the next signal call `finish`, on another thread, and not end the program.
pub fn next_calls(finish: impl FnOnce() + Send + 'static) {
    change_plan(|plan| plan.graceful = Some(Box::new(finish)));
}

/// Lets the next signal cancel this run, and not end the program.
pub fn next_cancels(run: &Run) {
    let run = run.clone();
    next_calls(move || {
        crate::system::terminal::say("interrupted: finishing with what is known so far");
        run.cancel();
    });
}

/// Adds something to do if a signal ends the program.
pub fn on_abort(cleanup: impl Fn() + Send + 'static) {
    change_plan(|plan| plan.cleanups.push(Box::new(cleanup)));
}
