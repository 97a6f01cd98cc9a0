//! The scheduled event: copy the newest packs into R2, and hold it under its cap.

use std::cmp::Reverse;
use std::collections::HashSet;

use dpk::root::Root;
use dpk::store::{Package, Store};
use dpk::{Blob, Result};
use dpk_reader::Corpus;
use worker::Env;

use crate::allowance::Allowance;
use crate::bucket::{BLOCKS, Bucket, HOT, MAX_HOT_BYTES, USAGE, hot_key};
use crate::failed;
use crate::isolate::Isolate;

/// The most keys that R2 lists or deletes in one call.
const BATCH: usize = 1000;
/// About 40 MiB of keys. Past it, what has been listed is deleted.
const MAX_LISTED: usize = 250_000;
/// Enough to copy one more blob, with retries, and still write the count.
const RESERVE: usize = 20;

struct Object {
    key: String,
    bytes: u64,
    uploaded: u64,
}

pub(crate) async fn run(env: &Env) -> Result<String> {
    let isolate = Isolate::get(env).map_err(failed)?;
    let allowance = Allowance::new(isolate.subrequests);
    let Some(bucket) = Bucket::bound(env, &allowance) else {
        return Ok("no bucket is bound".into());
    };
    // The cap must hold even while the registry is down.
    let corpus = Corpus::open(isolate.registry(&allowance)).await;
    let wanted = corpus.as_ref().map(|it| newest(it.snapshot().root(), isolate.r2_bytes * 3 / 10));

    let (mut hot, _) = list(&bucket, HOT).await?;
    if let Ok(wanted) = &wanted {
        let keys = HashSet::<_>::from_iter(wanted.iter().map(|&(_, blob)| hot_key(blob)));
        delete(&bucket, hot.extract_if(.., |it| !keys.contains(&it.key)).collect()).await?;
    }
    let (mut blocks, is_all) = list(&bucket, BLOCKS).await?;
    // A tenth stays free for what requests add before the next event.
    let mut room = if is_all { isolate.r2_bytes * 6 / 10 } else { 0 };
    blocks.sort_unstable_by_key(|it| Reverse(it.uploaded));
    let kept = blocks
        .iter()
        .take_while(|it| room.checked_sub(it.bytes).map(|left| room = left).is_some())
        .count();
    let deleted = blocks.len() - kept;
    let old = blocks.split_off(kept);
    delete(&bucket, old).await?;

    let mut used = hot.iter().chain(&blocks).map(|it| it.bytes).sum::<u64>();
    let present = HashSet::<_>::from_iter(hot.into_iter().map(|it| it.key));
    let mut copied = 0;
    let warm = async {
        let corpus = corpus.as_ref().map_err(Clone::clone)?;
        let wanted = wanted.map_err(Clone::clone)?;
        let missing = wanted.into_iter().filter(|&(_, blob)| !present.contains(&hot_key(blob)));
        for (package, blob) in missing.take_while(|_| allowance.left() > RESERVE) {
            // A whole blob is checked against its digest.
            bucket
                .put(&hot_key(blob), corpus.store().read(package, blob, 0..blob.size()).await?)
                .await?;
            (used, copied) = (used + blob.size(), copied + 1);
        }
        Ok(())
    };
    let warmed: Result<()> = warm.await;
    bucket.put(USAGE, if is_all { used } else { isolate.r2_bytes }.to_string()).await?;
    isolate.usage.set(None);
    warmed.map(|()| {
        format!("R2 holds {used} bytes; copied {copied} blobs, and deleted {deleted} blocks")
    })
}

/// The live packs' indexes, and then their parts, newest first, as far as they fit in `room`.
fn newest(root: &Root, mut room: u64) -> Vec<(Package, Blob)> {
    let mut entries =
        Vec::from_iter(root.all_entries().map(|(_, entry)| entry).filter(|it| it.count() > 0));
    entries.sort_by_key(|entry| Reverse(entry.span().end()));
    let packs = || {
        entries.iter().flat_map(|it| {
            [it.layers()].into_iter().chain(it.time_copy()).map(|layers| (it.package(), layers))
        })
    };
    let indexes = packs().map(|(package, layers)| (package, layers.index()));
    let parts = packs()
        .flat_map(|(package, layers)| layers.parts().iter().map(move |&part| (package, part)));
    let mut seen = HashSet::new();
    let small = indexes
        .chain(parts)
        .filter(|(_, blob)| blob.size() <= MAX_HOT_BYTES && seen.insert(blob.digest()));
    small
        .take_while(|(_, blob)| room.checked_sub(blob.size()).map(|left| room = left).is_some())
        .collect()
}

/// The objects under `prefix`, and whether those are all.
async fn list(bucket: &Bucket, prefix: &str) -> Result<(Vec<Object>, bool)> {
    let mut objects = Vec::new();
    let mut cursor = None::<String>;
    loop {
        let call = cursor
            .into_iter()
            .fold(bucket.r2.list().prefix(prefix), |call, cursor| call.cursor(cursor));
        let page = bucket.allowance.spend(call.execute()).await?;
        objects.extend(page.objects().iter().map(|it| Object {
            key: it.key(),
            bytes: it.size(),
            uploaded: it.uploaded().as_millis(),
        }));
        cursor = page.cursor().filter(|_| page.truncated());
        if cursor.is_none() || objects.len() >= MAX_LISTED {
            return Ok((objects, cursor.is_none()));
        }
    }
}

async fn delete(bucket: &Bucket, objects: Vec<Object>) -> Result<()> {
    for batch in objects.chunks(BATCH) {
        bucket
            .allowance
            .spend(bucket.r2.delete_multiple(batch.iter().map(|it| &it.key[..]).collect()))
            .await?;
    }
    Ok(())
}
