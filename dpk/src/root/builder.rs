//! Putting a root together.

use alloc::collections::BTreeMap;

use super::{Derived, Entry, Gaps, Mode, Root, entry};
use crate::{Dataset, Digest, Error, Result, RootFault, Sha256, Timestamp, json};

/// Puts a [`Root`] together from its parts: it orders the entries, derives what follows from them
/// and checks the whole.
///
/// It knows nothing of the root before. To change a corpus, use `dpk_writer::NextRoot`, which
/// guards the step from one root to the next.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder(Root);

impl Builder {
    pub(super) fn new(created: Timestamp, psl: Sha256) -> Self {
        Self(Root {
            seq: 1,
            created,
            previous: None,
            psl,
            gaps: Gaps::new(),
            datasets: BTreeMap::new(),
            withdrawn: BTreeMap::new(),
            derived: Derived::default(),
        })
    }

    /// Makes the root the successor of root number `seq`, whose manifest is `previous`.
    pub fn after(mut self, seq: u64, previous: Digest) -> Self {
        self.0.seq = seq.saturating_add(1);
        self.0.previous = Some(previous);
        self
    }

    /// Adds live packs, in any order.
    pub fn entries(mut self, entries: impl IntoIterator<Item = (Dataset, Entry)>) -> Self {
        for (dataset, entry) in entries {
            self.0.datasets.entry(dataset).or_default().push(entry);
        }
        self
    }

    /// Sets the days that each source lacks.
    pub fn gaps(mut self, mut gaps: Gaps) -> Self {
        gaps.retain(|_, days| !days.is_empty());
        self.0.gaps = gaps;
        self
    }

    /// Adds withdrawn manifests, each with the time at which it was taken out.
    pub fn withdrawn(mut self, withdrawn: impl IntoIterator<Item = (Digest, Timestamp)>) -> Self {
        self.0.withdrawn.extend(withdrawn);
        self
    }

    /// Builds the root, which is valid in [`Mode::Writer`].
    ///
    /// # Errors
    ///
    /// The [`RootFault`] that [`Root::parse`] would give for it.
    pub fn build(self) -> Result<Root> {
        let mut root = self.0;
        for (&dataset, entries) in &mut root.datasets {
            entries.sort_by(|a, b| a.order().cmp(&b.order()));
            for (index, entry) in entries.iter().enumerate() {
                let label = entry::EntryLabel { dataset, index, tag: Some(entry.tag()) };
                entry.check(dataset, Mode::Writer).map_err(|error| error.context(label))?;
            }
        }
        root.check()?;
        if let Some(dataset) =
            root.datasets().find(|&dataset| root.counts(dataset).records() > json::MAX_WHOLE)
        {
            let message = format_args!("counts: {dataset} has more than 2^53 - 1 records");
            return Err(Error::new(RootFault::Derived, message));
        }
        root.derived = Derived::of(root.datasets.values().flatten());
        Ok(root)
    }
}
