//! Times the listing of a week of new domains, with and without a thousand rules.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::args::Args;
use crate::measure::{MILLISECONDS, Runs, race};
use crate::process::{dpk_command, time_process};
use crate::subjects;
use crate::table::print_table;

const RULES: usize = 1000;

/// `days` is a folder of lists of new domains, each with its day in its name.
pub fn run(args: &Args, days: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = folder.path().join("corpus");
    let dpk = |words: &str| {
        let mut command = dpk_command(args, folder.path());
        command.args(words.split(' ')).arg("--store").arg(&store).current_dir(&folder);
        command
    };

    let mut ingest = dpk("ingest --source whoisds --date from-name");
    for list in fs::read_dir(days.canonicalize()?)? {
        ingest.arg(list?.path());
    }
    time_process(&ingest)?;
    time_process(&dpk("compact --no-dumps"))?;
    fs::write(folder.path().join("rules.txt"), brands(&args.list)?.join("\n"))?;

    let mut unfiltered = dpk("new --since 2026-01-01");
    let mut by_keyword = dpk("new --since 2026-01-01 --match-file rules.txt");
    let mut by_brand = dpk("new --since 2026-01-01 --like-file rules.txt");
    let mut list_all = || time_process(&unfiltered);
    let mut match_keywords = || time_process(&by_keyword);
    let mut match_brands = || time_process(&by_brand);
    let [unfiltered_runs, keyword_runs, brand_runs] =
        race(args.rounds.max(15), [&mut list_all, &mut match_keywords, &mut match_brands])?;

    let row = |name: &str, lines: usize, runs: &Runs| {
        [name.into(), lines.to_string(), runs.spread(MILLISECONDS), runs.ratio_to(&unfiltered_runs)]
    };
    print_table(
        ["`dpk new`", "Rows", "Time", "Against the first"],
        [
            row("Unfiltered", count_lines(&mut unfiltered)?, &unfiltered_runs),
            row("1,000 keywords", count_lines(&mut by_keyword)?, &keyword_runs),
            row("1,000 brands", count_lines(&mut by_brand)?, &brand_runs),
        ],
    );
    Ok(())
}

/// Picks a thousand brands, evenly spread over the alphabet. The first label of a popular site's domain is
/// a brand, so they are taken from the domains of `list`.
fn brands(list: &Path) -> Result<Vec<String>> {
    let suffix_list = dpk_writer::bundled_suffix_list();
    let mut brands = BTreeSet::new();
    for name in subjects::names(list)? {
        if let Some(domain) = suffix_list.domain(&name)
            && let Some((label, _)) = domain.as_str().split_once('.')
            && label.len() >= 4
            && label.bytes().all(|byte| byte.is_ascii_lowercase())
        {
            brands.insert(label.to_owned());
        }
    }
    ensure!(brands.len() >= RULES, "the list has under 1,000 domains");
    let step = brands.len() / RULES;
    Ok(brands.into_iter().step_by(step).take(RULES).collect())
}

fn count_lines(command: &mut Command) -> Result<usize> {
    let output = command.output()?;
    Ok(output.stdout.iter().filter(|&&byte| byte == b'\n').count())
}
