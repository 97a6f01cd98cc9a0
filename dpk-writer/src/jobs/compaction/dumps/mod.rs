//! The bulk files of each compacted day. `spec/dumps.md` has the rules.

mod gzip;
mod names;
mod new;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::dump::{Dump, DumpKind, Listing};
use dpk::manifest::{Kind, Manifest};
use dpk::root::Snapshot;
use dpk::source::SourceId;
use dpk::store::{Content, Package, StoreWriter, WritableStore};
use dpk::{Blob, Dataset, Day, Digest, Result, Sha256, Tag, Tier};
use dpk_reader::blocking::wait;
use dpk_reader::{Corpus, Options, fetch};

use crate::Workspace;
use crate::machinery::publish::{self, Upload, in_memory};
use crate::portable::plan::{Node, Tree};

/// One finished file.
struct File {
    kind: DumpKind,
    source: Option<SourceId>,
    lines: u64,
    blob: Blob,
    content: Arc<dyn Content>,
}

/// Brings the dumps in line with the `root`, and gives those that are new.
pub(crate) fn update<S: WritableStore + Sync>(
    store: &S,
    root: Digest,
    workspace: &Workspace,
) -> Result<Vec<Dump>> {
    let corpus = wait(Corpus::open_at(store, root, Options::new()))?;
    let index = wait(fetch::manifest(store, Package::Dumps, Tag::latest().into()))?;
    let before = index
        .as_ref()
        .map(|it| wait(fetch::listing(store, Package::Dumps, it)))
        .transpose()?
        .unwrap_or_default();
    let mut listing = before.clone();
    let mut tree = Tree::new(store);

    for (dataset, kinds) in [
        (Dataset::Names, &[DumpKind::Names, DumpKind::NamesBySource][..]),
        (Dataset::Feed, &[DumpKind::New]),
    ] {
        let packs = wait(tree.load(dataset, corpus.snapshot().root().entries(dataset)))?;
        let stamps = listing.stamps.entry(dataset).or_default();
        let days = days_of(&packs);
        stamps.retain(|day, _| days.contains_key(day));
        listing.dumps.retain(|dump| !kinds.contains(&dump.kind) || days.contains_key(&dump.date));
        for (&day, &stamp) in &days {
            let Some(stamp) = stamp.filter(|stamp| stamps.get(&day) != Some(stamp)) else {
                continue;
            };
            let workspace = workspace.fresh();
            let files = match dataset {
                Dataset::Names => names::of_day(&corpus, &mut tree, (&packs, day), &workspace),
                _ => new::of_day(&corpus, day, &workspace).map(|file| [file].into()),
            };
            let files = files.map_err(|error| error.context(format_args!("the dump of {day}")))?;
            listing.dumps.retain(|dump| !kinds.contains(&dump.kind) || dump.date != day);
            for file in files {
                listing.dumps.push(wait(put(store, day, file))?);
            }
            stamps.insert(day, stamp);
        }
    }
    listing.stamps.retain(|_, days| !days.is_empty());
    listing.dumps.sort_by(|a, b| a.tag.cmp(&b.tag));
    if listing != before {
        wait(put_index(store, corpus.snapshot(), &listing, index.map(|it| it.digest())))?;
    }
    let old = BTreeSet::from_iter(before.dumps.iter().map(|dump| &dump.tag));
    Ok(listing.dumps.into_iter().filter(|dump| !old.contains(&dump.tag)).collect())
}

/// Each day with data, and its stamp once all of it is compacted.
fn days_of(packs: &[Node]) -> BTreeMap<Day, Option<Sha256>> {
    let mut days = BTreeMap::new();
    for node in packs {
        for (&day, note) in &node.days {
            let stamp = Some(note.stamp).filter(|_| node.tier >= Tier::Day);
            days.entry(day).and_modify(|it| *it = None).or_insert(stamp);
        }
    }
    days
}

/// Stores `file` under its day's first tag that is free, or has it already.
async fn put(store: &impl WritableStore, day: Day, file: File) -> Result<Dump> {
    let File { kind, source, lines, blob, content } = file;
    let title = if kind == DumpKind::New { "new.tsv.gz" } else { "names.txt.gz" };
    let manifest = (Manifest::builder(Kind::Dump, day.span().end()).layer(title, blob))
        .annotation("span.start", day.start())
        .annotation("span.end", day.span().end())
        .annotation("count", lines)
        .annotation("bytes", blob.size())
        .annotation("sha256", blob.digest().sha256());
    let manifest = source.iter().fold(manifest, |it, id| it.annotation("source", id)).build()?;

    let stem = source.map_or(format!("{kind}"), |id| format!("{kind}-{id}"));
    let first = format!("{stem}-{}", format!("{day}").replace('-', ""));
    let writer = store.writer().await?;
    let mut tag = first.parse::<Tag>()?;
    let mut version = 1_u64;
    while fetch::manifest(store, Package::Dumps, tag.clone().into())
        .await?
        .is_some_and(|it| it != manifest)
    {
        version += 1;
        tag = format!("{first}.{version}").parse()?;
    }
    let dump = Dump::from_manifest(kind, tag.clone(), &manifest)?;
    publish::put_all(
        &writer,
        [Upload::new(Package::Dumps, tag, manifest, [(blob, content)].into())].into(),
    )
    .await?;
    Ok(dump)
}

/// Leaves the index alone if another compaction has moved it since `from`. The next run catches up.
async fn put_index(
    store: &impl WritableStore,
    root: &Snapshot,
    listing: &Listing,
    from: Option<Digest>,
) -> Result<()> {
    let layer = in_memory(&listing.to_bytes());
    let manifest = Manifest::builder(Kind::Dump, root.root().created())
        .layer(Listing::TITLE, layer.0)
        .build()?;
    let digest = manifest.digest();
    let writer = store.writer().await?;
    let tag = format!("index-{}", digest.sha256().short()).parse()?;
    publish::put_all(&writer, [Upload::new(Package::Dumps, tag, manifest, [layer].into())].into())
        .await?;
    let moved = writer.move_tag(Package::Dumps, &Tag::latest(), from, digest).await;
    moved
        .or_else(|error| if error.kind() == dpk::ErrorKind::Conflict { Ok(()) } else { Err(error) })
}
