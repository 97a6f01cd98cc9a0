//! How a [`RegistryStore`](crate::RegistryStore) reaches the network and tells the time.

#[cfg(feature = "reqwest")]
mod reqwest;
#[cfg(feature = "worker")]
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use dpk::store::Content;
use dpk::{Bytes, Result};
use futures_util::Stream;
pub use http;

#[cfg(feature = "reqwest")]
pub use self::reqwest::Reqwest;
#[cfg(feature = "worker")]
pub use self::worker::WorkerFetch;
use crate::contract::PIECE_SIZE;

/// An HTTP client and a clock. The store does all the rest: tokens, redirects, timeouts, retries.
///
/// An error of kind [`Io`](dpk::ErrorKind::Io) is retried, and any other is final. Leave the URL out
/// of its message, since it may be signed.
///
/// ```
/// use std::time::{Duration, SystemTime};
///
/// use dpk::{Bytes, Result};
/// use ghcr_client::transport::http::{Request, Response};
/// use ghcr_client::transport::{RequestBody, Transport};
///
/// /// Says what another transport is asked for.
/// struct Logged<T>(T);
///
/// impl<T: Transport> Transport for Logged<T> {
///     type Body = T::Body;
///
///     async fn send(&self, request: Request<RequestBody>) -> Result<Response<T::Body>> {
///         eprintln!("{} {}", request.method(), request.uri().path());
///         self.0.send(request).await
///     }
///
///     async fn sleep(&self, duration: Duration) {
///         self.0.sleep(duration).await;
///     }
///
///     fn now(&self) -> SystemTime {
///         self.0.now()
///     }
/// }
/// ```
pub trait Transport {
    /// The body of a response, as a stream of pieces.
    type Body: Stream<Item = Result<Bytes>> + Unpin;

    /// Sends one request, and follows no redirect. Any status is a response, not an error.
    fn send(
        &self,
        request: http::Request<RequestBody>,
    ) -> impl Future<Output = Result<http::Response<Self::Body>>>;

    /// Waits for `duration`.
    fn sleep(&self, duration: Duration) -> impl Future<Output = ()>;

    /// Returns the current time, by which tokens and signed URLs expire.
    fn now(&self) -> SystemTime;
}

/// The body of a request, as an iterator of pieces that are read when they are needed.
#[derive(Debug)]
pub struct RequestBody {
    content: Arc<dyn Content>,
    size: u64,
    /// The store watches this count to tell a slow upload from a stalled one.
    bytes_taken: Arc<AtomicU64>,
}

impl RequestBody {
    pub(crate) fn new(content: Arc<dyn Content>, size: u64) -> (Self, Arc<AtomicU64>) {
        let bytes_taken = Arc::<AtomicU64>::default();
        (Self { content, size, bytes_taken: Arc::clone(&bytes_taken) }, bytes_taken)
    }

    /// Returns how many bytes the body has in all. The request's `Content-Length` says the same.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Iterator for RequestBody {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.bytes_taken.load(Ordering::Relaxed);
        let end = self.size.min(start.saturating_add(PIECE_SIZE));
        self.bytes_taken.store(end, Ordering::Relaxed);
        (start < end).then(|| self.content.read_range(start..end))
    }
}
