//! Synthetic files in the shapes that the publishers use.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::Site;

/// One gzip member.
pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A time in RFC 3339, in Unix seconds.
pub fn unix(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_second()
}

impl Site {
    /// Publishes ISC's file of `day`.
    pub fn put_isc(&self, day: &str, domains: &[impl AsRef<str>], score: u8) {
        let row = |domain: &str| json!({"domainname": domain, "ip": 3_221_225_985_u32, "firstseen": day, "score": score});
        let rows = Value::from_iter(domains.iter().map(|it| row(it.as_ref())));
        self.put(&format!("domaindata.{day}.json.gz"), gzip(rows.to_string()));
    }

    /// Publishes WhoisDS's ZIP under `date`. With no text, that is the empty page.
    pub fn put_whoisds(&self, date: &str, text: &[u8]) {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.set_comment(date).unwrap();
        zip.start_file("domain-names.txt", SimpleFileOptions::default()).unwrap();
        zip.write_all(text).unwrap();
        let file = if text.is_empty() { Vec::new() } else { zip.finish().unwrap().into_inner() };
        self.put(&format!("{}/nrd", BASE64_STANDARD.encode(format!("{date}.zip"))), file);
    }

    /// Publishes `log_list.json`, in which Let's Encrypt has these logs of this site in these states.
    pub fn put_log_list(&self, logs: &[(&str, &str)]) {
        let log = |&(name, state): &(&str, &str)| json!({"monitoring_url": self.url(&format!("{name}/")), "state": {state: {}}});
        let operator = json!({"name": "Let's Encrypt", "logs": [], "tiled_logs": Value::from_iter(logs.iter().map(log))});
        self.put(
            "log_list.json",
            json!({"log_list_timestamp": "2026-10-01T12:00:00Z", "operators": [operator]})
                .to_string(),
        );
    }

    /// Publishes the checkpoint and the names tiles of a log with these Unix times and names.
    pub fn put_log(&self, log: &str, entries: &[(i64, String)]) {
        for (number, tile) in entries.chunks(256).enumerate() {
            let line = |(time, name): &(i64, String)| {
                format!("{}\n", json!({"Timestamp": time * 1000 + 7, "DNS": [name]}))
            };
            let width = if tile.len() < 256 { format!(".p/{}", tile.len()) } else { String::new() };
            self.put(
                &format!("{log}/tile/names/{number:03}{width}"),
                gzip(String::from_iter(tile.iter().map(line))),
            );
        }
        self.put(
            &format!("{log}/checkpoint"),
            format!("log.example/{log}\n{}\nAAAA\n\n\u{2014} grease.invalid AAAA\n", entries.len()),
        );
    }
}
