//! Rows as an Arrow C stream, by the PyCapsule interface that polars, DuckDB and pyarrow read.

mod columns;
mod hosts;
mod pipeline;
mod stream;
mod tables;

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use dpk::store::BoxedStore;
use dpk::{Error, ErrorKind, Result};
use dpk_reader::{QueryRow, Rows};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use self::stream::Stream;
use crate::error::Outcome;
use crate::rows::SharedReading;

/// A kind of row that has columns.
pub(crate) trait Tabled: QueryRow {
    type Table: Table<Self>;
    type Batcher: Batcher<Self>;
}

/// A way of reading rows in batches.
pub(crate) trait Batcher<R>: Default + Send {
    /// The next `len` rows, or as many as are left. After an error or a dropped future, rows are lost.
    fn next_batch<'a>(
        &'a mut self,
        rows: &'a mut Rows<BoxedStore, R>,
        len: usize,
    ) -> BoxFuture<'a, Result<RecordBatch>>;
}

impl<R: QueryRow, T: Table<R>> Batcher<R> for T {
    fn next_batch<'a>(
        &'a mut self,
        rows: &'a mut Rows<BoxedStore, R>,
        len: usize,
    ) -> BoxFuture<'a, Result<RecordBatch>> {
        async move {
            rows.visit(len, |row| self.push(row)).await?;
            self.take_batch()
        }
        .boxed()
    }
}

/// The columns of one batch, while its rows are gathered.
pub(crate) trait Table<R>: Default + Send {
    fn push(&mut self, row: &R);

    /// Takes each column with its name, and leaves the table empty.
    fn take_columns(&mut self) -> Result<Vec<(&'static str, ArrayRef)>, ArrowError>;

    fn take_batch(&mut self) -> Result<RecordBatch> {
        // Every column is declared nullable, so that the schema does not depend on the rows.
        let columns = self.take_columns().map_err(unsupported)?;
        let columns = columns.into_iter().map(|(name, array)| (name, array, true));
        RecordBatch::try_from_iter_with_nullable(columns).map_err(unsupported)
    }
}

pub(crate) fn export_schema<'py>(
    py: Python<'py>,
    rows: &SharedReading,
) -> Outcome<Bound<'py, PyCapsule>> {
    let schema = FFI_ArrowSchema::try_from(&*schema_of(py, rows)?).map_err(unsupported)?;
    Ok(PyCapsule::new_with_value(py, schema, c"arrow_schema")?)
}

pub(crate) fn export_stream(
    py: Python<'_>,
    rows: Arc<SharedReading>,
) -> Outcome<Bound<'_, PyCapsule>> {
    let stream = Stream::new(schema_of(py, &rows)?, rows);
    let stream = FFI_ArrowArrayStream::new(Box::new(stream));
    Ok(PyCapsule::new_with_value(py, stream, c"arrow_array_stream")?)
}

fn schema_of(py: Python<'_>, rows: &SharedReading) -> Outcome<SchemaRef> {
    Ok(rows.lock(Some(py))?.empty_batch()?.schema())
}

fn unsupported(error: ArrowError) -> Error {
    Error::new(ErrorKind::Unsupported, error)
}
