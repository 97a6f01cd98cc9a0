//! Segments that are made apart from any root, for a pipeline to make live later.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use dpk::feed::Facts;
use dpk::manifest::Manifest;
use dpk::root::Entry;
use dpk::source::{Metric, Source};
use dpk::store::{Content, Store, WritableStore};
use dpk::{Blob, Dataset, Normalizer, Result, Sha256, Span, SuffixList};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::batch::bit_of;
use super::{Ingest, Pending, invalid, packs};
use crate::WrittenPack;
use crate::machinery::publish::Upload;
use crate::machinery::segment::{
    Draft, Origin, Placer, RawFiles, check_raw_files, facts_layer, facts_of, raw_files,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) dataset: Dataset,
    pub(crate) entry: Entry,
}

/// One source's packs of one span.
pub(crate) struct Sorted {
    pub(crate) span: Span,
    pub(crate) quarantined: bool,
    pub(crate) origin: Origin,
    source: Source,
    packs: Vec<WrittenPack>,
    raw: RawFiles,
    facts: Facts,
    hash: Sha256,
    /// The segments that went into them.
    members: Vec<(Segment, Manifest)>,
}

impl<S: WritableStore> Ingest<S> {
    pub(crate) fn suffix_list(&self) -> &SuffixList {
        &self.settings.suffix_list
    }

    /// Forgets what has been gathered, and lets its temporary file go.
    pub(crate) fn clear(&mut self) {
        self.pending.clear();
        self.settings.workspace = self.settings.workspace.fresh();
    }

    /// Sorts the one batch since [`clear`](Self::clear).
    pub(crate) fn sort(&mut self) -> Result<Sorted> {
        let (_, pending) = self.pending.pop_first().ok_or_else(|| invalid("there is no batch"))?;
        self.write(pending)
    }

    /// Sorts all that the source's segments `members` hold into one span. They are in `from`.
    pub(crate) fn unite(
        &mut self,
        from: &impl Store,
        span: Span,
        members: &[&Segment],
    ) -> Result<Sorted> {
        self.clear();
        let mut pending = Pending::new(span, &self.settings);
        let names = Normalizer::new(self.suffix_list());
        for Segment { entry, .. } in members {
            wait(packs::reread(from, entry, &self.settings, &mut pending))?;
            pending.facts.merge(&wait(facts_of(from, entry))?, |key| names.check_key(key).is_ok());
        }
        let mut sorted = self.write(pending)?;
        for &member in members {
            let manifest = wait(fetch::manifest_of(from, &member.entry))?;
            let lanes = manifest.annotation("raw").unwrap_or_default().split_whitespace();
            sorted.origin.lanes.extend(lanes.map(String::from));
            sorted.origin.url = manifest.annotation("url").map(String::from);
            sorted.raw.append(&mut raw_files(&manifest));
            sorted.members.push((member.clone(), manifest));
        }
        check_raw_files(sorted.source.id(), span, sorted.raw.len()).map(|()| sorted)
    }

    fn write(&self, Pending { span, names, domains, files, facts }: Pending) -> Result<Sorted> {
        let source = self.settings.source.clone();
        let packs = packs::write(&self.settings, bit_of(&source)?, (names, domains), &drop)?;
        let hash = match &files[..] {
            [file] => file.blob.digest().sha256(),
            _ => packs.first().map_or(self.suffix_list().sha256(), WrittenPack::identity),
        };
        let raw = files.into_iter().map(|it| (it.blob.digest(), (it.blob, it.content))).collect();
        let (quarantined, origin, members) = Default::default();
        Ok(Sorted { span, quarantined, origin, source, packs, raw, facts, hash, members })
    }
}

impl Sorted {
    pub(crate) fn volume(&self, metric: Metric) -> u64 {
        match metric {
            Metric::Bytes => self.raw.values().map(|(blob, _)| blob.size()).sum(),
            _ => self.packs.first().map_or(0, |pack| pack.head().records()),
        }
    }

    /// Makes it ready for another store than its members', given the bytes of their raw files.
    pub(crate) fn detach(&mut self, content_of: impl Fn(Blob) -> Option<Arc<dyn Content>>) {
        (self.members, self.origin) = Default::default();
        self.raw.values_mut().for_each(|(blob, content)| *content = content_of(*blob));
    }

    /// Verified segments, and in `uploads` what the store lacks of them. A member that holds all there is
    /// serves as it is.
    pub(crate) fn place(
        mut self,
        placer: &Placer<'_, impl Store>,
        uploads: &mut Vec<Upload>,
    ) -> Result<Vec<Segment>> {
        let Self { span, quarantined, hash, .. } = self;
        let mut segments = Vec::new();
        for pack in self.packs {
            let dataset = pack.head().dataset();
            let facts = if dataset == Dataset::Domains { facts_layer(&self.facts)? } else { None };
            // The first dataset's segment takes the files.
            let source = &self.source;
            let raw = core::mem::take(&mut self.raw);
            let origin = self.origin.clone();
            let draft =
                Draft { source, span, pack, raw, facts, hash, quarantined, repairs: false, origin };
            segments.push(
                match self.members.iter().find(|(_, manifest)| draft.is_told_by(manifest)) {
                    Some((member, _)) => member.clone(),
                    None => {
                        let (entry, upload) = wait(placer.place(&draft))?;
                        uploads.extend(upload);
                        Segment { dataset, entry }
                    }
                },
            );
        }
        Ok(segments)
    }
}
