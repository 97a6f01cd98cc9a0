//! Pulls the segments that an outside publisher has exported.

use std::collections::BTreeSet;
use std::time::Duration;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Blob, Digest, Error, ErrorKind, Result, Sha256, Span};
use dpk_directory::{Client, PublicKey, Service, is_public};
use dpk_writer::live::{Adapter, Offer, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::index::{self, Index};
use super::path_of;
use crate::publishers::unusable;
use crate::web::{Web, below};

/// This is as many segments as the pipeline's state has room for, counting two for each window.
const MAX_SEGMENTS_PER_RUN: usize = 600;

/// The [`Adapter`] of one source of one outside publisher. See the [module](super) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pull {
    publisher: PublicKey,
    source: SourceId,
    cursor_name: String,
    location: Location,
    allows_private: bool,
    max_bytes: u64,
    timeout: Duration,
}

/// How the publisher's folder is found.
#[derive(Clone, Debug)]
enum Location {
    Directory(Client),
    Url(Url),
}

/// How far a [`Pull`] has got.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// The revision of the newest directory record that has been seen.
    revision: u64,
    /// The sequence number of the newest index that has been seen.
    sequence: u64,
    /// A blob that lists the digests of the manifests in that index which have been taken.
    taken: Option<Blob>,
}

/// A publisher's folder whose index has been fetched and verified.
struct RemoteFolder {
    web: Web,
    url: Url,
    sequence: u64,
    /// The segments that the index lists for the pulled source.
    segments: Vec<Offer>,
}

impl RemoteFolder {
    fn adopt(&self, offers: &[Offer], run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let download = |blob| self.web.download(&below(&self.url, &path_of(blob)));
        run.adopt(offers, self.url.as_str(), download)
    }
}

impl Pull {
    /// Creates a pull that asks `directory` where the publisher is.
    pub fn by_directory(publisher: PublicKey, source: SourceId, directory: Client) -> Self {
        Self::new(publisher, source, Location::Directory(directory))
    }

    /// Creates a pull that reads the folder at `url`, which may be a private address.
    ///
    /// # Errors
    ///
    /// Fails with [`InvalidArgument`](ErrorKind::InvalidArgument) unless `url` is an HTTP or HTTPS
    /// URL with no password and no query.
    pub fn by_url(publisher: PublicKey, source: SourceId, url: &str) -> Result<Self> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().is_none()
        };
        let folder = url.strip_suffix(index::NAME).unwrap_or(url);
        let Some(url) = Url::parse(folder).ok().filter(is_plain) else {
            let cause = "the URL must be like http://HOST:PORT/, with no password or query";
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        };
        Ok(Self::new(publisher, source, Location::Url(url)))
    }

    fn new(publisher: PublicKey, source: SourceId, location: Location) -> Self {
        let hash = Sha256::of(format!("{publisher} {source}").as_bytes());
        let cursor_name = format!("pull-{}", hash.short());
        Self {
            publisher,
            source,
            cursor_name,
            location,
            allows_private: false,
            max_bytes: 8 << 30,
            timeout: Duration::from_secs(30),
        }
    }

    /// Sets whether the addresses in a record are used even if they are not [public](is_public).
    pub fn allow_private(self, allows_private: bool) -> Self {
        Self { allows_private, ..self }
    }

    /// Sets the most that one run downloads, and so the temporary disk space that it needs. The
    /// default is 8 GiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets how long the publisher may stay silent. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Returns the URLs at which the folder may be, in order. If they come from a directory, the
    /// cursor's revision rises to the record's.
    fn candidate_urls(&self, cursor: &mut Cursor) -> Result<Vec<Url>> {
        let directory = match &self.location {
            Location::Url(url) => return Ok(vec![url.clone()]),
            Location::Directory(directory) => directory,
        };
        let record = directory
            .resolve(&self.publisher)
            .map_err(|error| Error::new(ErrorKind::Io, error).context("the directory"))?;
        let revision = record.stamp.revision;
        if revision < cursor.revision {
            return Err(unusable(format_args!(
                "the directory gives revision {revision}, and has given {}: it is a replay",
                cursor.revision
            )));
        }
        let addresses = record.endpoint.addresses();
        if addresses.is_empty() || !record.endpoint.services().contains(&Service::Sync) {
            return Err(unusable("its record does not offer Sync at a direct address"));
        }
        cursor.revision = revision;

        let urls: Vec<Url> = addresses
            .iter()
            .filter(|address| self.allows_private || is_public(address.ip()))
            .filter_map(|address| format!("http://{address}/").parse().ok())
            .collect();
        if urls.is_empty() {
            let cause = format_args!(
                "its record has only private addresses, such as {}; allow private addresses to ask those",
                addresses[0]
            );
            return Err(Error::new(ErrorKind::Denied, cause));
        }
        Ok(urls)
    }

    /// Fetches and verifies the index of the folder at `base`. It must not be older than
    /// `seen_sequence`.
    fn fetch_index(&self, web: &Web, base: &Url, seen_sequence: u64) -> Result<Index> {
        let url = below(base, index::NAME);
        let page = web.get(&url, index::MAX_BYTES)?;
        let index =
            Index::verify(&page.body, &self.publisher).map_err(|error| error.context(&url))?;
        if index.sequence < seen_sequence {
            let cause = format!(
                "it is number {}, and {seen_sequence} has been seen: it is a replay",
                index.sequence
            );
            return Err(unusable(cause).context(url));
        }
        Ok(index)
    }

    /// Opens the folder at the first of the publisher's URLs that serves a valid index.
    fn open_folder(&self, cursor: &mut Cursor) -> Result<RemoteFolder> {
        let agent = concat!("dpk/", env!("CARGO_PKG_VERSION"));
        // A redirect could lead to an address that a record is not allowed to name.
        let web = Web::new(agent.into(), self.timeout).without_redirects();
        let mut last_error = unusable("it is nowhere");
        for url in self.candidate_urls(cursor)? {
            let Index { sequence, mut segments, .. } =
                match self.fetch_index(&web, &url, cursor.sequence) {
                    Ok(index) => index,
                    Err(error) => {
                        last_error = error;
                        continue;
                    }
                };
            segments.retain(|offer| offer.source == self.source);
            if segments.is_empty() {
                let cause = format!("it offers no segment of {}", self.source);
                return Err(unusable(cause).context(url));
            }
            return Ok(RemoteFolder { web, url, sequence, segments });
        }
        Err(last_error)
    }

    /// Returns as many of the first `offers` as one run may take.
    fn within_limits<'o>(&self, offers: &'o [Offer]) -> Result<&'o [Offer]> {
        let mut room = self.max_bytes;
        let mut count = 0;
        for offer in offers.iter().take(MAX_SEGMENTS_PER_RUN) {
            let bytes = offer.bytes.saturating_add(offer.manifest.size());
            if bytes > room {
                break;
            }
            room -= bytes;
            count += 1;
        }
        if count == 0
            && let Some(Offer { tag, .. }) = offers.first()
        {
            let cause = format_args!("{tag} alone is over the most that a run may download");
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        Ok(&offers[..count])
    }
}

/// Returns the digests of the manifests that earlier runs have taken.
fn taken_before(cursor: &Cursor, run: &Run<'_, impl WritableStore>) -> Result<BTreeSet<Digest>> {
    let Some(blob) = cursor.taken else { return Ok(BTreeSet::new()) };
    let Some(json) = run.kept(blob)? else { return Ok(BTreeSet::new()) };
    serde_json::from_slice(&json).map_err(unusable)
}

impl Adapter for Pull {
    type Cursor = Cursor;

    fn source(&self) -> Result<SourceId> {
        Ok(self.source.clone())
    }

    fn cursor_name(&self) -> Option<&str> {
        Some(&self.cursor_name)
    }

    fn fetch(
        &self,
        mut cursor: Cursor,
        run: &mut Run<'_, impl WritableStore + Sync>,
    ) -> Result<()> {
        let folder = self.open_folder(&mut cursor)?;
        let taken_before = taken_before(&cursor, run)?;
        // The new list leaves out what the index no longer offers, so it does not grow for ever.
        let mut taken = BTreeSet::new();
        let mut missing = Vec::new();
        for offer in &folder.segments {
            if taken_before.contains(&offer.manifest.digest()) {
                taken.insert(offer.manifest.digest());
            } else {
                missing.push(offer.clone());
            }
        }

        let new = self.within_limits(&missing)?;
        if !new.is_empty() {
            folder.adopt(new, run)?;
            taken.extend(new.iter().map(|offer| offer.manifest.digest()));
            let json = serde_json::to_vec(&taken).map_err(unusable)?;
            cursor.taken = Some(run.keep(&json.into())?);
        }
        if let Some(first_left) = missing.get(new.len()) {
            run.note(format_args!("the next run goes on from {}", first_left.tag));
        }
        cursor.sequence = folder.sequence;
        run.advance(&cursor)
    }

    /// Takes the segments of `days`, whether or not they have been taken before.
    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let mut folder = self.open_folder(&mut run.cursor()?)?;
        folder.segments.retain(|offer| days.covers(offer.day.span()));
        if folder.segments.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "it offers nothing of those days"));
        }
        if self.within_limits(&folder.segments)?.len() < folder.segments.len() {
            let cause = "those days have more than one run takes; ask for fewer";
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        folder.adopt(&folder.segments, run)
    }
}
