//! `state.json`, and its guarded move.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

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

use crate::jobs::ingest::Segment;
use crate::machinery::publish::{self, Upload};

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
    // In the order in which they are written.
    cursors: BTreeMap<String, Value>,
    format: String,
    history: BTreeMap<SourceId, Vec<DayVolume>>,
    moved: BTreeMap<String, Move>,
    pub(crate) owed: Vec<Owed>,
    updated: Timestamp,
    /// That of the manifest that it was read from.
    #[serde(skip)]
    digest: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Move {
    at: Timestamp,
    run: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Owed {
    dataset: Dataset,
    pub(crate) digest: Digest,
    end: Timestamp,
    #[serde(rename = "ref")]
    pub(super) reference: String,
    pub(super) since: Timestamp,
    start: Timestamp,
    tier: Tier,
}

impl State {
    /// The store's live state, which is empty before the first fetch.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it is malformed or of another format, and the store's errors.
    pub fn read(store: &impl Store) -> Result<Self> {
        wait(Self::load(store))
    }

    pub(crate) async fn load(store: &impl Store) -> Result<Self> {
        let Some(manifest) = fetch::manifest(store, Package::State, Tag::latest().into()).await?
        else {
            let (cursors, history, moved, owed, digest) = Default::default();
            let format = FORMAT.into();
            let updated = Timestamp::MIN;
            return Ok(Self { cursors, format, history, moved, owed, updated, digest });
        };
        let corrupt = |cause: &dyn core::fmt::Display| {
            Error::new(ErrorKind::Corrupt, cause).context("state:latest")
        };
        let layer = fetch::layer(store, Package::State, &manifest, TITLE, MAX_BYTES as u64).await?;
        let state: Self =
            serde_json::from_slice(&layer.unwrap_or_default()).map_err(|error| corrupt(&error))?;
        if state.format != FORMAT {
            return Err(corrupt(&format_args!("unknown format {}", Quoted(&state.format))));
        }
        Ok(Self { digest: Some(manifest.digest()), ..state })
    }

    /// The cursor of this name, which is `null` if there is none.
    pub fn cursor(&self, name: &str) -> &Value {
        self.cursors.get(name).unwrap_or(&Value::Null)
    }

    /// The volumes of a daily source's newest 90 days, oldest first.
    #[doc(hidden)]
    pub fn history(&self, source: &SourceId) -> &[DayVolume] {
        self.history.get(source).map_or(&[], |days| days)
    }

    /// The tag and digest of its manifest, unless it is not stored.
    pub(crate) fn stored_as(&self) -> Option<(Tag, Digest)> {
        Some((Tag::state(self.updated), self.digest?))
    }

    pub(super) fn set_cursor(
        &mut self,
        name: &str,
        cursor: Value,
        at: Timestamp,
        run: String,
    ) -> Result<()> {
        if *self.cursor(name) != cursor {
            check_cursor(&cursor)?;
            self.cursors.insert(name.into(), cursor);
            self.moved.insert(name.into(), Move { at, run });
        }
        Ok(())
    }

    /// A day that has been accepted stays so.
    pub(super) fn note_volume(&mut self, source: &SourceId, volume: DayVolume) {
        let days = self.history.entry(source.clone()).or_default();
        days.retain(|it| it.day != volume.day || !it.quarantined);
        if days.iter().all(|it| it.day != volume.day) {
            days.push(volume);
        }
        days.sort_unstable_by_key(|it| it.day);
        days.drain(..days.len().saturating_sub(HISTORY_DAYS));
    }

    /// Makes this the live state, unless the one that it was read as no longer is.
    pub(super) async fn publish(
        mut self,
        store: &impl Store,
        writer: &impl StoreWriter,
        now: Timestamp,
    ) -> Result<()> {
        let earliest = now.max(self.updated.saturating_add(1));
        self.updated = publish::free_time(store, (Package::State, Tag::state), earliest).await?;
        let text =
            serde_json::to_string(&self).map_err(|error| Error::new(ErrorKind::Corrupt, error))?;
        let bytes = Bytes::from(text + "\n");
        if bytes.len() > MAX_BYTES {
            let cause = "the state would pass 1 MiB; fetch fewer sources or days at a time";
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let manifest = Manifest::builder(Kind::State, self.updated);
        let upload =
            Upload::of_file((Package::State, Tag::state(self.updated)), manifest, (TITLE, &bytes))?;
        let manifest = upload.manifest().clone();
        let first = Tag::first_state(self.updated.day());
        publish::put_all(writer, [upload].into()).await?;
        writer.move_tag(Package::State, &Tag::latest(), self.digest, manifest.digest()).await?;
        if store.manifest(Package::State, &first.clone().into()).await?.is_none() {
            writer.put_manifest(Package::State, &first, manifest.to_bytes()).await?;
        }
        Ok(())
    }
}

pub(super) fn check_cursor(cursor: &Value) -> Result<()> {
    match format!("{cursor}").len() {
        ..=MAX_CURSOR_BYTES => Ok(()),
        len => Err(Error::new(
            ErrorKind::Limit,
            format_args!("its cursor has {len} bytes, over 4 KiB"),
        )),
    }
}

impl Owed {
    pub(super) fn new(Segment { dataset, entry }: &Segment, since: Timestamp) -> Self {
        let span = entry.span();
        let reference = format!("{}:{}", entry.package(), entry.tag());
        let dataset = *dataset;
        let digest = entry.manifest();
        let tier = entry.tier();
        Self { dataset, digest, end: span.end(), reference, since, start: span.start(), tier }
    }

    pub(super) fn order(&self) -> (Timestamp, String) {
        (self.start, self.reference.clone())
    }

    /// The tag and source of a segment. Another writer also owes hours of the feed, which a compaction
    /// builds anyway.
    pub(crate) fn segment(&self) -> Option<(Tag, SourceId)> {
        let tag = self.reference.strip_prefix("obs:")?;
        Some((tag.parse().ok()?, tag.split('.').next()?.parse().ok()?))
    }

    /// Checks that its tag holds that very segment, and that it is of `source` alone.
    pub(super) async fn load(&self, store: &impl Store, source: &SourceId) -> Result<Segment> {
        let wrong = |cause| Error::new(ErrorKind::Corrupt, cause).context(Quoted(&self.reference));
        let (tag, _) = self.segment().ok_or_else(|| wrong("it is no segment"))?;
        let manifest = fetch::manifest(store, Package::Obs, tag.clone().into()).await?;
        let manifest = manifest.filter(|it| it.digest() == self.digest);
        let manifest = manifest.ok_or_else(|| wrong("the store lacks that segment"))?;
        let pack = StoredPack::new(&tag, store, Package::Obs, manifest.pack_layers()?);
        let pack = Pack::open(pack, Options::new()).await?;
        let (dataset, entry) = Entry::from_manifest(tag, manifest.as_ref(), pack.head(), None)?;
        if entry.sources() != core::slice::from_ref(source)
            || entry.package() != Package::Obs
            || !matches!(dataset, Dataset::Names | Dataset::Domains)
        {
            return Err(wrong("it is no segment of this source"));
        }
        Ok(Segment { dataset, entry })
    }
}
