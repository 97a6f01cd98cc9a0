use alloc::vec::Vec;
use core::num::NonZeroUsize;
use core::sync::atomic::{AtomicUsize, Ordering};

/// Maps `items` on `threads` threads, of which the calling one first does `chore`.
pub(super) fn map_beside<T: Sync, R: Send>(
    chore: impl FnOnce(),
    items: &[T],
    threads: NonZeroUsize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let taken = AtomicUsize::new(0);
    let take = || {
        let at = taken.fetch_add(1, Ordering::Relaxed);
        Some((at, work(items.get(at)?)))
    };
    let helpers = (threads.get() - 1).min(items.len().saturating_sub(1));
    let mut results = with_helpers(helpers, chore, || core::iter::from_fn(take).collect());
    results.sort_unstable_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(feature = "std")]
fn with_helpers<R: Send>(
    helpers: usize,
    chore: impl FnOnce(),
    run: impl Fn() -> Vec<R> + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let helpers = Vec::from_iter((0..helpers).map(|_| scope.spawn(&run)));
        chore();
        let mut results = run();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

#[cfg(not(feature = "std"))]
fn with_helpers<R>(_: usize, chore: impl FnOnce(), run: impl Fn() -> Vec<R>) -> Vec<R> {
    chore();
    run()
}
