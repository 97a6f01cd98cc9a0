//! Serves the subdomains of a domain as JSON pages of bounded cost, as an async service would.
//!
//! ```text
//! cargo run --example pages -- dpk-reader/tests/fixtures/corpus example.com
//! ```

use std::error::Error;

use dpk_reader::{Corpus, FolderStore, Paging};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [folder, domain] = &args[..] else { return Err("usage: pages FOLDER DOMAIN".into()) };
    // Any executor will do.
    pollster::block_on(print_pages(folder, domain))
}

async fn print_pages(folder: &str, domain: &str) -> Result<(), Box<dyn Error>> {
    let corpus = Corpus::open(FolderStore::new(folder)).await?;
    let query = corpus.subdomains(&domain.parse()?);

    // A cursor names its root, so later pages agree with the first however the corpus grows.
    let mut cursor = None;
    loop {
        let page = query.page(Paging::limit(3).block_budget(64).cursor(cursor)).await?;
        println!("{}", serde_json::to_string(&page)?);
        cursor = page.meta.next_cursor;
        if cursor.is_none() {
            return Ok(());
        }
    }
}
