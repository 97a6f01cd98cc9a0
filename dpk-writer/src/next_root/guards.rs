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

/// Only a rollback may shrink a corpus. Additions and sound replacements cannot, so this is the last
/// line of defence. `as_of` is the latest `through`, and needs no check of its own.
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
