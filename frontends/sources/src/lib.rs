//! Host names from where people keep them.
//!
//! [`list`] reads files: one name a line, CSV, hosts files, adblock filters, zone files and JSON
//! lines, plain or gzipped. With the default feature, `publishers` fetches from those who publish them.

#[cfg(feature = "publishers")]
extern crate alloc;

pub mod list;
#[cfg(feature = "publishers")]
pub mod publishers;
