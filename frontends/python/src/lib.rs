//! The native part of the Python package, which Python knows as `dpk._native`.
//!
//! The Python files beside this crate hold the public signatures and the types of the answers. They
//! pass keyword arguments here as JSON, which [`dpk_bindings`] reads.

mod arguments;
mod arrow;
mod corpus;
mod error;
mod names;
mod objects;
mod query;
mod reading;
mod rows;
mod store;
mod wait;
mod warnings;
mod write;

/// The native part of dpk. It is private, and may change in any release.
#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        corpus::{Corpus, Download},
        names::{normalize, split},
        query::Query,
        rows::Rows,
        write::{compact::compact, ingest::ingest},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
