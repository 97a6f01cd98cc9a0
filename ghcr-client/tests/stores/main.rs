//! The stores, through their public interface.

mod cache;
mod commit;
mod contract;
#[cfg(unix)]
mod crash;
mod fixture;
mod folder;
mod forward_only;
mod oras;
