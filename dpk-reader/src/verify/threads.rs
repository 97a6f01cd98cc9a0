//! Spreading the checks of blocks over threads.

use alloc::vec::Vec;
use core::num::NonZeroUsize;
use core::sync::atomic::{AtomicUsize, Ordering};

/// Calls `work` with each of `items` on `threads` threads, and returns the results in order.
///
/// The calling thread is one of them, and runs `side_task` before it joins in.
pub(super) fn parallel_map<T: Sync, R: Send>(
    side_task: impl FnOnce(),
    items: &[T],
    threads: NonZeroUsize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next_index = AtomicUsize::new(0);
    let do_next = || {
        let index = next_index.fetch_add(1, Ordering::Relaxed);
        Some((index, work(items.get(index)?)))
    };
    let extra_threads = (threads.get() - 1).min(items.len().saturating_sub(1));
    let mut results =
        run_on_threads(extra_threads, side_task, || core::iter::from_fn(do_next).collect());
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(feature = "std")]
fn run_on_threads<R: Send>(
    extra_threads: usize,
    side_task: impl FnOnce(),
    run: impl Fn() -> Vec<R> + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let handles: Vec<_> = (0..extra_threads).map(|_| scope.spawn(&run)).collect();
        side_task();
        let mut results = run();
        for handle in handles {
            results.extend(handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

#[cfg(not(feature = "std"))]
fn run_on_threads<R>(_: usize, side_task: impl FnOnce(), run: impl Fn() -> Vec<R>) -> Vec<R> {
    side_task();
    run()
}
