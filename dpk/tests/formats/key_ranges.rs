//! A `KeyRange` holds what the standard library's bounds do.

use std::ops::{Bound, RangeBounds};

use dpk::{KeyRange, Name};

/// Returns every string of up to `len` of these bytes, sorted.
fn strings(bytes: &[u8], len: usize) -> Vec<Vec<u8>> {
    let mut all = vec![Vec::new()];
    if len > 0 {
        let tails = strings(bytes, len - 1);
        for &byte in bytes {
            all.extend(tails.iter().map(|tail| [&[byte], &tail[..]].concat()));
        }
    }
    all
}

/// Returns each range with short bounds, and which of `keys` it should hold.
fn ranges(keys: &[Vec<u8>]) -> Vec<(KeyRange, Vec<&Vec<u8>>)> {
    let short = keys.iter().filter(|key| key.len() <= 2).cloned();
    let bounds = short.flat_map(|key| [Bound::Included(key.clone()), Bound::Excluded(key)]);
    let bounds = Vec::from_iter(bounds.chain([Bound::Unbounded]));
    let mut ranges = Vec::new();
    for start in &bounds {
        for end in &bounds {
            let pair = (start.clone(), end.clone());
            let inside = keys.iter().filter(|&key| pair.contains(key)).collect();
            ranges.push((KeyRange::new(pair), inside));
        }
    }
    ranges
}

#[test]
fn a_range_holds_what_its_bounds_do() {
    let keys = strings(b"\0a\xff", 3);
    for (range, inside) in ranges(&keys) {
        assert_eq!(Vec::from_iter(keys.iter().filter(|key| range.contains(key))), inside);
        if let (Some(first), Some(last)) = (inside.first(), inside.last()) {
            assert_eq!(range.start(), *first);
            assert!(keys.iter().all(|key| range.ends_before(key) == (key > *last)), "{range:?}");
        }
    }
}

#[test]
fn a_range_touches_bounds_that_share_a_key_with_it() {
    let keys = strings(b"\0\xff", 3);
    for (range, inside) in ranges(&keys) {
        for (at, min) in keys.iter().enumerate() {
            for max in &keys[at..] {
                let expected = inside.iter().any(|key| (min..=max).contains(key));
                assert_eq!(range.touches(min, max), expected, "{range:?} {min:?} {max:?}");
            }
        }
    }
}

#[test]
fn starting_at_a_key_never_widens_a_range() {
    let keys = strings(b"\0\xff", 3);
    for (range, inside) in ranges(&keys) {
        for start in &keys {
            let rest = range.clone().starting_at(start);
            let expected = inside.iter().copied().filter(|&key| key >= start);
            assert!(keys.iter().filter(|key| rest.contains(key)).eq(expected), "{rest:?}");
        }
    }
}

#[test]
fn a_name_and_its_descendants_leave_out_its_look_alikes() {
    let names = strings(b"-.0a", 5).into_iter().filter_map(|key| Name::from_key(&key).ok());
    let names = Vec::from_iter(names);
    for parent in names.iter().filter(|name| name.as_str().len() <= 3) {
        let itself = KeyRange::only(parent.key());
        let below = KeyRange::below(parent);
        for name in &names {
            let key = name.key();
            let descends = name.as_str().ends_with(&format!(".{parent}"));
            assert_eq!(itself.contains(&key), name == parent);
            assert_eq!(below.contains(&key), descends, "{name} below {parent}");
            assert!(KeyRange::all().contains(&key));
        }
    }
}
