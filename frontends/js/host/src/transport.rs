//! The registry protocol's transport, over the host's `fetch` and timers.

use std::time::{Duration, SystemTime};

use dpk::{Bytes, Error, ErrorKind, Result};
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use ghcr_client::transport::{RequestBody, Transport, http};
use js_sys::{Date, Uint8Array};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen_futures::JsFuture;

use crate::imports::{Exchange, Host, Timer, io_error};

#[derive(Clone, Debug)]
pub(crate) struct Fetch(pub(crate) Host);

#[derive(Deserialize)]
struct Head {
    status: u16,
    headers: Vec<(String, String)>,
}

/// Hangs up on a response that is given up on.
struct Connection(Exchange);

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Stops a timer that is given up on, which would otherwise keep Node from exiting.
struct RunningTimer(Timer);

impl Drop for RunningTimer {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Transport for Fetch {
    type Body = LocalBoxStream<'static, Result<Bytes>>;

    async fn send(
        &self,
        request: http::Request<RequestBody>,
    ) -> Result<http::Response<Self::Body>> {
        let (request, body) = request.into_parts();
        let mut headers = Vec::new();
        for (name, value) in &request.headers {
            headers.push((name.as_str(), value.to_str().map_err(unusable)?));
        }
        let url = request.uri.to_string();
        let request = json!({ "method": request.method.as_str(), "url": url, "headers": headers });
        // A reader sends no body larger than a request for a token.
        let body = body.collect::<Result<Vec<_>>>()?.concat();
        let connection = Connection(self.0.send(&request.to_string(), &body));

        let head = connection.0.head().await.map_err(io_error)?.as_string().unwrap_or_default();
        let head: Head = serde_json::from_str(&head).map_err(unusable)?;
        let mut response = http::Response::builder().status(head.status);
        for (name, value) in head.headers {
            response = response.header(name, value);
        }
        response.body(stream::try_unfold(connection, next_piece).boxed_local()).map_err(unusable)
    }

    async fn sleep(&self, duration: Duration) {
        let timer = RunningTimer(self.0.timer(duration.as_secs_f64() * 1000.0));
        JsFuture::from(timer.0.done()).await.ok();
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(Date::now() as u64)
    }
}

async fn next_piece(connection: Connection) -> Result<Option<(Bytes, Connection)>> {
    let piece = connection.0.read().await.map_err(io_error)?;
    if piece.is_undefined() {
        return Ok(None);
    }
    Ok(Some((Uint8Array::from(piece).to_vec().into(), connection)))
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, cause)
}
