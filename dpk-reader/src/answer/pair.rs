//! The rows of reverse DNS.

use core::net::IpAddr;
use core::ops::Not;

use dpk::Name;
use serde::{Deserialize, Serialize, Serializer};

/// A name that resolved to an address.
///
/// Its JSON has the field names of THC's reverse DNS service: `domain`, `apex_domain`, `tld` and `ip`.
/// The command and the HTTP API leave `ip` out of the rows of a single address, so only their rows of
/// a block can be deserialised.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Resolution {
    /// The name, without any `*.`.
    #[serde(rename = "domain")]
    pub name: Name,
    /// Its registrable domain, unless a newer suffix list has made the name a suffix.
    #[serde(rename = "apex_domain")]
    pub domain: Option<Name>,
    /// Its public suffix.
    #[serde(rename = "tld")]
    pub suffix: Name,
    /// The address that it resolved to.
    #[serde(rename = "ip")]
    pub address: IpAddr,
    /// Whether there was a record of `*.name`.
    #[serde(default)]
    pub wild: bool,
}

#[derive(Serialize)]
struct ResolutionJson<'a> {
    domain: &'a Name,
    apex_domain: Option<&'a Name>,
    tld: &'a Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    ip: Option<IpAddr>,
    #[serde(skip_serializing_if = "Not::not")]
    wild: bool,
}

impl Resolution {
    pub(crate) fn to_json(&self, with_address: bool) -> impl Serialize {
        ResolutionJson {
            domain: &self.name,
            apex_domain: self.domain.as_ref(),
            tld: &self.suffix,
            ip: with_address.then_some(self.address),
            wild: self.wild,
        }
    }
}

impl Serialize for Resolution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json(true).serialize(serializer)
    }
}

/// A name whose CNAME record pointed at a target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alias {
    /// The name, without any `*.`.
    #[serde(rename = "domain")]
    pub name: Name,
    /// The name that it pointed at.
    pub target: Name,
    /// Whether there was a record of `*.name`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub wild: bool,
}
