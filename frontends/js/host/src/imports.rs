//! What JavaScript does for this module. `lib/host.ts` and `lib/node.ts` implement it.

use dpk::{Error, ErrorKind, Timestamp};
use js_sys::{Date, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The network, timers, cache and files of one corpus.
    #[derive(Clone, Debug)]
    pub type Host;

    #[wasm_bindgen(method)]
    pub(crate) fn send(this: &Host, request_json: &str, body: &[u8]) -> Exchange;

    #[wasm_bindgen(method)]
    pub(crate) fn timer(this: &Host, milliseconds: f64) -> Timer;

    /// Lets the event loop run its timers and its I/O.
    #[wasm_bindgen(method)]
    pub async fn pause(this: &Host);

    /// Whether one call may wait for I/O that another has started.
    #[wasm_bindgen(method, getter, js_name = sharesIo)]
    pub fn shares_io(this: &Host) -> bool;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn cache(this: &Host) -> Option<Cache>;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn files(this: &Host) -> Option<Files>;

    /// One request with its response.
    pub(crate) type Exchange;

    /// Gives the status and the headers as JSON.
    #[wasm_bindgen(method, catch)]
    pub(crate) async fn head(this: &Exchange) -> Result<JsValue, JsValue>;

    /// Gives the next piece of the body, or `undefined` at its end.
    #[wasm_bindgen(method, catch)]
    pub(crate) async fn read(this: &Exchange) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Exchange);

    pub(crate) type Timer;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn done(this: &Timer) -> Promise;

    #[wasm_bindgen(method)]
    pub(crate) fn cancel(this: &Timer);

    #[derive(Clone, Debug)]
    pub(crate) type Cache;

    #[wasm_bindgen(method, catch)]
    pub(crate) async fn get(this: &Cache, key: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch)]
    pub(crate) async fn put(this: &Cache, key: &str, bytes: Uint8Array) -> Result<(), JsValue>;

    #[derive(Clone, Debug)]
    pub(crate) type Files;

    /// Gives the absolute path.
    #[wasm_bindgen(method)]
    pub(crate) fn resolve(this: &Files, path: &str) -> String;

    #[wasm_bindgen(method)]
    pub(crate) fn exists(this: &Files, path: &str) -> bool;

    #[wasm_bindgen(method, catch)]
    pub(crate) fn open(this: &Files, path: &str) -> Result<Option<File>, JsValue>;

    #[wasm_bindgen(method, catch)]
    pub(crate) fn list(this: &Files, folder: &str) -> Result<Vec<String>, JsValue>;

    #[derive(Debug)]
    pub(crate) type File;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn size(this: &File) -> f64;

    /// Fills `buffer` with the bytes from `offset` on.
    #[wasm_bindgen(method, catch, js_name = readAt)]
    pub(crate) fn read_at(this: &File, offset: f64, buffer: &mut [u8]) -> Result<(), JsValue>;

    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &File);
}

/// Makes an error of what a host's method has thrown.
pub(crate) fn io_error(thrown: JsValue) -> Error {
    let message = thrown.dyn_ref::<js_sys::Error>().and_then(|error| error.message().as_string());
    Error::new(ErrorKind::Io, message.as_deref().unwrap_or("it failed without a message"))
}

/// The time by the host's clock.
pub fn now() -> Timestamp {
    Timestamp::from_unix((Date::now() / 1000.0) as i64).unwrap_or(Timestamp::EPOCH)
}
