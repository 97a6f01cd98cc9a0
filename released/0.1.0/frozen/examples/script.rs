//! A script with no async in it: the subdomains of some domains, and which names are new.
//!
//! ```sh
//! cargo run --example script -- dpk-reader/tests/fixtures/compacted example.com example.org
//! ```

use std::error::Error;
use std::io::{self, Write};

use dpk_reader::Name;
use dpk_reader::blocking::Corpus;
use dpk_reader::client::AnyStore;

const DAY: i64 = 24 * 60 * 60;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    run(&args, io::stdout().lock())
}

pub(crate) fn run(args: &[String], mut out: impl Write) -> Result<(), Box<dyn Error>> {
    let [place, domains @ ..] = args else { return Err("usage: script STORE DOMAIN...".into()) };
    let corpus = Corpus::open(AnyStore::open(place, |registry| registry)?)?;
    // From the corpus's time and not the clock's, so that a late corpus still has a last day.
    let since = corpus.as_of().ok_or("the corpus is empty")?.saturating_add(-DAY);

    for domain in domains {
        let domain: Name = domain.parse()?;
        writeln!(out, "{domain}")?;
        for host in corpus.subdomains(&domain).rows()? {
            let host = host?;
            writeln!(out, "  {} since {}", host.name, host.seen.first)?;
        }
        // Only a corpus that has been compacted knows what is new.
        for new in corpus.new_names().under(&domain).since(since).rows()? {
            writeln!(out, "  new: {}", new?.name)?;
        }
    }
    Ok(())
}
