//! One request's store: the Cache API, then R2, then the registry.

use std::cell::Cell;
use std::ops::Range;

use dpk::manifest::Manifest;
use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Digest, ErrorKind, Result};
use dpk_api::{Origin, Origins};
use dpk_reader::RegistryStore;
use worker::{Cache, Context, Env, ResponseBuilder, console_warn};

use crate::allowance::{Allowance, Counted};
use crate::bucket::{self, BLOCKS, Bucket, MAX_HOT_BYTES};
use crate::isolate::Isolate;

const A_YEAR: u32 = 365 * 86_400;
const LATEST_SECONDS: u32 = 30;
/// With fewer subrequests left than this, they are kept for reading.
const RESERVE: usize = 50;

pub(crate) struct Tiered {
    isolate: &'static Isolate,
    context: Context,
    origins: Origins,
    allowance: Allowance,
    bucket: Option<Bucket>,
    has_r2_failed: Cell<bool>,
    /// After one damaged blob, the rest of the request trusts no cache.
    has_met_damage: Cell<bool>,
    registry: RegistryStore<Counted>,
}

impl Tiered {
    pub(crate) fn new(
        isolate: &'static Isolate,
        env: &Env,
        context: Context,
        origins: Origins,
    ) -> Self {
        let allowance = Allowance::new(isolate.subrequests);
        let bucket = Bucket::bound(env, &allowance);
        let registry = isolate.registry(&allowance);
        Self {
            isolate,
            context,
            origins,
            allowance,
            bucket,
            has_r2_failed: false.into(),
            has_met_damage: false.into(),
            registry,
        }
    }

    fn url_of(&self, key: &str) -> String {
        format!("https://cache.invalid/{}/{key}", self.isolate.store_id)
    }

    fn block_key(&self, key: &str) -> String {
        format!("{BLOCKS}{}/{key}", self.isolate.store_id)
    }

    async fn in_cache(&self, key: &str) -> Option<Bytes> {
        let read = async {
            let Some(mut response) = Cache::default().get(self.url_of(key), true).await? else {
                return Ok(None);
            };
            Ok(Some(response.bytes().await?.into()))
        };
        self.allowance.spend(read).await.ok().flatten()
    }

    fn bucket(&self) -> Option<&Bucket> {
        self.bucket.as_ref().filter(|_| !self.has_r2_failed.get())
    }

    /// After one failure, the rest of the request does without R2.
    async fn in_bucket(&self, key: &str, range: Option<&Range<u64>>) -> Option<Bytes> {
        let read = self.bucket()?.get(key, range).await;
        if let Some(error) = read.as_ref().err().filter(|it| it.kind() == ErrorKind::Io)
            && !self.has_r2_failed.replace(true)
        {
            console_warn!("R2 failed: {error}");
        }
        read.ok().flatten()
    }

    /// Fills the origins before the one that `bytes` came from. The answer does not wait for it.
    fn keep(&self, key: &str, bytes: &Bytes, from: Origin, seconds: u32) {
        if from == Origin::Cache || self.allowance.left() < RESERVE {
            return;
        }
        let bucket = self.bucket().filter(|_| from == Origin::Store && seconds == A_YEAR).cloned();
        let url = self.url_of(key);
        let block_key = self.block_key(key);
        let bytes = bytes.clone();
        let isolate = self.isolate;
        let allowance = self.allowance.clone();
        self.context.wait_until(async move {
            let put = async {
                let response = ResponseBuilder::new()
                    .with_header("cache-control", &format!("max-age={seconds}"))?;
                Cache::default().put(url, response.fixed(bytes.to_vec())).await
            };
            // A cache that fails costs only a later read.
            allowance.spend(put).await.ok();
            if let Some(bucket) = bucket {
                bucket.keep(isolate, &block_key, bytes).await.ok();
            }
        });
    }

    async fn cached_range(
        &self,
        key: &str,
        blob: Blob,
        range: &Range<u64>,
    ) -> Option<(Origin, Bytes)> {
        let is_whole = |bytes: &Bytes| bytes.len() as u64 == range.end - range.start;
        if let Some(bytes) = self.in_cache(key).await.filter(is_whole) {
            return Some((Origin::Cache, bytes));
        } else if blob.size() <= MAX_HOT_BYTES
            && let Some(bytes) =
                self.in_bucket(&bucket::hot_key(blob), Some(range)).await.filter(is_whole)
        {
            return Some((Origin::R2, bytes));
        }
        Some((Origin::R2, self.in_bucket(&self.block_key(key), None).await.filter(is_whole)?))
    }
}

impl Store for Tiered {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let seconds = match reference {
            Reference::Tag(tag) if tag.moves() => LATEST_SECONDS,
            _ => A_YEAR,
        };
        let is_sound = |bytes: &Bytes| match reference {
            Reference::Digest(digest) => Digest::of(bytes) == *digest,
            Reference::Tag(_) => Manifest::parse(bytes).is_ok(),
        };
        let key = format!("{package}/{reference}");
        let mut found =
            self.in_cache(&key).await.filter(is_sound).map(|bytes| (Origin::Cache, bytes));
        if found.is_none() && seconds == A_YEAR {
            found = self
                .in_bucket(&self.block_key(&key), None)
                .await
                .filter(is_sound)
                .map(|bytes| (Origin::R2, bytes));
        }
        if found.is_none() {
            found = self
                .allowance
                .in_turn(self.registry.manifest(package, reference))
                .await?
                .map(|bytes| (Origin::Store, bytes));
        }
        if let Some((origin, bytes)) = found.as_ref().filter(|(_, bytes)| is_sound(bytes)) {
            self.origins.note(*origin);
            self.keep(&key, bytes, *origin, seconds);
        }
        Ok(found.map(|(_, bytes)| bytes))
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let key = format!("{}/{}-{}", blob.digest().sha256(), range.start, range.end - range.start);
        let is_trusted = !self.has_met_damage.get()
            && !self.isolate.distrusted.borrow().contains(&blob.digest());
        let (origin, bytes) =
            match if is_trusted { self.cached_range(&key, blob, &range).await } else { None } {
                Some(found) => found,
                None => (
                    Origin::Store,
                    self.allowance.in_turn(self.registry.read(package, blob, range)).await?,
                ),
            };
        self.origins.note_blob(origin, package);
        // A bulk file would only push blocks out.
        if package != Package::Dumps || bytes.len() as u64 == blob.size() {
            self.keep(&key, &bytes, origin, A_YEAR);
        }
        Ok(bytes)
    }

    async fn locate(&self, package: Package, blob: Blob) -> Result<Option<String>> {
        self.allowance.in_turn(self.registry.locate(package, blob)).await
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.allowance.in_turn(self.registry.tags(package)).await
    }

    fn distrust(&self, _: Package, blob: Blob) {
        self.has_met_damage.set(true);
        self.isolate.distrusted.borrow_mut().insert(blob.digest());
    }
}
