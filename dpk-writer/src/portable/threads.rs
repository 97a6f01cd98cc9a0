//! Running work on threads.
//!
//! Results always come back in the order in which the work was given, so that what is built from them
//! never depends on the number of threads. A job takes milliseconds and a thread starts in
//! microseconds, so there is no pool.
//!
//! Use [`map`] for a batch of jobs that borrow their data, and a [`Pipeline`] for jobs that own theirs
//! and run while the caller prepares the next.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::num::NonZeroUsize;
use std::thread::{self, JoinHandle};

use dpk::Result;

/// Calls `work` with each of `items` on a thread of its own, and returns the results in order. The
/// calling thread takes the last item.
pub(crate) fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut items: Vec<T> = items.into_iter().collect();
    let Some(last_item) = items.pop() else { return Ok(Vec::new()) };
    let work = &work;
    thread::scope(|scope| {
        let mut running = Vec::new();
        for item in items {
            running.push(thread::Builder::new().spawn_scoped(scope, move || work(item))?);
        }
        let last_result = work(last_item);

        let mut results = Vec::new();
        for handle in running {
            results.push(pass_on_panic(handle.join())?);
        }
        results.push(last_result?);
        Ok(results)
    })
}

/// Runs jobs in the background, a limited number at a time, and returns their results in the order of
/// submission.
#[derive(Debug)]
pub(crate) struct Pipeline<T> {
    running: VecDeque<JoinHandle<Result<T>>>,
    threads: NonZeroUsize,
}

impl<T: Send + 'static> Pipeline<T> {
    pub(crate) fn new(threads: NonZeroUsize) -> Self {
        Self { running: VecDeque::new(), threads }
    }

    /// Starts `job`. If all threads are busy, this first waits for the oldest job and returns its result.
    ///
    /// With only one thread, `job` runs on the caller's, and the result is its own.
    pub(crate) fn submit(
        &mut self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        if self.threads == NonZeroUsize::MIN {
            return job().map(Some);
        }
        let is_full = self.running.len() >= self.threads.get();
        let oldest_result = if is_full { self.next()? } else { None };
        self.running.push_back(thread::Builder::new().spawn(job)?);
        Ok(oldest_result)
    }

    /// Waits for the oldest job and returns its result, or returns `None` if no job is running.
    pub(crate) fn next(&mut self) -> Result<Option<T>> {
        match self.running.pop_front() {
            Some(handle) => pass_on_panic(handle.join()).map(Some),
            None => Ok(None),
        }
    }
}

impl<T> Drop for Pipeline<T> {
    /// Waits for the running jobs, so that none outlives the call that started it.
    fn drop(&mut self) {
        for handle in self.running.drain(..) {
            drop(handle.join());
        }
    }
}

/// Returns what a thread returned. If the thread panicked, the calling one panics in the same way.
fn pass_on_panic<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
