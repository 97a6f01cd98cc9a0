//! The directory, from its bytes to its command.

mod announce;
mod command;
mod files;
mod fixture;
mod model;
mod profile;
mod service;
mod wire;
