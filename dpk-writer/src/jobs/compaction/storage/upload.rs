//! Verifying a new tier pack, and storing it under a free tag.

use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::manifest::{Builder, Manifest};
use dpk::root::Entry;
use dpk::store::{Content, Store, WritableStore};
use dpk::{Blob, Result};
use dpk_reader::blocking::wait;

use super::extra_layers::{ExtraLayers, build_extra_layers, inputs_json};
use super::known_builds::{BuildKey, KnownBuilds};
use super::manifest::{draft_manifest, package_of, verify};
use crate::WrittenPack;
use crate::jobs::compaction::built::{BuiltPack, BuiltPacks, Provenance};
use crate::jobs::compaction::context::Context;
use crate::machinery::publish::{self, Upload, in_memory};
use crate::portable::plan::Node;

/// The rows of a planned pack, and their time copy if that was built with them.
pub(crate) struct NewPack {
    pub(crate) rows: WrittenPack,
    pub(crate) time_copy: Option<WrittenPack>,
}

impl From<WrittenPack> for NewPack {
    fn from(rows: WrittenPack) -> Self {
        Self { rows, time_copy: None }
    }
}

/// Stores `pack` as the next build of the planned pack `node`, with all its extra layers. Nothing is
/// written unless it passes verification.
pub(crate) fn store_pack(
    context: &Context<'_, impl WritableStore>,
    built: &BuiltPacks,
    known: &mut KnownBuilds,
    node: &Node,
    pack: impl Into<NewPack>,
) -> Result<BuiltPack> {
    let NewPack { rows: pack, time_copy } = pack.into();
    let extra_layers = build_extra_layers(context, built, node, &pack, time_copy)?;
    let time_copy = extra_layers.time_copy.as_ref();
    let draft = draft_manifest(node, &pack, &extra_layers, context.registry());
    let time_copy_source = time_copy.map(WrittenPack::to_source);
    let report =
        verify(context, node, &draft.clone().build()?, pack.to_source(), time_copy_source)?;
    report.ensure_sound()?;

    // The tag is chosen with the right to write in hand, so that in a folder no other writer can take it.
    let writer = wait(context.store.writer())?;
    let (number, entry) = publish::retry_if_taken(|| {
        let (number, manifest) = next_build(context, known, node, &draft)?;
        let tag = node.unit().tag()?.rebuild(number)?;
        let time_head = time_copy.map(WrittenPack::head);
        let (_dataset, entry) =
            Entry::from_manifest(tag.clone(), manifest.as_ref(), pack.head(), time_head)?;

        let upload = Upload::new(package_of(node), tag, manifest, blobs_of(&pack, &extra_layers));
        wait(publish::put(&writer, upload))?;
        Ok((number, entry))
    })?;

    let stored = BuiltPack { unit: node.unit(), entry, provenance: Provenance::ThisRun };
    known.set_last_number(node, number)?;
    known.add_verified(BuildKey::new(node, &inputs_json(built, node)?)?, stored.clone());
    Ok(stored)
}

/// The first build of `node` after the last known one that is still to be had, with its manifest.
///
/// Another writer may have taken some tags since the package was listed. A thin mirror lacks the tags of
/// withdrawn packs, whose manifests must not come back all the same.
fn next_build(
    context: &Context<'_, impl Store>,
    known: &mut KnownBuilds,
    node: &Node,
    draft: &Builder,
) -> Result<(u64, Manifest)> {
    let first_tag = node.unit().tag()?;
    let mut number = known.last_number(context.store, node)? + 1;
    loop {
        let tag = first_tag.rebuild(number)?;
        let manifest = publish::manifest_of_build(draft, number)?;
        if !context.snapshot.root().is_withdrawn(manifest.digest())
            && wait(context.store.manifest(package_of(node), &tag.into()))?.is_none()
        {
            return Ok((number, manifest));
        }
        number += 1;
    }
}

fn blobs_of(pack: &WrittenPack, extra_layers: &ExtraLayers) -> Vec<(Blob, Arc<dyn Content>)> {
    let mut blobs: Vec<_> = pack.blobs().collect();
    if let Some(time_copy) = &extra_layers.time_copy {
        blobs.extend(time_copy.blobs());
    }
    blobs.extend(extra_layers.files.iter().map(|file| in_memory(&file.bytes)));
    blobs
}
