//! A store without a lock, as a registry is, into which a rival writes at a moment that the test chooses.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use dpk::store::{Content, Package, Reference, Store, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, Result, Tag};
use dpk_writer::MemoryStore;

/// When the rival gets in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    /// Just before a manifest is written to this package, so that the rival may take its tag.
    BeforeManifest(Package),
    /// Just before `root:latest` moves.
    BeforeMove,
    /// Just after `root:latest` has moved, and before it is read back.
    AfterMove,
}

/// The rival is told how often it has run before.
type Rival = dyn Fn(&MemoryStore, usize) + Send + Sync;

#[derive(Clone)]
pub(super) struct Contested {
    inner: MemoryStore,
    moment: Moment,
    rival: Arc<Rival>,
    /// How often the moment has come.
    moments: Arc<AtomicUsize>,
    /// How often a blob of a segment has been read, by anyone but the rival.
    segment_reads: Arc<AtomicUsize>,
}

impl Contested {
    /// The rival gets in every time that `moment` comes.
    pub(super) fn always(
        store: &MemoryStore,
        moment: Moment,
        rival: impl Fn(&MemoryStore, usize) + Send + Sync + 'static,
    ) -> Self {
        Self {
            inner: store.clone(),
            moment,
            rival: Arc::new(rival),
            moments: Arc::default(),
            segment_reads: Arc::default(),
        }
    }

    /// The rival gets in the first time that `moment` comes.
    pub(super) fn once<T>(
        store: &MemoryStore,
        moment: Moment,
        rival: impl Fn(&MemoryStore) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self::always(store, moment, move |store, earlier_runs| {
            if earlier_runs == 0 {
                rival(store).expect("the rival succeeds");
            }
        })
    }

    pub(super) fn moments(&self) -> usize {
        self.moments.load(SeqCst)
    }

    pub(super) fn segment_reads(&self) -> usize {
        self.segment_reads.load(SeqCst)
    }

    fn reach(&self, moment: Moment) {
        if moment == self.moment {
            (self.rival)(&self.inner, self.moments.fetch_add(1, SeqCst));
        }
    }
}

impl Store for Contested {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        self.inner.manifest(package, reference).await
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        if package == Package::Obs {
            self.segment_reads.fetch_add(1, SeqCst);
        }
        self.inner.read(package, blob, range).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.inner.tags(package).await
    }
}

impl WritableStore for Contested {
    type Writer = Self;

    async fn writer(&self) -> Result<Self> {
        Ok(self.clone())
    }
}

impl StoreWriter for Contested {
    async fn put_blob(
        &self,
        package: Package,
        blob: Blob,
        content: Arc<dyn Content>,
    ) -> Result<()> {
        self.inner.writer().await?.put_blob(package, blob, content).await
    }

    async fn put_manifest(&self, package: Package, tag: &Tag, manifest: Bytes) -> Result<()> {
        self.reach(Moment::BeforeManifest(package));
        self.inner.writer().await?.put_manifest(package, tag, manifest).await
    }

    async fn move_tag(
        &self,
        package: Package,
        tag: &Tag,
        from: Option<Digest>,
        to: Digest,
    ) -> Result<()> {
        if package == Package::Root {
            self.reach(Moment::BeforeMove);
        }
        self.inner.writer().await?.move_tag(package, tag, from, to).await?;
        if package == Package::Root {
            self.reach(Moment::AfterMove);
        }
        Ok(())
    }
}
