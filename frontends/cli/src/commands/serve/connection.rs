//! Between one client's socket and the API.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use dpk::Bytes;
use dpk_api::{Api, Origins};
use futures_util::StreamExt;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutStream;
use tracing::{debug, warn};

use crate::store::Cached;

/// How long a client may take to send a request, or leave an answer unread.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn spawn(socket: TcpStream, api: Api, store: Cached, all: &GracefulShutdown) {
    socket.set_nodelay(true).ok();
    let mut socket = TimeoutStream::new(socket);
    socket.set_write_timeout(Some(CLIENT_TIMEOUT));
    let service = service_fn(move |request| answer(api.clone(), store.clone(), request));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(CLIENT_TIMEOUT)
        .max_buf_size(128 << 10)
        .serve_connection(TokioIo::new(Box::pin(socket)), service);
    tokio::spawn(all.watch(connection));
}

async fn answer(
    api: Api,
    store: Cached,
    request: Request<Incoming>,
) -> Result<
    Response<impl Body<Data = Bytes, Error: Into<Box<dyn std::error::Error + Send + Sync>>>>,
    Infallible,
> {
    let start = Instant::now();
    let origins = Origins::default();
    let (mut head, body) = request.into_parts();
    let method = head.method.clone();
    let uri = head.uri.clone();
    head.extensions.insert(origins.clone());
    let body = if body.is_end_stream() {
        Vec::new()
    } else {
        tokio::time::timeout(CLIENT_TIMEOUT, read_body(body)).await.unwrap_or_default()
    };
    let store = Cached::new(origins.watch(store));
    let response = api.handle(store, Request::from_parts(head, body)).await;

    let status = response.status().as_u16();
    let path = uri.path();
    match response.extensions().get::<dpk::Error>() {
        Some(error) => warn!(%method, path, status, %error),
        None => debug!(%method, path, status, took = ?start.elapsed()),
    }
    Ok(response.map(|body| match body.as_bytes() {
        Some(bytes) => Either::Left(Full::new(bytes.clone())),
        None => Either::Right(StreamBody::new(body.into_stream().then(pace).boxed())),
    }))
}

/// Reads a body up to just past the limit. The API refuses one that is that long.
async fn read_body(mut body: Incoming) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() <= Api::MAX_BODY_BYTES
        && let Some(Ok(frame)) = body.frame().await
    {
        bytes.extend(frame.into_data().unwrap_or_default());
    }
    bytes
}

/// Passes a piece of a stream on, after letting other tasks run or the last line go out.
async fn pace(piece: dpk::Result<Bytes>) -> dpk::Result<Frame<Bytes>> {
    match &piece {
        // A folder is never pending, and a fast client would otherwise keep its thread.
        Ok(_) => tokio::task::yield_now().await,
        Err(error) => {
            warn!(%error, "a stream was broken off");
            tokio::time::sleep(Api::LAST_WORDS).await;
        }
    }
    piece.map(Frame::data)
}
