//! The transport for Cloudflare Workers.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use dpk::{Bytes, Error, ErrorKind, Result};
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt};
use worker::js_sys::Uint8Array;
use worker::{AbortController, Date, Delay, Fetch, Headers, Request, RequestInit, RequestRedirect};

use super::{RequestBody, Transport};

/// The largest request body. A Worker has 128 MiB in all, and holds a body twice while it hands it
/// over.
const MAX_BODY: u64 = 32 << 20;

/// A [`Transport`] over a Cloudflare Worker's `fetch`. It sends bodies of up to 32 MiB.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WorkerFetch;

/// Closes a connection that is given up on, because a Worker may have only six open.
struct AbortOnDrop(Option<AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some(controller) = self.0.take() {
            controller.abort();
        }
    }
}

impl Transport for WorkerFetch {
    type Body = LocalBoxStream<'static, Result<Bytes>>;

    async fn send(
        &self,
        request: http::Request<RequestBody>,
    ) -> Result<http::Response<Self::Body>> {
        let controller = AbortController::default();
        let signal = controller.signal();
        let connection = AbortOnDrop(Some(controller));
        let fetch = Fetch::Request(convert(request)?);
        let mut response = fetch.send_with_signal(&signal).await.map_err(failure)?;

        let mut head = http::Response::builder().status(response.status_code());
        for (name, value) in response.headers().entries() {
            head = head.header(name, value);
        }
        // A response without a body has no stream.
        let pieces = stream::iter(response.stream().ok()).flatten().map_err(failure);
        let pieces = pieces.map_ok(move |piece| {
            // The stream owns the connection, so that it stays open for as long as it is read.
            let _connection = &connection;
            Bytes::from(piece)
        });
        head.body(pieces.boxed_local()).map_err(failure)
    }

    async fn sleep(&self, duration: Duration) {
        Delay::from(duration).await;
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(Date::now().as_millis())
    }
}

fn convert(request: http::Request<RequestBody>) -> Result<Request> {
    let (head, body) = request.into_parts();
    let mut init = RequestInit::new();
    init.with_method(head.method.to_string().into())
        .with_headers(Headers::from(&head.headers))
        .with_redirect(RequestRedirect::Manual);
    if body.size() > MAX_BODY {
        let message = format_args!("a Worker cannot send {} bytes in one request", body.size());
        return Err(Error::new(ErrorKind::Limit, message));
    }
    if body.size() > 0 {
        let bytes = body.collect::<Result<Vec<_>>>()?.concat();
        init.with_body(Some(Uint8Array::from(&bytes[..]).into()));
    }
    Request::new_with_init(&head.uri.to_string(), &init).map_err(failure)
}

fn failure(error: impl Display) -> Error {
    Error::new(ErrorKind::Io, error)
}
