//! The formats of the domains.pkgforge.dev corpus of DNS names, with no I/O: names and their keys,
//! records, DPK1 packs, and the manifests and root that list them. To query a corpus, add
//! `dpk-reader`, which re-exports this crate; to build one, add `dpk-writer`.
//!
//! ```
//! use dpk::pack::{BlockBuilder, Format};
//! use dpk::record::{KeyFlags, Record, Sighting, SourceBit};
//! use dpk::{Dataset, KeyRange, Moment, Name};
//!
//! // A name's key is its labels in reverse, so that all below a domain sort together.
//! let name: Name = "WWW.Example.com.".parse()?;
//! assert_eq!(name.key(), b"com.example.www");
//!
//! // Source 0 saw it on one day. Put that in a block, as packs hold it.
//! let day = Moment::Day("2026-10-26".parse()?);
//! let seen = Sighting::new(SourceBit::new(0).unwrap(), day.tick().unwrap());
//! let mut builder = BlockBuilder::new(Format::new(Dataset::Names));
//! builder.push(Record::name(name.key(), KeyFlags::EXACT, [seen])?.row())?;
//!
//! // Read it back. A row borrows the block's bytes.
//! let cursor = builder.take().unwrap().cursor()?;
//! let row = cursor.row().unwrap();
//! assert_eq!(row.name()?, "www.example.com");
//! assert!(row.sightings().eq([seen]));
//! assert!(KeyRange::below(&"example.com".parse()?).contains(row.key()));
//! # Ok::<(), dpk::Error>(())
//! ```
//!
//! Malformed bytes give an [`Error`], whose [kind](ErrorKind) names the rule that they break.
//!
//! | To | Use |
//! | --- | --- |
//! | Normalise a name | [`Name`] |
//! | Turn lines into keys, or learn why they are refused | [`Normalizer`], [`Refusal`] |
//! | Find a public suffix, registrable domain or site | [`SuffixList`], or in bulk [`DomainFinder`] |
//! | Select a name or all below it, or a block of addresses | [`KeyRange`], [`Network`] |
//! | Keep days and seconds apart | [`Day`], [`Timestamp`], [`Moment`], [`Tick`] |
//! | Read, build and merge records | [`record`] |
//! | Encode and decode blocks and the index | [`pack`] |
//! | Judge what is new, and read a feed's side files | [`feed`], [`ledger`] |
//! | Validate a root | [`root::Root`] |
//! | Read and write manifests and their tags | [`manifest`], [`Tag`] |
//! | Learn a source's bit and precision | [`source::Registry`] |
//! | Keep a corpus in a store of your own, or box any store | [`store`] |
//! | Give a type of your own a spelling, and show outside text safely | [`spelled_enum!`], [`serde_as_text!`], [`Quoted`] |
//!
//! # Features
//!
//! Without these, the crate is `no_std` with `alloc`.
//!
//! | Feature | Default | Adds |
//! | --- | --- | --- |
//! | `std` | yes | The system clock, files as blob content, `io::read_at_most`, CPU feature detection at run time |
//! | `libdeflate` | no | Faster and stronger compression of blocks, through a C library; needs `std` |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[macro_use]
mod macros;

mod dataset;
mod digest;
pub mod dump;
mod error;
pub mod feed;
#[cfg(feature = "std")]
pub mod io;
mod json;
mod key_range;
mod lanes;
pub mod ledger;
pub mod manifest;
mod name;
mod network;
pub mod pack;
pub mod record;
pub mod root;
pub mod source;
pub mod store;
mod suffix;
mod tag;
pub mod text;
mod time;
mod varint;

pub use bytes::Bytes;
/// The version of serde whose traits this crate's types and macros implement.
pub use serde;

pub use crate::dataset::Dataset;
pub use crate::digest::{Blob, Digest, Hasher, Sha256};
pub use crate::error::{Error, ErrorKind, PackFault, Quoted, Result, RootFault};
pub use crate::key_range::KeyRange;
pub use crate::name::{Name, Normalizer, Refusal};
pub use crate::network::Network;
pub use crate::suffix::{DomainFinder, SuffixList};
pub use crate::tag::{Tag, Tier, TierBuild};
pub use crate::time::{Day, Moment, Month, Precision, Span, Tick, Timestamp};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
