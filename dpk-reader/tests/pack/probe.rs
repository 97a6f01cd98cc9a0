//! A pack source that records each request, and can be slow or faulty.

use std::future::poll_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Poll;

use dpk::pack::{PackLayer, PackLayers};
use dpk::{Bytes, Digest, Result};
use dpk_fixtures::pack::forge::Files;
use dpk_reader::pack::{LocalPack, PackSource};
use dpk_writer::WrittenPack;

pub(crate) type Request = (PackLayer, Range<u64>);
type Fault = fn(&Request, Bytes) -> Result<Bytes>;

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pack: LocalPack,
    layers: Option<PackLayers>,
    /// How often each read is pending before it is ready.
    delay: usize,
    fault: Fault,
    log: Arc<Mutex<Log>>,
}

#[derive(Debug, Default)]
struct Log {
    requests: Vec<Request>,
    in_flight: usize,
    most_in_flight: usize,
}

impl Probe {
    pub(crate) fn new(files: &Files) -> Self {
        let fault: Fault = |_, bytes| Ok(bytes);
        Self { pack: files.source(), layers: None, delay: 0, fault, log: Arc::default() }
    }

    /// States the digests of `pack`, as a manifest would.
    pub(crate) fn with_digests_of(self, pack: &WrittenPack) -> Self {
        Self { layers: Some(pack.layers().clone()), ..self }
    }

    pub(crate) fn with_delay(self, delay: usize) -> Self {
        Self { delay, ..self }
    }

    pub(crate) fn with_fault(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    /// Returns the requests that were made since the last call.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log().requests)
    }

    pub(crate) fn most_in_flight(&self) -> usize {
        self.log().most_in_flight
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }
}

impl Log {
    fn start(&mut self, request: Request) {
        self.requests.push(request);
        self.in_flight += 1;
        self.most_in_flight = self.most_in_flight.max(self.in_flight);
    }
}

impl PackSource for Probe {
    fn name(&self) -> &str {
        "probe"
    }

    fn size(&self, layer: PackLayer) -> Option<u64> {
        self.pack.size(layer)
    }

    fn digest(&self, layer: PackLayer) -> Option<Digest> {
        self.layers.as_ref()?.get(layer).map(|blob| blob.digest())
    }

    async fn read(&self, layer: PackLayer, range: Range<u64>) -> Result<Bytes> {
        assert!(!range.is_empty(), "{layer} {range:?}");
        assert!(Some(range.end) <= self.size(layer), "{layer} {range:?}");
        self.log().start((layer, range.clone()));
        for _ in 0..self.delay {
            pause().await;
        }
        self.log().in_flight -= 1;
        (self.fault)(&(layer, range.clone()), self.pack.read(layer, range).await?)
    }
}

/// Returns `Pending` once, and is then ready.
pub(crate) async fn pause() {
    let mut paused = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}
