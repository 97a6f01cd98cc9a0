//! The ledger filter and its delta.

use dpk::ledger::{Delta, Filter};
use dpk::{ErrorKind, Result, Timestamp};

use crate::random::Random;

/// What the TypeScript implementation writes for `com.example`, and for `com.fresh-synthetic` on it.
const FILTER: &str = "444c42460101070040000000010000000000000080308a0100000000120847403a54dabe\
    0000000000000400000000000000000404000000000000000004000000000000000004000000000000000004\
    000000000000000004000000";
const DELTA: &str =
    "444c4244010100000100000080308a0100000000120847408aea82ab09a2fe313e14d23806c522df";

fn filter_of(keys: &[impl AsRef<[u8]>]) -> Result<Filter> {
    let mut filter = Filter::new(keys.len() as u64, "2026-10-27T00:00:00Z".parse()?)?;
    for key in keys {
        filter.insert(key.as_ref());
    }
    Ok(filter)
}

#[test]
fn both_files_are_the_same_to_the_byte() -> Result<()> {
    let filter = filter_of(&["com.example"])?;
    let mut delta = Delta::new(&filter);
    delta.insert(b"com.fresh-synthetic");
    assert_eq!([hex::encode(filter.to_bytes()), hex::encode(delta.to_bytes())], [FILTER, DELTA]);
    assert_eq!(Filter::parse(&filter.to_bytes())?, filter);
    assert_eq!(Delta::parse(&delta.to_bytes(), &filter)?, delta);
    Ok(())
}

#[test]
fn the_hash_is_murmur3_at_every_length() -> Result<()> {
    let filter = filter_of(&["com.example"])?;
    let mut random = Random::new(1);
    for len in 0..80 {
        let key = random.several(len..=len, |random| random.bits() as u8);
        let mut delta = Delta::new(&filter);
        delta.insert(&key);
        let theirs = murmur3::murmur3_x86_128(&mut &key[..], 0).unwrap() as u64;
        assert!(delta.to_bytes().ends_with(&theirs.to_le_bytes()), "{len}");
    }
    Ok(())
}

#[test]
fn a_filter_forgets_no_key_and_mistakes_under_one_in_a_hundred() -> Result<()> {
    let keys = |label| Vec::from_iter((0..30_000).map(|number| format!("com.{label}{number}")));
    let filter = filter_of(&keys("old"))?;
    assert!(keys("old").iter().all(|key| filter.contains(key.as_bytes())));
    let mistakes = keys("new").iter().filter(|key| filter.contains(key.as_bytes())).count();
    assert!((180..300).contains(&mistakes), "{mistakes}");
    Ok(())
}

#[test]
fn a_delta_holds_only_with_its_filter_and_moves_on_to_the_next() -> Result<()> {
    let old = filter_of(&["com.a"])?;
    let new = filter_of(&["com.a", "com.b"])?;
    let mut delta = Delta::new(&old);
    assert!(delta.insert(b"com.b"));
    assert!(delta.insert(b"com.c"));
    assert!(
        Delta::parse(&delta.to_bytes(), &new).unwrap_err().to_string().contains("another filter")
    );

    let mut rebased = Delta::parse(&delta.rebased(&new).to_bytes(), &new)?;
    assert!(rebased.insert(b"com.b"));
    assert!(!rebased.insert(b"com.c"));
    Ok(())
}

#[test]
fn any_damage_is_refused() -> Result<()> {
    let [filter, delta] = [FILTER, DELTA].map(|text| hex::decode(text).unwrap());
    let damaged = |bytes: &[u8]| {
        let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 4], &bytes[at + 1..]].concat();
        Vec::from_iter((0..bytes.len()).flat_map(|at| [flipped(at), bytes[..at].into()]))
    };
    assert!(damaged(&filter).iter().all(|bytes| Filter::parse(bytes).is_err()));
    let filter = Filter::parse(&filter)?;
    assert!(damaged(&delta).iter().all(|bytes| Delta::parse(bytes, &filter).is_err()));
    assert_eq!(Filter::new(u64::MAX, Timestamp::EPOCH).unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}
