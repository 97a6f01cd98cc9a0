//! A store that is fit to live in a Python process: it can be interrupted, and it survives a fork.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::{mem, process};

use dpk::manifest::Manifest;
use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Error, ErrorKind, Result, Tag};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::runtime;

/// A switch that makes all calls to a store fail, those under way too.
///
/// To the store that is the same as a killed writer, which it is built to survive.
#[derive(Clone, Debug)]
pub(crate) struct Stop(Arc<Semaphore>);

impl Stop {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(0)))
    }

    pub(crate) fn raise(&self) {
        self.0.close();
    }

    /// The kind is one that a compaction does not try to work around.
    pub(crate) fn check(&self) -> Result<()> {
        match self.0.is_closed() {
            true => Err(Error::new(ErrorKind::Denied, "the work was interrupted")),
            false => Ok(()),
        }
    }

    /// The semaphore has no permits, so only its closing ends the wait.
    async fn raised(&self) {
        self.0.acquire().await.ok();
    }
}

pub(crate) struct Supervised<S> {
    open: Box<dyn Fn() -> S + Send + Sync>,
    current: Mutex<Arc<Opened<S>>>,
}

/// A store or a writer, as one process has it open.
pub(crate) struct Opened<S> {
    inner: S,
    process: u32,
    runtime: Option<Handle>,
    stop: Stop,
}

impl<S> Supervised<S> {
    pub(super) fn new(
        open: impl Fn() -> S + Send + Sync + 'static,
        needs_runtime: bool,
        stop: Stop,
    ) -> Result<Self> {
        let opened = Opened::new(open(), needs_runtime, stop)?;
        Ok(Self { open: Box::new(open), current: Mutex::new(Arc::new(opened)) })
    }

    /// The store of this process. The connections of a parent process are of no use after a fork.
    fn opened(&self) -> Result<Arc<Opened<S>>> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if current.process != process::id() {
            let own = Opened::new((self.open)(), current.runtime.is_some(), current.stop.clone())?;
            // Dropping the parent's store would wake the parent's runtime.
            mem::forget(mem::replace(&mut *current, Arc::new(own)));
        }
        Ok(current.clone())
    }
}

impl<S> Opened<S> {
    fn new(inner: S, needs_runtime: bool, stop: Stop) -> Result<Self> {
        let runtime = needs_runtime.then(runtime::handle).transpose()?;
        Ok(Self { inner, process: process::id(), runtime, stop })
    }

    /// Runs one call to the store. It is pending at least once, so that work on a folder or a cache also
    /// gives its caller the chance to look at signals.
    async fn run<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let mut call = pin!(call);
        let mut raised = pin!(self.stop.raised());
        let mut has_been_pending = false;
        let output = poll_fn(|context| {
            if raised.as_mut().poll(context).is_ready() {
                self.stop.check()?;
            }
            let _runtime = self.runtime.as_ref().map(Handle::enter);
            let polled = call.as_mut().poll(context);
            has_been_pending |= polled.is_pending();
            polled
        })
        .await;
        poll_fn(|context| {
            if mem::replace(&mut has_been_pending, true) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        output
    }
}

impl<S: Store> Store for Supervised<S> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let store = self.opened()?;
        store.run(store.inner.manifest(package, reference)).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let store = self.opened()?;
        store.run(store.inner.read(package, blob, range)).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        let store = self.opened()?;
        store.run(store.inner.tags(package)).await
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        let store = self.opened()?;
        store.run(store.inner.locate(package, blob)).await
    }

    fn distrust(&self, package: Package, blob: Blob) {
        if let Ok(store) = self.opened() {
            store.inner.distrust(package, blob);
        }
    }
}

impl<S: WritableStore> WritableStore for Supervised<S> {
    type Writer = Opened<S::Writer>;

    async fn writer(&self) -> Result<Self::Writer> {
        let store = self.opened()?;
        let writer = store.run(store.inner.writer()).await?;
        Opened::new(writer, store.runtime.is_some(), store.stop.clone())
    }
}

impl<W: StoreWriter> StoreWriter for Opened<W> {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        self.run(self.inner.put_blob(package, blob, content)).await
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        self.run(self.inner.put_manifest(package, tag, manifest)).await
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        self.run(self.inner.move_tag(package, tag, from, to)).await
    }

    async fn append(
        &self,
        package: Package,
        previous: Option<Digest>,
        manifest: &Manifest,
    ) -> Result<()> {
        self.run(self.inner.append(package, previous, manifest)).await
    }

    async fn catch_up(&self, package: Package) -> Result<Option<Bytes>> {
        self.run(self.inner.catch_up(package)).await
    }
}
