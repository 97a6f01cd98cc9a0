//! Bulk files for people and scripts, and the lists of them. `spec/dumps.md` has the formats.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt::Display;

use crate::json::{self, Json};
use crate::manifest::Manifest;
use crate::source::SourceId;
use crate::store::Package;
use crate::{Bytes, Dataset, Day, Digest, Error, ErrorKind, Result, Sha256, Tag};

const FORMAT: &str = "domains.dumps.v1";

spelled_enum! {
    /// What a [`Dump`] holds.
    #[non_exhaustive]
    pub enum DumpKind: "a kind of dump" {
        /// Each name seen on a day, one a line, gzipped.
        Names = "names",
        /// The same, from one source.
        NamesBySource = "names-by-source",
        /// The domains that were new on a day, as a gzipped table.
        New = "new",
        /// A file that a month's pairs were read from, as it came.
        Rdns = "rdns",
    }
}

impl DumpKind {
    /// The package that holds its manifests and blobs.
    pub fn package(self) -> Package {
        if self == Self::Rdns { Package::Obs } else { Package::Dumps }
    }
}

/// One bulk file: the layers of its manifest, end to end.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Dump {
    /// What it holds.
    #[serde(rename = "dataset")]
    pub kind: DumpKind,
    /// Its source, if it is of one alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceId>,
    /// Its day, or the first of its month.
    pub date: Day,
    /// Its size.
    pub bytes: u64,
    /// The hash of those bytes.
    pub sha256: Sha256,
    /// Its tag.
    pub tag: Tag,
    /// The digest of its manifest.
    #[serde(rename = "digest")]
    pub manifest: Digest,
}

impl Dump {
    /// The dump that `manifest` describes.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it lacks an annotation.
    pub fn from_manifest(kind: DumpKind, tag: Tag, manifest: &Manifest) -> Result<Self> {
        let has_source = matches!(kind, DumpKind::NamesBySource | DumpKind::Rdns);
        Ok(Self {
            kind,
            source: if has_source { manifest.sources()?.pop() } else { None },
            date: manifest.span()?.start().day(),
            bytes: manifest.bytes()?,
            sha256: manifest.identity()?,
            tag,
            manifest: manifest.digest(),
        })
    }
}

/// A list of dumps: the `dumps` package's index, or the raw files of a pack of pairs.
///
/// ```
/// use dpk::dump::Listing;
///
/// let empty = Listing::default();
/// assert_eq!(Listing::parse(&empty.to_bytes())?, empty);
/// # Ok::<(), dpk::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// The dumps.
    pub dumps: Vec<Dump>,
    /// For each dataset and day that has been dumped, a hash that changes when its rows may have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stamps: BTreeMap<Dataset, BTreeMap<Day, Sha256>>,
}

impl Listing {
    /// The title of its layer.
    pub const TITLE: &str = "dumps.json";
    /// The most that is read: room for twenty years of twenty sources.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads the layer.
    ///
    /// # Errors
    ///
    /// [`Corrupt`](ErrorKind::Corrupt) if it is malformed, or of another format.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let corrupt =
            |error: &dyn Display| Error::new(ErrorKind::Corrupt, error).context(Self::TITLE);
        Json::parse(bytes)
            .and_then(|it| it.object()?.require_format(FORMAT))
            .map_err(|it| corrupt(&it))?;
        serde_json::from_slice(bytes).map_err(|error| corrupt(&error))
    }

    /// The layer.
    pub fn to_bytes(&self) -> Bytes {
        #[derive(serde::Serialize)]
        struct Document<'a> {
            format: &'a str,
            #[serde(flatten)]
            listing: &'a Listing,
        }
        json::layer(&Document { format: FORMAT, listing: self })
    }
}
