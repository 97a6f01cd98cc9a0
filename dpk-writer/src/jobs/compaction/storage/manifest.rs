//! The manifest of a tier pack, and the verification of a pack against it.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use dpk::manifest::{Builder, Kind, Manifest};
use dpk::source::{Registry, SourceId};
use dpk::store::{Package, Store};
use dpk::{Blob, Dataset, Result};
use dpk_reader::blocking::wait;
use dpk_reader::pack::PackSource;
use dpk_reader::verify::{Report, Verifier};

use super::extra_layers::ExtraLayers;
use crate::WrittenPack;
use crate::jobs::compaction::context::Context;
use crate::portable::plan::Node;

/// The package that the tier pack `node` is stored in.
pub(super) fn package_of(node: &Node) -> Package {
    match node.dataset {
        Dataset::Names | Dataset::Domains => Package::Names,
        _ => Package::Feed,
    }
}

/// Starts the manifest of `node`, which has been built as `pack` and `extra_layers`.
pub(super) fn draft_manifest(
    node: &Node,
    pack: &WrittenPack,
    extra_layers: &ExtraLayers,
    registry: &Registry,
) -> Builder {
    let mut manifest = pack
        .describe(Manifest::builder(Kind::Pack, node.span.end()))
        .annotation("tier", node.tier)
        .annotation("span.start", node.span.start())
        .annotation("span.end", node.span.end())
        .annotation("psl", node.psl)
        .annotation("source", join_ids(&node.sources, ","));
    if node.sources.len() == 1
        && let Some(id) = node.sources.first()
        && let Some(source) = registry.get(id.as_str())
    {
        manifest = manifest.annotation("precision", source.precision());
    }
    if !node.quarantined.is_empty() {
        manifest = manifest.annotation("quarantined-inputs", join_ids(&node.quarantined, " "));
    }
    if let Some(time_copy) = &extra_layers.time_copy {
        manifest = manifest.time_copy_layers(time_copy.layers());
    }
    for file in &extra_layers.files {
        manifest = manifest.layer(file.title, Blob::of(&file.bytes));
    }
    manifest
}

fn join_ids(ids: &BTreeSet<SourceId>, separator: &str) -> String {
    let ids: Vec<&str> = ids.iter().map(SourceId::as_str).collect();
    ids.join(separator)
}

/// Runs every check that a build of `node` must pass before it may become live.
pub(super) fn verify<P: PackSource>(
    context: &Context<'_, impl Store>,
    node: &Node,
    manifest: &Manifest,
    pack: P,
    time_copy: Option<P>,
) -> Result<Report> {
    let verifier = Verifier::new()
        .manifest(manifest)
        .suffix_list(context.suffix_list(node))
        .registry(context.registry())
        .require(Verifier::BEFORE_PUBLISHING)
        .threads(context.workspace.thread_count());
    wait(verifier.verify(pack, time_copy))
}
