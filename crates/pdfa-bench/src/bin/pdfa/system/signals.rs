//! Ctrl-C and SIGTERM: end a run gracefully where that is on offer, and else clean up and leave.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use pdfa_oracles::budget::Interrupt;

struct Plan {
    graceful: Option<Interrupt>,
    cleanups: Vec<Box<dyn Fn() + Send>>,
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
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            let mut plan = plan();
            if let Some(interrupt) = plan.graceful.take() {
                interrupt.raise();
                crate::system::terminal::say("interrupted: finishing with what is known so far");
            } else {
                plan.cleanups.iter().for_each(|cleanup| cleanup());
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
}

/// Lets the next signal raise this interrupt, and not end the program.
pub fn next_raises(interrupt: &Interrupt) {
    plan().graceful = Some(interrupt.clone());
}

/// Adds something to do if a signal ends the program.
pub fn on_abort(cleanup: impl Fn() + Send + 'static) {
    plan().cleanups.push(Box::new(cleanup));
}
