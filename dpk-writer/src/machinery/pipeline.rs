use alloc::collections::VecDeque;
use core::num::NonZeroUsize;
use std::thread::{self, JoinHandle};

use dpk::Result;

/// Runs jobs side by side and gives their results in the order of submission, so that what is
/// built from them never depends on the number of threads.
///
/// A job takes milliseconds and a thread starts in microseconds, so there is no pool.
#[derive(Debug)]
pub(crate) struct Pipeline<T> {
    running: VecDeque<JoinHandle<Result<T>>>,
    threads: NonZeroUsize,
}

impl<T: Send + 'static> Pipeline<T> {
    pub(crate) fn new(threads: NonZeroUsize) -> Self {
        Self { running: VecDeque::new(), threads }
    }

    /// Starts `job`, first waiting for the oldest one if all threads are busy. With one thread, the
    /// caller's does the work.
    pub(crate) fn submit(
        &mut self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        if self.threads == NonZeroUsize::MIN {
            return job().map(Some);
        }
        let oldest = if self.running.len() >= self.threads.get() { self.next()? } else { None };
        self.running.push_back(thread::Builder::new().spawn(job)?);
        Ok(oldest)
    }

    /// Waits for the oldest job, unless none is running.
    pub(crate) fn next(&mut self) -> Result<Option<T>> {
        let join = |job: JoinHandle<_>| {
            job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        self.running.pop_front().map(join).transpose()
    }
}

impl<T> Drop for Pipeline<T> {
    fn drop(&mut self) {
        self.running.drain(..).for_each(|job| drop(job.join()));
    }
}
