//! The rules of HTTP that the registry client shares with the fetchers of publishers' lists: when
//! to try again, when to resume a body that was cut, and how to read the headers for that.
//!
//! Nothing here sends a request, so it serves an async client and a blocking one alike.
//!
//! ```
//! use dpk::{Error, ErrorKind};
//! use ghcr_client::web::{Retries, RetryPolicy};
//!
//! let mut attempts = 0;
//! let body = Retries::new(RetryPolicy::publisher()).run_blocking(|| {
//!     attempts += 1;
//!     if attempts == 1 { Err(Error::new(ErrorKind::Io, "connection reset")) } else { Ok("a list") }
//! })?;
//! assert_eq!((body, attempts), ("a list", 2));
//! # Ok::<(), dpk::Error>(())
//! ```

mod failure;
mod headers;
mod retry;

pub use self::failure::{Failure, root_cause};
pub use self::headers::{ContentRange, next_link, range_header};
pub use self::retry::{Retries, RetryPolicy, Wait};
