/// The example of `AnyStore` in ghcr-client/src/any.rs.
#[test]
fn any_any_store() -> Result<(), impl std::fmt::Debug> {
    use ghcr_client::AnyStore;

    let open = |place| AnyStore::open(place, |registry| registry.max_requests(16));
    assert!(matches!(open("corpus")?, AnyStore::Folder(_)));
    assert!(matches!(open("oci://registry.example/corpus")?, AnyStore::Registry(_)));
    Ok::<(), dpk::Error>(())
}

/// The example of `DiskCache` in ghcr-client/src/cache/disk.rs.
#[test]
fn cache_disk_disk_cache() {
    let cache = ghcr_client::DiskCache::new("/var/cache/dpk").capacity(4 << 30);
}

/// The example of `CachedStore` in ghcr-client/src/cache/mod.rs.
#[test]
fn cache_cached_store() {
    use ghcr_client::{CachedStore, DiskCache, RegistryStore};

    #[cfg(feature = "reqwest")]
    let store = CachedStore::new(RegistryStore::public(), DiskCache::new("/var/cache/dpk"));
}

/// The example of `FolderStore` in ghcr-client/src/folder/mod.rs.
#[test]
fn folder_folder_store() -> Result<(), impl std::fmt::Debug> {
    use dpk::store::{Package, Store};
    use ghcr_client::FolderStore;

    let store = FolderStore::new("no-such-folder");
    let root = pollster::block_on(store.manifest(Package::Root, &dpk::Tag::latest().into()))?;
    assert_eq!(root, None);
    assert_eq!(format!("{store} has no root"), "no-such-folder has no root");
    Ok::<(), dpk::Error>(())
}

/// The example of `ForwardOnly` in ghcr-client/src/forward_only.rs.
#[test]
fn forward_only() {
    use ghcr_client::{ForwardOnly, RegistryStore};

    #[cfg(feature = "reqwest")] {
    let store = RegistryStore::public();
    let store = ForwardOnly::new(store.clone(), "/var/lib/dpk", store.address());
    }
}

/// The example of the page of ghcr-client/src/lib.rs.
#[test]
fn crate_page() -> Result<(), impl std::fmt::Debug> {
    use dpk::store::{Package, Store, StoreWriter, WritableStore};
    use dpk::{Bytes, Digest, Tag};
    use ghcr_client::FolderStore;

    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("corpus");
    pollster::block_on(async {
    let store = FolderStore::new(path);
    let manifest = Bytes::from_static(br#"{"schemaVersion":2}"#);

    let writer = store.writer().await?;
    writer.put_manifest(Package::State, &"state-20261026".parse()?, manifest.clone()).await?;
    writer.move_tag(Package::State, &Tag::latest(), None, Digest::of(&manifest)).await?;

    assert_eq!(store.manifest(Package::State, &Tag::latest().into()).await?, Some(manifest));
    Ok::<(), dpk::Error>(()) })?;
    Ok::<(), dpk::Error>(())
}

/// The example of `MemoryStore` in ghcr-client/src/memory.rs.
#[test]
fn memory_memory_store() {
    use dpk::store::{Package, Store, StoreWriter, WritableStore};
    use dpk::{Blob, Bytes};
    use ghcr_client::MemoryStore;
    use std::sync::Arc;

    pollster::block_on(async {
    let store = MemoryStore::default();
    let part = Bytes::from_static(b"DPK1");
    let blob = Blob::of(&part);
    store.writer().await?.put_blob(Package::Obs, blob, Arc::new(part)).await?;

    assert_eq!(store.clone().read(Package::Obs, blob, 0..3).await?, "DPK");
    Ok::<(), dpk::Error>(()) }).unwrap();
}

/// The example of `Address` in ghcr-client/src/registry/address.rs.
#[test]
fn registry_address() -> Result<(), impl std::fmt::Debug> {
    use ghcr_client::Address;

    let address: Address = "https://GHCR.io/Example-Org/corpus/".parse()?;
    assert_eq!(address.to_string(), "oci://ghcr.io/example-org/corpus");
    assert!("oci://ghcr.io".parse::<Address>().is_err());
    Ok::<(), dpk::Error>(())
}

/// The example of `RegistryBuilder` in ghcr-client/src/registry/builder.rs.
#[test]
fn registry_builder() -> Result<(), impl std::fmt::Debug> {
    use std::time::Duration;

    use ghcr_client::{Credentials, RegistryStore};

    #[cfg(feature = "reqwest")]
    let store = RegistryStore::builder("oci://registry.example/team/corpus".parse()?)
        .credentials(Credentials::password("ci", "secret"))
        .timeout(Duration::from_secs(10))
        .on_notice(|notice| eprintln!("warning: {notice}"))
        .build();
    Ok::<(), dpk::Error>(())
}

/// The example of `Credentials` in ghcr-client/src/registry/credentials.rs.
#[test]
fn registry_credentials() {
    let credentials = ghcr_client::Credentials::password("ci", "hunter2");
    assert_eq!(format!("{credentials:?}"), "Credentials { .. }");
}

/// The example of `RegistryStore` in ghcr-client/src/registry/mod.rs.
/// It is only compiled, because it would use the network.
fn registry_registry_store() {
    use dpk::store::{Package, Store};
    use ghcr_client::RegistryStore;

    #[cfg(feature = "reqwest")]
    pollster::block_on(async {
    let roots = RegistryStore::public().tags(Package::Root).await?;
    println!("{} roots", roots.len());
    Ok::<(), dpk::Error>(()) }).unwrap();
}

/// The example of `Transport` in ghcr-client/src/transport/mod.rs.
#[test]
fn transport() {
    use std::time::{Duration, SystemTime};

    use dpk::{Bytes, Result};
    use ghcr_client::transport::http::{Request, Response};
    use ghcr_client::transport::{RequestBody, Transport};

    /// Says what another transport is asked for.
    struct Logged<T>(T);

    impl<T: Transport> Transport for Logged<T> {
        type Body = T::Body;

        async fn send(&self, request: Request<RequestBody>) -> Result<Response<T::Body>> {
            eprintln!("{} {}", request.method(), request.uri().path());
            self.0.send(request).await
        }

        async fn sleep(&self, duration: Duration) {
            self.0.sleep(duration).await;
        }

        fn now(&self) -> SystemTime {
            self.0.now()
        }
    }
}

/// The example of `Reqwest` in ghcr-client/src/transport/reqwest.rs.
#[test]
fn transport_reqwest() -> Result<(), impl std::fmt::Debug> {
    use ghcr_client::transport::Reqwest;
    use ghcr_client::{Address, RegistryStore};

    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    let store = RegistryStore::builder(Address::public()).build_with(Reqwest::from(client));
    Ok::<(), reqwest::Error>(())
}
