use core::fmt::Debug;
use core::net::IpAddr;

use dpk::record::{KeyFlags, Pair, Row};
use dpk::{Dataset, Error, Name, PackFault, Quoted, Result, SuffixList};

/// A name that resolved to an address. It serialises with THC's words: `domain`, `apex_domain`, `tld`, `ip`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolution {
    /// The name, without any `*.`.
    pub name: Name,
    /// Its registrable domain, unless a newer list has made the name a suffix.
    pub domain: Option<Name>,
    /// Its public suffix.
    pub suffix: Name,
    /// The address.
    pub address: IpAddr,
    /// Whether there was a record of `*.name`.
    pub wild: bool,
}

impl Resolution {
    /// Its JSON. The rows of a single address leave that out.
    #[doc(hidden)]
    pub fn as_row(&self, with_address: bool) -> impl serde::Serialize + '_ {
        #[derive(serde::Serialize)]
        struct Row<'a> {
            domain: &'a Name,
            apex_domain: &'a Option<Name>,
            tld: &'a Name,
            #[serde(skip_serializing_if = "Option::is_none")]
            ip: Option<IpAddr>,
            #[serde(skip_serializing_if = "core::ops::Not::not")]
            wild: bool,
        }
        let Self { name, domain: apex_domain, suffix: tld, address, wild } = self;
        Row { domain: name, apex_domain, tld, ip: with_address.then_some(*address), wild: *wild }
    }
}

impl serde::Serialize for Resolution {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_row(true).serialize(serializer)
    }
}

/// A name whose CNAME record pointed at a target.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Alias {
    /// The name, without any `*.`.
    #[serde(rename = "domain")]
    pub name: Name,
    /// What it pointed at.
    pub target: Name,
    /// Whether there was a record of `*.name`.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub wild: bool,
}

/// The row of a [`PairQuery`](crate::PairQuery): a [`Resolution`] or an [`Alias`].
pub trait PairRow: Clone + Debug + Sealed {}

impl PairRow for Resolution {}
impl PairRow for Alias {}

#[doc(hidden)]
pub trait Sealed: Sized {
    const DATASET: Dataset;

    /// `list` is there for `rev-pairs`.
    fn read(row: Row<'_>, list: Option<&SuffixList>) -> Result<Self>;
}

impl Sealed for Resolution {
    const DATASET: Dataset = Dataset::RevPairs;

    fn read(row: Row<'_>, list: Option<&SuffixList>) -> Result<Self> {
        let (Some(Pair::Address { address, .. }), Some(list)) = (row.pair(), list) else {
            return Err(no_pair(row));
        };
        let name = row.name()?;
        let wild = row.flags().contains(KeyFlags::WILDCARD);
        Ok(Self { domain: list.domain(&name), suffix: list.suffix(&name), name, address, wild })
    }
}

impl Sealed for Alias {
    const DATASET: Dataset = Dataset::CnamePairs;

    fn read(row: Row<'_>, _: Option<&SuffixList>) -> Result<Self> {
        let Some(Pair::Alias { target, .. }) = row.pair() else { return Err(no_pair(row)) };
        let target = Name::from_key(target).map_err(|_| no_pair(row))?;
        Ok(Self { name: row.name()?, target, wild: row.flags().contains(KeyFlags::WILDCARD) })
    }
}

fn no_pair(row: Row<'_>) -> Error {
    Error::new(PackFault::Record, format_args!("record {}: it is no pair", Quoted(row.key())))
}
