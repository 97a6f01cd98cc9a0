//! The Rust of the READMEs, run as it is written. Local stores stand in for the ones that it names.

/// Stands in for `dpk_reader`, with a fixture in place of the public corpus.
mod offline {
    pub(super) use dpk_reader::{FolderStore, Result, blocking};

    pub(super) struct RegistryStore;

    impl RegistryStore {
        pub(super) fn public() -> FolderStore {
            FolderStore::new(crate::fixture("compacted"))
        }
    }
}

mod top {
    use super::offline as dpk_reader;
    include!(concat!(env!("OUT_DIR"), "/readme_top.rs"));

    #[test]
    fn it_prints_subdomains_and_new_domains() {
        main().unwrap();
        let printed = crate::printed::take();
        assert!(printed.starts_with("api.example.com\n"), "{printed}");
        assert!(printed.ends_with("example.com is new\n"), "{printed}");
    }
}

mod reader {
    use super::offline as dpk_reader;
    include!(concat!(env!("OUT_DIR"), "/readme_reader.rs"));

    #[test]
    fn it_prints_subdomains() {
        main().unwrap();
        let hosts =
            ["api", "blog", "mail", "shop", "www"].map(|label| format!("{label}.example.com\n"));
        assert_eq!(crate::printed::take(), hosts.concat());
    }
}

mod writer {
    mod dpk_writer {
        use std::sync::LazyLock;

        pub(super) use ::dpk_writer::{Compaction, Ingest, MemoryStore, Result};

        pub(super) static STORE: LazyLock<MemoryStore> = LazyLock::new(MemoryStore::default);

        pub(super) struct FolderStore;

        impl FolderStore {
            #[expect(clippy::new_ret_no_self, reason = "it stands in for the real one")]
            pub(super) fn new(_: &str) -> &'static MemoryStore {
                &STORE
            }
        }
    }
    include!(concat!(env!("OUT_DIR"), "/readme_writer.rs"));

    #[test]
    fn it_builds_a_feed() {
        main().unwrap();
        let corpus = dpk_reader::blocking::Corpus::open(&*dpk_writer::STORE).unwrap();
        let new = corpus.new_domains().rows().unwrap().map(|row| row.unwrap().name.to_string());
        assert_eq!(Vec::from_iter(new), ["example.com"]);
    }
}

mod client {
    include!(concat!(env!("OUT_DIR"), "/readme_client.rs"));

    #[test]
    fn it_prints_the_tags_of_roots() {
        pollster::block_on(print_roots(&crate::fixture("corpus"))).unwrap();
        assert!(crate::printed::take().lines().any(|tag| tag == "latest"));
    }
}

mod api {
    include!(concat!(env!("OUT_DIR"), "/readme_api.rs"));

    #[test]
    fn it_prints_a_page() {
        pollster::block_on(print_subdomains(&FolderStore::new(crate::fixture("corpus")))).unwrap();
        let page: serde_json::Value = serde_json::from_str(&crate::printed::take()).unwrap();
        assert_eq!(page["data"][0]["subdomain"], "api.example.com");
    }
}

mod directory {
    use std::time::Duration;

    use dpk_directory::{Endpoint, Issuer, MemoryStore, SecretKey, Server, Service, SystemClock};
    include!(concat!(env!("OUT_DIR"), "/readme_directory.rs"));

    #[test]
    fn it_prints_what_was_announced() -> Result<()> {
        let key = SecretKey::generate()?;
        let store = MemoryStore::new(SystemClock::new()?);
        let server = Server::builder().allow([key.public()]).start("127.0.0.1:0", store)?;
        let url = format!("http://{}", server.address());
        let endpoint = Endpoint::new().address(([192, 0, 2, 1], 80).into()).service(Service::Sync);
        let mut issuer = Issuer::in_memory(key.clone(), SystemClock::new()?);
        Client::new(&url)?.publish(&issuer.record(&endpoint, Duration::from_secs(300))?)?;

        print_endpoint(&url, &key.public())?;
        assert!(crate::printed::take().contains("192.0.2.1:80"));
        Ok(())
    }
}

mod formats {
    include!(concat!(env!("OUT_DIR"), "/readme_formats.rs"));

    #[test]
    fn its_assertions_about_keys_hold() {
        main().unwrap();
    }
}

mod sources {
    include!(concat!(env!("OUT_DIR"), "/readme_sources.rs"));

    #[test]
    fn its_assertions_about_a_list_hold() {
        main().unwrap();
    }
}
