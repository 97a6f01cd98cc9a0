//! The examples of the API documentation. Most assert their own results; the rest are checked here.

mod of_dpk {
    include!("../../frozen/rustdoc/dpk.rs");
}

mod of_dpk_api {
    include!("../../frozen/rustdoc/dpk_api.rs");
}

mod of_dpk_directory {
    include!("../../frozen/rustdoc/dpk_directory.rs");
}

mod of_dpk_reader {
    include!("../../frozen/rustdoc/dpk_reader.rs");

    const SUBDOMAINS: &str = "\
api.example.com since 2026-10-26
blog.example.com since 2026-10-27
mail.example.com since 2026-10-26
shop.example.com since 2026-10-27
www.example.com since 2026-10-26
";

    #[test]
    fn the_crate_page_prints_subdomains() {
        crate_page_2();
        assert_eq!(crate::printed::take(), SUBDOMAINS);
    }

    #[test]
    fn the_blocking_page_prints_subdomains() {
        blocking().unwrap();
        assert_eq!(crate::printed::take(), SUBDOMAINS);
    }

    #[test]
    fn added_since_prints_the_new_domains() {
        corpus_feed_additions_added_since();
        assert_eq!(crate::printed::take(), "example.com\nexample.org\nexample.co.uk\n");
    }

    #[test]
    fn revision_prints_what_each_root_added() {
        corpus_history_revision();
        assert_eq!(crate::printed::take(), "root 1 added 4 packs\n");
    }

    #[test]
    fn pack_prints_the_names_below_a_domain() {
        pack();
        assert_eq!(crate::printed::take(), "api.example.com\nwww.example.com\n");
    }
}

mod of_dpk_sources {
    include!("../../frozen/rustdoc/dpk_sources.rs");
}

mod of_dpk_writer {
    include!("../../frozen/rustdoc/dpk_writer.rs");
}

mod of_ghcr_client {
    include!("../../frozen/rustdoc/ghcr_client.rs");
}
