//! The heart of a service: one handle for all threads, which follows the latest root, and a cap on
//! what each request may cost.
//!
//! ```sh
//! cargo run --example service -- oci://HOST/NAMESPACE example.com example.org
//! ```

use std::thread;

use dpk_reader::client::AnyStore;
use dpk_reader::{Cache, Follower, Options, Paging, Result};

async fn answer(follower: Follower<AnyStore>, domain: &str) -> Result<String> {
    let corpus = follower.corpus().await?.with_request_budget(200);
    let page = corpus.subdomains(&domain.parse()?).page(Paging::limit(100)).await?;
    let more = if page.meta.next_cursor.is_some() { " or more" } else { "" };
    Ok(format!("{domain} has {}{more} subdomains as of {}", page.data.len(), page.meta.as_of))
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [place, domains @ ..] = &arguments[..] else {
        eprintln!("usage: service STORE DOMAIN...");
        std::process::exit(2);
    };
    let store = AnyStore::open(place, |registry| registry.max_requests(32))?;
    let follower = Follower::new(store, Options::new().cache(Cache::new(256 << 20)));

    thread::scope(|scope| {
        let answers = domains.iter().map(|domain| answer(follower.clone(), domain));
        let requests = Vec::from_iter(answers.map(|it| scope.spawn(|| pollster::block_on(it))));
        for request in requests {
            println!("{}", request.join().expect("no request panics")?);
        }
        Ok(())
    })
}
