//! Running the writer, which blocks, on a thread of its own, so that the caller can answer Ctrl-C.

use std::pin::Pin;
use std::thread;
use std::time::Duration;

use dpk::{Error, ErrorKind, Result};
use pyo3::prelude::*;
use tokio::sync::oneshot;

use crate::error::{Failure, Outcome};
use crate::store::Stop;
use crate::wait::{poll_for, wait};

/// How long an interrupted job is given to clean up. One that is in the middle of a long sort ends later,
/// at its next call to the store, and changes nothing either.
const GRACE: Duration = Duration::from_millis(500);
/// The writer is used to a main thread, which has this much on Linux.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Job<T> {
    outcome: oneshot::Receiver<Result<T>>,
    stop: Stop,
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work`, whose store must heed `stop`.
    pub(super) fn start(
        stop: Stop,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let (sender, outcome) = oneshot::channel();
        let thread = thread::Builder::new().name("dpk-write".into()).stack_size(STACK_BYTES);
        thread.spawn(move || sender.send(work()).ok())?;
        Ok(Self { outcome, stop })
    }

    /// Waits for the job's result, and gives the job up if the handler of a signal raises.
    pub(super) fn finish(mut self, py: Python<'_>) -> Outcome<T> {
        match wait(py, &mut self.outcome) {
            Ok(Ok(result)) => Ok(result?),
            Ok(Err(_)) => Err(Error::new(ErrorKind::Io, "the writer's thread has failed").into()),
            Err(error) => Err(self.give_up(py, error)),
        }
    }

    /// Stops the job because of `error`, which is returned.
    pub(super) fn give_up(mut self, py: Python<'_>, error: PyErr) -> Failure {
        self.stop.raise();
        let _ = py.detach(|| poll_for(Pin::new(&mut self.outcome), GRACE));
        error.into()
    }
}
