//! Waiting for a future without the GIL, and without being deaf to Ctrl-C.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How long a signal may go unanswered. Each look takes the GIL, for which another thread may make
/// this one wait 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static IS_IN_SIGNAL_HANDLER: Cell<bool> = const { Cell::new(false) };
}

/// Runs `future` on this thread while other Python threads go on. If the handler of a signal raises,
/// the future is dropped.
///
/// Signals are looked at only when the future is pending, so a long computation must yield.
pub(crate) fn wait<T: Send>(py: Python<'_>, future: impl Future<Output = T> + Send) -> PyResult<T> {
    let mut future = pin!(future);
    loop {
        check_signals(py)?;
        if let Poll::Ready(output) = py.detach(|| poll_for(future.as_mut(), SIGNAL_INTERVAL)) {
            return Ok(output);
        }
    }
}

/// Polls `future` whenever it is woken, until it is ready or `time` has passed.
pub(crate) fn poll_for<F: Future>(mut future: Pin<&mut F>, time: Duration) -> Poll<F::Output> {
    let deadline = Instant::now() + time;
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
        match deadline.checked_duration_since(Instant::now()) {
            Some(left) if polled.is_pending() => thread::park_timeout(left),
            _ => return polled,
        }
    }
}

/// Whether this thread is running the handler of a signal, in the middle of a [`wait`].
pub(crate) fn is_in_signal_handler() -> bool {
    IS_IN_SIGNAL_HANDLER.get()
}

/// Runs the handlers of any signals that have come.
pub(crate) fn check_signals(py: Python<'_>) -> PyResult<()> {
    let before = IS_IN_SIGNAL_HANDLER.replace(true);
    let handled = py.check_signals();
    IS_IN_SIGNAL_HANDLER.set(before);
    handled
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
