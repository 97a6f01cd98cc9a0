//! Whole files that a run stores beside its segments.

use alloc::format;

use dpk::manifest::{Builder, Kind, Manifest};
use dpk::store::{Package, WritableStore};
use dpk::{Blob, Bytes, Error, ErrorKind, Result, SuffixList, Tag, Timestamp};
use dpk_reader::blocking::wait;
use dpk_reader::fetch;

use super::Run;
use crate::bundled_suffix_list;
use crate::machinery::publish::{self, Upload};

const KEPT: &str = "raw.000";
const LOG_LIST: &str = "log_list.json";
/// The cursor that names the pinned log list.
const LOG_LIST_CURSOR: &str = "ct-logs";
const MAX_BYTES: u64 = 1 << 30;

impl<S: WritableStore> Run<'_, S> {
    /// Stores a file that a later run needs, and that is too large for a cursor. That can hold the blob.
    ///
    /// # Errors
    ///
    /// The store's.
    pub fn keep(&self, file: &Bytes) -> Result<Blob> {
        let blob = Blob::of(file);
        let manifest = Manifest::builder(Kind::Raw, self.now).annotation("source", self.source());
        self.put_file((Package::Obs, self.kept_tag(blob)?), manifest, (KEPT, file)).map(|_| blob)
    }

    /// A file that an earlier run [kept](Self::keep), unless the store lacks it, as a mirror does.
    ///
    /// # Errors
    ///
    /// The store's.
    pub fn kept(&self, blob: Blob) -> Result<Option<Bytes>> {
        self.file((Package::Obs, self.kept_tag(blob)?), KEPT)
    }

    /// The Public Suffix List that the corpus pins, or for a new one the bundled list.
    ///
    /// # Errors
    ///
    /// The store's.
    pub fn suffix_list(&self) -> Result<SuffixList> {
        let pinned = self.root().map(|root| wait(fetch::suffix_list(self.store, root.psl())));
        pinned.unwrap_or_else(|| Ok(bundled_suffix_list()))
    }

    /// Stores `list`, for the next root to pin.
    ///
    /// # Errors
    ///
    /// The store's.
    pub fn pin_suffix_list(&mut self, list: &SuffixList) -> Result<()> {
        if let Some(upload) = wait(Upload::of_suffix_list(self.store, list, self.now))? {
            wait(publish::put_all(&wait(self.store.writer())?, [upload].into()))?;
        }
        self.proposal.psl = Some(list.sha256());
        Ok(())
    }

    /// Stores a list of certificate logs, which was `made` then and came from `url`. It is pinned once the
    /// cursor `ct-logs` has the blob as its field `file`.
    ///
    /// # Errors
    ///
    /// The store's.
    #[doc(hidden)]
    pub fn keep_log_list(&self, file: &Bytes, made: Timestamp, url: &str) -> Result<Blob> {
        let blob = Blob::of(file);
        let manifest = Manifest::builder(Kind::Ref, made).annotation("url", url);
        self.put_file((Package::Ref, log_list_tag(blob)?), manifest, (LOG_LIST, file)).map(|_| blob)
    }

    /// The pinned list of certificate logs, if the store has one.
    ///
    /// # Errors
    ///
    /// The store's.
    #[doc(hidden)]
    pub fn log_list(&self) -> Result<Option<Bytes>> {
        match serde_json::from_value(self.state.cursor(LOG_LIST_CURSOR)["file"].clone()) {
            Ok(blob) => self.file((Package::Ref, log_list_tag(blob)?), LOG_LIST),
            Err(_) => Ok(None),
        }
    }

    fn kept_tag(&self, blob: Blob) -> Result<Tag> {
        format!("raw-{}.{}", self.source(), blob.digest().sha256().short()).parse()
    }

    /// The manifest under a tag that is made from the file's hash.
    pub(super) fn put_file(
        &self,
        (package, tag): (Package, Tag),
        manifest: Builder,
        (title, file): (&str, &Bytes),
    ) -> Result<Manifest> {
        let writer = wait(self.store.writer())?;
        let Some(stored) = wait(fetch::manifest(self.store, package, tag.clone().into()))? else {
            let upload = Upload::of_file(
                (package, tag),
                manifest.annotation("bytes", file.len()),
                (title, file),
            )?;
            let manifest = upload.manifest().clone();
            return wait(publish::put_all(&writer, [upload].into())).map(|()| manifest);
        };
        if stored.layer(title).is_none_or(|layer| layer.blob() != Blob::of(file)) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format_args!("{package}:{tag} holds another file"),
            ));
        }
        Ok(stored)
    }

    fn file(&self, (package, tag): (Package, Tag), title: &str) -> Result<Option<Bytes>> {
        let manifest = wait(fetch::manifest(self.store, package, tag.into()))?;
        manifest
            .map_or(Ok(None), |it| wait(fetch::layer(self.store, package, &it, title, MAX_BYTES)))
    }
}

fn log_list_tag(blob: Blob) -> Result<Tag> {
    format!("ctlogs-{}", blob.digest().sha256().short()).parse()
}
