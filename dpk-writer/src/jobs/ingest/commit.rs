//! The part of an ingest that holds the right to write.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use dpk::feed::Facts;
use dpk::root::{Entry, Root};
use dpk::source::{Source, SourceId};
use dpk::store::{Store, StoreWriter, WritableStore};
use dpk::{Bytes, Dataset, Error, ErrorKind, Result, Span, Tier};
use dpk_reader::fetch;

use super::batch::bit_of;
use super::{Change, Ingested, IngestedPack, Pending, Settings, invalid, packs};
use crate::machinery::publish::{self, Upload};
use crate::machinery::segment::{
    Draft, Placer, RawFiles, check_raw_files, facts_layer, facts_of, raw_files,
};
use crate::portable::plan::make_room;
use crate::{NextRoot, Progress, Stage};

/// The packs of `names` and of `domains`, among which the segments go.
type Neighbours = BTreeMap<Dataset, Vec<Entry>>;

pub(super) async fn run<S: WritableStore>(
    store: &S,
    settings: &Settings,
    pending: Vec<Pending>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Ingested> {
    if pending.is_empty() {
        return Err(invalid("the ingest was given no day and no window"));
    }
    progress(Stage::Waiting.into());
    let writer = store.writer().await?;
    let live = publish::live_root(store).await?;
    let id = settings.source.id();
    let list = &settings.suffix_list;
    let now = settings.now()?;
    let live_root = live.as_ref().map(|(_, live)| live.root());
    let unpinned = live_root.map(Root::psl).filter(|&psl| psl != list.sha256());
    if unpinned.is_some() && !settings.pins_suffix_list {
        // Names have been refused and cut to their domains by the old list, which cannot be undone.
        let cause = "another writer pinned a different suffix list meanwhile; run this again";
        return Err(Error::new(ErrorKind::Conflict, cause));
    }
    let (mut next, mut registry) = match &live {
        Some((digest, live)) => (NextRoot::after(live, *digest), live.registry().clone()),
        None => (NextRoot::first(list.sha256()), Default::default()),
    };
    let registered = registry.get(id.as_str()).is_none();
    let source = registry.register(id)?.clone();

    let spans = Vec::from_iter(pending.iter().map(|it| it.span));
    let mut neighbours = Neighbours::new();
    for dataset in [Dataset::Names, Dataset::Domains] {
        let packs = live_root.map_or(&[][..], |root| root.entries(dataset));
        neighbours.insert(dataset, make_room(store, dataset, packs, id, &spans).await?);
    }

    let threads = settings.workspace.thread_count();
    let mut placer =
        Placer { store, suffix_list: list, threads, registry, live: live_root, now, progress };
    let mut segments = Vec::new();
    let mut uploads = Vec::new();
    for pending in pending {
        for Placed { dataset, entry, old, change, upload } in
            place_span(&placer, (settings, &source), &neighbours, pending).await?
        {
            segments.push(IngestedPack::of(dataset, &entry, change));
            if change == Change::Repaired {
                repair(store, &writer, &entry, upload).await?;
            } else {
                uploads.extend(upload);
            }
            next = match old {
                Some(old) if *old == entry => continue,
                Some(old) => next.replace(dataset, &[old.manifest()], entry),
                None => next.add(dataset, entry),
            }
            .fetched(id.clone(), now);
            if live_root.is_some_and(|root| root.entries(dataset) != neighbours[&dataset]) {
                next = next.rearrange(dataset, neighbours[&dataset].clone());
            }
        }
    }

    next = placer.bridge_holes(next, &mut uploads).await?.psl(list.sha256());
    let created = publish::free_root_time(store, next.earliest_created(now)).await?;
    let (root, root_seq, changed) = match (next.build(created)?, &live) {
        (Some(snapshot), _) => {
            progress(Stage::Storing.into());
            uploads.extend(Upload::of_suffix_list(store, list, now).await?);
            let from = live.as_ref().map(|&(digest, _)| digest);
            (
                publish::root(store, &writer, uploads, &snapshot, from).await?,
                snapshot.root().seq(),
                true,
            )
        }
        (None, Some((digest, live))) => (*digest, live.root().seq(), false),
        (None, None) => {
            return Err(Error::new(ErrorKind::Corrupt, "the first root came out empty"));
        }
    };
    Ok(Ingested { root, root_seq, changed, registered, unpinned, packs: segments })
}

/// Stores the sound copy of a damaged segment, and sees that it is what the store now gives.
async fn repair(
    store: &impl Store,
    writer: &impl StoreWriter,
    entry: &Entry,
    upload: Option<Upload>,
) -> Result<()> {
    publish::put_all(writer, Vec::from_iter(upload)).await?;
    for (layer, blob) in entry.layers().iter() {
        fetch::check_blob(store, entry.package(), blob, 4 << 20).await.map_err(|error| {
            let cause = format_args!(
                "{}: {layer}: {error}; the store keeps its damaged copy, as a registry does. \
                 Another level of compression gives the pack other blobs",
                entry.tag()
            );
            Error::new(error.kind(), cause)
        })?;
    }
    Ok(())
}

/// A segment that is to be live, and the one that was in its place.
struct Placed<'a> {
    dataset: Dataset,
    entry: Entry,
    old: Option<&'a Entry>,
    change: Change,
    upload: Option<Upload>,
}

async fn place_span<'a, S: Store>(
    placer: &Placer<'_, S>,
    (settings, source): (&Settings, &Source),
    neighbours: &'a Neighbours,
    mut pending: Pending,
) -> Result<Vec<Placed<'a>>> {
    let Placer { store, progress, .. } = *placer;
    let span = pending.span;
    let old_of = |dataset| segment_of(&neighbours[&dataset], source.id(), span);
    let olds: Vec<_> = [Dataset::Names, Dataset::Domains].into_iter().filter_map(old_of).collect();
    let mut damaged = BTreeMap::new();
    for old in &olds {
        match packs::reread(store, old, settings, &mut pending).await {
            Err(error) if is_damage(&error) => drop(damaged.insert(old.manifest(), error)),
            result => result?,
        }
    }
    let Pending { names, domains, files, facts, .. } = pending;
    let written = packs::write(settings, bit_of(source)?, (names, domains), progress)?;

    // One file gives its name to the tag. Several have none, so their rows do.
    let hash = match (&files[..], written.first()) {
        ([file], _) if olds.is_empty() => file.blob.digest().sha256(),
        (_, first) => first.map_or(settings.suffix_list.sha256(), |pack| pack.identity()),
    };
    let kept = files.into_iter().filter(|file| file.content.is_some());
    // The first dataset's segment takes the files.
    let mut new_raw: RawFiles =
        kept.map(|file| (file.blob.digest(), (file.blob, file.content))).collect();

    let mut placed = Vec::new();
    for pack in written {
        let dataset = pack.head().dataset();
        let old = old_of(dataset);
        let mut raw = match old {
            Some(old) => raw_files(&fetch::manifest_of(store, old).await?),
            None => RawFiles::new(),
        };
        let old_files = raw.len();
        raw.append(&mut new_raw);
        check_raw_files(source.id(), span, raw.len())?;
        let (facts, has_new_facts) = match dataset {
            Dataset::Domains => merged_facts(placer, old, &facts).await?,
            _ => (None, false),
        };
        let damage = old.and_then(|old| damaged.remove(&old.manifest()));
        let same_rows = old.is_some_and(|old| old.identity() == pack.identity());
        let quarantined = settings.quarantines || old.is_some_and(Entry::is_quarantined);
        let same_rest = |old: &Entry| {
            (old.psl(), old_files, old.is_quarantined())
                == (settings.suffix_list.sha256(), raw.len(), quarantined)
        };
        let change = match (old, damage) {
            (None, _) => Change::Added,
            (Some(_), Some(_)) if same_rows => Change::Repaired,
            (Some(_), Some(damage)) => {
                let advice =
                    "ingest the files that it was made from again, all at once, to repair it";
                return Err(Error::new(damage.kind(), format_args!("{damage}; {advice}")));
            }
            (Some(old), None) if same_rows && same_rest(old) && !has_new_facts => Change::Unchanged,
            (Some(old), None) => Change::Merged(old.count()),
        };
        let (entry, upload) = match old {
            Some(old) if change == Change::Unchanged => (old.clone(), None),
            _ => {
                let repairs = change == Change::Repaired;
                let origin = Default::default();
                placer
                    .place(&Draft {
                        source,
                        span,
                        pack,
                        raw,
                        facts,
                        hash,
                        quarantined,
                        repairs,
                        origin,
                    })
                    .await?
            }
        };
        placed.push(Placed { dataset, entry, old, change, upload });
    }
    Ok(placed)
}

/// The layer with the facts of `old` and the `new` ones, if any, and whether those add anything.
async fn merged_facts<S: Store>(
    placer: &Placer<'_, S>,
    old: Option<&Entry>,
    new: &Facts,
) -> Result<(Option<Bytes>, bool)> {
    let known = match old {
        Some(old) => facts_of(placer.store, old).await?,
        None => Facts::default(),
    };
    let mut all = new.clone();
    let names = dpk::Normalizer::new(placer.suffix_list);
    all.merge(&known, |key| names.check_key(key).is_ok());
    Ok((facts_layer(&all)?, all != known))
}

fn segment_of<'a>(packs: &'a [Entry], source: &SourceId, span: Span) -> Option<&'a Entry> {
    packs.iter().find(|entry| {
        entry.tier() == Tier::Segment
            && entry.span() == span
            && entry.sources() == core::slice::from_ref(source)
    })
}

fn is_damage(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Pack(_) | ErrorKind::Corrupt | ErrorKind::NotFound)
}
