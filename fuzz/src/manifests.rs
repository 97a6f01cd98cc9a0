//! Manifests, and the JSON layers that they list beside a pack.

use std::hint::black_box;

use dpk::dump::{Dump, DumpKind, Listing};
use dpk::feed::{Facts, Summary};
use dpk::manifest::Manifest;
use dpk::root::{Entry, Mode, Snapshot};
use dpk::{Sha256, Tag};

use crate::fixtures;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    fixtures::stored(b"{")
}

pub(crate) fn check(input: &[u8]) -> bool {
    if let Ok(facts) = Facts::parse(input) {
        assert_eq!(Facts::parse(&facts.to_bytes()).unwrap(), facts);
    }
    if let Ok(mut summary) = Summary::parse(input) {
        assert_eq!(Summary::parse(&summary.to_bytes(fixtures::now().day())).unwrap(), summary);
        summary.merge(summary.clone());
        black_box(summary.rows());
    }
    if let Ok(listing) = Listing::parse(input) {
        assert_eq!(Listing::parse(&listing.to_bytes()).unwrap().dumps, listing.dumps);
    }
    black_box([Mode::Reader, Mode::Writer].map(|mode| Snapshot::layers_of(input, mode).ok()));
    black_box(Entry::parse(input, dpk::Dataset::Names).ok());

    let Ok(it) = Manifest::parse(input) else { return false };
    assert_eq!((it.digest(), &it.to_bytes()[..]), (Sha256::of(input).into(), input));
    assert!(it.is_present_as(&it, None));
    black_box((
        it.created().ok(),
        it.dataset().ok(),
        it.tier().ok(),
        it.span().ok(),
        it.root_seq().ok(),
    ));
    black_box((
        it.count().ok(),
        it.bytes().ok(),
        it.identity().ok(),
        it.psl().ok(),
        it.sources().ok(),
    ));
    black_box((
        it.is_quarantined().ok(),
        it.time_copy_layers().ok(),
        it.pack_layers().map(|it| it.bytes()).ok(),
    ));
    for &kind in DumpKind::ALL {
        black_box(Dump::from_manifest(kind, Tag::latest(), &it).ok());
    }
    true
}
