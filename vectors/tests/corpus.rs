//! The small synthetic store that the examples in `dpk-reader`'s documentation query.

use std::fs;
use std::path::{Path, PathBuf};

use dpk::{Result, SuffixList};
use dpk_writer::{Compression, FolderStore, Ingest};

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
    let mut ingest = Ingest::builder("synthetic".parse()?)
        .suffix_list(SuffixList::parse(SUFFIX_LIST)?)
        .compression(Compression::Zlib)
        .now("2026-10-28T06:00:00Z".parse::<dpk::Timestamp>()?)
        .start(FolderStore::new(scratch.path()))?;
    for (day, names) in DAYS {
        let mut batch = ingest.day(day.parse()?)?;
        for name in names {
            assert_eq!(batch.add(name)?, Ok(()), "{name}");
        }
    }
    ingest.commit()?;

    let read = |file: PathBuf| {
        (file.strip_prefix(scratch.path()).unwrap().to_owned(), fs::read(&file).unwrap())
    };
    let files = files_in(scratch.path())?.into_iter().map(read);
    dpk_vectors::hold_current("../dpk-reader/tests/fixtures/corpus", files);
    Ok(())
}
