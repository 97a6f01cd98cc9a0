//! What the examples that run to an end print.

mod quickstart {
    include!(concat!(env!("OUT_DIR"), "/quickstart.rs"));

    #[test]
    fn it_builds_a_corpus_and_queries_it() {
        main().unwrap();
        let expected = "\
Left out co.uk: it is a public suffix
What is under example.com?
  api.example.com              2026-10-26 to 2026-10-26
  www.example.com              2026-10-26 to 2026-10-27
  xn--bcher-kva.example.com    2026-10-27 to 2026-10-27
What is new since 2026-10-27?
  example.org
  xn--bcher-kva.example.com
example.org was first seen on 2026-10-27.
The corpus covers 2026-10-26 to 2026-10-28T00:00:00Z.
";
        assert_eq!(crate::printed::take(), expected);
    }
}

mod one_pack {
    include!(concat!(env!("OUT_DIR"), "/one_pack.rs"));

    #[test]
    fn it_finds_a_name_in_the_pack_that_it_wrote() {
        main().unwrap();
        // The size depends on the compressor, and so on the features of the build.
        let printed = crate::printed::take();
        assert!(printed.starts_with("100000 names in "), "{printed}");
        assert!(printed.ends_with(" bytes\nfound www.site-031337.example\n"), "{printed}");
    }
}

mod new_source {
    include!(concat!(env!("OUT_DIR"), "/new_source.rs"));

    #[test]
    fn it_reads_a_day_once_and_reports_a_missing_one() {
        main().unwrap();
        // The operating system words the last failure.
        let expected = "\
2026-10-27T06:00:00Z: 2 new segments, failures: []
2026-10-27T07:00:00Z: 0 new segments, failures: []
2026-10-28T06:00:00Z: 0 new segments, failures: [\"";
        let printed = crate::printed::take();
        assert!(printed.starts_with(expected), "{printed}");
    }
}

#[expect(dead_code, reason = "its main is not called")]
mod script {
    include!(concat!(env!("OUT_DIR"), "/script.rs"));

    #[test]
    fn it_prints_subdomains_and_the_last_days_new_names() {
        let mut out = Vec::new();
        let args = [crate::fixture("compacted"), "Example.com".into(), "example.org".into()];
        run(&args, &mut out).unwrap();
        let expected = "\
example.com
  api.example.com since 2026-10-26
  blog.example.com since 2026-10-27
  mail.example.com since 2026-10-26
  shop.example.com since 2026-10-27
  www.example.com since 2026-10-26
  new: shop.example.com
  new: blog.example.com
example.org
  docs.pages.example.org since 2026-10-27
  new: docs.pages.example.org
";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
