//! Synthetic files in the shapes that the publishers use.

use std::io::{Cursor, Write};
use std::net::Ipv4Addr;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::Site;

/// The number of entries in a full tile of a certificate transparency log.
const TILE_WIDTH: usize = 256;

/// Compresses `text` into one gzip member.
pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Converts a time in RFC 3339 to Unix seconds.
pub fn unix(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_second()
}

impl Site {
    /// Publishes ISC's file for `day`, in which all `domains` have the same `score`.
    pub fn put_isc(&self, day: &str, domains: &[impl AsRef<str>], score: u8) {
        let ip = u32::from(Ipv4Addr::new(192, 0, 2, 1));
        let mut rows = Vec::new();
        for domain in domains {
            let domain = domain.as_ref();
            rows.push(json!({"domainname": domain, "ip": ip, "firstseen": day, "score": score}));
        }
        self.put(&format!("domaindata.{day}.json.gz"), gzip(Value::Array(rows).to_string()));
    }

    /// Publishes WhoisDS's ZIP for `date`. If `text` is empty, it publishes the empty page that
    /// WhoisDS serves for a missing day.
    pub fn put_whoisds(&self, date: &str, text: &[u8]) {
        let file = if text.is_empty() { Vec::new() } else { whoisds_zip(date, text) };
        let encoded_name = BASE64_STANDARD.encode(format!("{date}.zip"));
        self.put(&format!("{encoded_name}/nrd"), file);
    }

    /// Publishes a `log_list.json` in which Let's Encrypt operates `logs` on this site. Each log is
    /// a name and a state.
    pub fn put_log_list(&self, logs: &[(&str, &str)]) {
        let mut tiled_logs = Vec::new();
        for &(name, state) in logs {
            let url = self.url(&format!("{name}/"));
            tiled_logs.push(json!({"monitoring_url": url, "state": {state: {}}}));
        }
        let operator = json!({"name": "Let's Encrypt", "logs": [], "tiled_logs": tiled_logs});
        let list = json!({"log_list_timestamp": "2026-10-01T12:00:00Z", "operators": [operator]});
        self.put("log_list.json", list.to_string());
    }

    /// Publishes the checkpoint and the names tiles of a log. Each entry is a Unix time and a name.
    pub fn put_log(&self, log: &str, entries: &[(i64, String)]) {
        for (number, tile) in entries.chunks(TILE_WIDTH).enumerate() {
            let mut lines = String::new();
            for (time, name) in tile {
                // Real logs give milliseconds, which are seldom a whole second.
                let entry = json!({"Timestamp": time * 1000 + 7, "DNS": [name]});
                lines += &format!("{entry}\n");
            }
            let mut path = format!("{log}/tile/names/{number:03}");
            if tile.len() < TILE_WIDTH {
                path += &format!(".p/{}", tile.len());
            }
            self.put(&path, gzip(lines));
        }
        let size = entries.len();
        let checkpoint =
            format!("log.example/{log}\n{size}\nAAAA\n\n\u{2014} grease.invalid AAAA\n");
        self.put(&format!("{log}/checkpoint"), checkpoint);
    }
}

fn whoisds_zip(date: &str, text: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    // The comment makes the files of two days differ, even if their names are the same.
    zip.set_comment(date).unwrap();
    zip.start_file("domain-names.txt", SimpleFileOptions::default()).unwrap();
    zip.write_all(text).unwrap();
    zip.finish().unwrap().into_inner()
}
