//! Reads host names from lists and from the services that publish them.
//!
//! - [`list`] reads files, plain or compressed: one name a line, CSV, JSON, zone files, and the
//!   blocklists of ad blockers and resolvers.
//! - `publishers` fetches data from the services that publish names.
//! - `outside` passes segments from one corpus to another, which knows only the first one's public
//!   key.
//!
//! The last two need the feature `publishers`, which is on by default. It includes the feature `ingest`,
//! with which the values of a list can be added to an ingest of `dpk-writer`.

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
