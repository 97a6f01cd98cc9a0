//! Applies additions and replacements to the packs of the live root.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::root::{Entry, Root};
use dpk::{Dataset, Digest, Error, Result, RootFault};

/// A pack that is to become live.
#[derive(Clone, Debug)]
pub(super) struct NewPack {
    pub(super) dataset: Dataset,
    pub(super) entry: Entry,
    /// The manifests of the packs that it replaces, or `None` if it is an addition.
    pub(super) replaces: Option<Vec<Digest>>,
}

impl NewPack {
    /// Whether `packs` have this pack already. In a rerun, a pack that it may have been merged into
    /// counts too.
    fn is_already_in(&self, packs: &[Entry], live: &Root, is_rerun: bool) -> bool {
        let manifest = self.entry.manifest();
        if packs.iter().any(|pack| pack.manifest() == manifest) {
            return true;
        }
        // A withdrawn pack must not be passed over in silence. The root's own rules will refuse it.
        is_rerun
            && !live.is_withdrawn(manifest)
            && packs.iter().any(|pack| supersedes(pack, &self.entry))
    }
}

/// Whether `larger` is of a higher tier than `smaller`, and covers its time and its sources.
fn supersedes(larger: &Entry, smaller: &Entry) -> bool {
    larger.tier() > smaller.tier()
        && larger.span().covers(smaller.span())
        && smaller.sources().iter().all(|source| larger.sources().contains(source))
}

/// The packs of the next root, before they are checked against its rules.
pub(super) struct LiveSet<'a> {
    /// The packs that carry over, by manifest.
    kept: BTreeMap<Digest, (Dataset, &'a Entry)>,
    added: Vec<(Dataset, &'a Entry)>,
    /// Whether the packs of some dataset were rearranged. Holes that a tier pack had closed may then be
    /// open again.
    pub(super) is_rearranged: bool,
}

impl<'a> LiveSet<'a> {
    /// Starts from the packs of `live`, or for a dataset that is `rearranged` from those, and applies
    /// `new_packs` to them.
    pub(super) fn after(
        live: Option<&'a Root>,
        rearranged: &'a BTreeMap<Dataset, Vec<Entry>>,
        new_packs: &'a [NewPack],
        is_rerun: bool,
    ) -> Result<Self> {
        let mut kept = BTreeMap::new();
        for (dataset, entry) in live.into_iter().flat_map(Root::all_entries) {
            if !rearranged.contains_key(&dataset) {
                kept.insert(entry.manifest(), (dataset, entry));
            }
        }
        for (&dataset, entries) in rearranged {
            for entry in entries {
                kept.insert(entry.manifest(), (dataset, entry));
            }
        }

        let mut set = Self { kept, added: Vec::new(), is_rearranged: !rearranged.is_empty() };
        for pack in new_packs {
            if let Some(live) = live {
                let existing = match rearranged.get(&pack.dataset) {
                    Some(entries) => entries.as_slice(),
                    None => live.entries(pack.dataset),
                };
                if pack.is_already_in(existing, live, is_rerun) {
                    continue;
                }
            }
            if let Some(replaced) = &pack.replaces {
                set.remove_replaced(replaced, pack)
                    .map_err(|error| error.context(pack.entry.tag()))?;
            }
            set.added.push((pack.dataset, &pack.entry));
        }
        Ok(set)
    }

    /// Removes the packs with these `manifests`, and checks that `replacement` can stand for each.
    fn remove_replaced(&mut self, manifests: &[Digest], replacement: &NewPack) -> Result<()> {
        if manifests.is_empty() {
            return Err(Error::new(RootFault::Replace, "it is a replacement that names no pack"));
        }
        let dataset = replacement.dataset;
        for manifest in manifests {
            match self.kept.remove(manifest) {
                Some((old_dataset, old)) if old_dataset == dataset => {
                    check_replacement(old, &replacement.entry)?;
                }
                _ => {
                    let cause =
                        format_args!("{manifest} is not live in {dataset}, or is replaced twice");
                    return Err(Error::new(RootFault::Replace, cause));
                }
            }
        }
        Ok(())
    }

    /// Every pack, in no particular order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Dataset, &'a Entry)> {
        self.kept.values().chain(&self.added).copied()
    }

    /// The packs of `dataset`, in no particular order.
    pub(super) fn in_dataset(&self, dataset: Dataset) -> impl Iterator<Item = &'a Entry> {
        self.iter()
            .filter_map(move |(own_dataset, entry)| (own_dataset == dataset).then_some(entry))
    }

    /// The packs that the live root does not have.
    pub(super) fn added(&self) -> impl Iterator<Item = &'a Entry> {
        self.added.iter().map(|(_, entry)| *entry)
    }
}

/// Checks that `new` covers the time and the sources of `old`.
fn check_replacement(old: &Entry, new: &Entry) -> Result<()> {
    let tag = old.tag();
    if !new.span().covers(old.span()) {
        let cause = format_args!("it replaces {tag}, but does not cover {}", old.span());
        return Err(Error::new(RootFault::Replace, cause));
    }
    if let Some(lost) = old.sources().iter().find(|id| !new.sources().contains(id)) {
        let cause = format_args!("it replaces {tag}, but lacks its source {lost}");
        return Err(Error::new(RootFault::Replace, cause));
    }
    Ok(())
}
