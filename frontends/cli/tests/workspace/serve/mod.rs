//! The HTTP API, from `dpk serve` and from the Worker.

pub(crate) mod client;
mod documents;
mod limits;
mod page;
mod running;
mod suite;
mod worker;

use dpk_testkit::{Served, StandIn};

use crate::fixture::{Sandbox, hosts};

/// Builds a compacted corpus with every dataset in `store`. `big.test` has 30,000 names.
pub(crate) fn fill(store: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let ingest = |flags: &str, text: &str| {
        sandbox.write("input", text);
        sandbox.logged_in(&format!("ingest --store {store} --psl short.dat {flags} input")).ok();
    };
    sandbox.write("short.dat", sandbox.read("short.dat").replace("co.uk", "com\nnet\norg\nco.uk"));
    let domains = String::from_iter((0..40).map(|n| format!("new{n}.org\nnew{}.net\n", n / 3)));
    ingest(
        "--source crawl --date 2026-10-26",
        "www.example.com\nexample.com\n*.cdn.example.com\nshop.example.co.uk\n",
    );
    ingest(
        "--source scan --date 2026-10-27",
        "www.example.com\nmail.example.com\n-x.examp1e.com\nme.pages.org\n",
    );
    ingest("--source scan --date 2026-10-31", &(big_list(30_000) + &domains));
    ingest(
        "--source thc-rdns --month 2026-10",
        "192.0.2.1,www.example.com\n192.0.2.9,shop.example.co.uk\n2001:db8::1,six.example.com\n",
    );
    ingest(
        "--source scan --month 2026-10 --input dns",
        "shop.example.com. CNAME www.example.com.\n",
    );
    sandbox.logged_in(&format!("compact --store {store}")).ok();
    sandbox
}

fn big_list(count: u32) -> String {
    hosts(count).replace("example.com", "big.test")
}

/// Returns a registry with `days` packs of names, each of which has one name below example.com.
fn with_many_packs(days: usize) -> (Sandbox, StandIn) {
    let sandbox = Sandbox::new();
    let registry = StandIn::start();
    let file = |day: dpk::Day| {
        sandbox.write(&format!("{day}.txt"), format!("d{day}.example.com\n"));
        format!(" {day}.txt")
    };
    let files = String::from_iter((0..).map_while(dpk::Day::from_number).take(days).map(file));
    sandbox
        .logged_in(&format!(
            "ingest --store {} --psl short.dat --date from-name{files}",
            registry.address()
        ))
        .ok();
    (sandbox, registry)
}

fn serve(sandbox: &Sandbox, flags: &str) -> Served {
    Served::start(&mut sandbox.command(&format!("serve {flags}")))
}

fn serve_folder(sandbox: &Sandbox) -> Served {
    serve(sandbox, "--store corpus")
}
