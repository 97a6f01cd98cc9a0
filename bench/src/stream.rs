//! Ten minutes of `oi-cs`, from a broker on loopback to verified segments in a root.

use std::hint::black_box;

use anyhow::{Result, ensure};
use dpk_reader::FolderStore;
use dpk_reader::blocking::Corpus;
use dpk_testkit::kafka::{self, Codec, StandInBroker};
use serde_json::{Value, json};

use crate::measure::{Cost, call, dpk, process, race, table};
use crate::{Args, subjects};

const MESSAGES: usize = 600_000;
/// As in the one batch that has been recorded.
const BATCH: usize = 214;
const TOPIC: &str = "certstream_domains";

#[derive(serde::Deserialize)]
struct Needed<'a> {
    #[serde(borrow)]
    domain_list: Vec<&'a str>,
    seen: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let mut names = subjects::names(&args.list)?;
    let mut random = fastrand::Rng::with_seed(1);
    random.shuffle(&mut names);
    let start = dpk_testkit::unix("2026-10-26T08:00:00Z");
    let message = |(number, name): (usize, &dpk::Name)| {
        let time = start + (number * 600 / MESSAGES) as i64;
        let fingerprint =
            Vec::from_iter((0..20).map(|_| format!("{:02X}", random.u8(..)))).join(":");
        // The real stream has 1.23 distinct names a message.
        let twin = format!("{}.{name}", if number % 4 == 0 { "www" } else { "*" });
        let message = json!({
            "certIndex": 319_907_597 + number, "domain_list": [twin, name.as_str()], "fingerprint": fingerprint,
            "seen": time, "sld_list": [name.as_str()], "source": "DigiCert Sphinx2027h1",
            "submission_timestamp": time as f64 - f64::from(random.u16(..9000)) / 1000.0, "updateType": "PrecertLogEntry",
        });
        (time, message.to_string())
    };
    let messages = Vec::from_iter(names.iter().take(MESSAGES).enumerate().map(message));

    let broker = StandInBroker::start();
    let mut blocks = Vec::new();
    for batch in messages.chunks(BATCH) {
        broker.produce(TOPIC, kafka::batch(batch, Codec::Snappy));
        for third in batch.chunks(BATCH.div_ceil(3)) {
            let lines = Vec::from_iter(third.iter().map(|it| &*it.1)).join("\n");
            blocks.push(snap::raw::Encoder::new().compress_vec(lines.as_bytes())?);
        }
    }
    broker.produce(TOPIC, kafka::batch(&[(start + 600, "{}")], Codec::None));

    let alone = |parse: &dyn Fn(&str) -> Result<()>| {
        let cost = call(MESSAGES, || {
            let block = |block: &Vec<u8>| {
                let lines = String::from_utf8(snap::raw::Decoder::new().decompress_vec(block)?)?;
                lines.lines().map(|line| parse(line).map(|()| 1)).sum::<Result<usize>>()
            };
            blocks.iter().map(block).sum()
        })?;
        Ok(Cost { cpu_seconds: cost.seconds, ..cost })
    };
    let needed = |line: &str| {
        Ok(serde_json::from_str(line)
            .map(|Needed { domain_list, seen }| drop(black_box((domain_list, seen))))?)
    };
    let whole = |line: &str| Ok(serde_json::from_str(line).map(|it: Value| drop(black_box(it)))?);
    let mut fetch = || {
        let folder = tempfile::tempdir()?;
        let url = broker.address();
        let mut command = dpk(args, folder.path());
        let store = folder.path().join("corpus");
        command
            .env("DPK_NOW", "2026-10-26T08:11:00Z")
            .args(["fetch", "--source", "oi-cs", "--url", &url, "--store"]);
        let cost = process(command.arg(&store))?;
        let records = Corpus::open(FolderStore::new(store))?
            .snapshot()
            .root()
            .counts(dpk::Dataset::Names)
            .records();
        ensure!(records > MESSAGES as u64, "only {records} names were stored");
        Ok(Cost { seconds: cost.cpu_seconds, ..cost })
    };
    let [fetch, needed, whole] =
        race(args.rounds, [&mut fetch, &mut || alone(&needed), &mut || alone(&whole)])?;
    let json_bytes = messages.iter().map(|it| it.1.len()).sum::<usize>();
    let heading = format!("{MESSAGES} messages, {} MB of JSON", json_bytes / 1_000_000);
    let rows = [
        (format!("`dpk fetch`, in {:.0} MiB", fetch.peak_mib()), &fetch),
        ("Snappy and serde_json alone, borrowing the two fields that are used".into(), &needed),
        ("The same into a `Value`".into(), &whole),
    ];
    table(
        [&heading, "CPU time", "`dpk fetch` takes"],
        rows.map(|(work, runs)| [work, runs.spread(1.0, "s"), fetch.times(runs)]),
    );
    Ok(())
}
