//! One asynchronous call from JavaScript.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;

use dpk::{Error, Result};
use dpk_js_host::Host;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use js_sys::{Date, Promise, Reflect};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

/// How long work may keep the thread. A scan of a folder or of the cache never waits, so without a
/// pause no timer would fire, and nothing could abort it.
const MAX_BUSY_MILLISECONDS: f64 = 20.0;

thread_local!(static LAST_PAUSE: Cell<f64> = const { Cell::new(0.0) });

/// Runs `work`, and drops it with all its requests as soon as `aborted` is settled.
pub(crate) fn start<T: Into<JsValue>>(
    host: &Host,
    aborted: Promise,
    work: impl Future<Output = Result<T>> + 'static,
) -> Promise {
    let work = work.map(|outcome| outcome.map(T::into)).boxed_local();
    future_to_promise(run(host.clone(), aborted.into(), work))
}

async fn run(
    host: Host,
    mut aborted: JsFuture,
    mut work: LocalBoxFuture<'static, Result<JsValue>>,
) -> Result<JsValue, JsValue> {
    loop {
        let until_pause = poll_fn(|context| {
            if aborted.poll_unpin(context).is_ready() {
                // The caller throws its signal's reason in place of this.
                return Poll::Ready(Some(Err(JsValue::UNDEFINED)));
            }
            if (Date::now() - LAST_PAUSE.get()).abs() > MAX_BUSY_MILLISECONDS {
                return Poll::Ready(None);
            }
            work.poll_unpin(context).map(|outcome| Some(outcome.map_err(to_thrown)))
        });
        if let Some(outcome) = until_pause.await {
            return outcome;
        }
        host.pause().await;
        LAST_PAUSE.set(Date::now());
    }
}

/// Makes an `Error` with a `kind`.
pub(crate) fn to_thrown(error: Error) -> JsValue {
    let thrown = js_sys::Error::new(&error.to_string());
    Reflect::set(&thrown, &"kind".into(), &error.kind().as_str().into()).ok();
    thrown.into()
}
