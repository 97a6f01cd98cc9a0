//! From a month's pairs to the next root.

use alloc::boxed::Box;
use alloc::vec::Vec;

use dpk::dump::{Dump, Listing};
use dpk::root::{Entry, Snapshot};
use dpk::source::Registry;
use dpk::store::{Package, Store, StoreWriter, WritableStore};
use dpk::{Dataset, Digest, Error, ErrorKind, Result, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::month::{self, Draft, Fresh, MonthWriter};
use crate::machinery::publish::{self, Upload};
use crate::{Change, Ingested, IngestedPack, NextRoot};

type Live = Option<(Digest, Snapshot)>;

pub(super) fn run<S: WritableStore>(
    writer: &MonthWriter<'_, S>,
    fresh: Vec<(Dataset, Fresh<'_>)>,
    raw: &[Dump],
) -> Result<Ingested> {
    if fresh.is_empty() {
        return Err(Error::new(ErrorKind::InvalidArgument, "the ingest was given no record"));
    }
    let live = wait(publish::live_root(writer.store))?;
    let draft = |live: &Live, dataset, fresh: Fresh<'_>| {
        writer.draft(
            dataset,
            fresh,
            to_merge(writer, live, dataset),
            (raw, &registry(writer, live)?),
        )
    };
    let drafts = fresh.into_iter().map(|(dataset, fresh)| draft(&live, dataset, fresh));
    let mut drafts = drafts.collect::<Result<Vec<_>>>()?;
    loop {
        let lock = wait(writer.store.writer())?;
        let live = wait(publish::live_root(writer.store))?;
        let is_behind =
            |it: &&mut Draft| it.old != to_merge(writer, &live, it.pack.head().dataset());
        let Some(behind) = drafts.iter_mut().find(is_behind) else {
            return wait(promote(writer, &lock, live, drafts));
        };
        // Another ingest of the month has landed meanwhile.
        drop(lock);
        let own = writer.source_of(&behind.pack)?;
        let dataset = behind.pack.head().dataset();
        let is_withdrawn =
            |old: &Entry| live.iter().any(|(_, it)| it.root().is_withdrawn(old.manifest()));
        if behind.old.as_ref().is_some_and(is_withdrawn) {
            return Err(Error::new(
                ErrorKind::Conflict,
                "the month was taken back meanwhile; run this again",
            ));
        }
        *behind = draft(&live, dataset, Fresh::Stored(Box::new(|visit| month::read(own, visit))))?;
    }
}

fn live_entry<'a, S>(
    writer: &MonthWriter<'_, S>,
    live: &'a Live,
    dataset: Dataset,
) -> Option<&'a Entry> {
    live.as_ref()?
        .1
        .root()
        .entries(dataset)
        .iter()
        .find(|it| it.span() == writer.settings.month.span())
}

fn to_merge<S>(writer: &MonthWriter<'_, S>, live: &Live, dataset: Dataset) -> Option<Entry> {
    live_entry(writer, live, dataset).filter(|_| !writer.settings.replace).cloned()
}

fn registry<S>(writer: &MonthWriter<'_, S>, live: &Live) -> Result<Registry> {
    let mut registry = live.as_ref().map(|(_, live)| live.registry().clone()).unwrap_or_default();
    registry.register(&writer.settings.source)?;
    Ok(registry)
}

async fn promote<S: Store>(
    writer: &MonthWriter<'_, S>,
    lock: &impl StoreWriter,
    live: Live,
    drafts: Vec<Draft>,
) -> Result<Ingested> {
    let MonthWriter { store, settings, suffix_list } = writer;
    let now = settings.time()?;
    let mut uploads = Vec::new();
    let mut packs = Vec::new();
    let mut next = match &live {
        Some((digest, live)) => NextRoot::after(live, *digest),
        None => NextRoot::first(suffix_list.sha256()),
    };
    for draft in drafts {
        let dataset = draft.pack.head().dataset();
        let old = live_entry(writer, &live, dataset);
        let (entry, change) = match old {
            Some(old) if is_present(*store, &draft, old).await? => (old.clone(), Change::Unchanged),
            _ => {
                let change =
                    draft.old.as_ref().map_or(Change::Added, |it| Change::Merged(it.count()));
                let entry = place(writer, draft, &mut uploads).await?;
                let others = live
                    .iter()
                    .flat_map(|it| it.1.root().entries(dataset))
                    .filter(|&it| Some(it) != old);
                next = next.rearrange(dataset, others.cloned().chain([entry.clone()]).collect());
                next = old
                    .filter(|_| settings.replace)
                    .map(Entry::manifest)
                    .into_iter()
                    .fold(next, NextRoot::withdraw);
                next =
                    next.registry(registry(writer, &live)?).fetched(settings.source.clone(), now);
                (entry, change)
            }
        };
        packs.push(IngestedPack::of(dataset, &entry, change));
    }
    if settings.suffix_list.is_some() {
        next = next.psl(suffix_list.sha256());
    }

    let from = live.as_ref().map(|(digest, live)| (*digest, live.root().seq()));
    let (root, root_seq) = match (
        next.build(publish::free_root_time(store, next.earliest_created(now)).await?)?,
        from,
    ) {
        (Some(next), _) => {
            uploads.extend(Upload::of_suffix_list(store, suffix_list, now).await?);
            (
                publish::root(store, lock, uploads, &next, from.map(|it| it.0)).await?,
                next.root().seq(),
            )
        }
        (None, from) => {
            from.ok_or_else(|| Error::new(ErrorKind::Corrupt, "the first root came out empty"))?
        }
    };
    let changed = Some((root, root_seq)) != from;
    let before = live.as_ref().map(|(_, live)| live);
    let was_known = before.is_some_and(|it| it.registry().get(settings.source.as_str()).is_some());
    let unpinned = before
        .map(|it| it.root().psl())
        .filter(|&old| settings.suffix_list.is_some() && old != suffix_list.sha256());
    Ok(Ingested { root, root_seq, changed, registered: changed && !was_known, unpinned, packs })
}

/// Whether `old` says all that `draft` does. One that is to be replaced may be damaged, and then only
/// its very blobs will do, since writing the draft has mended those.
async fn is_present(store: &impl Store, draft: &Draft, old: &Entry) -> Result<bool> {
    let own = draft.manifest.clone().build()?;
    let stored = fetch::manifest_of(store, old).await?;
    Ok(own.is_present_as(&stored, None)
        && own.layer(Listing::TITLE) == stored.layer(Listing::TITLE)
        && (draft.old.is_some() || old.layers() == draft.pack.layers()))
}

/// Gives `draft` the month's next free tag.
async fn place<S: Store>(
    writer: &MonthWriter<'_, S>,
    draft: Draft,
    uploads: &mut Vec<Upload>,
) -> Result<Entry> {
    let Draft { pack, mut manifest, .. } = draft;
    let first =
        Tag::tier(pack.head().dataset(), Tier::Month, writer.settings.month.span().start())?;
    let tag = first.next_build(writer.store.tags(Package::Rev).await?)?;
    if let Some(build) = tag.tier_build().filter(|it| it.number() > 1) {
        // A withdrawn manifest may have these very bytes otherwise.
        manifest = manifest.annotation("attempt", build.number());
    }
    let manifest = manifest.build()?;
    let (_, entry) = Entry::from_manifest(tag.clone(), manifest.as_ref(), pack.head(), None)?;
    uploads.push(Upload::new(Package::Rev, tag, manifest, Vec::new()));
    Ok(entry)
}
