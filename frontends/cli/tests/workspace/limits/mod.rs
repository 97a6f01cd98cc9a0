//! The limits of `docs/limits.md` that servers and clients reach, each under caps on memory and CPU time.

mod api;
#[path = "../../cli/limits/caps.rs"]
mod caps;
mod layers;
mod publishers;
mod registry;

use dpk_testkit::{Delivery, Response};

/// Returns a response whose body of spaces never ends.
fn endless(status: u16) -> Response {
    Response::new(status).body(vec![b' '; 64 << 10]).delivery(Delivery::Endless)
}
