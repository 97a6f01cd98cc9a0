use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::server::Server;
use crate::{Request, Response};

type Script = dyn Fn(&Request, Response) -> Response + Send + Sync;

/// A web server with files in memory. It gives ETags, and heeds `If-None-Match` and `Range`.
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
    /// One with no file.
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let own = shared.clone();
        let server = Server::start(move |request| {
            let usual = usual(&request, own.files.lock().unwrap().get(&request.path[1..]));
            let script = own.script.lock().unwrap().clone();
            let response = script.into_iter().fold(usual, |usual, script| script(&request, usual));
            own.log.lock().unwrap().push((request, response.status));
            response
        });
        Self { server, shared }
    }

    /// The URL of `path`, which has no leading slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.server.origin())
    }

    /// Serves `file` at `path` from now on.
    pub fn put(&self, path: &str, file: impl Into<Bytes>) {
        self.shared.files.lock().unwrap().insert(path.into(), file.into());
    }

    /// Answers 404 there from now on.
    pub fn remove(&self, path: &str) {
        self.shared.files.lock().unwrap().remove(path);
    }

    /// Has `script` change each usual response, in place of any script before.
    pub fn script(&self, script: impl Fn(&Request, Response) -> Response + Send + Sync + 'static) {
        *self.shared.script.lock().unwrap() = Some(Arc::new(script));
    }

    /// Answers as usual from now on.
    pub fn behave(&self) {
        *self.shared.script.lock().unwrap() = None;
    }

    /// The requests since the last call, and the status that each got.
    pub fn take_log(&self) -> Vec<(Request, u16)> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }
}

fn usual(request: &Request, file: Option<&Bytes>) -> Response {
    let Some(file) = file else { return Response::new(404) };
    let etag = format!("\"{:x}\"", crc32c::crc32c(file));
    let response = match request.range() {
        _ if request.header("if-none-match") == Some(&etag) => Response::new(304),
        Some(range) => {
            let content_range = format!("bytes {}-{}/{}", range.start, range.end - 1, file.len());
            Response::new(206)
                .header("content-range", content_range)
                .body(file.slice(range.start..range.end.min(file.len())))
        }
        None => Response::new(200).body(file.clone()),
    };
    response.header("etag", etag)
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Site").field(&self.url("")).finish()
    }
}
