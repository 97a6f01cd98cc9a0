//! `dpk dump`.

use std::io::read_to_string;

use flate2::read::GzDecoder;

use crate::fixture::{Sandbox, paths_below};

fn fetch(sandbox: &Sandbox, which: &str) -> String {
    sandbox.query(&format!("dump {which} -o out.gz")).ok();
    read_to_string(GzDecoder::new(sandbox.open("out.gz"))).unwrap()
}

#[test]
fn a_compaction_writes_the_dumps_that_are_listed_and_fetched() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("compact --no-dumps").ok();
    sandbox.query("dump").ok().says("`dpk compact` writes them");
    sandbox.query("compact").ok().says("Wrote 6 dumps");

    let rows = sandbox.query("dump --before 2026-10-27 --format ndjson").ndjson();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["tag"])),
        ["names-20261026", "names-by-source-crawl-20261026", "new-20261026"]
    );
    assert_eq!(fetch(&sandbox, "names latest"), "mail.example.com\nwww.example.com\n");
    assert!(
        fetch(&sandbox, "names 2026/10/26 --source crawl")
            .starts_with("*.cdn.example.com\nexample-shop.com\n")
    );
    assert_eq!(
        fetch(&sandbox, "new 2026-10-26").lines().nth(2),
        Some("example.co.uk\t2026-10-26\tday\t\tcrawl\t")
    );
    let piped = sandbox.command("dump new new-20261026 --store corpus").output().unwrap();
    assert_eq!(piped.stdout, sandbox.files(".")[std::path::Path::new("out.gz")]);
    sandbox.query("dump new 2026-10-28").fails(1, "no such dump");
}

#[test]
fn a_damaged_dump_leaves_no_file() {
    let sandbox = Sandbox::with_corpus();
    sandbox.query("compact").ok();
    let hash = &sandbox.query("dump new --format ndjson").ndjson()[0]["sha256"];
    let blob = sandbox.path(&format!("corpus/dumps/blobs/sha256/{}", hash.as_str().unwrap()));
    std::fs::write(&blob, vec![0; blob.metadata().unwrap().len() as usize]).unwrap();
    sandbox.write("out/old.txt", "kept");
    sandbox.query("dump new latest -o out/old.txt").fails(1, "new-20261027");
    assert_eq!(paths_below(&sandbox.path("out")).len(), 1);
    assert_eq!(&*sandbox.read("out/old.txt"), "kept");
}
