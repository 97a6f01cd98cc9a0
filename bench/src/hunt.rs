//! A week of new domains, with and without a thousand rules.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::Args;
use crate::measure::{self, process, race, table};

pub fn run(args: &Args, days: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [store, rules] = ["corpus", "rules.txt"].map(|name| folder.path().join(name));
    let dpk = |flags: &str| {
        let mut command = measure::dpk(args, folder.path());
        command.args(flags.split(' ')).arg("--store").arg(&store).current_dir(&folder);
        command
    };
    let lists = fs::read_dir(days.canonicalize()?)?
        .map(|file| Ok(file?.path()))
        .collect::<Result<Vec<_>>>()?;
    process(dpk("ingest --source whoisds --date from-name").args(lists))?;
    process(&mut dpk("compact --no-dumps"))?;

    // The first label of a popular site is a brand, so take those of the list's domains.
    let suffixes = dpk_writer::bundled_suffix_list();
    let domains =
        crate::subjects::names(&args.list)?.into_iter().filter_map(|name| suffixes.domain(&name));
    let brands = BTreeSet::from_iter(
        domains.filter_map(|it| Some(it.as_str().split_once('.')?.0.to_owned())),
    );
    let brands = Vec::from_iter(
        brands
            .into_iter()
            .filter(|it| it.len() >= 4 && it.bytes().all(|it| it.is_ascii_lowercase())),
    );
    ensure!(brands.len() >= 1000, "the list has under 1,000 domains");
    fs::write(
        rules,
        Vec::from_iter(brands.iter().step_by(brands.len() / 1000).take(1000).map(String::as_str))
            .join("\n"),
    )?;

    let flags = ["", " --match-file rules.txt", " --like-file rules.txt"];
    let mut commands = flags.map(|flags| dpk(&format!("new --since 2026-01-01{flags}")));
    let [all, matching, like] = &mut commands;
    let runs = race(
        args.rounds.max(15),
        [&mut || process(all), &mut || process(matching), &mut || process(like)],
    )?;
    let rows = |command: &mut Command| -> Result<usize> {
        Ok(command.output()?.stdout.iter().filter(|&&it| it == b'\n').count())
    };
    let names =
        ["Unfiltered", "1,000 keywords", "1,000 brands"].into_iter().zip(&mut commands).zip(&runs);
    let row = |((name, command), own): ((&str, &mut Command), &measure::Runs)| {
        Ok([name.into(), rows(command)?.to_string(), own.spread(1e3, "ms"), own.times(&runs[0])])
    };
    table(
        ["`dpk new`", "Rows", "Time", "Against the first"],
        names.map(row).collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}
