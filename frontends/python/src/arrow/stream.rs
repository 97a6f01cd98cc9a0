//! Handing batches to a consumer, on whichever thread it asks for them.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use dpk_reader::blocking;
use pyo3::exceptions::{PyException, PyKeyboardInterrupt};
use pyo3::prelude::*;

use crate::error::{Failure, Outcome};
use crate::rows::SharedReading;
use crate::wait::wait;
use crate::warnings;

/// The first batch is small, so that a consumer which wants a few rows does not wait for many.
const FIRST_BATCH_ROWS: usize = 2048;
const BATCH_ROWS: usize = 65_536;

pub(super) struct Stream {
    schema: SchemaRef,
    rows: Arc<SharedReading>,
    /// The Python thread that asked for the stream. Only there can a signal be answered. On a consumer's
    /// own threads the GIL is left alone, since the consumer may hold it while it waits for them.
    home: ThreadId,
    has_started: bool,
    /// The message of the error that ended the stream, which every later call repeats.
    failure: Option<String>,
}

impl Stream {
    pub(super) fn new(schema: SchemaRef, rows: Arc<SharedReading>) -> Self {
        Self { schema, rows, home: thread::current().id(), has_started: false, failure: None }
    }

    fn next_batch(&mut self, py: Option<Python<'_>>) -> Outcome<RecordBatch> {
        let len = if self.has_started { BATCH_ROWS } else { FIRST_BATCH_ROWS };
        if !self.has_started {
            self.rows.claim_for_stream()?;
            self.has_started = true;
        }

        let mut reading = self.rows.lock(py)?;
        let batch = match py {
            Some(py) => wait(py, reading.next_batch(len))??,
            None => blocking::wait(reading.next_batch(len))?,
        };
        let warnings = reading.new_warnings();
        drop(reading);

        // Only a lost pack is news at this point. That is rare, and must be told on any thread.
        if !warnings.is_empty() {
            Python::try_attach(|py| warnings::issue(py, warnings)).transpose()?;
        }
        Ok(batch)
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failure.is_none() {
            let batch = match thread::current().id() == self.home {
                true => Python::attach(|py| self.next_batch(Some(py))),
                false => self.next_batch(None),
            };
            match batch {
                Ok(batch) => return (batch.num_rows() > 0).then_some(Ok(batch)),
                Err(failure) => self.failure = Some(message_of(failure)),
            }
        }
        self.failure.clone().map(|message| Err(ArrowError::ExternalError(message.into())))
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// A stream can pass on nothing of an error but a C string.
fn message_of(failure: Failure) -> String {
    let message = match failure {
        Failure::Library(error) => format!("dpk ({}): {error}", error.kind().as_str()),
        Failure::Python(error) => Python::attach(|py| {
            let message = format!("dpk: {error}");
            if !error.is_instance_of::<PyException>(py)
                && let Err(error) = raise_again(py, error)
            {
                error.write_unraisable(py, None);
            }
            message
        }),
    };
    message.replace('\0', " ")
}

/// The consumer will raise an error of its own, which `except Exception` would swallow. This has Python
/// raise `error` in its place, which is one that ends the program, such as `SystemExit`.
///
/// Python calls a profile function for each frame that an exception leaves, so one is set for a single call.
/// A profiler that is at work is left alone, and then only Ctrl-C can be repeated, a little later.
fn raise_again(py: Python<'_>, error: PyErr) -> PyResult<()> {
    let sys = py.import("sys")?;
    if sys.call_method0("getprofile")?.is_none() {
        let raiser = py.import("dpk._errors")?.call_method1("raiser_of", (error,))?;
        sys.call_method1("setprofile", (raiser,))?;
    } else if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        py.import("_thread")?.call_method0("interrupt_main")?;
    }
    Ok(())
}
