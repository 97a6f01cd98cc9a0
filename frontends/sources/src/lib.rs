//! Host names from where people keep them.
//!
//! [`list`] reads files: one name a line, CSV, hosts files, adblock filters, zone files and JSON
//! lines, plain or gzipped. With the default feature, `publishers` fetches from those who publish them, and
//! `outside` passes segments from one corpus to another that knows only its key.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "publishers")]
extern crate alloc;

pub mod list;
#[cfg(feature = "publishers")]
pub mod outside;
#[cfg(feature = "publishers")]
pub mod publishers;
#[cfg(feature = "publishers")]
mod web;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
