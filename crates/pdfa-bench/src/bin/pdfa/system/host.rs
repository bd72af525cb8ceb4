//! What a program that calls the commands' code has in place of files, signals and a terminal.
//!
//! The Python module is such a host. It shares the command's options, and so each is defined once.
//! An option that names a file may then name one of the host's values instead.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pdfa_core::Pdfa;
use pdfa_core::job::Run;
use pdfa_core::traces::Frame;

/// One call's run, and its values by the paths that stand for them.
pub struct Host {
    pub run: Run,
    pub texts: BTreeMap<PathBuf, Vec<u8>>,
    pub models: BTreeMap<PathBuf, Arc<Pdfa>>,
    pub frames: Vec<Arc<dyn Frame>>,
    /// The lines that the command would have written to standard error.
    pub said: Vec<String>,
}

thread_local! {
    pub static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
}

/// Uses this thread's host, if it has one.
pub fn with<T>(action: impl FnOnce(&mut Host) -> T) -> Option<T> {
    HOST.with_borrow_mut(|host| host.as_mut().map(action))
}
