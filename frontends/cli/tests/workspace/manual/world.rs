//! The files, stores and publishers that the manual speaks of, all on loopback.

use std::env;
use std::net::TcpListener;
use std::path::Path;

use dpk_sources::publishers::Publisher;
use dpk_testkit::{PASSWORD, Site, StandIn, USER};

use crate::fixture::{DPK, Run, Sandbox, THC, gzip, run};

const NAMES: &str = "www.example.com\nexample.org\nexample.xyz\ncity.gov\n";
const FILES: [(&str, &str); 12] = [
    ("allowed.txt", "example.org\n"),
    ("blocklist.txt", "0.0.0.0 ads.example.com\n"),
    ("brands.txt", "example\n"),
    ("lists/2026-01-20.txt.gz", NAMES),
    ("massdns.txt", "www.example.com. CNAME d1.cloudfront.net.\n"),
    ("names.txt", NAMES),
    ("names.txt.gz", NAMES),
    ("notes.txt", "notes\n"),
    ("nrd/2026-01-14.txt.gz", NAMES),
    ("rdns-sept.csv.gz", THC),
    ("sites.csv", "Domain,Base Domain\nwww.example.com,example.com\n"),
    ("suspects.tsv", "www.example.com\tphishing\n"),
];
const FETCHED: [&str; 3] = ["thc-ct", "isc-new", "whoisds"];

pub(super) struct World {
    /// Each block starts from a copy of its store `corpus`.
    start: Sandbox,
    site: Site,
}

impl World {
    pub(super) fn new() -> Self {
        let start = Sandbox::new();
        start.write("names.txt", NAMES);
        for day in ["2026-01-20", "2026-10-26"] {
            let line = format!(
                "ingest --store corpus --psl short.dat --source my-scanner --date {day} names.txt"
            );
            run(start.command(&line).env("DPK_NOW", "2026-10-26T12:00:00Z")).ok();
        }
        start.ingest("--source thc-ct --date 2026-10-31 names.txt").ok();
        start.query("compact").ok();
        // Leave something for a compaction to do.
        start.write("more.txt", "more.example.com\n");
        start.ingest("--source my-scanner --date 2026-10-30 more.txt").ok();

        let site = Site::start();
        for day in 1..=30 {
            site.put(&format!("2026-09-{day:02}.txt.gz"), gzip(NAMES));
        }
        site.put("2026-10-31.txt.gz", gzip(NAMES));
        site.put_isc("2026-10-31", &["example.net"], 0);
        site.put_whoisds("2026-10-31", b"example.info\n");
        site.put_whoisds("2026-11-01", b"example.biz\n");
        Self { start, site }
    }

    /// Runs `script` among fresh copies of the files, with its ports and registries on loopback.
    pub(super) fn bash(&self, script: &str) -> Run {
        let sandbox = Sandbox::new();
        let registry = StandIn::start();
        for (name, text) in FILES {
            sandbox.write(name, if name.ends_with(".gz") { gzip(text) } else { text.into() });
        }
        for (path, file) in self.start.files("corpus") {
            for store in ["corpus", "the-public-corpus"] {
                sandbox.write(&format!("{store}/{}", path.display()), &file);
            }
        }
        let mut script = script.replace("/srv/", "").replace("/tmp/", "");
        let listeners =
            [7000, 8000, 8080].map(|port| (port, TcpListener::bind("127.0.0.1:0").unwrap()));
        // Each port is first replaced by a mark, since one port's stand-in may hold the digits of
        // another.
        for (port, _) in &listeners {
            script = script.replace(&port.to_string(), &format!("<{port}>"));
        }
        for (port, listener) in listeners {
            script = script
                .replace(&format!("<{port}>"), &listener.local_addr().unwrap().port().to_string());
        }
        for address in ["oci://ghcr.io/you/corpus", "oci://registry.example/corpus"] {
            script = script.replace(address, &registry.address());
        }
        assert_eq!(
            script.matches("://").count(),
            script.matches("://127.0.0.1:").count(),
            "{script}"
        );

        // No other source may be asked, for it would be at its real address.
        let others = Publisher::ALL
            .iter()
            .map(|publisher| publisher.as_str())
            .filter(|id| !FETCHED.contains(id));
        let programs = Path::new(DPK).parent().unwrap().display();
        run(sandbox.program("bash").args(["-c", &script]).envs([
            ("PATH", format!("{programs}:{}", env::var("PATH").unwrap())),
            ("DPK_STORE", "the-public-corpus".into()),
            ("DPK_URLS", FETCHED.map(|id| format!("{id}={}", self.site.url(""))).join(",")),
            ("DPK_SKIP", Vec::from_iter(others).join(",")),
            ("DPK_REGISTRY_USERNAME", USER.into()),
            ("DPK_REGISTRY_PASSWORD", PASSWORD.into()),
        ]))
    }
}
