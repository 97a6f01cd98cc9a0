//! The writing of one pack. All data is synthetic, except in `interop`.

mod interop;
mod writer;
