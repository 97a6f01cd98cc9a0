//! A damaged store gives an error or the right answer.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use dpk::store::{Package, Reference, Store};
use dpk::{Blob, Bytes, Dataset, Digest, Result, Tag};
use dpk_fixtures::corpus::{
    audit, builder, files, first_pack, hosts, ingest, name, new_folder_store, open, prepare,
    suffix_list,
};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use dpk_writer::{FolderStore, MemoryStore};

/// Returns a separate result for each query, so that one's error does not hide another's wrong
/// answer.
fn answers(store: impl Store) -> Result<[Result<String>; 3]> {
    let corpus = open(store)?;
    let www = name("www.example.com");
    let rows =
        corpus.names_under(&name("com")).rows().and_then(Iterator::collect::<Result<Vec<_>>>);
    Ok([
        rows.map(|rows| format!("{rows:?}")),
        corpus.name(&www).map(|answer| format!("{answer:?}")),
        corpus.domain(&www).map(|answer| format!("{answer:?}")),
    ])
}

#[track_caller]
fn assert_right_or_error(store: impl Store, right: &[Result<String>; 3], what: &str) {
    for (answer, right) in answers(store).into_iter().flatten().zip(right) {
        assert!(answer.is_err() || answer == *right, "{what}: {answer:?}");
    }
}

/// Returns the hashes of the manifests and layers that the live root leads to.
fn live_blobs(store: &FolderStore) -> Result<BTreeSet<String>> {
    let root = open(store)?.snapshot().root().clone();
    let entries = root.datasets().flat_map(|dataset| root.entries(dataset));
    let packs = entries.map(|entry| (Package::Obs, entry.tag().clone()));
    let mut blobs = BTreeSet::new();
    for (package, tag) in
        packs.chain([(Package::Root, Tag::latest()), (Package::Ref, Tag::psl(root.psl()))])
    {
        let manifest = wait(fetch::manifest(store, package, tag.into()))?.unwrap();
        let layers = manifest.layers().iter().map(|layer| layer.blob().digest());
        blobs.extend(layers.chain([manifest.digest()]).map(|digest| digest.sha256().to_string()));
    }
    Ok(blobs)
}

#[test]
fn a_flipped_cut_or_missing_file_is_an_error_or_harmless_and_an_audit_finds_it() -> Result<()> {
    let (_scratch, store) = new_folder_store()?;
    ingest(&store, "thc-ct", 1, &["www.example.com", "*.example.com", "example.org"])?;
    let right = answers(&store)?;
    let live = live_blobs(&store)?;
    assert!(right.iter().all(Result::is_ok));
    assert!(live.len() == 13);
    audit(&store)?;

    for (path, bytes) in files(store.path()) {
        let is_live = live.contains(path.file_name().unwrap().to_str().unwrap());
        let check = |what: &str| {
            let what = format!("{}, {what}", path.display());
            assert_right_or_error(&store, &right, &what);
            assert!(!is_live || audit(&store).is_err(), "{what}: the audit passed");
        };
        // Queries read packs by range, with no digest to check, so every byte of a pack is tried.
        // For other files a sample is enough.
        let step = if bytes.starts_with(b"DPK") { 1 } else { 1 + bytes.len() / 12 };
        for at in (0..bytes.len()).step_by(step) {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            fs::write(&path, flipped)?;
            check(&format!("byte {at} flipped"));
            if at % 16 == 0 || step > 1 || at + 1 == bytes.len() {
                fs::write(&path, &bytes[..at])?;
                check(&format!("cut at {at}"));
            }
        }
        fs::remove_file(&path)?;
        check("missing");
        fs::write(&path, bytes)?;
    }
    Ok(())
}

/// A store that checks nothing, and changes what it gives for one digest.
struct Garbling<'a> {
    inner: &'a MemoryStore,
    digest: Digest,
    /// Changes the bytes of a read. Its second argument is the offset of the first byte.
    garble: &'a dyn Fn(&mut Vec<u8>, u64),
}

impl Garbling<'_> {
    fn pass(&self, digest: Digest, bytes: Bytes, start: u64) -> Bytes {
        let mut bytes = bytes.to_vec();
        if digest == self.digest {
            (self.garble)(&mut bytes, start);
        }
        bytes.into()
    }
}

impl Store for Garbling<'_> {
    async fn manifest(&self, package: Package, reference: &Reference) -> Result<Option<Bytes>> {
        let bytes = self.inner.manifest(package, reference).await?;
        Ok(bytes.map(|bytes| self.pass(Digest::of(&bytes), bytes, 0)))
    }

    async fn read(&self, package: Package, blob: Blob, range: Range<u64>) -> Result<Bytes> {
        let bytes = self.inner.read(package, blob, range.clone()).await?;
        Ok(self.pass(blob.digest(), bytes, range.start))
    }

    async fn tags(&self, package: Package) -> Result<Vec<String>> {
        self.inner.tags(package).await
    }
}

#[test]
fn the_reader_trusts_no_store_to_have_checked_a_digest() -> Result<()> {
    let inner = &MemoryStore::default();
    ingest(inner, "thc-ct", 1, &["www.example.com"])?;
    let corpus = open(inner)?;
    let (entry, manifest) = first_pack(inner, Dataset::Names)?;
    let layers = corpus.snapshot().layers().iter().map(|layer| Digest::of(layer));
    let raw = manifest.layer("raw").unwrap().blob().digest();
    // Each of these blobs stays well-formed with a space after it, so only its digest can tell.
    for digest in layers.chain([suffix_list("").sha256().into(), entry.manifest(), raw]) {
        let store = Garbling { inner, digest, garble: &|bytes, _| bytes.push(b' ') };
        assert!(audit(store).is_err(), "{digest}");
    }
    Ok(())
}

#[test]
fn a_bad_block_ends_the_rows_with_an_error_and_leaves_a_cursor_to_it() -> Result<()> {
    let inner = &MemoryStore::default();
    let hosts = hosts(5000);
    ingest(inner, "local", 1, &hosts)?;
    let part = first_pack(inner, Dataset::Names)?.0.layers().parts()[0];
    let garble = |bytes: &mut Vec<u8>, start: u64| {
        for byte in bytes.iter_mut().skip((part.size() - 9 - start) as usize) {
            *byte = !*byte;
        }
    };
    let corpus = open(Garbling { inner, digest: part.digest(), garble: &garble })?;
    let mut rows = corpus.subdomains(&name("example.com")).rows()?;
    assert_eq!(rows.by_ref().take_while(Result::is_ok).count(), 4096);
    assert!(rows.next().is_none());

    let rest = open(inner)?
        .subdomains(&name("example.com"))
        .rows_from(&rows.meta().next_cursor.unwrap())?;
    assert_eq!(Vec::from_iter(rest.map(|host| String::from(host.unwrap().name))), hosts[4096..]);
    Ok(())
}

#[test]
fn an_audit_checks_the_suffix_list_of_each_pack() -> Result<()> {
    let inner = &MemoryStore::default();
    ingest(inner, "local", 1, &["a.com"])?;
    prepare(builder("local").suffix_list(suffix_list("b.com")), inner, 2, &["a.com"])?.commit()?;
    audit(inner)?;
    for rules in ["", "b.com"] {
        let digest = suffix_list(rules).sha256().into();
        assert!(audit(Garbling { inner, digest, garble: &|bytes, _| bytes.push(b' ') }).is_err());
    }
    Ok(())
}
