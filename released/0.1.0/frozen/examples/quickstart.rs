//! Builds a small corpus of made-up names in a temporary folder, and queries it.

use dpk_reader::blocking::Corpus;
use dpk_reader::{Day, FolderStore, Name, Result};
use dpk_writer::{Compaction, Ingest};

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = FolderStore::new(folder.path());
    let (monday, tuesday): (Day, Day) = ("2026-10-26".parse()?, "2026-10-27".parse()?);

    ingest(&store, monday, &["example.com", "WWW.example.com", "*.api.example.com", "co.uk"])?;
    ingest(&store, tuesday, &["www.example.com", "bücher.example.com", "example.org"])?;

    Compaction::new().run(&store)?;

    let corpus = Corpus::open(&store)?;
    let domain: Name = "example.com".parse()?;

    println!("What is under {domain}?");
    for host in corpus.subdomains(&domain).rows()? {
        let host = host?;
        println!("  {:<28} {} to {}", host.name, host.seen.first, host.seen.last);
    }

    println!("What is new since {tuesday}?");
    for new in corpus.new_names().since(tuesday.start()).rows()? {
        println!("  {}", new?.name);
    }

    let answer = corpus.domain(&"shop.example.org".parse()?)?;
    if let Some(found) = answer.data {
        println!("{} was first seen on {}.", found.name, found.seen.first);
    }
    println!("The corpus covers {} to {}.", answer.meta.corpus_since, answer.meta.as_of);
    Ok(())
}

fn ingest(store: &FolderStore, day: Day, names: &[&str]) -> Result<()> {
    let mut ingest = Ingest::builder("my-scanner".parse()?).start(store)?;
    let mut batch = ingest.day(day)?;
    for name in names {
        if let Err(refusal) = batch.add(name)? {
            println!("Left out {name}: {}", refusal.explanation());
        }
    }
    ingest.commit().map(drop)
}
