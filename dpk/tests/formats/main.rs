//! The formats other than packs, through their public interface.

mod feeds;
mod key_ranges;
mod ledgers;
mod manifests;
mod names;
mod random;
mod real_data;
mod records;
mod roots;
mod round_trips;
mod sources;
mod suffixes;
mod tags;
mod times;
