//! Keeping the bytes that a stream sent in one window, and reading them again.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use dpk::manifest::{Kind, Manifest};
use dpk::source::{Source, SourceId};
use dpk::store::{Package, Store};
use dpk::{Bytes, Error, ErrorKind, Hasher, Result, Sha256, Span, Tag, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Spool;
use crate::machinery::publish::{Upload, in_memory};
use crate::machinery::workspace::{Workspace, WorkspaceSpool};

/// The layer with the members' bytes, one after another.
const BYTES_TITLE: &str = "raw.000";
/// The layer that says where each member is, and what it is.
const INDEX_TITLE: &str = "members.json";
const FORMAT: &str = "domains.raw-members.v1";
const MAX_BYTES: u64 = 1 << 30;
const MAX_INDEX_BYTES: u64 = 64 << 20;

/// Keeps what a stream sent in one window, as it came, to be [read again](super::Adapter::reread) once the
/// publisher has let it go.
#[derive(Debug)]
pub struct RawLane {
    copy: WorkspaceSpool,
    hasher: Hasher,
    len: u64,
    /// The items of the index.
    members: Vec<Map<String, Value>>,
}

/// The bytes that a [`RawLane`] kept of one window.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawWindow {
    /// The time that the window covers. The members may have names from either side of it too.
    pub span: Span,
    /// The pieces that the stream sent, in the order in which they were kept.
    pub members: Vec<RawMember>,
}

/// One piece of a [`RawWindow`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawMember {
    /// The bytes as the stream sent them.
    pub bytes: Bytes,
    /// The labels that it was kept with, as a JSON object.
    pub labels: Value,
}

impl RawLane {
    pub(super) fn new(workspace: Workspace) -> Self {
        Self {
            copy: WorkspaceSpool::new(workspace),
            hasher: Hasher::default(),
            len: 0,
            members: Vec::new(),
        }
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
        self.hasher.update(bytes);
        self.copy.append(bytes)
    }

    /// Returns the window's tag, and its upload unless the store has it. A window in which nothing was sent
    /// is stored too, to show that the stream was quiet.
    pub(super) fn finish(
        mut self,
        store: &impl Store,
        source: &Source,
        span: Span,
        url: &str,
        now: Timestamp,
    ) -> Result<(Tag, Option<Upload>)> {
        let id = source.id();
        let blob = self.hasher.finish();
        let hash = blob.digest().sha256();
        let read = |tag: &Tag| wait(fetch::manifest(store, Package::Obs, tag.clone().into()));
        let mut tag = Tag::raw_lane(id, span);
        let mut stored = read(&tag)?;
        // An earlier run may have been sent other bytes for the same window.
        if stored.as_ref().is_some_and(|stored| stored.identity() != Ok(hash)) {
            tag = format!("{tag}.{}", hash.short()).parse()?;
            stored = read(&tag)?;
        }
        if stored.is_some() {
            return Ok((tag, None));
        }

        let mut manifest = Manifest::builder(Kind::Raw, span.end())
            .annotation("source", id)
            .annotation("span.start", span.start())
            .annotation("span.end", span.end())
            .annotation("bytes", blob.size())
            .annotation("sha256", hash)
            .annotation("members", self.members.len())
            .annotation("adapter", source.adapter().unwrap_or("unknown"))
            .annotation("parser", source.parser().unwrap_or("unknown/1"))
            .annotation("url", url)
            .annotation("fetched", now);
        let mut blobs = Vec::new();
        if self.len > 0 {
            manifest = manifest.layer(BYTES_TITLE, blob);
            blobs.push((blob, self.copy.seal(blob)?));
        }
        let index = json!({
            "end": span.end(),
            "format": FORMAT,
            "members": self.members,
            "source": id,
            "start": span.start(),
        });
        let (index_blob, index) = in_memory(&format!("{index}\n").into());
        manifest = manifest.layer(INDEX_TITLE, index_blob);
        blobs.push((index_blob, index));

        let upload = Upload::new(Package::Obs, tag.clone(), manifest.build()?, blobs);
        Ok((tag, Some(upload)))
    }
}

/// Lists the raw windows of `source` within `days`, in order. It goes by the store's tags, since no root
/// names the windows of a day that was retracted.
pub(super) fn list(store: &impl Store, source: &SourceId, days: Span) -> Result<Vec<(Tag, Span)>> {
    let mut windows = Vec::new();
    for text in wait(store.tags(Package::Obs))? {
        if let Ok(tag) = text.parse::<Tag>()
            && let Some((id, span)) = tag.as_raw_lane()
            && id == *source
            && days.covers(span)
        {
            windows.push((tag, span));
        }
    }
    windows.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(windows)
}

/// The part of a window's index that is needed to cut its bytes into members.
#[derive(Deserialize)]
struct Index {
    members: Vec<IndexItem>,
}

#[derive(Deserialize)]
struct IndexItem {
    length: usize,
    #[serde(flatten)]
    labels: Value,
}

/// Reads the raw window that is stored under `tag`.
pub(super) fn read(store: &impl Store, tag: &Tag, span: Span) -> Result<RawWindow> {
    let manifest = wait(fetch::manifest(store, Package::Obs, tag.clone().into()))?;
    let manifest = manifest.ok_or_else(|| corrupt("it is listed, but missing"))?;
    let read_layer = |title: &str, max_bytes| {
        let layer = wait(fetch::layer(store, Package::Obs, &manifest, title, max_bytes));
        layer.map(Option::unwrap_or_default)
    };
    let index = read_layer(INDEX_TITLE, MAX_INDEX_BYTES)?;
    let index: Index =
        serde_json::from_slice(&index).map_err(|error| corrupt(error).context(INDEX_TITLE))?;

    let mut rest = read_layer(BYTES_TITLE, MAX_BYTES)?;
    let mut members = Vec::new();
    for IndexItem { length, labels } in index.members {
        if length > rest.len() {
            return Err(corrupt("its members have more bytes than its first layer"));
        }
        members.push(RawMember { bytes: rest.split_to(length), labels });
    }
    Ok(RawWindow { span, members })
}

fn corrupt(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, cause)
}
