//! The Worker in workerd. Its times are the CPU time of all workerd, HTTP and the caches included.

use std::fs;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dpk_testkit::{E2E, Workerd};
use dpk_writer::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

use crate::measure::{Cost, race, table};
use crate::published::{self, Published};
use crate::serve::mib;
use crate::{Args, subjects};

pub fn run(args: &Args) -> Result<()> {
    let mut bundle = GzEncoder::new(Vec::new(), flate2::Compression::default());
    for file in ["index.js", "index_bg.wasm"] {
        bundle.write_all(&fs::read(format!("{E2E}/../frontends/worker/build/{file}"))?)?;
    }
    table(["Bundle, gzipped"], [[format!("{} KiB", bundle.finish()?.len() >> 10)]]);

    let names = subjects::names(&args.list)?;
    let under_com =
        Vec::from_iter(names.iter().filter(|it| it.as_str().ends_with(".com")).map(dpk::Name::key));
    let blocks = tempfile::tempdir()?;
    for (number, block) in
        subjects::blocks(&subjects::pack(&under_com, Compression::default())?)?.iter().enumerate()
    {
        fs::write(blocks.path().join(number.to_string()), &block.compressed)?;
    }
    let thousands = under_com.len() as f64 / 1000.0;

    let one = Published::new([names.iter().map(dpk::Name::as_str)])?;
    let worker = start(&one, &[]);
    let cost = |path: &str, times: u32, rows: usize| {
        let before = cpu_seconds(&worker)?;
        for _ in 0..times {
            let page = get(&worker, path)?;
            ensure!(
                page["data"].as_array().map_or(0, Vec::len) == rows
                    && page["meta"]["partial"] != true,
                "{path}"
            );
        }
        Ok(Cost { seconds: (cpu_seconds(&worker)? - before) / f64::from(times), ..Cost::default() })
    };
    // No name is that recent, so all are decoded and none is sent.
    let mut scan = || cost("/v1/names?under=com&since=2026-06-01", 1, 0);
    let mut page = || cost("/v1/subdomains/eff.org", 50, 1000);
    // This fills the Cache API, and lets V8 optimise.
    race(3, [&mut scan, &mut page])?;
    let [scan, inflate, page, health] = race(
        args.rounds,
        [
            &mut scan,
            &mut || {
                let output = Command::new("node")
                    .current_dir(E2E)
                    .arg("inflate.js")
                    .arg(blocks.path())
                    .output()?;
                Ok(Cost { seconds: serde_json::from_slice(&output.stdout)?, ..Cost::default() })
            },
            &mut page,
            &mut || cost("/v1/index/latest", 50, 0),
        ],
    )?;
    let rows = [
        ("Read, inflate, check and decode 1,000 names", scan.spread(1e3 / thousands, "ms")),
        (
            "Node's `DecompressionStream` inflating them, and nothing else",
            inflate.spread(1e3 / thousands, "ms"),
        ),
        ("A page of 1,000 rows from one pack", page.spread(1e3, "ms")),
        ("`/v1/index/latest`", health.spread(1e3, "ms")),
    ];
    table(["In workerd", "CPU time"], rows.map(|(work, time)| [work.into(), time]));

    let sixty = Published::new(published::days(&names, 60))?;
    // The stand-ins for the caches would keep their bytes in the same process.
    let worker = start(&sixty, &["CACHE=off", "R2=off"]);
    let mut rows = Vec::new();
    get(&worker, "/v1/index/latest")?;
    let idle = mib(workerd_id(&worker)?, "VmRSS")?;
    for path in ["/v1/subdomains/eff.org?limit=10000", "/v1/names?under=com&since=2026-06-01"] {
        let packs = get(&worker, path)?["meta"]["tiers_read"].as_array().map(Vec::len);
        ensure!(packs == Some(60), "{path} read {packs:?} packs");
        let wasm = get(&worker, "/probe/")?["wasmBytes"].as_u64().context("no size")? >> 20;
        let growth = mib(workerd_id(&worker)?, "VmHWM")? - idle;
        rows.push([format!("`{path}`"), format!("{wasm} MiB"), format!("{growth} MiB")]);
    }
    table(["Over 60 packs", "WebAssembly's memory", "Growth of all workerd, at its peak"], rows);
    Ok(())
}

fn start(published: &Published, variables: &[&str]) -> Workerd {
    published.registry.behave(Duration::ZERO);
    Workerd::start(
        &published.registry.address(),
        &[variables, &["DPK_NOW=2026-12-01T00:00:00Z"]].concat(),
    )
}

fn get(worker: &Workerd, path: &str) -> Result<Value> {
    let response =
        ureq::get(format!("{}{path}", worker.origin())).config().proxy(None).build().call()?;
    Ok(serde_json::from_reader(std::io::BufReader::new(response.into_body().into_reader()))?)
}

fn workerd_id(worker: &Workerd) -> Result<u32> {
    Ok(fs::read_to_string(format!("/proc/{0}/task/{0}/children", worker.node_id()))?
        .trim()
        .parse()?)
}

fn cpu_seconds(worker: &Workerd) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{}/task", workerd_id(worker)?))? {
        let times = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += times.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}
