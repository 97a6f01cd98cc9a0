//! `dpk export` and `dpk pull`.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use dpk::Blob;
use dpk_directory::{
    Client, Endpoint, Issuer, MemoryStore, SecretKey, Server, Service, SystemClock,
};
use dpk_testkit::kafka::{self, Codec, StandInBroker};
use dpk_testkit::{Response, Site, unix};
use serde_json::{Value, json};

use crate::fixture::{Run, Sandbox};

fn key() -> SecretKey {
    SecretKey::from_seed([1; 32])
}

/// Returns a sandbox with a second store, `vps`, in which `scan` has the bit that `crawl` has in
/// `corpus`.
fn publisher() -> Sandbox {
    let sandbox = Sandbox::with_corpus();
    key().write_new(&sandbox.path("vps.key")).unwrap();
    for (source, day, names) in [("scan", 28, "a.example.net"), ("other", 28, "o.example.net")] {
        ingest(&sandbox, source, day, names);
    }
    sandbox
}

fn ingest(sandbox: &Sandbox, source: &str, day: u8, names: &str) {
    sandbox.with_stdin(&format!("ingest --store vps --psl short.dat --keep-raw --source {source} --date 2026-10-{day} -"), names).ok();
}

fn export(sandbox: &Sandbox) -> Site {
    sandbox.dpk("export --store vps --key vps.key public").ok();
    let site = Site::start();
    for (path, file) in sandbox.files("public") {
        site.put(path.to_str().unwrap(), file);
    }
    site
}

fn pull(sandbox: &Sandbox, rest: &str) -> Run {
    sandbox.query(&format!("pull --publisher {} {rest}", key().public()))
}

fn seen(sandbox: &Sandbox) -> Vec<String> {
    let row = |row: &Value| {
        format!(
            "{} {}",
            row["name"],
            Vec::from_iter(row["sources"].as_object().unwrap().keys().cloned()).join(" ")
        )
    };
    sandbox
        .query("names --under net --format ndjson")
        .ndjson()
        .iter()
        .map(|json| row(json).replace('"', ""))
        .collect()
}

/// Returns the exported index, changed and signed again by a publisher that has the key.
fn resigned(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) -> String {
    let mut index =
        serde_json::from_str::<Value>(&sandbox.read("public/index.json")).unwrap()["index"].take();
    change(&mut index);
    json!({"signature": BASE64_STANDARD.encode(key().sign("domains.export.v1", index.to_string().as_bytes())), "index": index}).to_string()
}

#[test]
fn a_publisher_that_changes_port_is_found_again() {
    let sandbox = publisher();
    let clock = SystemClock::new().unwrap();
    let directory = Server::builder()
        .allow([key().public()])
        .start("127.0.0.1:0", MemoryStore::new(clock))
        .unwrap();
    let url = format!("http://{}", directory.address());
    let mut issuer = Issuer::in_memory(key(), clock);
    let mut announce = |site: &Site, service| {
        let endpoint = Endpoint::new()
            .address(site.url("")[7..].trim_end_matches('/').parse().unwrap())
            .service(service);
        let record = issuer.record(&endpoint, Duration::from_secs(300)).unwrap();
        Client::new(&url).unwrap().publish(&record).map(|()| record).unwrap()
    };
    let site = export(&sandbox);
    let line = format!("--source scan --directory {url} --allow-private");
    pull(&sandbox, &line).fails(1, "it has no record");
    announce(&site, Service::Ping);
    pull(&sandbox, &line).fails(1, "does not offer Sync");
    let old = announce(&site, Service::Sync);
    pull(&sandbox, &format!("--source scan --directory {url}")).fails(1, "only private addresses");
    assert_eq!(site.take_log().len(), 0);
    pull(&sandbox, &line).ok().says("scan: 2 segments live");
    assert_eq!(seen(&sandbox), ["a.example.net scan"]);

    // One day is new, one has grown, and compaction has folded all away.
    ingest(&sandbox, "scan", 28, "b.example.net");
    ingest(&sandbox, "scan", 29, "c.example.net");
    sandbox.dpk("compact --store vps").ok();
    sandbox.query("compact").ok();
    let moved = export(&sandbox);
    announce(&moved, Service::Sync);
    pull(&sandbox, &line).ok();
    assert_eq!(seen(&sandbox), ["a.example.net scan", "b.example.net scan", "c.example.net scan"]);
    moved.take_log();
    pull(&sandbox, &line).ok().says("nothing new").says("stays live");
    assert_eq!(moved.take_log().len(), 1);
    sandbox.query("verify").ok();

    // This directory lies, with an old record that is still fresh.
    site.put(&format!("v1/records/{}", key().public()), json!(old.envelope()).to_string());
    pull(&sandbox, &format!("--source scan --directory {} --allow-private", site.url("")))
        .fails(1, "revision 2, and has given 3");
}

#[test]
fn what_is_tampered_forged_replayed_or_anothers_is_refused_and_changes_nothing() {
    let sandbox = publisher();
    let first = export(&sandbox);
    let old = sandbox.read("public/index.json");
    ingest(&sandbox, "scan", 29, "b.example.net");
    let second = export(&sandbox);
    pull(&sandbox, &format!("--source scan --url {}", second.url(""))).ok();
    sandbox.query("fetch --advance").ok();
    ingest(&sandbox, "scan", 30, "c.example.net");
    ingest(&sandbox, "scan", 31, "d.example.net");
    let site = export(&sandbox);
    let before = sandbox.files("corpus");
    let refused = |rest: &str, cause| {
        pull(&sandbox, &format!("--url {} {rest}", site.url(""))).fails(1, cause);
        assert!(sandbox.files("corpus") == before, "{cause}");
    };
    let sound = sandbox.read("public/index.json");
    let index = serde_json::from_str::<Value>(&sandbox.read("public/index.json")).unwrap();
    let last = index["index"]["segments"].as_array().unwrap().len() - 1;
    let path = |digest: &Value| format!("blobs/{}", &digest.as_str().unwrap()[7..]);
    let manifest: Value = serde_json::from_str(&sandbox.read(&format!(
        "public/{}",
        path(&index["index"]["segments"][last]["manifest"]["digest"])
    )))
    .unwrap();
    let part = path(&manifest["layers"][0]["digest"]);

    refused("--source absent", "offers no segment of absent");
    refused("--source scan --max-size 100", "may download (see --max-size)");
    let own = part.clone();
    let elsewhere = first.url(&part);
    site.script(
        move |request, usual| if request.path.ends_with(&own) { usual.garbled() } else { usual },
    );
    refused("--source scan", "part.000");
    site.script(move |request, usual| {
        if request.path.contains("blobs") {
            Response::new(302).header("location", &elsewhere)
        } else {
            usual
        }
    });
    refused("--source scan", "302 Found");
    site.behave();

    // The publisher signs a damaged pack, or a manifest that says what its rows do not.
    let mut damaged = std::fs::read(sandbox.path(&format!("public/{part}"))).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    let digest = json!(Blob::of(&damaged).digest());
    site.put(&path(&digest), damaged);
    let with_manifest = |field: &str, value: Value| {
        let mut manifest = manifest.clone();
        *manifest.pointer_mut(field).unwrap() = value;
        let blob = Blob::of(manifest.to_string().as_bytes());
        site.put(&path(&json!(blob.digest())), manifest.to_string());
        resigned(&sandbox, |index| index["segments"][last]["manifest"] = json!(blob))
    };
    for (index, cause) in [
        (old, "it is a replay"),
        (sound.replace("\"sequence\":", "\"sequence\":1"), "it is not signed by"),
        ("<html>".into(), "no signed index"),
        (with_manifest("/layers/0/digest", digest), "the crc check failed"),
        (
            with_manifest(
                "/annotations/dev.pkgforge.domains.span.end",
                json!("2026-11-02T00:00:00Z"),
            ),
            "dates by the day",
        ),
        (resigned(&sandbox, |index| index["segments"][last]["bit"] = json!(23)), "sources"),
        (
            resigned(&sandbox, |index| index["segments"][last]["bytes"] = json!(1)),
            "not of the size",
        ),
        (
            resigned(&sandbox, |index| {
                for segment in index["segments"].as_array_mut().unwrap() {
                    segment["source"] = json!("scan");
                }
            }),
            "it is of other, not of scan",
        ),
    ] {
        site.put("index.json", index);
        refused("--source scan", cause);
    }
    site.put("index.json", sound);
    let stranger = SecretKey::from_seed([2; 32]).public();
    sandbox
        .query(&format!("pull --publisher {stranger} --source scan --url {}", site.url("")))
        .fails(1, "it is not signed by");
    pull(&sandbox, &format!("--source scan --url {}", site.url("index.json")))
        .ok()
        .says("4 segments live");
}

#[test]
fn a_streams_windows_keep_their_times_and_their_evidence() {
    let sandbox = publisher();
    let broker = StandInBroker::start();
    let time = unix("2026-11-01T11:02:03Z");
    let message =
        json!({"domain": "old.net.", "timestamp": time, "submission_timestamp": time - 999_999})
            .to_string();
    broker.produce(
        "newly_registered_domain",
        kafka::batch(&[(time, &*message), (time + 3000, "{}")], Codec::None),
    );
    sandbox.dpk(&format!("fetch --store vps --source oi-nrd --url {}", broker.address())).ok();
    let site = export(&sandbox);
    pull(&sandbox, &format!("--source oi-nrd --url {}", site.url(""))).ok().says("5 segments live");
    let [here, there] = ["corpus", "vps"].map(|store| {
        crate::fixture::run(
            sandbox
                .command(&format!("compact --store {store}"))
                .env("DPK_NOW", "2026-11-03T00:00:00Z"),
        )
        .ok();
        sandbox
            .dpk(&format!("new --store {store} --since 2026-11-01 --suspect only --format ndjson"))
            .ndjson()
    });
    assert_eq!(&here, &there);
    assert_eq!(here[0]["first_seen"], json!("2026-11-01T11:02:03Z"));
}

#[test]
fn an_export_keeps_its_secret_and_its_sequence() {
    let sandbox = publisher();
    let export = |rest: &str| sandbox.dpk(&format!("export --store vps --key vps.key {rest}"));
    export("public").ok().says("Index 2000 ").says("4 segments");
    export("public").ok().says("Index 2000 ").says("0 B were new");
    export("public --source scan").ok().says("Index 2001 ").says("2 segments");
    export("public --since 2026-10-29").fails(1, "no such segment");
    export("public --source scan,typo").fails(1, "no source typo");
    export(".").fails(2, "secret key is inside");
    sandbox.write("site/index.json", "{}");
    export("site").fails(1, "no signed index");
    let secret = sandbox.read("vps.key");
    sandbox
        .query(&format!("pull --publisher {secret} --source scan --url http://127.0.0.1"))
        .fails(2, "--publisher")
        .never_says(&secret[15..40]);
}

#[test]
fn a_day_that_was_taken_out_can_be_pulled_again() {
    let sandbox = publisher();
    ingest(&sandbox, "scan", 29, "b.example.net");
    let site = export(&sandbox);
    let pull = |rest: &str| pull(&sandbox, &format!("--source scan --url {} {rest}", site.url("")));
    pull("").ok();
    sandbox.query("retract --source scan --date 2026-10-29").ok();
    pull("").ok().says("nothing new");
    assert_eq!(seen(&sandbox), ["a.example.net scan"]);
    pull("--from 2026-10-30").fails(1, "nothing of those days");
    pull("--from 2026-10-29").ok();
    assert_eq!(seen(&sandbox), ["a.example.net scan", "b.example.net scan"]);
}

#[test]
fn a_retracted_day_stays_out_when_its_publisher_adds_to_it() {
    let sandbox = publisher();
    ingest(&sandbox, "scan", 29, "b.example.net");
    let pull = || {
        let site = export(&sandbox);
        pull(&sandbox, &format!("--source scan --url {}", site.url("")))
    };
    pull().ok();
    sandbox.query("retract --source scan --date 2026-10-29").ok();
    ingest(&sandbox, "scan", 29, "c.example.net");
    pull().ok().says("was retracted");
    assert_eq!(seen(&sandbox), ["a.example.net scan"]);
}

#[test]
fn a_publisher_that_trickles_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut sent = stream.read(&mut [0; 4096]).and_then(|_| {
                stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")
            });
            std::thread::spawn(move || {
                while sent.is_ok() {
                    std::thread::sleep(Duration::from_millis(20));
                    sent = stream.write_all(b" ");
                }
            });
        }
    });
    pull(&Sandbox::with_corpus(), &format!("--source scan --timeout 1s --url {url}"))
        .fails(1, "under 10 kB a second");
}
