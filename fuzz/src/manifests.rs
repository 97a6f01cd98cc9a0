//! Fuzzes the parsers of manifests, and of the JSON layers that they list beside a pack.

use std::hint::black_box;

use dpk::dump::{Dump, DumpKind, Listing};
use dpk::feed::{Facts, Summary};
use dpk::manifest::Manifest;
use dpk::root::{Collected, Entry, Mode, Snapshot};
use dpk::{Dataset, Digest, Tag};

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    fixtures::stored_files(b"{")
}

pub(crate) fn check(input: &[u8]) -> bool {
    check_layers(input);
    black_box(Snapshot::layers_of(input, Mode::Reader).ok());
    black_box(Snapshot::layers_of(input, Mode::Writer).ok());
    black_box(Entry::parse(input, Dataset::Names).ok());

    let Ok(manifest) = Manifest::parse(input) else { return false };
    assert_eq!(manifest.digest(), Digest::of(input));
    assert_eq!(manifest.to_bytes(), input);
    assert!(manifest.is_present_as(&manifest, None));
    call_accessors(&manifest);
    true
}

/// Checks that whatever parses as a JSON layer says the same once it has been written again.
fn check_layers(input: &[u8]) {
    if let Ok(facts) = Facts::parse(input) {
        assert_eq!(Facts::parse(&facts.to_bytes()).unwrap(), facts);
    }
    if let Ok(mut summary) = Summary::parse(input) {
        let written = summary.to_bytes(fixtures::now().day());
        assert_eq!(Summary::parse(&written).unwrap(), summary);
        // Adding up its counts must not overflow.
        summary.merge(summary.clone());
        black_box(summary.rows());
    }
    if let Ok(listing) = Listing::parse(input) {
        assert_eq!(Listing::parse(&listing.to_bytes()).unwrap().dumps, listing.dumps);
    }
    if let Ok(collected) = Collected::parse(input) {
        assert_eq!(Collected::parse(&collected.to_bytes()).unwrap().roots(), collected.roots());
    }
}

/// Annotations are parsed only when they are asked for. That may fail, but must not panic.
fn call_accessors(manifest: &Manifest) {
    black_box(manifest.created().ok());
    black_box(manifest.dataset().ok());
    black_box(manifest.tier().ok());
    black_box(manifest.span().ok());
    black_box(manifest.root_seq().ok());
    black_box(manifest.count().ok());
    black_box(manifest.bytes().ok());
    black_box(manifest.identity().ok());
    black_box(manifest.psl().ok());
    black_box(manifest.sources().ok());
    black_box(manifest.is_quarantined().ok());
    black_box(manifest.time_copy_layers().ok());
    black_box(manifest.pack_layers().map(|layers| layers.bytes()).ok());
    for &kind in DumpKind::ALL {
        black_box(Dump::from_manifest(kind, Tag::latest(), manifest).ok());
    }
}
