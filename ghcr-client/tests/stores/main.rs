//! The stores, through their public interface.

mod commit;
mod contract;
#[cfg(unix)]
mod crash;
mod fixture;
mod folder;
mod oras;
