//! Rows as an Arrow C stream, by the PyCapsule interface that polars, DuckDB and pyarrow read.

mod columns;
mod hosts;
mod stream;
mod tables;

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use dpk::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use self::stream::Stream;
use crate::error::Outcome;
use crate::rows::SharedReading;

/// A kind of row that has columns.
pub(crate) trait Tabled: Sized {
    type Table: Table<Self>;
}

/// The columns of one batch, while its rows are gathered.
pub(crate) trait Table<R>: Default + Send {
    fn push(&mut self, row: &R);

    /// Takes each column with its name, and leaves the table empty.
    fn take_columns(&mut self) -> Result<Vec<(&'static str, ArrayRef)>, ArrowError>;

    fn take_batch(&mut self) -> Result<RecordBatch, ArrowError> {
        // Every column is declared nullable, so that the schema does not depend on the rows.
        let columns = self.take_columns()?.into_iter().map(|(name, array)| (name, array, true));
        RecordBatch::try_from_iter_with_nullable(columns)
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
    Ok(rows.lock(Some(py))?.empty_batch().map_err(unsupported)?.schema())
}

fn unsupported(error: ArrowError) -> Error {
    Error::new(ErrorKind::Unsupported, error)
}
