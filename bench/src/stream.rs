//! Times the way of ten minutes of `oi-cs`, from a broker on loopback to verified segments in a root.

use std::hint::black_box;

use anyhow::{Result, ensure};
use dpk::Name;
use dpk_testkit::kafka::{self, Codec, StandInBroker};
use serde_json::{Value, json};

use crate::args::Args;
use crate::measure::{Cost, Runs, SECONDS, race, time_call};
use crate::process::{dpk_command, time_process};
use crate::subjects;
use crate::table::print_table;

const TOPIC: &str = "certstream_domains";
const MESSAGES: usize = 600_000;
/// The messages are spread over this many seconds.
const WINDOW_SECONDS: usize = 600;
/// The one real batch that has been recorded has this many messages.
const BATCH_MESSAGES: usize = 214;

/// A message's time in Unix seconds, and its JSON. This is the form that [`kafka::batch`] takes.
type Message = (i64, String);

/// The two fields of a message that dpk uses.
#[derive(serde::Deserialize)]
struct UsedFields<'a> {
    #[serde(borrow)]
    domain_list: Vec<&'a str>,
    seen: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let start = dpk_testkit::unix("2026-10-26T08:00:00Z");
    let messages = synthetic_messages(subjects::names(&args.list)?, start);

    let broker = StandInBroker::start();
    for batch in messages.chunks(BATCH_MESSAGES) {
        broker.produce(TOPIC, kafka::batch(batch, Codec::Snappy));
    }
    // A message from after the ten minutes shows that they are complete.
    let end = start + WINDOW_SECONDS as i64;
    broker.produce(TOPIC, kafka::batch(&[(end, "{}")], Codec::None));
    let blocks = snappy_blocks(&messages)?;

    let mut with_dpk = || time_fetch(args, &broker);
    let mut borrowing = || time_parsing(&blocks, parse_used_fields);
    let mut into_value = || time_parsing(&blocks, parse_into_value);
    let [fetch, borrowing, into_value] =
        race(args.rounds, [&mut with_dpk, &mut borrowing, &mut into_value])?;

    let json_bytes: usize = messages.iter().map(|(_, json)| json.len()).sum();
    let title = format!("{MESSAGES} messages, {} MB of JSON", json_bytes / 1_000_000);
    let row = |work: &str, runs: &Runs| [work.into(), runs.spread(SECONDS), fetch.ratio_to(runs)];
    print_table(
        [&title, "CPU time", "`dpk fetch` takes"],
        [
            row(&format!("`dpk fetch`, in {}", fetch.peak_memory()), &fetch),
            row("Snappy and serde_json alone, borrowing the two fields that are used", &borrowing),
            row("The same into a `Value`", &into_value),
        ],
    );
    Ok(())
}

/// Makes messages in the shape of the real stream's, each for one of `names` in a random order.
fn synthetic_messages(mut names: Vec<Name>, start: i64) -> Vec<Message> {
    let mut random = fastrand::Rng::with_seed(1);
    random.shuffle(&mut names);
    let mut messages = Vec::new();
    for (number, name) in names.iter().take(MESSAGES).enumerate() {
        let time = start + (number * WINDOW_SECONDS / MESSAGES) as i64;
        let fingerprint: Vec<String> = (0..20).map(|_| format!("{:02X}", random.u8(..))).collect();
        let submitted = time as f64 - f64::from(random.u16(..9000)) / 1000.0;
        // The real stream has 1.23 distinct names a message, and a wildcard is not a distinct name.
        let first_label = if number % 4 == 0 { "www" } else { "*" };
        let message = json!({
            "certIndex": 319_907_597 + number,
            "domain_list": [format!("{first_label}.{name}"), name.as_str()],
            "fingerprint": fingerprint.join(":"),
            "seen": time,
            "sld_list": [name.as_str()],
            "source": "DigiCert Sphinx2027h1",
            "submission_timestamp": submitted,
            "updateType": "PrecertLogEntry",
        });
        messages.push((time, message.to_string()));
    }
    messages
}

/// Compresses `messages` as lines, in three blocks for each batch, for the contenders that only parse.
fn snappy_blocks(messages: &[Message]) -> Result<Vec<Vec<u8>>> {
    let mut blocks = Vec::new();
    for batch in messages.chunks(BATCH_MESSAGES) {
        for third in batch.chunks(BATCH_MESSAGES.div_ceil(3)) {
            let lines: Vec<&str> = third.iter().map(|(_, json)| json.as_str()).collect();
            blocks.push(snap::raw::Encoder::new().compress_vec(lines.join("\n").as_bytes())?);
        }
    }
    Ok(blocks)
}

/// Fetches the stream into a new store. Its CPU time is reported as its time.
fn time_fetch(args: &Args, broker: &StandInBroker) -> Result<Cost> {
    let folder = tempfile::tempdir()?;
    let store = folder.path().join("corpus");
    let mut command = dpk_command(args, folder.path());
    command.env("DPK_NOW", "2026-10-26T08:11:00Z");
    command.args(["fetch", "--source", "oi-cs", "--url", &broker.address(), "--store"]).arg(&store);
    let cost = time_process(&command)?;

    let records = subjects::stored_names(&store)?;
    ensure!(records > MESSAGES as u64, "only {records} names were stored");
    Ok(Cost { seconds: cost.cpu_seconds, ..cost })
}

/// Decompresses `blocks` and parses each line. That takes one thread, so its time is its CPU time.
fn time_parsing(blocks: &[Vec<u8>], parse: fn(&str) -> Result<()>) -> Result<Cost> {
    time_call(MESSAGES, || {
        let mut count = 0;
        for block in blocks {
            let text = String::from_utf8(snap::raw::Decoder::new().decompress_vec(block)?)?;
            for line in text.lines() {
                parse(line)?;
                count += 1;
            }
        }
        Ok(count)
    })
}

fn parse_used_fields(line: &str) -> Result<()> {
    let UsedFields { domain_list, seen } = serde_json::from_str(line)?;
    black_box((domain_list, seen));
    Ok(())
}

fn parse_into_value(line: &str) -> Result<()> {
    black_box(serde_json::from_str::<Value>(line)?);
    Ok(())
}
