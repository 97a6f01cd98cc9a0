use alloc::vec::Vec;

use dpk::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

/// Runs `futures`, at most `concurrency` at once, and gives their results in order.
///
/// It takes a `Vec` because an iterator's closure, held across an await, hides from the compiler
/// that the whole is `Send`.
pub(crate) async fn in_order<T>(
    futures: Vec<impl Future<Output = Result<T>>>,
    concurrency: usize,
) -> Result<Vec<T>> {
    stream::iter(futures).buffered(concurrency).try_collect().await
}
