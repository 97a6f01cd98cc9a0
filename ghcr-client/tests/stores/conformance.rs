//! The contract, for the stores that need no server.

use crate::fixture;

#[macro_use]
#[path = "contract.rs"]
mod contract;

contract!(memory, ((), ghcr_client::MemoryStore::default()));
contract!(folder, crate::fixture::new_folder_store().unwrap());
