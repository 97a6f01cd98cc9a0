//! The registry protocol against a stand-in for GHCR, and all that may go wrong on the way.

mod addresses;
mod blobs;
mod fixture;
mod login;
mod manifests;
mod retries;
mod tags;
mod writes;
