//! The rules that hold between a root and the one before it.

use core::fmt::Display;

use dpk::root::{Mode, Root, Snapshot};
use dpk::source::Registry;
use dpk::{Error, ErrorKind, Result, RootFault, Timestamp};

/// A reader passes over what it does not know, and the next root would then lose it.
pub(super) fn check_mode(snapshot: &Snapshot) -> Result<()> {
    if snapshot.mode() == Mode::Writer {
        return Ok(());
    }
    let seq = snapshot.root().seq();
    let message = format_args!("root {seq} must be read in writer mode to be built on");
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

pub(super) fn check_created(live: &Root, created: Timestamp) -> Result<()> {
    if created > live.created() {
        return Ok(());
    }
    let message =
        format_args!("created: {created} is not after the live root's {}", live.created());
    Err(Error::new(RootFault::Time, message))
}

/// Only a rollback may shrink a corpus. Additions and sound replacements cannot, so this only
/// backs them up. `as_of` is the latest `through`, and needs no check of its own.
pub(super) fn check_forward(live: &Root, next: &Root) -> Result<()> {
    let stale = |what: &dyn Display| Err(Error::new(RootFault::Stale, what));
    if next.seq() <= live.seq() {
        return stale(&format_args!("root_seq would not rise above {}", live.seq()));
    }
    for (source, through) in live.through() {
        if next.through().get(source).is_none_or(|next| next < through) {
            return stale(&format_args!("{source} would no longer reach {through}"));
        }
    }
    for dataset in live.datasets() {
        let since = next.corpus_since(dataset);
        if since.is_none() || since > live.corpus_since(dataset) {
            return stale(&format_args!("{dataset} would lose its earliest pack"));
        }
    }
    Ok(())
}

/// Stored records name a source by its bit and count time in its unit, so neither may change.
pub(super) fn check_registry(live: &Registry, next: &Registry) -> Result<()> {
    let refuse = |change: &dyn Display| Err(Error::new(RootFault::Sources, change));
    for old in live.iter() {
        let id = old.id();
        if let Some(new) = next.get(id.as_str())
            && (new.bit(), new.precision()) != (old.bit(), old.precision())
        {
            return refuse(&format_args!("the source {id} would change its bit or its precision"));
        }
        if let Some(heir) = old.bit().and_then(|bit| next.by_bit(bit))
            && heir.id() != id
        {
            return refuse(&format_args!("the bit of the source {id} would pass to {}", heir.id()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use dpk::root::Entry;
    use dpk::{Dataset, Day, Digest};

    use super::*;

    /// A synthetic root after number `seq`, with a segment for each dataset and day.
    fn root(seq: u64, segments: &[(Dataset, i64)]) -> Root {
        let entries = segments.iter().map(|&(dataset, day)| {
            let digest = Digest::of(&[dataset.id(), day as u8]);
            let blob = serde_json::json!({"digest": digest, "size": 1});
            let entry = serde_json::json!({
                "repo": "pkgforge-dev/domains.pkgforge.dev/obs", "tag": "a", "tier": "seg",
                "span": Day::from_number(day).unwrap().span(), "manifest": digest,
                "pack": {"sha256": digest.sha256(), "bytes": 2}, "idx": blob, "parts": [blob],
                "count": 0, "key_min": null, "key_max": null, "sources": ["a"],
                "psl": digest.sha256(),
            });
            (dataset, Entry::parse(entry.to_string().as_bytes(), dataset).unwrap())
        });
        let any = Digest::of(b"synthetic");
        Root::builder(Timestamp::EPOCH, any.sha256())
            .after(seq, any)
            .entries(entries)
            .build()
            .unwrap()
    }

    #[test]
    fn a_root_that_shrinks_the_corpus_is_stale() {
        let all = [(Dataset::Domains, 1), (Dataset::Names, 1), (Dataset::Names, 2)];
        let live = root(1, &all);
        assert_eq!(check_forward(&live, &root(2, &all)), Ok(()));
        for (next, says) in [
            (root(1, &all), "root_seq"),
            (root(2, &[]), "no longer reach"),
            (root(2, &all[..2]), "no longer reach"),
            (root(2, &all[1..]), "domains would lose"),
            (root(2, &[all[0], all[2]]), "names would lose"),
        ] {
            let error = check_forward(&live, &next).unwrap_err();
            assert_eq!(error.kind(), RootFault::Stale.into());
            assert!(error.to_string().contains(says), "{error}");
        }
    }
}
