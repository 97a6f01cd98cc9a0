//! Whether a pack that cannot be read ends a query.

use dpk::{Error, ErrorKind, Result};

/// What a query over many packs does when one of them cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tolerance {
    /// The query fails.
    Strict,
    /// The query goes on without that pack.
    MissingPacks,
}

impl Tolerance {
    /// Sorts the outcome of reading one pack. The outer error ends the query, and the inner one
    /// only leaves the pack out.
    pub(crate) fn tolerate<T>(self, result: Result<T>) -> Result<Result<T>> {
        match result {
            Err(error) if self == Self::Strict || is_budget(&error) => Err(error),
            result => Ok(result),
        }
    }

    /// Awaits `read`, and passes its outcome to [`tolerate`](Self::tolerate).
    pub(crate) async fn tolerate_async<T>(
        self,
        read: impl Future<Output = Result<T>>,
    ) -> Result<Result<T>> {
        self.tolerate(read.await)
    }
}

/// Whether `error` only says that a budget ran out, so that a cursor can resume the work.
pub(crate) fn is_budget(error: &Error) -> bool {
    error.kind() == ErrorKind::Budget
}
