//! The HTTP API as a Cloudflare Worker. All that is here is bindings and caches; `docs/serving.md` says
//! how to deploy it.

#![cfg(target_arch = "wasm32")]

mod allowance;
mod bucket;
mod isolate;
mod tiered;
mod upkeep;

use dpk_api::{Api, Origins, http};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use worker::{
    Context, Delay, Env, Request, Response, ResponseBuilder, ScheduleContext, ScheduledEvent,
    console_error, console_log, event,
};

use crate::isolate::Isolate;
use crate::tiered::Tiered;

#[event(fetch)]
async fn fetch(mut request: Request, env: Env, context: Context) -> worker::Result<Response> {
    let isolate = Isolate::get(&env)?;
    let origins = Origins::default();
    let path = request.path();
    let head = http::Request::builder()
        .method(request.inner().method().as_str())
        .uri(request.inner().url());
    let head =
        request.headers().entries().fold(head, |head, (name, value)| head.header(name, value));
    let Ok(request) = head.extension(origins.clone()).body(read(&mut request).await?) else {
        return Response::error("Bad Request", 400);
    };

    let response = isolate.api.handle(Tiered::new(isolate, &env, context, origins), request).await;
    if let Some(error) = response.extensions().get::<dpk::Error>() {
        console_error!("{path}: {error}");
    }
    let (head, body) = response.into_parts();
    let response = ResponseBuilder::new()
        .with_status(head.status.as_u16())
        .with_headers((&head.headers).into());
    match body.as_bytes() {
        Some(bytes) if bytes.is_empty() => Ok(response.empty()),
        Some(bytes) => Ok(response.fixed(bytes.to_vec())),
        None => response.from_stream(body.into_stream().or_else(move |error| {
            console_error!("{path}: a stream was broken off: {error}");
            Delay::from(Api::LAST_WORDS)
                .map(|()| Err(worker::Error::from("the stream was broken off")))
        })),
    }
}

/// Up to just past the limit, which the API then refuses.
async fn read(request: &mut Request) -> worker::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let Ok(mut pieces) = request.stream() else { return Ok(bytes) };
    while bytes.len() <= Api::MAX_BODY_BYTES
        && let Some(piece) = pieces.next().await
    {
        bytes.extend(piece?);
    }
    Ok(bytes)
}

#[event(scheduled)]
async fn scheduled(_: ScheduledEvent, env: Env, _: ScheduleContext) {
    match upkeep::run(&env).await {
        Ok(report) => console_log!("{report}"),
        Err(error) => console_error!("the upkeep of R2 failed: {error}"),
    }
}

fn failed(error: impl std::fmt::Display) -> dpk::Error {
    dpk::Error::new(dpk::ErrorKind::Io, error)
}
