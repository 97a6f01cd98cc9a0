//! The raw lane: the bytes that a stream sent in one window.

use alloc::format;
use alloc::vec::Vec;

use dpk::manifest::{Kind, Manifest};
use dpk::source::{Source, SourceId};
use dpk::store::{Package, Store};
use dpk::{Bytes, Error, ErrorKind, Hasher, Result, Sha256, Span, Tag, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::machinery::publish::{Upload, in_memory};
use crate::machinery::workspace::Pieces;
use crate::{Spool, Workspace};

const INDEX: &str = "members.json";
const FORMAT: &str = "domains.raw-members.v1";
const MAX_BYTES: u64 = 1 << 30;
const MAX_INDEX_BYTES: u64 = 64 << 20;

/// Keeps what a stream sent in one window, as it came, to be [read again](super::Adapter::reread) once the
/// publisher has let it go.
#[derive(Debug)]
pub struct RawLane {
    copy: Pieces,
    whole: Hasher,
    len: u64,
    members: Vec<Map<alloc::string::String, Value>>,
}

/// What a [`RawLane`] kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawWindow {
    /// The window. The members may have names from either side of it too.
    pub span: Span,
    /// In the order in which they were kept.
    pub members: Vec<RawMember>,
}

/// One piece of a [`RawWindow`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawMember {
    /// What the stream sent.
    pub bytes: Bytes,
    /// The labels that it was kept with, as a JSON object.
    pub labels: Value,
}

impl RawLane {
    pub(super) fn new(workspace: Workspace) -> Self {
        Self { copy: Pieces::new(workspace), whole: Hasher::default(), len: 0, members: Vec::new() }
    }

    /// Keeps `bytes` as one member. The fields of `labels`, a JSON object, say what it is.
    ///
    /// # Errors
    ///
    /// [`Limit`](ErrorKind::Limit) past 1 GiB in one window, and [`Io`](ErrorKind::Io) from the temporary
    /// file.
    pub fn keep(&mut self, bytes: &[u8], labels: &Value) -> Result<()> {
        let mut member = labels.as_object().cloned().unwrap_or_default();
        member.insert("length".into(), bytes.len().into());
        member.insert("offset".into(), self.len.into());
        member.insert("sha256".into(), json!(Sha256::of(bytes)));
        self.members.push(member);
        self.len += bytes.len() as u64;
        if self.len > MAX_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a window has over 1 GiB of raw bytes"));
        }
        self.whole.update(bytes);
        self.copy.append(bytes)
    }

    /// Its tag, and its upload unless the store has it. A quiet window has one too, which says so.
    pub(super) fn finish(
        mut self,
        store: &impl Store,
        source: &Source,
        span: Span,
        url: &str,
        now: Timestamp,
    ) -> Result<(Tag, Option<Upload>)> {
        let id = source.id();
        let blob = self.whole.finish();
        let count = self.members.len();
        let hash = blob.digest().sha256();
        let mut tag = Tag::raw_lane(id, span);
        let stored = |tag: &Tag| wait(fetch::manifest(store, Package::Obs, tag.clone().into()));
        let mut held = stored(&tag)?;
        if held.as_ref().is_some_and(|it| it.identity() != Ok(hash)) {
            tag = format!("{tag}.{}", hash.short()).parse()?;
            held = stored(&tag)?;
        }
        if held.is_some() {
            return Ok((tag, None));
        }

        let start = span.start();
        let end = span.end();
        let index = json!({"end": end, "format": FORMAT, "members": self.members, "source": id, "start": start});
        let mut layers = Vec::from([(INDEX, in_memory(&format!("{index}\n").into()))]);
        if self.len > 0 {
            layers.insert(0, ("raw.000", (blob, self.copy.seal(blob)?)));
        }
        let manifest = (Manifest::builder(Kind::Raw, end).annotation("source", id))
            .annotation("span.start", start)
            .annotation("span.end", end)
            .annotation("bytes", blob.size())
            .annotation("sha256", hash)
            .annotation("members", count)
            .annotation("adapter", source.adapter().unwrap_or("unknown"))
            .annotation("parser", source.parser().unwrap_or("unknown/1"))
            .annotation("url", url)
            .annotation("fetched", now);
        let manifest =
            layers.iter().fold(manifest, |it, (title, (blob, _))| it.layer(*title, *blob));
        let blobs = layers.into_iter().map(|(_, blob)| blob).collect();
        Ok((tag.clone(), Some(Upload::new(Package::Obs, tag, manifest.build()?, blobs))))
    }
}

/// The raw windows of `source` within `days`, in order. No root names those of a day that was retracted.
pub(super) fn list(store: &impl Store, source: &SourceId, days: Span) -> Result<Vec<(Tag, Span)>> {
    let window = |tag: Tag| {
        let (_, span) =
            tag.as_raw_lane().filter(|(id, span)| id == source && days.covers(*span))?;
        Some((tag, span))
    };
    let tags = wait(store.tags(Package::Obs))?;
    let mut windows = Vec::from_iter(tags.iter().flat_map(|tag| tag.parse()).filter_map(window));
    windows.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(windows)
}

pub(super) fn read(store: &impl Store, tag: &Tag, span: Span) -> Result<RawWindow> {
    #[derive(Deserialize)]
    struct Index {
        members: Vec<Member>,
    }
    #[derive(Deserialize)]
    struct Member {
        length: usize,
        #[serde(flatten)]
        labels: Value,
    }
    let corrupt = |cause: &dyn core::fmt::Display| Error::new(ErrorKind::Corrupt, cause);
    let manifest = wait(fetch::manifest(store, Package::Obs, tag.clone().into()))?;
    let manifest = manifest.ok_or_else(|| corrupt(&"it is listed, but missing"))?;
    let layer = |title: &str, max| wait(fetch::layer(store, Package::Obs, &manifest, title, max));
    let index = layer(INDEX, MAX_INDEX_BYTES)?.unwrap_or_default();
    let index: Index =
        serde_json::from_slice(&index).map_err(|error| corrupt(&error).context(INDEX))?;

    let mut rest = layer("raw.000", MAX_BYTES)?.unwrap_or_default();
    let cut = |Member { length, labels }| {
        let member =
            (length <= rest.len()).then(|| RawMember { bytes: rest.split_to(length), labels });
        member.ok_or_else(|| corrupt(&"its members have more bytes than its first layer"))
    };
    let members = index.members.into_iter().map(cut).collect::<Result<_>>()?;
    Ok(RawWindow { span, members })
}
