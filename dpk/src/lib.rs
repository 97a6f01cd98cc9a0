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
mod name;
pub mod record;
pub mod store;
mod tag;
mod time;
mod varint;

pub use bytes::Bytes;

pub use crate::dataset::Dataset;
pub use crate::digest::{Blob, Digest, Hasher, Sha256};
pub use crate::error::{Error, ErrorKind, PackFault, Quoted, Result, RootFault};
pub use crate::name::{Name, Refusal};
pub use crate::tag::Tag;
pub use crate::time::{Day, Moment, Precision, Span, Tick, Timestamp};
