//! The contract of every store, for registries.

use dpk_testkit::{PASSWORD, USER};
use ghcr_client::{AnyStore, Credentials};

#[macro_use]
#[path = "../stores/contract.rs"]
mod contract;
#[allow(dead_code, reason = "the other target uses the rest")]
#[path = "../stores/fixture.rs"]
mod fixture;

fn logged_in(address: &str) -> AnyStore {
    let login = Credentials::password(USER, PASSWORD);
    AnyStore::open(address, |registry| registry.credentials(login)).unwrap()
}

contract!(stand_in, {
    let registry = dpk_testkit::StandIn::start();
    let store = super::logged_in(&registry.address());
    (registry, store)
});

contract!(
    #[ignore = "needs docker-registry"]
    docker_registry,
    {
        let registry = dpk_testkit::DockerRegistry::with_login();
        let store = super::logged_in(&registry.address());
        (registry, store)
    }
);
