use std::collections::BTreeSet;
use std::time::Duration;

use dpk::source::SourceId;
use dpk::store::WritableStore;
use dpk::{Blob, Digest, Error, ErrorKind, Result, Sha256, Span};
use dpk_directory::{Client, PublicKey, Record, Service, is_public};
use dpk_writer::live::{Adapter, Offer, Run};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::index::{self, Index};
use super::path_of;
use crate::publishers::unusable;
use crate::web::{Web, below};

/// With two for each window, as many as the state has room for.
const SEGMENTS_A_RUN: usize = 600;

/// The [`Adapter`] of one source of one outside publisher. See the [module](super) for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pull {
    publisher: PublicKey,
    source: SourceId,
    cursor_name: String,
    place: Place,
    allows_private: bool,
    max_bytes: u64,
    timeout: Duration,
}

#[derive(Clone, Debug)]
enum Place {
    Directory(Client),
    Url(Url),
}

/// How far a [`Pull`] has got.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// Of the newest record and the newest index that have been seen.
    revision: u64,
    sequence: u64,
    /// The list of the manifests in that index that have been taken.
    taken: Option<Blob>,
}

impl Pull {
    /// One that asks `directory` where the publisher is.
    pub fn by_directory(publisher: PublicKey, source: SourceId, directory: Client) -> Self {
        Self::new(publisher, source, Place::Directory(directory))
    }

    /// One that reads the folder at `url`, wherever that is.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) unless it is of HTTP, with no password or query.
    pub fn by_url(publisher: PublicKey, source: SourceId, url: &str) -> Result<Self> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().is_none()
        };
        let url = Url::parse(url.strip_suffix(index::NAME).unwrap_or(url)).ok().filter(is_plain);
        let url = url.ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidArgument,
                "the URL must be like http://HOST:PORT/, with no password or query",
            )
        })?;
        Ok(Self::new(publisher, source, Place::Url(url)))
    }

    fn new(publisher: PublicKey, source: SourceId, place: Place) -> Self {
        let cursor_name =
            format!("pull-{}", Sha256::of(format!("{publisher} {source}").as_bytes()).short());
        Self {
            publisher,
            source,
            cursor_name,
            place,
            allows_private: false,
            max_bytes: 8 << 30,
            timeout: Duration::from_secs(30),
        }
    }

    /// Also asks those of a record's addresses that are not [public](is_public).
    pub fn allow_private(self, allows_private: bool) -> Self {
        Self { allows_private, ..self }
    }

    /// The most that one run downloads, and so needs temporary disk for. The default is 8 GiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// How long the publisher may stay silent. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Where to look, in order. It raises `revision` to the record's.
    fn urls(&self, revision: &mut u64) -> Result<Vec<Url>> {
        let Record { stamp, endpoint, .. } = match &self.place {
            Place::Url(url) => return Ok(vec![url.clone()]),
            Place::Directory(client) => client
                .resolve(&self.publisher)
                .map_err(|error| Error::new(ErrorKind::Io, error).context("the directory"))?,
        };
        if stamp.revision < *revision {
            return Err(unusable(format_args!(
                "the directory gives revision {}, and has given {revision}: it is a replay",
                stamp.revision
            )));
        } else if !endpoint.services().contains(&Service::Sync) || endpoint.addresses().is_empty() {
            return Err(unusable("its record does not offer Sync at a direct address"));
        }
        *revision = stamp.revision;
        let usable = endpoint
            .addresses()
            .iter()
            .filter(|address| self.allows_private || is_public(address.ip()));
        let urls = Vec::from_iter(usable.flat_map(|address| format!("http://{address}/").parse()));
        if urls.is_empty() {
            let cause = format_args!(
                "its record has only private addresses, such as {}; allow private addresses to ask those",
                endpoint.addresses()[0]
            );
            return Err(Error::new(ErrorKind::Denied, cause));
        }
        Ok(urls)
    }

    fn index_at(&self, web: &Web, base: &Url, sequence: u64) -> Result<Index> {
        let url = below(base, index::NAME);
        let index = Index::verify(&web.get(&url, index::MAX_BYTES)?.body, &self.publisher)
            .map_err(|error| error.context(&url))?;
        if index.sequence < sequence {
            return Err(unusable(format_args!(
                "it is number {}, and {sequence} has been seen: it is a replay",
                index.sequence
            ))
            .context(url));
        }
        Ok(index)
    }

    /// The index, with the source's segments alone, and the folder that has it.
    fn find(&self, cursor: &mut Cursor) -> Result<(Web, Index, Url)> {
        // A redirect could lead to an address that the record may not have.
        let web = Web::new(concat!("dpk/", env!("CARGO_PKG_VERSION")).into(), self.timeout)
            .without_redirects();
        let mut found = Err(unusable("it is nowhere"));
        for url in self.urls(&mut cursor.revision)? {
            found = found.or_else(|_| Ok((self.index_at(&web, &url, cursor.sequence)?, url)));
        }
        let (mut index, url) = found?;
        index.segments.retain(|offer| offer.source == self.source);
        if index.segments.is_empty() {
            return Err(
                unusable(format_args!("it offers no segment of {}", self.source)).context(url)
            );
        }
        Ok((web, index, url))
    }

    /// As many of `missing` as one run takes.
    fn first_of<'o>(&self, missing: &'o [Offer]) -> Result<&'o [Offer]> {
        let mut room = self.max_bytes;
        let fits = |offer: &&Offer| {
            room.checked_sub(offer.bytes.saturating_add(offer.manifest.size()))
                .map(|left| room = left)
                .is_some()
        };
        match (missing.iter().take(SEGMENTS_A_RUN).take_while(fits).count(), missing.first()) {
            (0, Some(Offer { tag, .. })) => Err(Error::new(
                ErrorKind::Limit,
                format_args!("{tag} alone is over the most that a run may download"),
            )),
            (count, _) => Ok(&missing[..count]),
        }
    }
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
        let (web, Index { sequence, segments, .. }, url) = self.find(&mut cursor)?;
        let kept = cursor.taken.map(|blob| run.kept(blob)).transpose()?.flatten();
        let known: BTreeSet<Digest> =
            kept.map_or(Ok(BTreeSet::new()), |it| serde_json::from_slice(&it)).map_err(unusable)?;
        let (mut taken, missing): (Vec<_>, Vec<_>) =
            segments.into_iter().partition(|it| known.contains(&it.manifest.digest()));
        let new = self.first_of(&missing)?;
        if !new.is_empty() {
            run.adopt(new, url.as_str(), |blob| web.download(&below(&url, &path_of(blob))))?;
            taken.extend_from_slice(new);
            let taken = BTreeSet::from_iter(taken.iter().map(|offer| offer.manifest.digest()));
            cursor.taken = Some(run.keep(&serde_json::to_vec(&taken).map_err(unusable)?.into())?);
        }
        if new.len() < missing.len() {
            run.note(format_args!("the next run goes on from {}", missing[new.len()].tag));
        }
        run.advance(&Cursor { sequence, ..cursor })
    }

    /// Takes the segments of `days`, whether or not they have been taken before.
    fn backfill(&self, days: Span, run: &mut Run<'_, impl WritableStore + Sync>) -> Result<()> {
        let (web, Index { mut segments, .. }, url) = self.find(&mut run.cursor()?)?;
        segments.retain(|offer| days.covers(offer.day.span()));
        if segments.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "it offers nothing of those days"));
        } else if self.first_of(&segments)?.len() < segments.len() {
            return Err(Error::new(
                ErrorKind::Limit,
                "those days have more than one run takes; ask for fewer",
            ));
        }
        run.adopt(&segments, url.as_str(), |blob| web.download(&below(&url, &path_of(blob))))
    }
}
