//! Reading the rows of one query, as Python objects or as Arrow batches.
//!
//! No row is read ahead of the caller, so the cursor in the meta is always that of the next row.

use std::collections::HashSet;
use std::pin::pin;
use std::process;
use std::task::{Context, Poll, Waker};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use dpk::store::BoxedStore;
use dpk::{Error, Result};
use dpk_reader::answer::Meta;
use dpk_reader::{QueryRow, Rows};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pyo3::prelude::*;

use crate::arrow::{Table, Tabled};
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

    /// Adds `len` rows to the next batch, or as many as are left. `len` must not be 0.
    fn fill_batch(&mut self, len: usize) -> BoxFuture<'_, Result<()>>;

    /// Takes the rows that have been added to the batch.
    fn take_batch(&mut self) -> Result<RecordBatch, ArrowError>;

    /// A batch without rows, which shows the columns.
    fn empty_batch(&self) -> Result<RecordBatch, ArrowError>;

    fn meta(&self) -> Meta;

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
    warnings: HashSet<String>,
    objects: R::Cache,
    table: R::Table,
}

impl<R: QueryRow + Tabled + RowObject> Reading<R> {
    pub(crate) fn new(rows: Rows<BoxedStore, R>) -> Self {
        Self {
            rows,
            failure: None,
            process: process::id(),
            has_started: false,
            has_waited: false,
            warnings: HashSet::new(),
            objects: R::Cache::default(),
            table: R::Table::default(),
        }
    }

    fn check_failure(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Gives rows to `take` until it returns false, or none is left.
    async fn read_while(&mut self, mut take: impl FnMut(&mut R::Table, &R) -> bool) -> Result<()> {
        self.check_failure()?;
        check_process(self.process)?;
        loop {
            let row = match self.rows.next_at_hand() {
                Ok(None) => self.rows.next().await,
                at_hand => at_hand,
            };
            let row = row.inspect_err(|error| self.failure = Some(error.clone()))?;
            if !row.is_some_and(|row| take(&mut self.table, row)) {
                return Ok(());
            }
        }
    }
}

impl<R: QueryRow + Tabled + RowObject> AnyReading for Reading<R> {
    fn next_object<'py>(&mut self, py: Python<'py>) -> Outcome<Option<Object<'py>>> {
        self.check_failure()?;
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
            Some(row) => Ok(Some(row.to_object(py, &mut self.objects)?)),
            None => {
                warnings::issue(py, self.new_warnings())?;
                Ok(None)
            }
        }
    }

    fn count(&mut self) -> BoxFuture<'_, Result<u64>> {
        async {
            let mut count = 0;
            let count_one = |_: &mut R::Table, _: &R| {
                count += 1;
                true
            };
            self.read_while(count_one).await?;
            Ok(count)
        }
        .boxed()
    }

    fn fill_batch(&mut self, len: usize) -> BoxFuture<'_, Result<()>> {
        let mut room = len;
        let add = move |table: &mut R::Table, row: &R| {
            table.push(row);
            room -= 1;
            room > 0
        };
        self.read_while(add).boxed()
    }

    fn take_batch(&mut self) -> Result<RecordBatch, ArrowError> {
        self.table.take_batch()
    }

    fn empty_batch(&self) -> Result<RecordBatch, ArrowError> {
        R::Table::default().take_batch()
    }

    fn meta(&self) -> Meta {
        self.rows.meta()
    }

    fn new_warnings(&mut self) -> Vec<String> {
        let mut all = warnings::of(&self.meta());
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
