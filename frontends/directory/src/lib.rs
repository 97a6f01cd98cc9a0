//! Finds a publisher whose address may change, from its public key alone.
//!
//! The publisher signs each address together with a rising revision number and an expiry time.
//! Nobody can then pose as the publisher or bring an old address back, so the directory need not be
//! trusted. `spec/directory.md` has the rules.
//!
//! ```
//! # #[cfg(feature = "service")] {
//! use std::time::Duration;
//! use dpk_directory::{Client, Endpoint, Issuer, MemoryStore, SecretKey, Server, Service, SystemClock};
//!
//! let key = SecretKey::generate()?;
//! let store = MemoryStore::new(SystemClock::new()?);
//! let server = Server::builder().allow([key.public()]).start("127.0.0.1:0", store)?;
//! let client = Client::new(&format!("http://{}", server.address()))?;
//!
//! let endpoint = Endpoint::new().address("192.0.2.1:8080".parse().unwrap()).service(Service::Sync);
//! let mut issuer = Issuer::in_memory(key.clone(), SystemClock::new()?);
//! client.publish(&issuer.record(&endpoint, Duration::from_secs(300))?)?;
//!
//! assert_eq!(client.resolve(&key.public())?.endpoint, endpoint);
//! # }
//! # Ok::<(), dpk_directory::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Find a publisher | [`Client::resolve`], and [`is_public`] on what it gives |
//! | Keep one's own address announced | `Issuer` and `Announcer` |
//! | Run a directory | `Server`, on a `FileStore` |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod address;
mod client;
mod error;
pub mod http;
mod key;
mod wire;

#[cfg(feature = "service")]
mod admission;
#[cfg(feature = "service")]
mod announce;
#[cfg(feature = "service")]
mod clock;
#[cfg(feature = "service")]
mod faults;
#[cfg(feature = "service")]
mod folder;
#[cfg(feature = "service")]
mod issuer;
#[cfg(feature = "service")]
mod server;
#[cfg(feature = "service")]
mod store;

pub use crate::address::is_public;
pub use crate::client::Client;
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::key::{PublicKey, SecretKey};
pub use crate::wire::{Endpoint, Envelope, Mutation, Record, Service, Stamp};
#[cfg(feature = "service")]
pub use crate::{
    admission::Budgets,
    announce::{Announcer, Event},
    clock::{Clock, SystemClock, Time},
    issuer::Issuer,
    server::{Server, ServerBuilder},
    store::{
        Accepted, Catalog, FileStore, Gauges, MAX_DATABASE_BYTES, MAX_IDENTITIES, MemoryStore,
        RecordStore,
    },
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
