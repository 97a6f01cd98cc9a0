//! The pipeline's `state.json`: reading it, changing it, and making the changed one live.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use dpk::manifest::{Kind, Manifest};
use dpk::root::Entry;
use dpk::source::{DayVolume, SourceId};
use dpk::store::{Package, Store, StoreWriter};
use dpk::{Bytes, Dataset, Digest, Error, ErrorKind, Quoted, Result, Tag, Tier, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::pack::{Pack, StoredPack};
use dpk_reader::{Options, fetch};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::publish::{self, Upload};
use super::segment::{SEGMENT_DATASETS, Segment};

const TITLE: &str = "state.json";
const FORMAT: &str = "domains.state.v1";
const MAX_BYTES: usize = 1 << 20;
const MAX_CURSOR_BYTES: usize = 4 << 10;
const HISTORY_DAYS: usize = 90;

/// What a pipeline remembers between runs: each adapter's cursor, each daily source's volumes, and the
/// segments that the cursors are past and the root may still lack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    // The fields are in the order in which they are written.
    cursors: BTreeMap<String, Value>,
    format: String,
    history: BTreeMap<SourceId, Vec<DayVolume>>,
    moved: BTreeMap<String, CursorMove>,
    pub(crate) owed: Vec<OwedSegment>,
    updated: Timestamp,
    /// The digest of the manifest that the state was read from.
    #[serde(skip)]
    digest: Option<Digest>,
}

/// When a cursor last moved, and in which run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CursorMove {
    at: Timestamp,
    run: String,
}

/// A stored segment that belongs in the root, and has not been seen there yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OwedSegment {
    dataset: Dataset,
    /// The digest of the segment's manifest.
    pub(crate) digest: Digest,
    end: Timestamp,
    /// Where the segment is stored, as `PACKAGE:TAG`.
    #[serde(rename = "ref")]
    pub(crate) reference: String,
    pub(crate) since: Timestamp,
    start: Timestamp,
    tier: Tier,
}

impl State {
    /// Reads the store's live state, which is empty before the first fetch.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it is malformed or of another format, and the store's errors.
    pub fn read(store: &impl Store) -> Result<Self> {
        let manifest = wait(fetch::manifest(store, Package::State, Tag::latest().into()))?;
        let Some(manifest) = manifest else { return Ok(Self::empty()) };
        let layer = wait(fetch::layer(store, Package::State, &manifest, TITLE, MAX_BYTES as u64))?;
        let state: Self = serde_json::from_slice(&layer.unwrap_or_default()).map_err(corrupt)?;
        if state.format != FORMAT {
            return Err(corrupt(format_args!("unknown format {}", Quoted(&state.format))));
        }
        Ok(Self { digest: Some(manifest.digest()), ..state })
    }

    fn empty() -> Self {
        Self {
            cursors: BTreeMap::new(),
            format: FORMAT.into(),
            history: BTreeMap::new(),
            moved: BTreeMap::new(),
            owed: Vec::new(),
            updated: Timestamp::MIN,
            digest: None,
        }
    }

    /// The cursor of this name, which is `null` if there is none.
    pub fn cursor(&self, name: &str) -> &Value {
        self.cursors.get(name).unwrap_or(&Value::Null)
    }

    /// How much a daily source gave on each of its newest 90 days, oldest first, and which of those days
    /// are quarantined. Only a source that has a volume band has a history.
    pub fn history(&self, source: &SourceId) -> &[DayVolume] {
        self.history.get(source).map_or(&[], Vec::as_slice)
    }

    /// The tag and the digest of the state's manifest, or `None` if the store has no state.
    pub(crate) fn stored_as(&self) -> Option<(Tag, Digest)> {
        Some((Tag::state(self.updated), self.digest?))
    }

    /// Moves a cursor, and notes when and in which `run` that happened.
    pub(crate) fn set_cursor(
        &mut self,
        name: &str,
        cursor: Value,
        at: Timestamp,
        run: String,
    ) -> Result<()> {
        if *self.cursor(name) != cursor {
            check_cursor_size(&cursor)?;
            self.cursors.insert(name.into(), cursor);
            self.moved.insert(name.into(), CursorMove { at, run });
        }
        Ok(())
    }

    /// Adds a day to a source's history. It replaces a quarantined day, but never one that was accepted.
    pub(crate) fn note_volume(&mut self, source: &SourceId, volume: DayVolume) {
        let days = self.history.entry(source.clone()).or_default();
        match days.iter_mut().find(|known| known.day == volume.day) {
            Some(known) if known.quarantined => *known = volume,
            Some(_) => {}
            None => days.push(volume),
        }
        days.sort_unstable_by_key(|known| known.day);
        let excess = days.len().saturating_sub(HISTORY_DAYS);
        days.drain(..excess);
    }

    /// Puts the owed segments in the order in which they are stored, each only once.
    pub(crate) fn sort_owed(&mut self) {
        self.owed.sort_by(|a, b| (a.start, &a.reference).cmp(&(b.start, &b.reference)));
        self.owed.dedup_by_key(|owed| owed.digest);
    }

    /// Makes this the live state. It is a conflict if another writer has moved the state since it was read.
    pub(crate) async fn publish(
        mut self,
        store: &impl Store,
        writer: &impl StoreWriter,
        now: Timestamp,
    ) -> Result<()> {
        let earliest = now.max(self.updated.saturating_add(1));
        self.updated = publish::free_time(store, Package::State, Tag::state, earliest).await?;
        let upload = self.to_upload()?;
        let manifest = upload.manifest().clone();
        publish::put(writer, upload).await?;
        writer.move_tag(Package::State, &Tag::latest(), self.digest, manifest.digest()).await?;

        let first_of_day = Tag::first_state(self.updated.day());
        if store.manifest(Package::State, &first_of_day.clone().into()).await?.is_none() {
            writer.put_manifest(Package::State, &first_of_day, manifest.to_bytes()).await?;
        }
        Ok(())
    }

    fn to_upload(&self) -> Result<Upload> {
        let text =
            serde_json::to_string(self).map_err(|error| Error::new(ErrorKind::Corrupt, error))?;
        let bytes = Bytes::from(text + "\n");
        if bytes.len() > MAX_BYTES {
            let cause = "the state would pass 1 MiB; fetch fewer sources or days at a time";
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let manifest = Manifest::builder(Kind::State, self.updated);
        Upload::of_file(Package::State, Tag::state(self.updated), manifest, TITLE, &bytes)
    }
}

fn corrupt(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause).context("state:latest")
}

pub(crate) fn check_cursor_size(cursor: &Value) -> Result<()> {
    let len = cursor.to_string().len();
    if len > MAX_CURSOR_BYTES {
        let cause = format_args!("its cursor has {len} bytes, over 4 KiB");
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    Ok(())
}

impl OwedSegment {
    pub(crate) fn new(segment: &Segment, since: Timestamp) -> Self {
        let entry = &segment.entry;
        Self {
            dataset: segment.dataset,
            digest: entry.manifest(),
            end: entry.span().end(),
            reference: format!("{}:{}", entry.package(), entry.tag()),
            since,
            start: entry.span().start(),
            tier: entry.tier(),
        }
    }

    /// The segment's tag and source, or `None` if the item is no segment. Another implementation also
    /// lists hours of the feed here, which a compaction builds anyway.
    pub(crate) fn tag_and_source(&self) -> Option<(Tag, SourceId)> {
        let tag = self.reference.strip_prefix("obs:")?;
        let source = tag.split('.').next()?;
        Some((tag.parse().ok()?, source.parse().ok()?))
    }

    /// Reads the segment, and checks that its tag holds that very manifest and that it is of `source` alone.
    pub(crate) async fn load(&self, store: &impl Store, source: &SourceId) -> Result<Segment> {
        let wrong = |cause| Error::new(ErrorKind::Corrupt, cause).context(Quoted(&self.reference));
        let (tag, _) = self.tag_and_source().ok_or_else(|| wrong("it is no segment"))?;
        let stored = fetch::manifest(store, Package::Obs, tag.clone().into()).await?;
        let Some(manifest) = stored.filter(|manifest| manifest.digest() == self.digest) else {
            return Err(wrong("the store lacks that segment"));
        };
        let pack = StoredPack::new(&tag, store, Package::Obs, manifest.pack_layers()?);
        let pack = Pack::open(pack, Options::new()).await?;
        let (dataset, entry) = Entry::from_manifest(tag, manifest.as_ref(), pack.head(), None)?;
        if entry.sources() != core::slice::from_ref(source)
            || entry.package() != Package::Obs
            || !SEGMENT_DATASETS.contains(&dataset)
        {
            return Err(wrong("it is no segment of this source"));
        }
        Ok(Segment { dataset, entry })
    }
}
