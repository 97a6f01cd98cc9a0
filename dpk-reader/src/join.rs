//! Running many requests at once, with a bound on how many.
//!
//! A store may be a hundred milliseconds away, so requests that do not depend on each other should
//! not wait for each other. These functions need no runtime, and spawn nothing.
//!
//! ```
//! use dpk_reader::join;
//!
//! # pollster::block_on(async {
//! let double = |number: u32| async move { Ok(2 * number) };
//! let doubled = join::in_order(vec![double(1), double(2), double(3)], 2).await?;
//! assert_eq!(doubled, [2, 4, 6]);
//! # Ok::<(), dpk_reader::Error>(()) }).unwrap();
//! ```

use alloc::vec::Vec;

use dpk::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

/// How many small reads to run at once, for a caller with no reason to choose another number.
pub const READS_AT_ONCE: usize = 64;

/// Runs `futures`, at most `concurrency` at once, and returns their results in the same order.
///
/// It takes a `Vec` because an iterator's closure, held across an await, hides from the compiler
/// that the whole is `Send`.
///
/// # Errors
///
/// The error of the first future in the list that fails. The later ones are dropped.
pub async fn in_order<T>(
    futures: Vec<impl Future<Output = Result<T>>>,
    concurrency: usize,
) -> Result<Vec<T>> {
    stream::iter(futures).buffered(concurrency.max(1)).try_collect().await
}

/// Runs `futures`, at most `concurrency` at once, and returns their results as they finish.
///
/// Unlike in [`in_order`], a slow future does not keep later ones from starting. That suits
/// transfers of very different sizes.
///
/// # Errors
///
/// The error of the future that fails soonest. The others are dropped.
pub async fn in_any_order<T>(
    futures: impl IntoIterator<Item: Future<Output = Result<T>>>,
    concurrency: usize,
) -> Result<Vec<T>> {
    stream::iter(futures).buffer_unordered(concurrency.max(1)).try_collect().await
}
