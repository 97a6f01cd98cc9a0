//! Host names from where people keep them.
//!
//! [`list`] reads files: one name a line, CSV, hosts files, adblock filters, zone files and JSON
//! lines, plain or gzipped.

pub mod list;
