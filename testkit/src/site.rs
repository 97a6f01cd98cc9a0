//! A web server that stands in for a publisher.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::server::Server;
use crate::{Request, Response};

type Script = dyn Fn(&Request, Response) -> Response + Send + Sync;

/// A web server with its files in memory. It gives ETags, and honours `If-None-Match` and `Range`.
pub struct Site {
    server: Server,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    files: Mutex<BTreeMap<String, Bytes>>,
    script: Mutex<Option<Arc<Script>>>,
    log: Mutex<Vec<(Request, u16)>>,
}

impl Site {
    /// Starts a site with no file.
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let server_shared = shared.clone();
        let server = Server::start(move |request| server_shared.answer(request));
        Self { server, shared }
    }

    /// Returns the URL of `path`, which has no leading slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.server.origin())
    }

    /// Serves `file` at `path` from now on.
    pub fn put(&self, path: &str, file: impl Into<Bytes>) {
        self.shared.files.lock().unwrap().insert(path.into(), file.into());
    }

    /// Answers 404 at `path` from now on.
    pub fn remove(&self, path: &str) {
        self.shared.files.lock().unwrap().remove(path);
    }

    /// Lets `script` change each response before it is sent. It replaces any earlier script.
    pub fn script(&self, script: impl Fn(&Request, Response) -> Response + Send + Sync + 'static) {
        *self.shared.script.lock().unwrap() = Some(Arc::new(script));
    }

    /// Removes the script, so that the site answers as usual from now on.
    pub fn behave(&self) {
        *self.shared.script.lock().unwrap() = None;
    }

    /// Returns the requests since the last call, each with the status that it got.
    pub fn take_log(&self) -> Vec<(Request, u16)> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }
}

impl Shared {
    fn answer(&self, request: Request) -> Response {
        let path = &request.path[1..];
        let file = self.files.lock().unwrap().get(path).cloned();
        let mut response = match file {
            Some(file) => serve_file(&request, file),
            None => Response::new(404),
        };
        // The script is cloned so that it runs without the lock, and may be slow or replace itself.
        let script = self.script.lock().unwrap().clone();
        if let Some(script) = script {
            response = script(&request, response);
        }
        self.log.lock().unwrap().push((request, response.status));
        response
    }
}

fn serve_file(request: &Request, file: Bytes) -> Response {
    let etag = format!("\"{:x}\"", crc32c::crc32c(&file));
    let response = if request.header("if-none-match") == Some(&etag) {
        Response::new(304)
    } else if let Some(range) = request.range() {
        let content_range = format!("bytes {}-{}/{}", range.start, range.end - 1, file.len());
        let part = file.slice(range.start..range.end.min(file.len()));
        Response::new(206).header("content-range", content_range).body(part)
    } else {
        Response::new(200).body(file)
    };
    response.header("etag", etag)
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Site").field(&self.url("")).finish()
    }
}
