use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::ghcr::Ghcr;
use crate::server::Server;
use crate::{NAMESPACE, Request, Response, Route};

type Script = dyn Fn(&Exchange<'_>) -> Response + Send + Sync;

/// GHCR and its blob host, on two ports of loopback, with all packages in memory.
pub struct StandIn {
    registry: Server,
    _blob_host: Server,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    ghcr: Mutex<Ghcr>,
    script: Mutex<Option<Arc<Script>>>,
    log: Mutex<Vec<Request>>,
}

/// A request that a script is to answer.
pub struct Exchange<'a> {
    /// As it came.
    pub request: &'a Request,
    ghcr: &'a Mutex<Ghcr>,
}

impl StandIn {
    /// An empty registry whose packages are public.
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let [registry, blob_host] = [(); 2].map(|()| {
            let shared = Arc::downgrade(&shared);
            Server::start(move |request| answer(&shared, &request))
        });
        shared.ghcr.lock().unwrap().blob_origin = blob_host.origin();
        Self { registry, _blob_host: blob_host, shared }
    }

    /// Where a corpus may go, as `--store` takes it.
    pub fn address(&self) -> String {
        format!("{}/{NAMESPACE}", self.registry.origin())
    }

    /// Makes every package private.
    pub fn make_private(&self) {
        self.shared.ghcr.lock().unwrap().is_private = true;
    }

    /// Has `script` answer all requests from now on, in place of any script before.
    pub fn script(&self, script: impl Fn(&Exchange<'_>) -> Response + Send + Sync + 'static) {
        *self.shared.script.lock().unwrap() = Some(Arc::new(script));
    }

    /// Has `fault` answer the next `times` requests on `route`, and the others as usual.
    pub fn fail(
        &self,
        route: Route,
        times: usize,
        fault: impl Fn(&Exchange<'_>) -> Response + Send + Sync + 'static,
    ) {
        let seen = AtomicUsize::new(0);
        self.script(move |exchange| {
            let is_due =
                exchange.request.route() == route && seen.fetch_add(1, Ordering::SeqCst) < times;
            if is_due { fault(exchange) } else { exchange.usual() }
        });
    }

    /// Answers as usual from now on, each request after `latency`.
    pub fn behave(&self, latency: Duration) {
        self.script(move |exchange| {
            std::thread::sleep(latency);
            exchange.usual()
        });
    }

    /// The requests that have come since the last call.
    pub fn take_log(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }
}

fn answer(shared: &Weak<Shared>, request: &Request) -> Response {
    let Some(shared) = shared.upgrade() else { return Response::new(503) };
    shared.log.lock().unwrap().push(request.clone());
    let exchange = Exchange { request, ghcr: &shared.ghcr };
    let script = shared.script.lock().unwrap().clone();
    script.map_or_else(|| exchange.usual(), |script| script(&exchange))
}

impl Exchange<'_> {
    /// Does what GHCR would, and gives its response.
    pub fn usual(&self) -> Response {
        self.as_if(self.request)
    }

    /// The same for another request.
    pub fn as_if(&self, request: &Request) -> Response {
        self.ghcr.lock().unwrap().answer(request)
    }

    /// Makes every token and signed URL that has been given out lapse.
    pub fn expire_all(&self) {
        let mut ghcr = self.ghcr.lock().unwrap();
        ghcr.tokens.clear();
        ghcr.signing_key += 1;
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandIn").field(&self.address()).finish()
    }
}

impl fmt::Debug for Exchange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Exchange").field(self.request).finish()
    }
}
