//! Registries on loopback, for tests and benchmarks.
//!
//! [`StandIn`] answers as GHCR has been seen to, and goes wrong as a test scripts it.
//! [`DockerRegistry`] is the real `docker-registry`.

mod docker;
mod ghcr;
mod message;
mod server;
mod stand_in;

pub use docker::DockerRegistry;
pub use message::{Delivery, Request, Response, Route};
pub use stand_in::{Exchange, StandIn};

/// The user that both registries know.
pub const USER: &str = "synthetic-user";
/// That user's password.
pub const PASSWORD: &str = "synthetic-password";

/// Where in either registry the corpus is.
const NAMESPACE: &str = "example/corpus";
