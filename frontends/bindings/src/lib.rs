//! What the Python and JavaScript packages share: the way from a call's named arguments to the reader's
//! [searches](dpk_reader::search). A filter that is added here is there in both languages.
//!
//! ```
//! use dpk_bindings::{AnySearch, Arguments, Case};
//! use serde_json::json;
//!
//! let now = "2026-10-27T12:00:00Z".parse()?;
//! let filters = Arguments::new(json!({"since": "6h", "maxDepth": 1}), Case::Camel, now)?;
//! let AnySearch::Names(search) = AnySearch::new("subdomains", json!("example.com"), filters)? else {
//!     panic!("subdomains are names");
//! };
//! assert_eq!(search.since, Some("2026-10-27T06:00:00Z".parse()?));
//! # Ok::<(), dpk::Error>(())
//! ```

mod arguments;
#[cfg(feature = "hunt")]
mod hunt;
mod search;

pub use crate::arguments::{Arguments, Case};
pub use crate::search::{AnySearch, dump_filter, name, names};
