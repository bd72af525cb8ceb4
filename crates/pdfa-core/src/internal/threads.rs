//! Two jobs at once.

/// Does `first` on a thread of its own, and `second` on this one. A run that watches this thread
/// watches both.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(crate::job::inherit(first)), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// `work` of each index below `count`, in order. Two threads share it if there is much.
pub fn map_in_halves<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let part = |indices: std::ops::Range<usize>| Vec::from_iter(indices.map(&work));
    if count < 1_000 {
        return part(0..count);
    }
    let (late, mut all) = both(|| part(count / 2..count), || part(0..count / 2));
    all.extend(late);
    all
}
