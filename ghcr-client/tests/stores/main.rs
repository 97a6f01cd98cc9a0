//! The stores, through their public interface.

#[cfg(feature = "reqwest")]
mod addresses;
mod cache;
mod commit;
mod conformance;
#[cfg(unix)]
mod crash;
mod fixture;
mod folder;
mod forward_only;
mod oras;
