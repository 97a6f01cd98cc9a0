//! Tier packs in the store: finding one that an earlier run built, and adding a new one.

use alloc::collections::{BTreeMap, BTreeSet, btree_map};
use alloc::string::String;
use alloc::vec::Vec;

use dpk::manifest::{Builder, Kind, Layer, Manifest};
use dpk::root::Entry;
use dpk::source::SourceId;
use dpk::store::{Package, Store, WritableStore};
use dpk::{Blob, Dataset, Digest, Result, Sha256, Tag};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, PackSource, StoredPack};
use dpk_reader::verify::{Report, Verifier};
use dpk_reader::{Options, fetch};

use super::Built;
use super::sides::Sides;
use super::work::Work;
use crate::WrittenPack;
use crate::machinery::publish::{self, Upload, in_memory};
use crate::portable::plan::{Inputs, Node};

/// It outlasts a plan.
#[derive(Default)]
pub(super) struct Shelf {
    /// For each package that has been listed, the last build of each unit, by that unit's bare tag.
    last_builds: BTreeMap<Package, BTreeMap<Tag, u64>>,
    /// What has been checked, by its bare tag, its inputs and its suffix list.
    known: BTreeMap<(Tag, Digest, Sha256), (Entry, Built)>,
}

impl Shelf {
    /// Counts `node` as built if the store has a sound pack from the very same inputs.
    pub(super) fn find<S: Store + Sync>(
        &mut self,
        work: &mut Work<'_, S>,
        node: &Node,
    ) -> Result<bool> {
        let tag = node.unit().tag()?;
        let inputs = Blob::of(&work.inputs_file(node)?);
        let key = (tag.clone(), inputs.digest(), node.psl);
        if !self.known.contains_key(&key)
            && let last @ 1.. = wait(self.last_build(work.store, node))?
            && let Some(entry) = wait(stored(work, node, tag.rebuild(last)?, inputs))?
        {
            self.known.insert(key.clone(), described(node, entry, true));
        }
        let is_usable =
            |(entry, _): &&(Entry, _)| !work.snapshot.root().is_withdrawn(entry.manifest());
        let found = self.known.get(&key).filter(is_usable).cloned();
        Ok(found.map(|found| work.built.insert(node.step(), found)).is_some())
    }

    /// Verifies `pack`, stores it with all that goes with it, and counts `node` as built.
    pub(super) fn put<S: WritableStore + Sync>(
        &mut self,
        work: &mut Work<'_, S>,
        node: &Node,
        pack: WrittenPack,
    ) -> Result<()> {
        let sides = work.sides(node, &pack)?;
        let package = package_of(node);
        let bare = node.unit().tag()?;
        let draft = describe(work, node, &pack, &sides);
        let copy = sides.time_copy.as_ref();
        let sources = (pack.to_source(), copy.map(WrittenPack::to_source));
        wait(verify(work, node, &draft.clone().build()?, sources))?.ensure_sound()?;

        let entry = wait(async {
            let writer = work.store.writer().await?;
            let mut number = self.last_build(work.store, node).await? + 1;
            while work.store.manifest(package, &bare.rebuild(number)?.into()).await?.is_some() {
                number += 1;
            }
            // A withdrawn manifest may have these very bytes otherwise.
            let manifest =
                if number > 1 { draft.annotation("attempt", number) } else { draft }.build()?;
            let tag = bare.rebuild(number)?;
            let time_head = copy.map(WrittenPack::head);
            let (_, entry) =
                Entry::from_manifest(tag.clone(), manifest.as_ref(), pack.head(), time_head)?;

            let layers = pack.contents().chain(copy.into_iter().flat_map(WrittenPack::contents));
            let files = sides.files.iter().map(|(_, bytes)| in_memory(bytes));
            let blobs = layers.map(|(_, blob, content)| (blob, content)).chain(files).collect();
            publish::put_all(&writer, [Upload::new(package, tag, manifest, blobs)].into()).await?;
            self.last_builds.entry(package).or_default().insert(bare.clone(), number);
            Ok::<_, dpk::Error>(entry)
        })?;
        let built = described(node, entry, false);
        let inputs = Digest::of(&work.inputs_file(node)?);
        self.known.insert((bare, inputs, node.psl), built.clone());
        work.built.insert(node.step(), built);
        Ok(())
    }

    /// The number of the unit's last build, or 0.
    async fn last_build(&mut self, store: &impl Store, node: &Node) -> Result<u64> {
        let package = package_of(node);
        if let btree_map::Entry::Vacant(unlisted) = self.last_builds.entry(package) {
            let tags = store.tags(package).await?;
            let tags = tags.iter().flat_map(|tag| tag.to_ascii_lowercase().parse::<Tag>());
            let mut builds = Vec::from_iter(
                tags.filter_map(|it| Some((it.rebuild(1).ok()?, it.tier_build()?.number()))),
            );
            builds.sort_unstable();
            unlisted.insert(builds.into_iter().collect());
        }
        Ok(self.last_builds[&package].get(&node.unit().tag()?).copied().unwrap_or(0))
    }
}

fn package_of(node: &Node) -> Package {
    if matches!(node.dataset, Dataset::Names | Dataset::Domains) {
        Package::Names
    } else {
        Package::Feed
    }
}

fn described(node: &Node, entry: Entry, was_stored: bool) -> (Entry, Built) {
    let unit = node.unit();
    let tag = entry.tag().clone();
    let built = Built { unit, tag, records: entry.count(), bytes: entry.bytes(), was_stored };
    (entry, built)
}

fn describe<S: Store + Sync>(
    work: &Work<'_, S>,
    node: &Node,
    pack: &WrittenPack,
    sides: &Sides,
) -> Builder {
    let joined = |ids: &BTreeSet<SourceId>, between| -> String {
        Vec::from_iter(ids.iter().map(SourceId::as_str)).join(between)
    };
    let mut manifest = (pack.describe(Manifest::builder(Kind::Pack, node.span.end())))
        .annotation("tier", node.tier)
        .annotation("span.start", node.span.start())
        .annotation("span.end", node.span.end())
        .annotation("psl", node.psl)
        .annotation("source", joined(&node.sources, ","));
    let only_source = node.sources.first().filter(|_| node.sources.len() == 1);
    if let Some(source) = only_source.and_then(|id| work.snapshot.registry().get(id.as_str())) {
        manifest = manifest.annotation("precision", source.precision());
    }
    if !node.quarantined.is_empty() {
        manifest = manifest.annotation("quarantined-inputs", joined(&node.quarantined, " "));
    }
    if let Some(copy) = &sides.time_copy {
        manifest = manifest.time_copy_layers(copy.layers());
    }
    sides
        .files
        .iter()
        .fold(manifest, |manifest, (title, bytes)| manifest.layer(*title, Blob::of(bytes)))
}

/// The entry of the pack under `tag`, if that was built from `inputs` and is sound.
async fn stored<S: Store + Sync>(
    work: &Work<'_, S>,
    node: &Node,
    tag: Tag,
    inputs: Blob,
) -> Result<Option<Entry>> {
    let store = work.store;
    let package = package_of(node);
    let Some(manifest) = fetch::manifest(store, package, tag.clone().into()).await?.filter(|it| {
        it.layer(Inputs::TITLE).map(Layer::blob) == Some(inputs) && it.psl() == Ok(node.psl)
    }) else {
        return Ok(None);
    };
    let source = |layers| StoredPack::new(&tag, store, package, layers);
    let pack = source(manifest.pack_layers()?);
    let copy = manifest.time_copy_layers()?.map(source);
    if verify(work, node, &manifest, (pack.clone(), copy.clone())).await?.ensure_sound().is_err() {
        return Ok(None);
    }
    let pack = Pack::open(pack, Options::new()).await?;
    let copy = match copy {
        Some(copy) => Some(Pack::open(copy, Options::new()).await?),
        None => None,
    };
    Ok(Some(
        Entry::from_manifest(tag, manifest.as_ref(), pack.head(), copy.as_ref().map(Pack::head))?.1,
    ))
}

async fn verify<S: Store + Sync, P: PackSource>(
    work: &Work<'_, S>,
    node: &Node,
    manifest: &Manifest,
    (pack, time_copy): (P, Option<P>),
) -> Result<Report> {
    let verifier = (Verifier::new().manifest(manifest))
        .suffix_list(work.list(node))
        .registry(work.snapshot.registry())
        .require(Verifier::BEFORE_PUBLISHING)
        .threads(work.workspace.thread_count());
    verifier.verify(pack, time_copy).await
}
