//! Each adapter against servers on loopback.

mod daily;
mod fixture;
mod kafka;
mod monthly;
mod references;
mod samples;
mod snapshots;
mod tiles;
