//! The formats of the domains.pkgforge.dev corpus, with no I/O.

#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[macro_use]
mod macros;

mod dataset;
mod digest;
mod error;
mod json;
mod key_range;
pub mod manifest;
mod name;
pub mod pack;
pub mod record;
pub mod root;
pub mod source;
pub mod store;
mod suffix;
mod tag;
mod time;
mod varint;

pub use bytes::Bytes;

pub use crate::dataset::Dataset;
pub use crate::digest::{Blob, Digest, Hasher, Sha256};
pub use crate::error::{Error, ErrorKind, PackFault, Quoted, Result, RootFault};
pub use crate::key_range::KeyRange;
pub use crate::name::{Name, Normalizer, Refusal};
pub use crate::suffix::{DomainFinder, SuffixList};
pub use crate::tag::{Tag, Tier, TierBuild};
pub use crate::time::{Day, Moment, Precision, Span, Tick, Timestamp};
