//! What every store must do. A new store joins with one line in a `conformance.rs`.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use dpk::manifest::{EMPTY_CONFIG, MEDIA_TYPE};
use dpk::store::{Content, Package, StoreWriter, WritableStore};
use dpk::{Blob, Bytes, Digest, ErrorKind, Result, Tag};
use pollster::block_on;
use serde_json::json;

use super::fixture::{kind, put_blob, put_manifest, sorted_tags, tag, tagged};

/// Returns the smallest manifest that a registry accepts, with `text` in an annotation.
fn note(text: &str) -> Bytes {
    let media_type = "application/vnd.oci.empty.v1+json";
    let digest = Digest::of(EMPTY_CONFIG);
    let empty = json!({"mediaType": media_type, "digest": digest, "size": EMPTY_CONFIG.len()});
    let manifest = json!({
        "schemaVersion": 2, "mediaType": MEDIA_TYPE, "config": empty, "layers": [empty],
        "annotations": {"note": text},
    });
    manifest.to_string().into()
}

async fn put_note(
    writer: &impl StoreWriter,
    package: Package,
    name: &str,
    text: &str,
) -> Result<Digest> {
    put_blob(writer, package, EMPTY_CONFIG).await?;
    put_manifest(writer, package, name, note(text)).await
}

/// Returns bytes in which a misplaced piece shows, since 251 divides no piece size.
fn pattern(len: usize) -> Bytes {
    (0..len).map(|at| (at % 251) as u8).collect()
}

pub(super) async fn a_new_store_is_empty(store: impl WritableStore) -> Result<()> {
    assert_eq!(tagged(&store, Package::Root, "latest").await?, None);
    assert_eq!(store.manifest(Package::Root, &Digest::of(b"{}").into()).await?, None);
    assert!(store.tags(Package::Root).await?.is_empty());
    assert_eq!(kind(store.read(Package::Obs, Blob::of(b"{}"), 0..2).await), ErrorKind::NotFound);
    Ok(())
}

pub(super) async fn blobs_are_read_by_range(store: impl WritableStore + Clone) -> Result<()> {
    let bytes = pattern(1_000_003);
    let blob = put_blob(&store.clone().writer().await?, Package::Obs, bytes.clone()).await?;
    for range in [0..1, 5..600_000, 1_000_002..1_000_003, 0..1_000_003] {
        let read = store.read(Package::Obs, blob, range.start as u64..range.end as u64).await?;
        assert!(read == bytes.slice(range.clone()), "{range:?}");
    }
    Ok(())
}

pub(super) async fn impossible_reads_fail(store: impl WritableStore) -> Result<()> {
    let blob = put_blob(&store.writer().await?, Package::Obs, "DPK1").await?;
    for range in [0..5, 4..u64::MAX, Range { start: 3, end: 2 }] {
        assert!(store.read(Package::Obs, blob, range).await.is_err());
    }
    let misjudged = Blob::new(blob.digest(), 3);
    assert_eq!(kind(store.read(Package::Obs, misjudged, 0..1).await), ErrorKind::Corrupt);
    Ok(())
}

pub(super) async fn packages_share_nothing(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let blob = put_blob(&writer, Package::Obs, "DPK1").await?;
    let digest = put_note(&writer, Package::Obs, "a", "").await?;

    assert_eq!(kind(store.read(Package::Names, blob, 0..4).await), ErrorKind::NotFound);
    assert_eq!(store.manifest(Package::Names, &digest.into()).await?, None);
    assert_eq!(tagged(&store, Package::Names, "a").await?, None);
    Ok(())
}

pub(super) async fn content_must_be_the_blob(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let blob = Blob::of(b"DPK1");
    for content in ["DPK2", "DPK", "DPK1 ", ""] {
        let put = writer.put_blob(Package::Obs, blob, Arc::new(Bytes::from(content))).await;
        assert_eq!(kind(put), ErrorKind::Corrupt, "{content:?}");
    }
    let boundless = Blob::new(blob.digest(), u64::MAX);
    let put = writer.put_blob(Package::Obs, boundless, Arc::new(Bytes::from("DPK1"))).await;
    assert_eq!(kind(put), ErrorKind::Corrupt);
    assert_eq!(kind(store.read(Package::Obs, blob, 0..4).await), ErrorKind::NotFound);
    Ok(())
}

pub(super) async fn content_is_read_in_pieces_and_only_if_needed(
    store: impl WritableStore,
) -> Result<()> {
    #[derive(Debug)]
    struct Watched {
        bytes: Bytes,
        longest_read: AtomicU64,
    }
    impl Content for Watched {
        fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
            self.longest_read.fetch_max(range.end - range.start, Ordering::Relaxed);
            self.bytes.read_range(range)
        }
    }

    let writer = store.writer().await?;
    let content = Arc::new(Watched { bytes: pattern(3 << 20), longest_read: 0.into() });
    let blob = Blob::of(&content.bytes);
    for expected in [1..=1 << 20, 0..=0] {
        writer.put_blob(Package::Obs, blob, content.clone()).await?;
        assert!(expected.contains(&content.longest_read.swap(0, Ordering::Relaxed)));
    }
    Ok(())
}

pub(super) async fn manifests_are_found_by_tag_and_digest(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let digest = put_note(&writer, Package::Obs, "b", "").await?;
    put_note(&writer, Package::Obs, "a", "").await?;

    assert_eq!(store.manifest(Package::Obs, &tag("a").into()).await?, Some(note("")));
    assert_eq!(store.manifest(Package::Obs, &digest.into()).await?, Some(note("")));
    assert_eq!(sorted_tags(&store, Package::Obs).await?, ["a", "b"]);
    Ok(())
}

pub(super) async fn manifests_are_at_most_four_mebibytes(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let padding = " ".repeat((4 << 20) - note("").len());
    let largest = put_note(&writer, Package::Obs, "a", &padding).await?;
    assert_eq!(tagged(&store, Package::Obs, "a").await?, Some(largest));
    let put = put_note(&writer, Package::Obs, "b", &(padding + " ")).await;
    assert_eq!(kind(put), ErrorKind::Limit);
    Ok(())
}

pub(super) async fn tags_are_written_once(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let first = put_note(&writer, Package::Obs, "a", "1").await?;
    put_note(&writer, Package::Obs, "a", "1").await?;

    assert_eq!(kind(put_note(&writer, Package::Obs, "a", "2").await), ErrorKind::Conflict);
    assert_eq!(tagged(&store, Package::Obs, "a").await?, Some(first));
    assert_eq!(store.manifest(Package::Obs, &Digest::of(&note("2")).into()).await?, None);
    Ok(())
}

pub(super) async fn a_tag_moves_only_from_where_it_is(store: impl WritableStore) -> Result<()> {
    let writer = store.writer().await?;
    let latest = Tag::latest();
    for package in [Package::Root, Package::State] {
        let a = put_note(&writer, package, "a", "1").await?;
        let b = put_note(&writer, package, "b", "2").await?;
        let move_latest = |from, to| writer.move_tag(package, &latest, from, to);

        assert_eq!(kind(move_latest(Some(a), b).await), ErrorKind::Conflict);
        move_latest(None, a).await?;
        assert_eq!(kind(move_latest(None, b).await), ErrorKind::Conflict);
        assert_eq!(kind(move_latest(Some(b), b).await), ErrorKind::Conflict);
        assert_eq!(kind(move_latest(Some(a), Digest::of(&note("3"))).await), ErrorKind::NotFound);
        assert_eq!(kind(put_note(&writer, package, "latest", "2").await), ErrorKind::Conflict);
        assert_eq!(tagged(&store, package, "latest").await?, Some(a));

        move_latest(Some(a), b).await?;
        assert_eq!(tagged(&store, package, "latest").await?, Some(b));
        assert_eq!(sorted_tags(&store, package).await?, ["a", "b", "latest"]);
    }
    Ok(())
}

pub(super) async fn writers_take_turns(store: impl WritableStore + Sync) -> Result<()> {
    // Two of these at once would choose the same tag, and one would lose the move.
    let append = async |author: u8| {
        let writer = store.writer().await?;
        let from = tagged(&store, Package::State, "latest").await?;
        let name = format!("n{}", store.tags(Package::State).await?.len());
        let to = put_note(&writer, Package::State, &name, &format!("{author} {name}")).await?;
        writer.move_tag(Package::State, &Tag::latest(), from, to).await
    };
    thread::scope(|scope| {
        for author in 0..4 {
            scope.spawn(move || (0..5).try_for_each(|_| block_on(append(author))).unwrap());
        }
    });
    assert_eq!(store.tags(Package::State).await?.len(), 4 * 5 + 1);
    Ok(())
}

pub(super) async fn one_of_many_threads_gets_a_tag(
    store: impl WritableStore<Writer: Sync>,
) -> Result<()> {
    let writer = &store.writer().await?;
    let winners: Vec<_> = thread::scope(|scope| {
        let racers = [1, 2, 3, 4].map(|n| {
            scope.spawn(move || block_on(put_note(writer, Package::Obs, "a", &n.to_string())))
        });
        racers.into_iter().flat_map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(winners, [tagged(&store, Package::Obs, "a").await?.unwrap()]);
    Ok(())
}

pub(super) async fn every_call(store: impl WritableStore) -> Result<Bytes> {
    let writer = store.writer().await?;
    let blob = put_blob(&writer, Package::Obs, "DPK1").await?;
    let digest = put_note(&writer, Package::Obs, "a", "").await?;
    writer.move_tag(Package::Obs, &Tag::latest(), None, digest).await?;
    store.manifest(Package::Obs, &digest.into()).await?;
    store.tags(Package::Obs).await?;
    store.read(Package::Obs, blob, 0..4).await
}

/// Runs every case on a store from `$new`, which also gives what must live as long as the store.
macro_rules! contract {
    ($(#[$attribute:meta])? $module:ident, $new:expr) => {
        contract! {
            @each { #[test] $(#[$attribute])? } $module, $new,
            a_new_store_is_empty
            blobs_are_read_by_range
            impossible_reads_fail
            packages_share_nothing
            content_must_be_the_blob
            content_is_read_in_pieces_and_only_if_needed
            manifests_are_found_by_tag_and_digest
            manifests_are_at_most_four_mebibytes
            tags_are_written_once
            a_tag_moves_only_from_where_it_is
            writers_take_turns
            one_of_many_threads_gets_a_tag
        }
    };
    (@each $attributes:tt $module:ident, $new:expr, $($case:ident)+) => {
        mod $module {
            $(contract! { @one $attributes $case, $new, super::contract::$case })+

            contract! { @one $attributes futures_are_send, $new, async |store| {
                let calls = super::contract::every_call(store);
                assert_eq!(std::thread::spawn(|| pollster::block_on(calls)).join().unwrap()?, "DPK1");
                Ok(())
            }}
        }
    };
    (@one { $($attributes:tt)+ } $case:ident, $new:expr, $run:expr) => {
        $($attributes)+
        fn $case() -> dpk::Result<()> {
            let (_home, store) = $new;
            pollster::block_on($run(store))
        }
    };
}
