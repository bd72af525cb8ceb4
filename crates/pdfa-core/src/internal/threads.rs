//! Two jobs at once.

/// Does `first` on a thread of its own, and `second` on this one. A run that watches this thread
/// watches both.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(crate::job::inherit(first)), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
