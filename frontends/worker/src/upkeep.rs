//! The scheduled event, which copies the newest packs into R2 and keeps the bucket under its cap.

use std::cmp::Reverse;
use std::collections::HashSet;

use dpk::root::Root;
use dpk::store::{Package, Store};
use dpk::{Blob, Result};
use dpk_reader::Corpus;
use worker::Env;

use crate::bucket::{BLOCK_PREFIX, Bucket, HOT_PREFIX, MAX_HOT_BYTES, Object, USAGE_KEY, hot_key};
use crate::io_error;
use crate::isolate::Isolate;
use crate::subrequests::SubrequestBudget;

/// The share of the cap that whole blobs may take, in tenths.
const HOT_TENTHS: u64 = 3;
/// The share that blocks are cut down to. The last tenth stays free for what requests add before
/// the next event.
const BLOCK_TENTHS: u64 = 6;
/// This is enough to copy one more blob, with retries, and still write the usage.
const RESERVED_SUBREQUESTS: usize = 20;

/// A blob that should be in the bucket whole.
#[derive(Clone, Copy)]
struct HotBlob {
    package: Package,
    blob: Blob,
}

/// What [`evict_blocks`] did.
struct Eviction {
    kept_bytes: u64,
    deleted: usize,
    /// Whether there were more blocks than one listing holds.
    has_unlisted: bool,
}

/// What [`copy_blobs`] has done, also if it then failed.
#[derive(Default)]
struct Copied {
    blobs: usize,
    bytes: u64,
}

/// Runs the event, and returns a line for the log.
pub(crate) async fn run(env: &Env) -> Result<String> {
    let isolate = Isolate::get(env).map_err(io_error)?;
    let budget = SubrequestBudget::new(isolate.max_subrequests);
    let Some(bucket) = Bucket::from_env(env, &budget) else {
        return Ok("no bucket is bound".into());
    };
    let cap = isolate.max_r2_bytes;
    // An error here is returned only at the end, because the cap must hold even while the registry
    // is down.
    let corpus = Corpus::open(isolate.registry(&budget)).await;

    let mut hot = bucket.list(HOT_PREFIX).await?.objects;
    let mut wanted = Vec::new();
    if let Ok(corpus) = &corpus {
        wanted = choose_hot_blobs(corpus.snapshot().root(), cap * HOT_TENTHS / 10);
        let wanted_keys: HashSet<String> = wanted.iter().map(|hot| hot_key(hot.blob)).collect();
        let unwanted: Vec<Object> =
            hot.extract_if(.., |object| !wanted_keys.contains(&object.key)).collect();
        bucket.delete(&unwanted).await?;
    }
    let eviction = evict_blocks(&bucket, cap * BLOCK_TENTHS / 10).await?;

    let present: HashSet<&str> = hot.iter().map(|object| object.key.as_str()).collect();
    wanted.retain(|hot| !present.contains(hot_key(hot.blob).as_str()));
    let mut copied = Copied::default();
    let outcome = match corpus {
        Ok(corpus) => copy_blobs(corpus.store(), &wanted, &bucket, &budget, &mut copied).await,
        Err(error) => Err(error),
    };

    let used = total_bytes(&hot) + eviction.kept_bytes + copied.bytes;
    // While some blocks are uncounted, requests are told that the bucket is full.
    let usage = if eviction.has_unlisted { cap } else { used };
    bucket.put(USAGE_KEY, usage.to_string()).await?;
    isolate.r2_usage.set(None);
    outcome?;
    Ok(format!(
        "R2 holds {used} bytes; copied {} blobs, and deleted {} blocks",
        copied.blobs, eviction.deleted
    ))
}

/// Chooses the live packs' indexes and then their parts, newest first, for as long as they fit in
/// `room`.
fn choose_hot_blobs(root: &Root, mut room: u64) -> Vec<HotBlob> {
    let mut entries: Vec<_> =
        root.all_entries().map(|(_, entry)| entry).filter(|entry| entry.count() > 0).collect();
    entries.sort_by_key(|entry| Reverse(entry.span().end()));

    let mut indexes = Vec::new();
    let mut parts = Vec::new();
    for entry in entries {
        let package = entry.package();
        for layers in [entry.layers()].into_iter().chain(entry.time_copy()) {
            indexes.push(HotBlob { package, blob: layers.index() });
            parts.extend(layers.parts().iter().map(|&blob| HotBlob { package, blob }));
        }
    }

    let mut chosen = Vec::new();
    let mut seen = HashSet::new();
    for hot in indexes.into_iter().chain(parts) {
        let size = hot.blob.size();
        if size > MAX_HOT_BYTES || !seen.insert(hot.blob.digest()) {
            continue;
        }
        if size > room {
            break;
        }
        room -= size;
        chosen.push(hot);
    }
    chosen
}

/// Deletes all but the newest blocks that fit in `room`. If there are too many to list, all that
/// were listed are deleted.
async fn evict_blocks(bucket: &Bucket, room: u64) -> Result<Eviction> {
    let listing = bucket.list(BLOCK_PREFIX).await?;
    let room = if listing.is_complete { room } else { 0 };
    let mut blocks = listing.objects;
    blocks.sort_unstable_by_key(|block| Reverse(block.uploaded_millis));

    let mut kept = 0;
    let mut kept_bytes = 0;
    for block in &blocks {
        if kept_bytes + block.bytes > room {
            break;
        }
        kept += 1;
        kept_bytes += block.bytes;
    }
    let old = &blocks[kept..];
    bucket.delete(old).await?;
    Ok(Eviction { kept_bytes, deleted: old.len(), has_unlisted: !listing.is_complete })
}

/// Copies `blobs` into the bucket, for as long as the subrequests last.
async fn copy_blobs(
    store: &impl Store,
    blobs: &[HotBlob],
    bucket: &Bucket,
    budget: &SubrequestBudget,
    copied: &mut Copied,
) -> Result<()> {
    for &HotBlob { package, blob } in blobs {
        if budget.left() <= RESERVED_SUBREQUESTS {
            break;
        }
        // The store checks a blob that is read whole against its digest.
        let bytes = store.read(package, blob, 0..blob.size()).await?;
        bucket.put(&hot_key(blob), bytes).await?;
        copied.blobs += 1;
        copied.bytes += blob.size();
    }
    Ok(())
}

fn total_bytes(objects: &[Object]) -> u64 {
    objects.iter().map(|object| object.bytes).sum()
}
