//! A store that is slow, or fails, as a test asks.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, Tag};
use dpk_writer::MemoryStore;

/// A store whose every read is pending once, and whose writes may meet a [`Fault`].
#[derive(Clone, Debug)]
pub(crate) struct Remote<S = MemoryStore> {
    inner: S,
    fault: Fault,
    counts: Arc<Counts>,
}

#[derive(Debug, Default)]
struct Counts {
    reads: AtomicUsize,
    writes: AtomicUsize,
    /// The round trip being measured, from 1.
    round: AtomicUsize,
    /// From which byte on a blob cannot be read.
    broken: Mutex<BTreeMap<Digest, u64>>,
    is_down: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    None,
    /// The write with this number, from 0, fails and has no effect.
    Refuses(usize),
    /// That write lands, and reports a failure.
    LosesReply(usize),
    /// Moving a tag reports success and has no effect, as when another writer overwrites it.
    LosesMove,
}

impl<S: Clone> Remote<S> {
    pub(crate) fn new(inner: &S, fault: Fault) -> Self {
        Self { inner: inner.clone(), fault, counts: Arc::default() }
    }
}

impl<S> Remote<S> {
    pub(crate) fn writes(&self) -> usize {
        self.counts.writes.load(SeqCst)
    }

    pub(crate) fn reads(&self) -> usize {
        self.counts.reads.load(SeqCst)
    }

    pub(crate) fn set_down(&self, is_down: bool) {
        self.counts.is_down.store(is_down, SeqCst);
    }

    /// Fails every read of `blob` that goes past its first `good` bytes.
    pub(crate) fn break_blob(&self, blob: Blob, good: u64) {
        self.counts.broken.lock().unwrap().insert(blob.digest(), good);
    }

    /// Runs `future`, and gives its round trips and its requests too. Reads are answered only once
    /// it has asked for all that it can.
    pub(crate) fn measure<T>(&self, future: impl Future<Output = T>) -> (T, (usize, usize)) {
        let mut future = pin!(future);
        let mut context = Context::from_waker(Waker::noop());
        let before = self.counts.reads.load(SeqCst);
        loop {
            let round = self.counts.round.fetch_add(1, SeqCst);
            // A join may give up its turn before it has polled all its parts.
            for _ in 0..100 {
                if let Poll::Ready(output) = future.as_mut().poll(&mut context) {
                    self.counts.round.store(0, SeqCst);
                    return (output, (round, self.counts.reads.load(SeqCst) - before));
                }
            }
        }
    }

    async fn travel(&self) -> Result<()> {
        self.counts.reads.fetch_add(1, SeqCst);
        let sent = self.counts.round.load(SeqCst);
        let mut has_left = false;
        poll_fn(|context| {
            if has_left && (sent == 0 || sent < self.counts.round.load(SeqCst)) {
                return Poll::Ready(());
            }
            has_left = true;
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        if self.counts.is_down.load(SeqCst) { Err(failure()) } else { Ok(()) }
    }

    async fn write(&self, write: impl Future<Output = Result<()>>) -> Result<()> {
        let number = self.counts.writes.fetch_add(1, SeqCst);
        if self.fault == Fault::Refuses(number) {
            return Err(failure());
        }
        write.await?;
        if self.fault == Fault::LosesReply(number) { Err(failure()) } else { Ok(()) }
    }
}

fn failure() -> Error {
    Error::new(ErrorKind::Io, "a synthetic failure")
}

impl<S: Store> Store for Remote<S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.travel().await?;
        self.inner.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        assert!(!range.is_empty() && range.end <= blob.size(), "{range:?} of {blob}");
        self.travel().await?;
        let good = self.counts.broken.lock().unwrap().get(&blob.digest()).copied();
        if good.is_some_and(|good| range.end > good) {
            return Err(failure());
        }
        self.inner.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.travel().await?;
        self.inner.tags(package).await
    }
}

impl<S: WritableStore> WritableStore for Remote<S> {
    type Writer = Remote<S::Writer>;

    async fn writer(&self) -> Result<Self::Writer> {
        Ok(Remote {
            inner: self.inner.writer().await?,
            fault: self.fault,
            counts: self.counts.clone(),
        })
    }
}

impl<W: StoreWriter> StoreWriter for Remote<W> {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        self.write(self.inner.put_blob(package, blob, content)).await
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        self.write(self.inner.put_manifest(package, tag, manifest)).await
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        if self.fault == Fault::LosesMove {
            return Ok(());
        }
        self.write(self.inner.move_tag(package, tag, from, to)).await
    }
}
