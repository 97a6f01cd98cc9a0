//! Reading the rows of one query, as Python objects or as Arrow batches.
//!
//! Objects are never made ahead of the caller, so the cursor in the meta is that of the next one.

use std::collections::HashSet;
use std::pin::pin;
use std::process;
use std::task::{Context, Poll, Waker};

use arrow_array::RecordBatch;
use dpk::store::BoxedStore;
use dpk::{Error, Result};
use dpk_reader::Rows;
use dpk_reader::answer::Meta;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pyo3::prelude::*;

use crate::arrow::{Batcher, Table, Tabled};
use crate::error::{Outcome, invalid};
use crate::objects::{Object, RowObject};
use crate::wait::wait;
use crate::warnings;

/// A [`Reading`] of any kind of row.
pub(crate) trait AnyReading: Send {
    /// The next row, or `None` after the last.
    fn next_object<'py>(&mut self, py: Python<'py>) -> Outcome<Option<Object<'py>>>;

    /// Reads all the rows that are left, and returns their number.
    fn count(&mut self) -> BoxFuture<'_, Result<u64>>;

    /// The next `len` rows, or as many as are left. It may read more than those, so after it the rows must
    /// be read in no other way.
    fn next_batch(&mut self, len: usize) -> BoxFuture<'_, Result<RecordBatch>>;

    /// A batch without rows, which shows the columns.
    fn empty_batch(&self) -> Result<RecordBatch>;

    /// It fails while a row is held back, since the cursor would skip that row.
    fn meta(&self) -> Result<Meta>;

    /// The warnings that this has not returned before.
    fn new_warnings(&mut self) -> Vec<String>;
}

pub(crate) struct Reading<R: Tabled + RowObject> {
    rows: Rows<BoxedStore, R>,
    /// The reader's rows are simply over after an error. Here it is raised again, so that a second try
    /// cannot pass for a complete answer.
    failure: Option<Error>,
    /// The threads that decode blocks ahead exist in this process only.
    process: u32,
    has_started: bool,
    /// A pack can only go missing while a row is waited for.
    has_waited: bool,
    /// The row that was being made into an object when the handler of a signal raised. It comes next.
    held_back: Option<Py<PyAny>>,
    warnings: HashSet<String>,
    objects: R::Cache,
    batcher: R::Batcher,
}

impl<R: Tabled + RowObject> Reading<R> {
    pub(crate) fn new(rows: Rows<BoxedStore, R>) -> Self {
        Self {
            rows,
            failure: None,
            process: process::id(),
            has_started: false,
            has_waited: false,
            held_back: None,
            warnings: HashSet::new(),
            objects: R::Cache::default(),
            batcher: R::Batcher::default(),
        }
    }

    fn check_failure(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn check_none_held_back(&self) -> Result<()> {
        match self.held_back {
            Some(_) => Err(invalid("a row was interrupted; take it with next() first")),
            None => Ok(()),
        }
    }

    fn check_usable(&self) -> Result<()> {
        self.check_failure()?;
        self.check_none_held_back()?;
        check_process(self.process)
    }
}

impl<R: Tabled + RowObject> AnyReading for Reading<R> {
    fn next_object<'py>(&mut self, py: Python<'py>) -> Outcome<Option<Object<'py>>> {
        self.check_failure()?;
        if let Some(object) = self.held_back.take() {
            return Ok(Some(object.into_bound(py)));
        }
        // This comes before the row is read, or a warning that is raised as an error would lose it.
        if std::mem::take(&mut self.has_waited) {
            warnings::issue(py, self.new_warnings())?;
        }

        let row = {
            let mut next = pin!(self.rows.next());
            // Nearly every row is in the block at hand, and is not worth releasing the GIL for.
            let polled = match self.has_started {
                true => next.as_mut().poll(&mut Context::from_waker(Waker::noop())),
                false => Poll::Pending,
            };
            match polled {
                Poll::Ready(row) => row,
                Poll::Pending => {
                    check_process(self.process)?;
                    self.has_waited = true;
                    wait(py, next)?
                }
            }
        };
        self.has_started = true;
        match row.inspect_err(|error| self.failure = Some(error.clone()))? {
            Some(row) => {
                // An address is made by Python code, in which Ctrl-C may be raised.
                let interruption = match row.to_object(py, &mut self.objects) {
                    Ok(object) => return Ok(Some(object)),
                    Err(error) => error,
                };
                match row.to_object(py, &mut self.objects) {
                    Ok(object) => self.held_back = Some(object.unbind()),
                    Err(error) => {
                        self.failure = Some(invalid(format_args!("a row was lost to {error}")));
                    }
                }
                Err(interruption.into())
            }
            None => {
                warnings::issue(py, self.new_warnings())?;
                Ok(None)
            }
        }
    }

    fn count(&mut self) -> BoxFuture<'_, Result<u64>> {
        async {
            self.check_usable()?;
            let mut count = 0;
            let visited = self.rows.visit(usize::MAX, |_| count += 1).await;
            visited.inspect_err(|error| self.failure = Some(error.clone()))?;
            Ok(count)
        }
        .boxed()
    }

    fn next_batch(&mut self, len: usize) -> BoxFuture<'_, Result<RecordBatch>> {
        async move {
            self.check_usable()?;
            let batch = self.batcher.next_batch(&mut self.rows, len).await;
            batch.inspect_err(|error| self.failure = Some(error.clone()))
        }
        .boxed()
    }

    fn empty_batch(&self) -> Result<RecordBatch> {
        R::Table::default().take_batch()
    }

    fn meta(&self) -> Result<Meta> {
        self.check_none_held_back()?;
        Ok(self.rows.meta())
    }

    fn new_warnings(&mut self) -> Vec<String> {
        let mut all = warnings::of(&self.rows.meta());
        all.retain(|warning| self.warnings.insert(warning.clone()));
        all
    }
}

pub(crate) fn check_process(owner: u32) -> Result<()> {
    if owner != process::id() {
        let cause =
            "these rows were begun before a fork; iterate over the query again in this process";
        return Err(invalid(cause));
    }
    Ok(())
}
