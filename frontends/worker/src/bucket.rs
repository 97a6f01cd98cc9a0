//! R2, which holds nothing that cannot be fetched again.

use std::ops::Range;

use dpk::{Blob, Bytes, Result};
use worker::Env;

use crate::allowance::Allowance;
use crate::isolate::{self, Isolate};

/// Whole blobs, which the scheduled event copies.
pub(crate) const HOT: &str = "hot/";
/// Ranges and manifests, as they were read.
pub(crate) const BLOCKS: &str = "blk/";
/// The bytes of all else, as of the last scheduled event.
pub(crate) const USAGE: &str = "usage";
/// A blob is in memory twice while it is copied.
pub(crate) const MAX_HOT_BYTES: u64 = 16 << 20;
const USAGE_SECONDS: i64 = 60;

#[derive(Clone)]
pub(crate) struct Bucket {
    pub(crate) r2: worker::Bucket,
    pub(crate) allowance: Allowance,
}

pub(crate) fn hot_key(blob: Blob) -> String {
    format!("{HOT}{}", blob.digest().sha256())
}

impl Bucket {
    /// The Worker does without one.
    pub(crate) fn bound(env: &Env, allowance: &Allowance) -> Option<Self> {
        Some(Self { r2: env.bucket("BUCKET").ok()?, allowance: allowance.clone() })
    }

    pub(crate) async fn get(&self, key: &str, range: Option<&Range<u64>>) -> Result<Option<Bytes>> {
        let range = range.map(|it| worker::Range::OffsetWithLength {
            offset: it.start,
            length: it.end - it.start,
        });
        let get = range.into_iter().fold(self.r2.get(key), |get, range| get.range(range));
        let read = async {
            let object = get.execute().await?;
            let Some(body) = object.as_ref().and_then(worker::Object::body) else {
                return Ok(None);
            };
            Ok(Some(body.bytes().await?.into()))
        };
        self.allowance.spend(read).await
    }

    pub(crate) async fn put(&self, key: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.allowance.spend(self.r2.put(key, bytes.into()).execute()).await.map(drop)
    }

    /// Keeps `bytes` unless the bucket is full, as far as this isolate knows.
    pub(crate) async fn keep(&self, isolate: &Isolate, key: &str, bytes: Bytes) -> Result<()> {
        let now = isolate::now();
        if isolate.usage.get().is_none_or(|(_, read)| now > read.saturating_add(USAGE_SECONDS)) {
            let counted = self
                .get(USAGE, None)
                .await?
                .and_then(|it| String::from_utf8_lossy(&it).parse().ok());
            // Another write of this isolate may have got there first.
            let known = isolate.usage.get().filter(|&(_, read)| read >= now);
            isolate.usage.set(known.or(Some((counted.unwrap_or(0), now))));
        }
        let usage = isolate.usage.get().map(|(used, read)| (used + bytes.len() as u64, read));
        if usage.is_some_and(|(used, _)| used > isolate.r2_bytes) {
            return Ok(());
        }
        isolate.usage.set(usage);
        self.put(key, bytes).await
    }
}
