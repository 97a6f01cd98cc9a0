//! The small synthetic store that the examples in `dpk-reader`'s documentation query.

use std::fs;
use std::path::{Path, PathBuf};

use dpk::{Result, SuffixList};
use dpk_writer::{Compaction, Compression, FolderStore, Ingest, PairIngest};

const SUFFIX_LIST: &str = "\
// A synthetic Public Suffix List.
// ===BEGIN ICANN DOMAINS===
com
org
uk
co.uk
// ===END ICANN DOMAINS===
// ===BEGIN PRIVATE DOMAINS===
pages.example.org
// ===END PRIVATE DOMAINS===
";

const DAYS: [(&str, &[&str]); 2] = [
    ("2026-10-26", &["example.com", "api.example.com", "mail.example.com", "www.example.com"]),
    (
        "2026-10-27",
        &[
            "blog.example.com",
            "*.shop.example.com",
            "www.example.com",
            "docs.pages.example.org",
            "www.example.co.uk",
        ],
    ),
];

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
    }
    Ok(files)
}

#[test]
fn the_readers_corpus_is_current() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let now = "2026-10-28T06:00:00Z".parse::<dpk::Timestamp>()?;
    let mut ingest = Ingest::builder("synthetic".parse()?)
        .suffix_list(SuffixList::parse(SUFFIX_LIST)?)
        .compression(Compression::Zlib)
        .now(now)
        .start(FolderStore::new(scratch.path()))?;
    for (day, names) in DAYS {
        let mut batch = ingest.day(day.parse()?)?;
        for name in names {
            assert_eq!(batch.add(name)?, Ok(()), "{name}");
        }
    }
    ingest.commit()?;
    hold_current("corpus", scratch.path())?;

    let store = FolderStore::new(scratch.path());
    Compaction::new().now(now).compression(Compression::Zlib).run(&store)?;
    hold_current("compacted", scratch.path())
}

#[test]
fn the_readers_pairs_are_current() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let now = "2026-10-28T06:00:00Z".parse::<dpk::Timestamp>()?;
    let store = FolderStore::new(scratch.path());
    let mut ingest = PairIngest::builder("synthetic".parse()?, "2026-10".parse()?)
        .suffix_list(SuffixList::parse(SUFFIX_LIST)?)
        .compression(Compression::Zlib)
        .now(now)
        .start(&store)?;
    assert_eq!(ingest.add_address("www.example.com", [192, 0, 2, 1].into())?, Ok(()));
    assert_eq!(ingest.add_address("example.org", [192, 0, 2, 2].into())?, Ok(()));
    assert_eq!(ingest.add_alias("shop.example.com", "www.example.com")?, Ok(()));
    ingest.commit()?;
    hold_current("pairs", scratch.path())
}

fn hold_current(fixture: &str, folder: &Path) -> Result<()> {
    let read =
        |file: PathBuf| (file.strip_prefix(folder).unwrap().to_owned(), fs::read(&file).unwrap());
    let files = files_in(folder)?.into_iter().map(read);
    dpk_vectors::hold_current(&format!("../dpk-reader/tests/fixtures/{fixture}"), files);
    Ok(())
}
