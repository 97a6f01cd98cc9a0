//! A full check of the live set.

use alloc::collections::{BTreeMap, btree_map};
use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroUsize;

use dpk::manifest::Manifest;
use dpk::pack::PackLayers;
use dpk::root::Entry;
use dpk::store::Store;
use dpk::{Dataset, Error, ErrorKind, Result, Sha256, SuffixList, Tag};

use super::Corpus;
use crate::pack::{Pack, StoredPack};
use crate::verify::{Check, Report, Verifier, separate_damage};
use crate::{Options, Progress, fetch};

/// A check of every byte that a root names, one pack at a time, from [`Corpus::audit`].
///
/// Beside the [`Verifier`]'s checks, each pack's manifest must be in the store and give the root's
/// entry (reported under `idx`), and its other layers, such as raw files, must match their digests
/// (under `sha256`).
#[must_use = "nothing is checked until a report is asked for"]
pub struct Audit<'a, S> {
    corpus: &'a Corpus<S>,
    /// The packs that are left to check. The next one is the last.
    entries: Vec<(Dataset, &'a Entry)>,
    suffix_lists: BTreeMap<Sha256, Result<SuffixList>>,
    threads: NonZeroUsize,
    progress: &'a (dyn Fn(Progress) + Sync),
    bytes_done: u64,
    bytes_left: u64,
}

/// The report on one live pack.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct PackReport {
    /// The pack's dataset.
    pub dataset: Dataset,
    /// Its tag.
    pub tag: Tag,
    /// The number of its records, as the root counts them.
    pub records: u64,
    /// The outcome of each check.
    #[serde(flatten)]
    pub report: Report,
}

impl<S: Store> Corpus<S> {
    /// Starts a full check of the live packs.
    ///
    /// ```
    /// # pollster::block_on(async {
    /// # use {dpk_reader::Corpus, ghcr_client::FolderStore};
    /// # let corpus = Corpus::open(FolderStore::new("tests/fixtures/corpus")).await?;
    /// let mut audit = corpus.audit();
    /// while let Some(pack) = audit.next().await? {
    ///     pack.report.ensure_sound()?;
    /// }
    /// # Ok::<(), dpk_reader::Error>(()) }).unwrap();
    /// ```
    pub fn audit(&self) -> Audit<'_, S> {
        let mut entries: Vec<_> = self.snapshot().root().all_entries().collect();
        entries.reverse();
        Audit {
            corpus: self,
            bytes_done: 0,
            bytes_left: bytes_of(&entries),
            entries,
            suffix_lists: BTreeMap::new(),
            threads: NonZeroUsize::MIN,
            progress: &drop,
        }
    }
}

impl<'a, S: Store> Audit<'a, S> {
    /// Checks these datasets alone, as in a mirror that has no others.
    ///
    /// # Errors
    ///
    /// [`MissingDataset`](ErrorKind::MissingDataset) if the corpus lacks one.
    pub fn datasets(mut self, datasets: &[Dataset]) -> Result<Self> {
        for &dataset in datasets {
            // Making a meta fails if the corpus lacks the dataset.
            self.corpus.meta(dataset)?;
        }
        self.entries.retain(|(dataset, _)| datasets.contains(dataset));
        self.bytes_left = bytes_of(&self.entries);
        Ok(self)
    }

    /// Decodes blocks on this many threads, for which the calling one waits.
    #[cfg(feature = "std")]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Calls `progress` now and then with the bytes checked, of all the packs together.
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Checks the next pack, unless all are checked.
    ///
    /// # Errors
    ///
    /// As [`Verifier::verify`]: damage and missing objects are in the report. A later call goes on
    /// with the pack after.
    pub async fn next(&mut self) -> Result<Option<PackReport>> {
        let Some((dataset, entry)) = self.entries.pop() else { return Ok(None) };
        let before = self.bytes_done;
        let bytes = bytes_of(&[(dataset, entry)]);
        let total = before.saturating_add(self.bytes_left);
        self.bytes_done = before.saturating_add(bytes);
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        let report_overall = self.progress;
        let progress = |in_pack: Progress| {
            report_overall(Progress::new(
                in_pack.stage,
                before.saturating_add(in_pack.done),
                total,
            ));
        };

        let corpus = self.corpus;
        let store = &self.corpus.handle.store;
        if let btree_map::Entry::Vacant(slot) = self.suffix_lists.entry(entry.psl()) {
            slot.insert(separate_damage(fetch::suffix_list(store, entry.psl()).await)?);
        }
        let list = &self.suffix_lists[&entry.psl()];
        let manifest = separate_damage(fetch::manifest_of(store, entry).await)?;

        let mut verifier = Verifier::new()
            .registry(corpus.snapshot().registry())
            .require(Verifier::BEFORE_PUBLISHING)
            .options(Options::clone(&corpus.handle.options))
            .on_progress(&progress);
        verifier.threads = self.threads;
        if let Ok(manifest) = &manifest {
            verifier = verifier.manifest(manifest);
        }
        if let Ok(list) = list {
            verifier = verifier.suffix_list(list);
        }
        let time_copy = StoredPack::time_copy_of(store, entry);
        let mut report = verifier.verify(StoredPack::of_entry(store, entry), time_copy).await?;

        if let Err(error) = list {
            report.note(Check::Psl, Err(error.clone()));
        }
        match manifest {
            Ok(manifest) if report.ensure_sound().is_ok() => {
                let entry_check = self.check_entry(dataset, entry, &manifest).await;
                report.note(Check::Index, separate_damage(entry_check)?);
                let layers_check = self.check_other_layers(entry, &manifest).await;
                report.note(Check::Sha256, separate_damage(layers_check)?);
            }
            Ok(_) => {}
            Err(error) => report.note(Check::Index, Err(error)),
        }
        Ok(Some(PackReport { dataset, tag: entry.tag().clone(), records: entry.count(), report }))
    }

    /// Checks that the manifest and the pack's heads give the entry that the root has.
    async fn check_entry(
        &self,
        dataset: Dataset,
        entry: &Entry,
        manifest: &Manifest,
    ) -> Result<()> {
        let pack = self.corpus.open_pack(dataset, entry).await?;
        let time_copy = match StoredPack::time_copy_of(&self.corpus.handle.store, entry) {
            Some(source) => Some(Pack::open(source, pack.options().clone()).await?),
            None => None,
        };
        let time_head = time_copy.as_ref().map(Pack::head);
        let (_, derived) =
            Entry::from_manifest(entry.tag().clone(), manifest.as_ref(), pack.head(), time_head)?;
        if derived != *entry {
            return Err(Error::new(
                ErrorKind::Corrupt,
                "the root's entry is not what the manifest gives",
            ));
        }
        Ok(())
    }

    /// Checks the digests of the layers that the verifier has not read, such as raw files.
    async fn check_other_layers(&self, entry: &Entry, manifest: &Manifest) -> Result<()> {
        let verified: Vec<_> =
            copies_of(entry).flat_map(PackLayers::iter).map(|(_, blob)| blob).collect();
        let store = &self.corpus.handle.store;
        let step = self.corpus.handle.options.max_request_bytes;
        for layer in manifest.layers() {
            if !verified.contains(&layer.blob()) {
                let checked = fetch::check_blob(store, entry.package(), layer.blob(), step).await;
                checked.map_err(|error| error.context(dpk::Quoted(layer.title())))?;
            }
        }
        Ok(())
    }
}

fn bytes_of(entries: &[(Dataset, &Entry)]) -> u64 {
    let copies = entries.iter().flat_map(|(_, entry)| copies_of(entry));
    copies.map(PackLayers::bytes).fold(0, u64::saturating_add)
}

/// The layers of the pack's time copy, if it has one, and of its key copy.
fn copies_of(entry: &Entry) -> impl Iterator<Item = &PackLayers> {
    entry.time_copy().into_iter().chain([entry.layers()])
}

impl<S> fmt::Debug for Audit<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Audit").field("packs_left", &self.entries.len()).finish_non_exhaustive()
    }
}
