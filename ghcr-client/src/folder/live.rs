//! Which write-once tags a package's index lists: those that a root refers to.

use std::collections::HashSet;

use dpk::root::{Mode, Root, Snapshot};
use dpk::store::Package;
use dpk::{Blob, Digest, ErrorKind, Result, Tag};

use super::FolderStore;
use crate::layout::{Descriptor, Index, Layout};

/// The tags that some roots refer to, in the order in which they do.
#[derive(Debug)]
pub(super) struct LiveTags(Vec<(Package, Tag)>);

impl LiveTags {
    /// Collects the tags that the roots with these manifests refer to.
    pub(super) fn of(store: &FolderStore, roots: impl IntoIterator<Item = Digest>) -> Result<Self> {
        let layout = store.layout(Package::Root);
        let mut tags = Vec::new();
        for manifest in roots {
            let Some(root) = ignore_damage(read_root(layout, manifest))? else { continue };
            let entries = root.datasets().flat_map(|dataset| root.entries(dataset));
            tags.extend(entries.map(|entry| (entry.package(), entry.tag().clone())));
            tags.push((Package::Root, Tag::root(root.created())));
            tags.push((Package::Ref, Tag::psl(root.psl())));
        }
        Ok(Self(tags))
    }

    /// Makes the `index` of `package` list these tags and no other write-once ones. Every tag
    /// resolves as it did before.
    pub(super) fn refresh(
        &self,
        package: Package,
        layout: &Layout,
        index: &mut Index,
    ) -> Result<()> {
        let live =
            self.0.iter().filter(|(its_package, _)| *its_package == package).map(|(_, tag)| tag);
        let live_names: HashSet<_> = live.clone().map(Tag::as_str).collect();

        let mut listed = HashSet::new();
        for descriptor in std::mem::take(&mut index.manifests) {
            // The last item for a tag counts. If it were removed while an earlier one stays, the
            // tag would move.
            let must_stay =
                descriptor.tag().is_none_or(|tag| live_names.contains(tag) || listed.contains(tag));
            if must_stay || !repeats_tag_file(layout, &descriptor)? {
                listed.extend(descriptor.tag().map(str::to_owned));
                index.manifests.push(descriptor);
            }
        }
        for tag in live {
            let is_new = listed.insert(tag.to_string());
            if is_new && let Some(descriptor) = ignore_damage(describe(layout, tag))? {
                index.manifests.push(descriptor);
            }
        }
        Ok(())
    }
}

fn read_root(layout: &Layout, manifest: Digest) -> Result<Option<Root>> {
    let Some(manifest) = layout.manifest(manifest)? else { return Ok(None) };
    let [blob, ..] = Snapshot::layers_of(&manifest, Mode::Reader)?;
    let json = layout.read(blob, 0..blob.size())?;
    blob.check(Blob::of(&json))?;
    Root::parse(&json, Mode::Reader).map(Some)
}

/// Makes the descriptor of the manifest that the file of `tag` points at.
fn describe(layout: &Layout, tag: &Tag) -> Result<Option<Descriptor>> {
    let Some(digest) = layout.tag_file(tag)? else { return Ok(None) };
    let manifest = layout.manifest(digest)?;
    Ok(manifest.map(|bytes| Descriptor::new(tag, Blob::new(digest, bytes.len() as u64))))
}

/// Whether `descriptor` says only what a tag file says too. Moving and foreign tags do not.
fn repeats_tag_file(layout: &Layout, descriptor: &Descriptor) -> Result<bool> {
    let Some(Ok(tag)) = descriptor.tag().map(str::parse) else { return Ok(false) };
    let in_file = ignore_damage(layout.tag_file(&tag))?;
    Ok(in_file.is_some_and(|digest| digest.to_string() == descriptor.digest))
}

/// Treats what is damaged as absent. The list only serves other tools, and must not keep the root
/// from moving away from the damage.
fn ignore_damage<T>(result: Result<Option<T>>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() != ErrorKind::Io => Ok(None),
        result => result,
    }
}
