//! The HTTP API of a domains.pkgforge.dev corpus: a request in, a response out, on any runtime or none.
//! `dpk serve` and the Cloudflare Worker are both this crate. `spec/api.md` defines the answers.
//!
//! ```
//! use dpk_api::{Api, http::Request};
//! # use dpk_writer::FolderStore;
//!
//! # pollster::block_on(async {
//! # let store = FolderStore::new("tests/fixtures/corpus");
//! let api = Api::builder().build();
//!
//! let request = Request::get("/v1/subdomains/example.com?format=txt&limit=1").body([]).unwrap();
//! let mut response = api.handle(&store, request).await;
//! assert_eq!(response.body_mut().next().await.unwrap()?, "api.example.com\n");
//! assert!(response.headers().contains_key("x-domains-next-cursor"));
//! # Ok::<(), dpk::Error>(()) }).unwrap();
//! ```

extern crate alloc;

mod api;
mod body;
mod call;
mod documents;
mod handlers;
mod list;
mod origins;
mod problem;
mod reply;
mod search;
mod table;

pub use http;

pub use crate::api::{Api, ApiBuilder};
pub use crate::body::Body;
pub use crate::origins::{Noted, Origin, Origins};

/// The first 12 digits of the commit that was built, if `DPK_COMMIT` gave it.
fn version() -> Option<&'static str> {
    let digits = option_env!("DPK_COMMIT")?.get(..12)?;
    let is_hex = digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_hex.then_some(digits)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
