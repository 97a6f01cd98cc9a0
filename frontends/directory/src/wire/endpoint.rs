use std::net::SocketAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::bounded::at_most;
use crate::error::{ensure, malformed};
use crate::{Error, Result};

/// Where a key can be reached, and for what.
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
    /// A folder of segments, over HTTP.
    Sync,
}

impl Service {
    /// Every one.
    pub const ALL: [Self; 6] =
        [Self::Ping, Self::Info, Self::TcpForward, Self::Desktop, Self::Audio, Self::Sync];
}

impl FromStr for Service {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL
            .into_iter()
            .find(|it| format!("{it:?}").eq_ignore_ascii_case(&text.replace(['-', '_'], "")));
        found.ok_or_else(|| malformed(format_args!("a service is one of {:?}", Self::ALL)))
    }
}

impl Endpoint {
    /// The most direct addresses.
    pub const MAX_ADDRESSES: usize = 32;
    /// The most relay locators.
    pub const MAX_RELAYS: usize = 8;
    /// The most bytes of one.
    pub const MAX_RELAY_BYTES: usize = 512;

    /// One that is nowhere, and offers nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a direct address.
    pub fn address(mut self, address: SocketAddr) -> Self {
        // A scope is not sent, and would make this differ from what is.
        self.addresses.push((address.ip(), address.port()).into());
        self
    }

    /// Adds an HTTP origin or an `rds-relay://` locator. Relays are checked and carried, but never used.
    pub fn relay(mut self, locator: impl Into<String>) -> Self {
        self.relays.push(locator.into());
        self
    }

    /// Adds a service.
    pub fn service(mut self, service: Service) -> Self {
        self.services.push(service);
        self
    }

    /// Its direct addresses.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Its relay locators.
    pub fn relays(&self) -> &[String] {
        &self.relays
    }

    /// Its services.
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
        self.relays.iter().zip(1..).try_for_each(|(relay, number)| {
            ensure(is_locator(relay), format_args!("relay {number} is neither an HTTP origin nor rds-relay://KEY@IP:PORT, in 512 bytes"))
        })
    }
}

fn check_list<T: PartialEq>(list: &[T], max: usize, what: &str) -> Result<()> {
    let is_sound =
        list.len() <= max && list.iter().enumerate().all(|(at, item)| !list[..at].contains(item));
    ensure(is_sound, format_args!("a record has {max} {what} at most, and none twice"))
}

fn is_usable(address: &SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    address.port() != 0 && !ip.is_unspecified() && !ip.is_multicast()
}

fn is_locator(text: &str) -> bool {
    // A URL parser would drop such characters, and see another text than is signed.
    if text.len() > Endpoint::MAX_RELAY_BYTES || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    match text.strip_prefix("rds-relay://") {
        Some(rest) => {
            rest.strip_suffix('/').unwrap_or(rest).split_once('@').is_some_and(|(key, socket)| {
                let is_key = key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
                is_key
                    && !socket.contains('%')
                    && socket.parse().is_ok_and(|socket| is_usable(&socket))
            })
        }
        None => origin(text).is_some(),
    }
}

/// An HTTP or HTTPS URL with no credentials, path, query or fragment.
pub(crate) fn origin(text: &str) -> Option<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains('@'))?;
    (url.path() == "/" && url.query().is_none() && url.fragment().is_none()).then_some(url)
}
