/// The example of `is_public` in frontends/directory/src/address.rs.
#[test]
fn address_is_public() {
    for (address, is_public) in [("192.0.2.1", true), ("10.0.0.1", false), ("::ffff:169.254.0.1", false)] {
        assert_eq!(dpk_directory::is_public(address.parse().unwrap()), is_public);
    }
}

/// The example of the page of frontends/directory/src/lib.rs.
#[test]
fn crate_page() -> Result<(), impl std::fmt::Debug> {
    #[cfg(feature = "service")] {
    use std::time::Duration;
    use dpk_directory::{Client, Endpoint, Issuer, MemoryStore, SecretKey, Server, Service, SystemClock};

    let key = SecretKey::generate()?;
    let store = MemoryStore::new(SystemClock::new()?);
    let server = Server::builder().allow([key.public()]).start("127.0.0.1:0", store)?;
    let client = Client::new(&format!("http://{}", server.address()))?;

    let endpoint = Endpoint::new().address("192.0.2.1:8080".parse().unwrap()).service(Service::Sync);
    let mut issuer = Issuer::in_memory(key.clone(), SystemClock::new()?);
    client.publish(&issuer.record(&endpoint, Duration::from_secs(300))?)?;

    assert_eq!(client.resolve(&key.public())?.endpoint, endpoint);
    }
    Ok::<(), dpk_directory::Error>(())
}
