//! One pack, written, read and verified. All data is synthetic, except in `interop`.

mod blocks;
mod cache;
mod damage;
mod fixture;
mod forge;
mod futures;
mod interop;
mod model;
mod naive;
mod probe;
mod random;
mod requests;
mod tournament;
mod verifier;
mod writer;
