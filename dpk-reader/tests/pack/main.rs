//! Lookups, scans and verification of one pack. All data is synthetic.

mod blocks;
mod cache;
mod damage;
mod futures;
mod model;
mod naive;
mod probe;
mod requests;
mod tournament;
mod verifier;
