//! Ask a domains.pkgforge.dev corpus "what is under this domain?" and "when was this name first
//! seen?", by reading a few ranges of its packs. No server, key or quota is involved.
//!
//! ```no_run
//! # #[cfg(feature = "reqwest")] {
//! use dpk_reader::{RegistryStore, blocking::Corpus};
//!
//! let corpus = Corpus::open(RegistryStore::public())?;
//! for host in corpus.subdomains(&"example.com".parse()?).rows()? {
//!     println!("{}", host?.name);
//! }
//! # } Ok::<(), dpk_reader::Error>(())
//! ```
//!
//! The same is there async, and for any other store:
//!
//! ```
//! # mod dpk_reader { pub use {::dpk_reader::*, ghcr_client::FolderStore}; } // Also without `fs`.
//! use dpk_reader::{Corpus, FolderStore};
//!
//! # pollster::block_on(async {
//! # let folder = "tests/fixtures/corpus";
//! let corpus = Corpus::open(FolderStore::new(folder)).await?;
//!
//! let mut rows = corpus.subdomains(&"example.com".parse()?).rows()?;
//! while let Some(host) = rows.next().await? {
//!     println!("{} since {}", host.name, host.seen.first);
//! }
//!
//! let answer = corpus.name(&"WWW.example.com".parse()?).await?;
//! assert_eq!(answer.data.unwrap().host.seen.last.to_string(), "2026-10-27");
//! assert_eq!(answer.meta.corpus_since.to_string(), "2026-10-26");
//! # Ok::<(), dpk_reader::Error>(()) }).unwrap();
//! ```
//!
//! An answer is never silently short: a pack that cannot be read is an error, and so is a query on
//! a dataset that the corpus lacks. The futures need no particular runtime, and are `Send` whenever
//! the store's are.
//!
//! | To | Use |
//! | --- | --- |
//! | Do all this without async | `blocking::Corpus` |
//! | List what is new | [`Corpus::new_domains`], [`Corpus::new_sites`], [`Corpus::new_names`] |
//! | Follow what is added, from root to root | [`FeedQuery::added_since`], [`Query::added_since`] |
//! | Find keywords and look-alikes of a brand | `hunt::Hunt` |
//! | Keep rows by a test of your own | [`QueryBuilder::filter`] |
//! | Build a query from settings, or save one | [`search`], [`Corpus::query`] |
//! | Write code once for every kind of query | [`QueryRow`], [`search::Search`] |
//! | Write rows as text, JSON, CSV or a blocklist | `encode::Encoder`, or without `std`, [`blocklist`] |
//! | Find the names of an address, or of a CNAME target | [`Corpus::ip`], [`Corpus::cnames`] |
//! | Download a whole day | [`Corpus::dumps`] |
//! | List what was seen in a window | [`Corpus::names_under`] and [`Query::since`] |
//! | Search every name or domain | [`Corpus::all_names`], [`Corpus::all_domains`] |
//! | Count names | [`Query::count_by_parent`], [`Query::count_by_domain`] |
//! | Ask several corpora as one | [`Corpus::union`] |
//! | Look up many names or domains | [`Corpus::names`], [`Corpus::domains`] |
//! | Keep a service on the latest root | [`Follower`] |
//! | Serve pages at a bounded cost | [`Query::page`], [`Corpus::with_request_budget`] |
//! | Answer as the corpus did in the past | [`Corpus::open_at`], [`Corpus::previous`] |
//! | Go on without a pack that cannot be read | [`Corpus::allow_missing_packs`] |
//! | Read a private registry, or keep a disk cache | `client::RegistryBuilder`, `client::CachedStore` |
//! | See whether the sources are fresh | [`answer::Meta`], [`Corpus::status`] |
//! | Check every byte | [`Corpus::audit`], or for one pack [`verify::Verifier`] |
//! | Read one pack's records | [`pack::Pack`] |
//! | Bound memory, requests and threads | [`Options`] |
//! | Read from a place of your own | [`Store`] |
//! | Hold any store under one type, or spawn a query in generic code | [`BoxedStore`], [`Corpus::boxed`] |
//! | Fetch roots and manifests yourself | [`fetch`] |
//!
//! # Features
//!
//! Without these, the crate is `no_std` with `alloc`.
//!
//! | Feature | Default | Adds |
//! | --- | --- | --- |
//! | `std` | yes | `blocking`, `encode`, the system clock, loose files, threads |
//! | `fs` | yes | `FolderStore` and `MemoryStore` |
//! | `reqwest` | yes | `RegistryStore`, for native programs |
//! | `hunt` | yes | `hunt`, with its automata and Unicode tables |
//! | `regex` | yes | Regular expressions in a hunt |
//! | `worker` | no | `RegistryStore`, for Cloudflare Workers |
//! | `libdeflate` | no | Faster inflating, through a C library |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod answer;
#[cfg(feature = "std")]
pub mod blocking;
pub mod blocklist;
mod cache;
mod corpus;
#[cfg(feature = "std")]
pub mod encode;
pub mod fetch;
#[cfg(feature = "hunt")]
pub mod hunt;
pub mod join;
mod lock;
mod options;
pub mod pack;
mod progress;
mod query;
mod scan;
pub mod search;
pub mod verify;

pub use dpk;
pub use dpk::source::SourceId;
pub use dpk::store::{BoxedStore, SendStore, Store};
pub use dpk::{
    Day, Error, ErrorKind, KeyRange, Moment, Month, Name, Network, Result, Timestamp,
    impl_send_store,
};
#[cfg(any(feature = "fs", feature = "worker"))]
pub use ghcr_client as client;
#[cfg(any(feature = "reqwest", feature = "worker"))]
pub use ghcr_client::RegistryStore;
#[cfg(feature = "fs")]
pub use ghcr_client::{FolderStore, MemoryStore};

pub use crate::cache::Cache;
pub use crate::corpus::{Audit, Corpus, Download, DumpFilter, Follower, PackReport, WhichRoot};
pub use crate::options::Options;
pub use crate::progress::{Progress, Stage};
#[cfg(feature = "std")]
pub use crate::query::HostBatch;
pub use crate::query::{Cursor, FeedQuery, Paging, PairQuery, Query, QueryRow, Rows};
pub use crate::search::builder::QueryBuilder;
pub use crate::search::common::Inclusion;
pub use crate::search::feed::{BasisFilter, Order};
pub use crate::search::names::TimeBasis;

#[cfg(all(doctest, feature = "reqwest"))]
#[doc = include_str!("../README.md")]
struct Readme;
