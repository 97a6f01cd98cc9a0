use dpk::{Error, ErrorKind, Result};

/// What a query over many packs puts up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tolerance {
    None,
    MissingPacks,
}

impl Tolerance {
    /// Parts an error that ends the query, the outer one, from one that only loses a pack.
    pub(crate) fn sort<T>(self, result: Result<T>) -> Result<Result<T>> {
        match result {
            Err(error) if self == Self::None || is_budget(&error) => Err(error),
            result => Ok(result),
        }
    }

    /// [`sort`](Self::sort), for work that is yet to be done.
    pub(crate) async fn bear<T>(self, work: impl Future<Output = Result<T>>) -> Result<Result<T>> {
        self.sort(work.await)
    }
}

/// Whether `error` only stopped the work, which a cursor can take up again.
pub(crate) fn is_budget(error: &Error) -> bool {
    error.kind() == ErrorKind::Budget
}
