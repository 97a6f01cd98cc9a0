//! Each block of commands, run by bash.

use std::path::Path;

use super::world::World;
use super::{TOP, pages};

/// Stops at the first failure, and leaves no server behind.
const PRELUDE: &str = r#"
set -eo pipefail
trap 'jobs -p | xargs -r kill' EXIT
await() { for _ in {1..600}; do (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return; sleep 0.05; done; false; }
curl() { command curl --silent --show-error --fail "$@"; }
"#;

/// What a person would do at this line: leave a server running and wait until it is up, or stop a watch.
fn as_typed(line: &str) -> String {
    let line = line.split(" # ").next().unwrap_or(line).trim_end();
    if line.starts_with("dpk serve") {
        format!("{line} --listen 127.0.0.1:8080 &\nawait 8080")
    } else if line.ends_with(" &") {
        format!("{line}\nawait {}", if line.contains("7000") { 7000 } else { 8000 })
    } else if line.starts_with("dpk watch") && !line.contains("--once") {
        format!("{line} --once")
    } else if line.starts_with("cargo ")
        || line.contains("=1 cargo ")
        || line.starts_with("scripts/")
    {
        // `scripts/test` and `scripts/check-release` run these. Here, only what they name is looked for.
        let words = Vec::from_iter(line.split(' '));
        let paths = words.windows(2).filter_map(|pair| match pair {
            ["--example", name] => Some(format!("examples/{name}.rs")),
            ["--path", path] => Some(format!("{path}/Cargo.toml")),
            _ => None,
        });
        for path in paths.chain(line.starts_with("scripts/").then(|| words[0].into())) {
            assert!(Path::new(TOP).join(&path).is_file(), "{line}: there is no {path}");
        }
        String::new()
    } else {
        line.into()
    }
}

/// The commands of a crontab, without their times.
fn of_crontab(line: &str) -> String {
    match line.split_once("* * * *") {
        Some((_, command)) => command.into(),
        None => format!("export {line}"),
    }
}

#[test]
#[ignore = "needs curl, jq, oras, python3 and a built dpk-directory"]
fn the_manual_runs_as_it_is_written() {
    let world = World::new();
    let mut blocks = 0;
    // The recipes have tests of their own, and Cloudflare has no stand-in.
    for (path, page) in pages().iter().filter(|it| !it.0.ends_with("docs/recipes.md")) {
        for (language, block) in page.blocks.iter().filter(|it| !it.1.contains("npx wrangler")) {
            let script = match language.as_str() {
                "sh" => Vec::from_iter(block.lines().map(as_typed)).join("\n"),
                "crontab" => Vec::from_iter(block.lines().map(of_crontab)).join("\n"),
                "json" | "rust" | "rust,no_run" | "text" | "toml" | "yaml" => continue,
                _ => panic!("{}: no test knows the language {language:?}", path.display()),
            };
            if !script.trim().is_empty() {
                let outcome = world.bash(&format!("{PRELUDE}{script}"));
                assert_eq!(
                    outcome.code,
                    Some(0),
                    "{}:\n{block}\n{}",
                    path.display(),
                    outcome.stderr
                );
                blocks += 1;
            }
        }
    }
    assert!(blocks >= 20, "{blocks}");
}
