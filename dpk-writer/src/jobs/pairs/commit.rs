//! A month's pairs as a change to the root.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::dump::{Dump, Listing};
use dpk::manifest::Manifest;
use dpk::root::{Entry, Root};
use dpk::source::Registry;
use dpk::store::{Package, Store, WritableStore};
use dpk::{Dataset, Digest, Error, ErrorKind, Result, Sha256, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::month::{self, Draft, MonthWriter, NewPairs};
use crate::machinery::ingested::{Change, Ingested, IngestedPack};
use crate::machinery::live_root::{StoredRoot, registry_of};
use crate::machinery::publish::{Upload, manifest_of_build};
use crate::machinery::suffix_list;
use crate::machinery::transaction::{self, Attempt, RootChange, Update};

/// Gives a month a new pack in each dataset for which there are new pairs.
struct UpdateMonth<'a, S> {
    writer: &'a MonthWriter<'a, S>,
    raw_files: &'a [Dump],
    /// The pairs that have not been written into a draft yet.
    unwritten: Vec<(Dataset, NewPairs<'a>)>,
    drafts: Vec<Draft>,
    /// The entry that an earlier attempt gave to each dataset's draft.
    staged: BTreeMap<Dataset, Entry>,
    /// For an ingest that replaces the month, the pack that the first attempt found in each dataset.
    to_replace: BTreeMap<Dataset, Option<Digest>>,
    /// What the last attempt found.
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    is_new_source: bool,
    unpinned: Option<Sha256>,
    packs: Vec<IngestedPack>,
}

pub(super) fn run<'a, S: WritableStore>(
    writer: &'a MonthWriter<'a, S>,
    pairs: Vec<(Dataset, NewPairs<'a>)>,
    raw_files: &'a [Dump],
) -> Result<Ingested> {
    if pairs.is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "the ingest was given no record"));
    }
    let mut change = UpdateMonth {
        writer,
        raw_files,
        unwritten: pairs,
        drafts: Vec::new(),
        staged: BTreeMap::new(),
        to_replace: BTreeMap::new(),
        findings: Findings::default(),
    };
    let committed = transaction::commit(writer.store, &writer.settings.options, &mut change)?;
    let Findings { is_new_source, unpinned, packs } = change.findings;
    Ok(Ingested {
        root: committed.digest,
        root_seq: committed.seq,
        changed: committed.is_new,
        registered: committed.is_new && is_new_source,
        unpinned,
        packs,
    })
}

impl<S: WritableStore> RootChange<S> for UpdateMonth<'_, S> {
    /// Writing a month can take hours, so other writers go on meanwhile.
    fn prepare(&mut self, store: &S) -> Result<Option<StoredRoot>> {
        let live = StoredRoot::live(store)?;
        for draft in core::mem::take(&mut self.drafts) {
            let draft = self.catch_up(draft, live.as_ref())?;
            self.drafts.push(draft);
        }
        for (dataset, pairs) in core::mem::take(&mut self.unwritten) {
            let draft = self.draft(dataset, pairs, live.as_ref())?;
            self.drafts.push(draft);
        }
        Ok(live)
    }

    fn apply(&mut self, attempt: &Attempt<'_, S>) -> Result<Option<Update>> {
        let Attempt { store, live, now, .. } = *attempt;
        if self.drafts.iter().any(|draft| self.is_behind(draft, live)) {
            return Ok(None);
        }
        let settings = &self.writer.settings;
        let list = &self.writer.suffix_list;
        let mut next = attempt.next_root(list.sha256());
        let mut uploads = Vec::new();
        let mut packs = Vec::new();
        for draft in &self.drafts {
            let dataset = draft.dataset();
            let old = self.live_pack(live, dataset);
            if let Some(old) = old
                && has_all_of(store, old, draft)?
            {
                packs.push(IngestedPack::new(dataset, old, Change::Unchanged));
                continue;
            }
            if settings.replace {
                let old = old.map(Entry::manifest);
                if *self.to_replace.entry(dataset).or_insert(old) != old {
                    let cause = "another writer changed the month meanwhile, and replacing it \
                                 would drop that too; to do so, run this again";
                    return Err(Error::new(ErrorKind::Conflict, cause));
                }
                if let Some(old) = old {
                    next = next.withdraw(old);
                }
            }

            let entry = match self.staged.get(&dataset) {
                Some(entry) if can_be_reused(attempt, entry)? => entry.clone(),
                _ => self.stage(draft, attempt.live_root(), &mut uploads)?,
            };
            self.staged.insert(dataset, entry.clone());
            let change = match &draft.merged {
                Some(merged) => Change::Merged(merged.count()),
                None => Change::Added,
            };
            packs.push(IngestedPack::new(dataset, &entry, change));

            let mut months = attempt.live_packs(dataset).to_vec();
            months.retain(|month| Some(month) != old);
            months.push(entry);
            next = next
                .rearrange(dataset, months)
                .registry(self.registry(live)?)
                .fetched(settings.source.clone(), now);
        }

        let mut unpinned = None;
        if settings.pins_suffix_list {
            next = next.psl(list.sha256());
            unpinned = live.map(|live| live.root().psl()).filter(|&psl| psl != list.sha256());
        }
        let root = attempt.build(&next)?;
        if root.is_some() {
            uploads.extend(suffix_list::upload_if_missing(store, list, now)?);
        }
        let id = settings.source.as_str();
        let is_new_source = live.is_none_or(|live| live.snapshot.registry().get(id).is_none());
        self.findings = Findings { is_new_source, unpinned, packs };
        Ok(Some(Update { root, uploads }))
    }
}

impl<S: WritableStore> UpdateMonth<'_, S> {
    /// The pack that the month has in `dataset`.
    fn live_pack<'r>(&self, live: Option<&'r StoredRoot>, dataset: Dataset) -> Option<&'r Entry> {
        let month = self.writer.settings.month.span();
        live?.root().entries(dataset).iter().find(|entry| entry.span() == month)
    }

    /// The pack whose pairs the new one must have too.
    fn pack_to_merge<'r>(
        &self,
        live: Option<&'r StoredRoot>,
        dataset: Dataset,
    ) -> Option<&'r Entry> {
        if self.writer.settings.replace { None } else { self.live_pack(live, dataset) }
    }

    /// Whether the month has changed since `draft` was written.
    fn is_behind(&self, draft: &Draft, live: Option<&StoredRoot>) -> bool {
        draft.merged.as_ref() != self.pack_to_merge(live, draft.dataset())
    }

    /// The sources of `live`, with this ingest's among them.
    fn registry(&self, live: Option<&StoredRoot>) -> Result<Registry> {
        let mut registry = registry_of(live);
        registry.register(&self.writer.settings.source)?;
        Ok(registry)
    }

    fn draft(
        &self,
        dataset: Dataset,
        pairs: NewPairs<'_>,
        live: Option<&StoredRoot>,
    ) -> Result<Draft> {
        let merged = self.pack_to_merge(live, dataset).cloned();
        self.writer.draft(dataset, pairs, merged, self.raw_files, &self.registry(live)?)
    }

    /// Merges `draft` with what another ingest has added to the month since it was written, if anything.
    fn catch_up(&mut self, draft: Draft, live: Option<&StoredRoot>) -> Result<Draft> {
        if !self.is_behind(&draft, live) {
            return Ok(draft);
        }
        // The draft has those pairs mixed with its own, and would bring them back.
        if let (Some(merged), Some(live)) = (&draft.merged, live)
            && live.root().is_withdrawn(merged.manifest())
        {
            let cause = "the month was taken back meanwhile; run this again";
            return Err(Error::new(ErrorKind::Conflict, cause));
        }
        self.staged.remove(&draft.dataset());
        let stored = self.writer.stored(&draft.pack)?;
        let pairs = NewPairs::Stored(Box::new(|visit| month::read_rows(stored, visit)));
        self.draft(draft.dataset(), pairs, live)
    }

    /// Gives `draft` the month's next free tag, and adds its manifest to `uploads`.
    fn stage(
        &self,
        draft: &Draft,
        live: Option<&Root>,
        uploads: &mut Vec<Upload>,
    ) -> Result<Entry> {
        let taken = wait(self.writer.store.tags(Package::Rev))?;
        let mut tag = self.writer.first_tag(draft.dataset())?.next_build(taken)?;
        let mut manifest = manifest_under(&tag, draft)?;
        // A thin mirror lacks the tags of withdrawn packs, so a free tag proves nothing.
        while live.is_some_and(|root| root.is_withdrawn(manifest.digest())) {
            tag = tag.next_build([tag.as_str()])?;
            manifest = manifest_under(&tag, draft)?;
        }
        let (_, entry) =
            Entry::from_manifest(tag.clone(), manifest.as_ref(), draft.pack.head(), None)?;
        uploads.push(Upload::new(Package::Rev, tag, manifest, Vec::new()));
        Ok(entry)
    }
}

fn manifest_under(tag: &Tag, draft: &Draft) -> Result<Manifest> {
    manifest_of_build(&draft.manifest, tag.tier_build().map_or(1, |build| build.number()))
}

/// Whether the `entry` of an earlier attempt can go into the next root. Another writer may have taken its
/// tag first, or withdrawn it since.
fn can_be_reused(attempt: &Attempt<'_, impl Store>, entry: &Entry) -> Result<bool> {
    if attempt.live_root().is_some_and(|root| root.is_withdrawn(entry.manifest())) {
        return Ok(false);
    }
    let stored = wait(fetch::manifest(attempt.store, Package::Rev, entry.tag().clone().into()))?;
    Ok(stored.is_some_and(|manifest| manifest.digest() == entry.manifest()))
}

/// Whether the live pack `old` has all that `draft` has.
fn has_all_of(store: &impl Store, old: &Entry, draft: &Draft) -> Result<bool> {
    let own = draft.manifest.clone().build()?;
    let stored = wait(fetch::manifest_of(store, old))?;
    // A pack that was merged has been read whole. Any other may be damaged, unless it has the draft's
    // very blobs, which writing the draft has mended.
    let is_sound = draft.merged.is_some() || old.layers() == draft.pack.layers();
    Ok(is_sound
        && own.is_present_as(&stored, None)
        && own.layer(Listing::TITLE) == stored.layer(Listing::TITLE))
}
