//! The content of a record, and the rules that it must keep.

use std::net::SocketAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::bounded::at_most;
use crate::error::{ensure, malformed};
use crate::{Error, Result};

/// Where a publisher can be reached, and which services it offers there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Endpoint {
    #[serde(deserialize_with = "at_most::<{ Endpoint::MAX_ADDRESSES }, _, _>")]
    addresses: Vec<SocketAddr>,
    #[serde(deserialize_with = "at_most::<{ Endpoint::MAX_RELAYS }, _, _>")]
    relays: Vec<String>,
    #[serde(deserialize_with = "at_most::<{ Service::ALL.len() }, _, _>")]
    services: Vec<Service>,
}

/// What an endpoint offers. The wire format has these six, of which dpk uses [`Sync`](Self::Sync).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the others are only carried")]
pub enum Service {
    Ping,
    Info,
    TcpForward,
    Desktop,
    Audio,
    /// The publisher serves a folder of segments over HTTP.
    Sync,
}

impl Service {
    /// All the services, in the order of the wire format.
    pub const ALL: [Self; 6] =
        [Self::Ping, Self::Info, Self::TcpForward, Self::Desktop, Self::Audio, Self::Sync];
}

impl FromStr for Service {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.replace(['-', '_'], "");
        for service in Self::ALL {
            if format!("{service:?}").eq_ignore_ascii_case(&name) {
                return Ok(service);
            }
        }
        Err(malformed(format_args!("a service is one of {:?}", Self::ALL)))
    }
}

impl Endpoint {
    /// The most direct addresses that an endpoint may have.
    pub const MAX_ADDRESSES: usize = 32;
    /// The most relay locators that an endpoint may have.
    pub const MAX_RELAYS: usize = 8;
    /// The greatest length of a relay locator, in bytes.
    pub const MAX_RELAY_BYTES: usize = 512;

    /// Creates an endpoint with no address and no service.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a direct address.
    pub fn address(mut self, address: SocketAddr) -> Self {
        // An IPv6 scope is not sent. It is dropped here, so that the endpoint equals what a reader
        // gets.
        self.addresses.push(SocketAddr::new(address.ip(), address.port()));
        self
    }

    /// Adds an HTTP origin or an `rds-relay://` locator. Relays are checked and carried, but never
    /// used.
    pub fn relay(mut self, locator: impl Into<String>) -> Self {
        self.relays.push(locator.into());
        self
    }

    /// Adds a service.
    pub fn service(mut self, service: Service) -> Self {
        self.services.push(service);
        self
    }

    /// Returns the direct addresses.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Returns the relay locators.
    pub fn relays(&self) -> &[String] {
        &self.relays
    }

    /// Returns the services that are offered.
    pub fn services(&self) -> &[Service] {
        &self.services
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_list(&self.addresses, Self::MAX_ADDRESSES, "addresses")?;
        check_list(&self.relays, Self::MAX_RELAYS, "relays")?;
        check_list(&self.services, Service::ALL.len(), "services")?;
        for address in &self.addresses {
            ensure(
                is_usable(address),
                format_args!("{address} needs a port, and the IP of one machine"),
            )?;
        }
        for (relay, number) in self.relays.iter().zip(1..) {
            ensure(
                is_relay_locator(relay),
                format_args!(
                    "relay {number} is neither an HTTP origin nor rds-relay://KEY@IP:PORT, in 512 bytes"
                ),
            )?;
        }
        Ok(())
    }
}

fn check_list<T: PartialEq>(list: &[T], max: usize, what: &str) -> Result<()> {
    let is_valid = list.len() <= max && !has_duplicate(list);
    ensure(is_valid, format_args!("a record has {max} {what} at most, and none twice"))
}

fn has_duplicate<T: PartialEq>(list: &[T]) -> bool {
    list.iter().enumerate().any(|(index, item)| list[..index].contains(item))
}

fn is_usable(address: &SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    address.port() != 0 && !ip.is_unspecified() && !ip.is_multicast()
}

fn is_relay_locator(text: &str) -> bool {
    if text.len() > Endpoint::MAX_RELAY_BYTES {
        return false;
    }
    // A URL parser would drop spaces and control characters, and so see another text than was
    // signed.
    if !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    let Some(relay) = text.strip_prefix("rds-relay://") else {
        return parse_origin(text).is_some();
    };
    let relay = relay.strip_suffix('/').unwrap_or(relay);
    let Some((key, address)) = relay.split_once('@') else { return false };
    let is_hex_key = key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_scope = address.contains('%');
    is_hex_key && !has_scope && address.parse().is_ok_and(|address| is_usable(&address))
}

/// Parses an HTTP or HTTPS URL that has no credentials, path, query or fragment.
pub(crate) fn parse_origin(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_origin = matches!(url.scheme(), "http" | "https")
        && !text.contains('@')
        && url.path() == "/"
        && url.query().is_none()
        && url.fragment().is_none();
    is_origin.then_some(url)
}
