//! The iterator that Python gets, which threads and an Arrow stream may share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;
use std::{process, thread};

use dpk::store::BoxedStore;
use dpk::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow::{self, Tabled};
use crate::error::{Outcome, invalid};
use crate::objects::{Object, RowObject, ToPython};
use crate::reading::{AnyReading, Reading, check_process};
use crate::wait::{check_signals, is_in_signal_handler, wait};
use crate::warnings;

/// How long a thread sleeps before it looks again whether another has finished its row.
const TURN_INTERVAL: Duration = Duration::from_millis(1);

#[pyclass(frozen, module = "dpk._native")]
pub(crate) struct Rows(Arc<SharedReading>);

pub(crate) struct SharedReading {
    reading: Mutex<Box<dyn AnyReading>>,
    process: u32,
    /// Whether an Arrow stream has begun to read the rows.
    is_streamed: AtomicBool,
}

#[pymethods]
impl Rows {
    fn __next__<'py>(&self, py: Python<'py>) -> Outcome<Option<Object<'py>>> {
        let mut reading = self.0.lock(Some(py))?;
        self.0.check_not_streamed()?;
        reading.next_object(py)
    }

    fn count(&self, py: Python<'_>) -> Outcome<u64> {
        let mut reading = self.0.lock(Some(py))?;
        let count = wait(py, reading.count())??;
        warnings::issue(py, reading.new_warnings())?;
        Ok(count)
    }

    fn meta<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let mut meta = self.0.lock(Some(py))?.meta()?;
        // There is no telling how many of a stream's rows its consumer has kept.
        if self.0.is_streamed.load(Ordering::Relaxed) {
            meta.next_cursor = None;
        }
        Ok(meta.to_python(py)?)
    }

    fn arrow_schema<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyCapsule>> {
        arrow::export_schema(py, &self.0)
    }

    fn arrow_stream<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyCapsule>> {
        self.0.check_not_streamed()?;
        arrow::export_stream(py, self.0.clone())
    }
}

impl Rows {
    pub(crate) fn new<R: Tabled + RowObject>(
        py: Python<'_>,
        rows: dpk_reader::Rows<BoxedStore, R>,
    ) -> Outcome<Self> {
        let mut reading = Reading::new(rows);
        warnings::issue(py, reading.new_warnings())?;
        Ok(Self(Arc::new(SharedReading {
            reading: Mutex::new(Box::new(reading)),
            process: process::id(),
            is_streamed: AtomicBool::new(false),
        })))
    }
}

impl SharedReading {
    /// Waits for this thread's turn. A thread that holds the GIL must pass `py`, since the thread whose
    /// turn it is needs the GIL to finish.
    pub(crate) fn lock(
        &self,
        py: Option<Python<'_>>,
    ) -> Outcome<MutexGuard<'_, Box<dyn AnyReading>>> {
        loop {
            match self.reading.try_lock() {
                Ok(reading) => return Ok(reading),
                Err(TryLockError::Poisoned(_)) => {
                    return Err(Error::new(ErrorKind::Io, "reading these rows has failed").into());
                }
                Err(TryLockError::WouldBlock) if is_in_signal_handler() => {
                    let cause =
                        "the handler of a signal cannot use the rows that it has interrupted";
                    return Err(invalid(cause).into());
                }
                Err(TryLockError::WouldBlock) => check_process(self.process)?,
            }
            match py {
                Some(py) => {
                    py.detach(|| thread::sleep(TURN_INTERVAL));
                    check_signals(py)?;
                }
                None => thread::sleep(TURN_INTERVAL),
            }
        }
    }

    /// Gives the rows to the calling stream. A second one would get a short table, so it is refused.
    pub(crate) fn claim_for_stream(&self) -> dpk::Result<()> {
        if self.is_streamed.swap(true, Ordering::Relaxed) {
            Err(already_streamed())
        } else {
            Ok(())
        }
    }

    fn check_not_streamed(&self) -> dpk::Result<()> {
        if self.is_streamed.load(Ordering::Relaxed) { Err(already_streamed()) } else { Ok(()) }
    }
}

fn already_streamed() -> Error {
    invalid("these rows have been read as a table, which works once; a query can be read again")
}
