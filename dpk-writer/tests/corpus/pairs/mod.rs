//! Ingests of months of addresses and CNAME records.

mod large;
mod ranges;

use dpk::manifest::{Kind, Manifest};
use dpk::root::{Entry, Mode};
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Blob, Dataset, ErrorKind, Result, Tag};
use dpk_fixtures::corpus::pairs::{fill, september};
use dpk_fixtures::corpus::remote::{Fault, Remote};
use dpk_fixtures::corpus::{
    assert_fails, audit, first_pack, ingest, new_folder_store, now, open, suffix_list,
};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_writer::{Change, Ingested, MemoryStore, NextRoot, roll_back};

fn add(store: &(impl WritableStore + Sync), source: &str, records: &[&str]) -> Result<Ingested> {
    fill(september(source), store, records)?.commit()
}

fn ipv4(store: &impl Store) -> Result<Vec<String>> {
    open(store)?.ip("0.0.0.0/0".parse()?).rows()?.map(|row| Ok(row?.name.into())).collect()
}

#[test]
fn a_month_grows_is_replaced_and_rolls_back() -> Result<()> {
    let store = MemoryStore::default();
    let first = add(&store, "thc-rdns", &["a.com 1.0.0.1"])?.root;
    assert!(!add(&store, "thc-rdns", &["a.com 1.0.0.1"])?.changed);
    let grown = add(&store, "mine", &["b.com 1.0.0.0"])?;
    assert_eq!(grown.packs[0].tag.as_str(), "rev-pairs-m-202609-r2");
    assert_eq!(grown.packs[0].change, Change::Merged(1));
    assert_eq!(ipv4(&store)?, ["b.com", "a.com"]);
    audit(&store)?;

    fill(september("mine").replace(true), &store, &["c.com 1.0.0.1"])?.commit()?;
    let meta = open(&store)?.ip("1.0.0.1".parse()?).rows()?.meta();
    assert_eq!(ipv4(&store)?, ["c.com"]);
    assert_eq!(meta.sources_used, ["mine".parse()?]);
    roll_back(&store, first, now())?;
    add(&store, "mine", &["b.com 1.0.0.0"])?;
    assert_eq!(ipv4(&store)?, ["b.com", "a.com"]);
    audit(&store)
}

#[test]
fn a_name_that_became_a_suffix_leaves_its_month() -> Result<()> {
    let store = MemoryStore::default();
    add(&store, "mine", &["shop.com 1.0.0.1", "z.com 1.0.0.3", "a.com shop.com"])?;
    let builder = september("mine").suffix_list(suffix_list("shop.com"));
    fill(builder, &store, &["b.com 1.0.0.2", "b.com c.com"])?.commit()?;
    assert_eq!(ipv4(&store)?, ["b.com", "z.com"]);
    audit(&store)
}

#[test]
fn two_ingests_of_one_month_at_once_both_land() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    for round in 0..5 {
        let records = ["a", "b"].map(|label| format!("{label}{round}.com 1.0.0.{round}"));
        std::thread::scope(|scope| {
            for record in &records {
                scope.spawn(|| add(&store, "mine", &[record]).unwrap());
            }
        });
    }
    assert_eq!(ipv4(&store)?.len(), 10);
    audit(&store)
}

#[test]
fn a_failure_at_any_write_changes_nothing_or_all() -> Result<()> {
    let records = ["b.com 1.0.0.2", "b.com a.com"];
    for fault in (0..).flat_map(|number| [Fault::Refuses(number), Fault::LosesReply(number)]) {
        let store = MemoryStore::default();
        add(&store, "mine", &["a.com 1.0.0.1"])?;
        if add(&Remote::new(&store, fault), "mine", &records).is_ok() {
            break;
        }
        assert_eq!(open(&store)?.snapshot().root().all_entries().count(), ipv4(&store)?.len());
        add(&store, "mine", &records)?;
        assert_eq!(ipv4(&store)?, ["a.com", "b.com"]);
        audit(&store)?;
    }
    Ok(())
}

/// Returns a corpus whose one segment says that another writer made it.
async fn corpus_of_another_writer() -> Result<MemoryStore> {
    let own = MemoryStore::default();
    let store = MemoryStore::default();
    ingest(&own, "whoisds", 4, &["a.com"])?;
    let (old, manifest) = first_pack(&own, Dataset::Domains)?;
    let writer = store.writer().await?;
    let copy = Manifest::builder(Kind::Segment, manifest.created()?).pack_layers(old.layers());
    let copy = manifest.annotations().fold(copy, |copy, (key, value)| copy.annotation(key, value));
    let copy = copy.annotation("writer", "node v26.7.0").build()?;
    for (_, blob) in old.layers().iter() {
        writer
            .put_blob(
                Package::Obs,
                blob,
                std::sync::Arc::new(own.read(Package::Obs, blob, 0..blob.size()).await?),
            )
            .await?;
    }
    writer.put_manifest(Package::Obs, old.tag(), copy.to_bytes()).await?;
    let pack = Pack::open(StoredPack::of_entry(&store, &old), Default::default()).await?;
    let (dataset, entry) =
        Entry::from_manifest(old.tag().clone(), copy.as_ref(), pack.head(), None)?;
    let (_, live) = fetch::root(&own, Tag::latest().into(), Mode::Writer).await?.unwrap();
    let root = NextRoot::first(live.root().psl())
        .registry(live.registry().clone())
        .add(dataset, entry)
        .build(now())?
        .unwrap();
    for layer in root.layers() {
        writer.put_blob(Package::Root, Blob::of(layer), std::sync::Arc::new(layer.clone())).await?;
    }
    writer.put_manifest(Package::Root, &Tag::root(now()), root.manifest().to_bytes()).await?;
    writer.move_tag(Package::Root, &Tag::latest(), None, root.manifest().digest()).await?;
    drop(writer);
    Ok(store)
}

#[test]
fn the_first_pairs_in_another_writers_corpus_need_consent() -> Result<()> {
    let store = wait(corpus_of_another_writer())?;
    ingest(&store, "local", 4, &["b.com"])?;
    assert_fails(
        add(&store, "mine", &["a.com 1.0.0.1"]),
        ErrorKind::Unsupported,
        "allow the extension",
    );
    fill(september("mine").allow_extension(true), &store, &["a.com 1.0.0.1"])?.commit()?;
    assert!(add(&store, "mine", &["a.com b.com"])?.changed);
    Ok(())
}
