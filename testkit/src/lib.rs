//! Servers on loopback, for tests and benchmarks.
//!
//! [`StandIn`] answers as GHCR has been seen to, and goes wrong as a test scripts it.
//! [`DockerRegistry`] is the real `docker-registry`. [`Served`] and [`Workerd`] are the HTTP API.
//! [`Site`] and [`kafka`] stand in for publishers.

mod docker;
mod ghcr;
pub mod kafka;
mod message;
mod published;
mod served;
mod server;
mod site;
mod stand_in;
mod workerd;

pub use docker::DockerRegistry;
pub use message::{Delivery, Request, Response, Route};
pub use published::{gzip, unix};
pub use served::Served;
pub use site::Site;
pub use stand_in::{Exchange, StandIn};
pub use workerd::{E2E, Workerd};

/// The user that both registries know.
pub const USER: &str = "synthetic-user";
/// That user's password.
pub const PASSWORD: &str = "synthetic-password";

/// Where in either registry the corpus is.
const NAMESPACE: &str = "example/corpus";
