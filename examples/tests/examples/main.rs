//! The examples give the right answers.

mod no_std;
mod readmes;
mod script;
mod service;
mod worker;

use std::thread;

use reqwest::blocking::Client;
use serde_json::Value;

fn fixture(name: &str) -> String {
    format!("{}/../dpk-reader/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

/// The status and the body.
fn get(client: &Client, url: &str) -> (u16, String) {
    let response = client.get(url).send().unwrap();
    (response.status().as_u16(), response.text().unwrap())
}

/// The names on each page, from the first to the last. `url` ends in `?` or `&`.
fn pages(client: &Client, url: &str) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    let mut next = Some(url.to_owned());
    while let Some(page) = next {
        let (status, body) = get(client, &page);
        assert_eq!(status, 200, "{body}");
        let page: Value = serde_json::from_str(&body).unwrap();
        let hosts = page["data"].as_array().unwrap();
        pages.push(hosts.iter().map(|host| host["name"].as_str().unwrap().into()).collect());
        next = page["meta"]["next_cursor"].as_str().map(|cursor| format!("{url}cursor={cursor}"));
    }
    pages
}

/// Runs `check` on 16 threads, each with its number.
fn at_once(check: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        let check = &check;
        for number in 0..16 {
            scope.spawn(move || check(number));
        }
    });
}
