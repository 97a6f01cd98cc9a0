//! The R2 bucket. It is only a cache, and holds nothing that cannot be fetched again.

use std::ops::Range;

use dpk::{Blob, Bytes, Result, Timestamp};
use worker::Env;

use crate::isolate::{self, Isolate};
use crate::subrequests::SubrequestBudget;

/// The prefix of whole blobs, which the scheduled event copies.
pub(crate) const HOT_PREFIX: &str = "hot/";
/// The prefix of ranges and manifests, which requests store as they read them.
pub(crate) const BLOCK_PREFIX: &str = "blk/";
/// The key of the number of bytes in all other objects, as of the last scheduled event.
pub(crate) const USAGE_KEY: &str = "usage";
/// Larger blobs are not copied whole, since a blob is in memory twice while it is copied.
pub(crate) const MAX_HOT_BYTES: u64 = 16 << 20;
/// How long an isolate relies on its own estimate before it reads [`USAGE_KEY`] again.
const USAGE_MAX_AGE_SECONDS: i64 = 60;
/// The most keys that R2 deletes in one call.
const MAX_DELETE_BATCH: usize = 1000;
/// A listing stops after this many objects, whose keys take about 40 MiB.
const MAX_LISTED: usize = 250_000;

#[derive(Clone)]
pub(crate) struct Bucket {
    r2: worker::Bucket,
    budget: SubrequestBudget,
}

/// How many bytes an isolate believes the bucket to hold.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    /// The stored count, plus what this isolate has written since it read that.
    bytes: u64,
    read_at: Timestamp,
}

pub(crate) struct Object {
    pub(crate) key: String,
    pub(crate) bytes: u64,
    pub(crate) uploaded_millis: u64,
}

pub(crate) struct Listing {
    pub(crate) objects: Vec<Object>,
    /// Whether these are all the objects under the prefix.
    pub(crate) is_complete: bool,
}

pub(crate) fn hot_key(blob: Blob) -> String {
    format!("{HOT_PREFIX}{}", blob.digest().sha256())
}

impl Bucket {
    /// Returns the bucket, if one is bound. The Worker also runs without one.
    pub(crate) fn from_env(env: &Env, budget: &SubrequestBudget) -> Option<Self> {
        let r2 = env.bucket("BUCKET").ok()?;
        Some(Self { r2, budget: budget.clone() })
    }

    pub(crate) async fn get(&self, key: &str, range: Option<&Range<u64>>) -> Result<Option<Bytes>> {
        let mut request = self.r2.get(key);
        if let Some(range) = range {
            let length = range.end - range.start;
            request =
                request.range(worker::Range::OffsetWithLength { offset: range.start, length });
        }
        let read = async {
            let Some(object) = request.execute().await? else { return Ok(None) };
            let Some(body) = object.body() else { return Ok(None) };
            Ok(Some(body.bytes().await?.into()))
        };
        self.budget.call(read).await
    }

    pub(crate) async fn put(&self, key: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.budget.call(self.r2.put(key, bytes.into()).execute()).await?;
        Ok(())
    }

    /// Stores `bytes` unless the bucket is full, as far as this isolate knows.
    pub(crate) async fn put_if_room(
        &self,
        isolate: &Isolate,
        key: &str,
        bytes: Bytes,
    ) -> Result<()> {
        let mut usage = self.usage(isolate).await?;
        usage.bytes += bytes.len() as u64;
        if usage.bytes > isolate.max_r2_bytes {
            return Ok(());
        }
        isolate.r2_usage.set(Some(usage));
        self.put(key, bytes).await
    }

    /// Returns the isolate's estimate, which is first refreshed from the bucket if it is too old.
    async fn usage(&self, isolate: &Isolate) -> Result<Usage> {
        let now = isolate::now();
        if let Some(usage) = isolate.r2_usage.get()
            && now <= usage.read_at.saturating_add(USAGE_MAX_AGE_SECONDS)
        {
            return Ok(usage);
        }
        let stored = self.get(USAGE_KEY, None).await?.unwrap_or_default();
        // Another write of this isolate may have refreshed the estimate in the meantime, and added
        // to it.
        if let Some(usage) = isolate.r2_usage.get()
            && usage.read_at >= now
        {
            return Ok(usage);
        }
        let bytes = String::from_utf8_lossy(&stored).parse().unwrap_or(0);
        let usage = Usage { bytes, read_at: now };
        isolate.r2_usage.set(Some(usage));
        Ok(usage)
    }

    pub(crate) async fn list(&self, prefix: &str) -> Result<Listing> {
        let mut objects = Vec::new();
        let mut request = self.r2.list().prefix(prefix);
        loop {
            let page = self.budget.call(request.execute()).await?;
            for object in page.objects() {
                objects.push(Object {
                    key: object.key(),
                    bytes: object.size(),
                    uploaded_millis: object.uploaded().as_millis(),
                });
            }
            let Some(cursor) = page.cursor().filter(|_| page.truncated()) else {
                return Ok(Listing { objects, is_complete: true });
            };
            if objects.len() >= MAX_LISTED {
                return Ok(Listing { objects, is_complete: false });
            }
            request = self.r2.list().prefix(prefix).cursor(cursor);
        }
    }

    pub(crate) async fn delete(&self, objects: &[Object]) -> Result<()> {
        for batch in objects.chunks(MAX_DELETE_BATCH) {
            let keys = batch.iter().map(|object| object.key.as_str()).collect();
            self.budget.call(self.r2.delete_multiple(keys)).await?;
        }
        Ok(())
    }
}
