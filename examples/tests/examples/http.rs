//! A client for the examples that serve HTTP.

use std::thread;

use reqwest::blocking::Client;
use serde_json::Value;

pub(crate) fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

/// Returns the status and the body of the response.
pub(crate) fn get(client: &Client, url: &str) -> (u16, String) {
    let response = client.get(url).send().unwrap();
    (response.status().as_u16(), response.text().unwrap())
}

/// Returns the names on each page, from the first to the last. `url` must end in `?` or `&`.
pub(crate) fn pages(client: &Client, url: &str) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    let mut next_url = Some(url.to_owned());
    while let Some(page_url) = next_url {
        let (status, body) = get(client, &page_url);
        assert_eq!(status, 200, "{body}");
        let page: Value = serde_json::from_str(&body).unwrap();
        let hosts = page["data"].as_array().unwrap();
        pages.push(hosts.iter().map(|host| host["name"].as_str().unwrap().into()).collect());
        let cursor = page["meta"]["next_cursor"].as_str();
        next_url = cursor.map(|cursor| format!("{url}cursor={cursor}"));
    }
    pages
}

/// Runs `check` on 16 threads at once, and gives each its number.
pub(crate) fn at_once(check: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        let check = &check;
        for number in 0..16 {
            scope.spawn(move || check(number));
        }
    });
}
