//! Runs each block of commands in bash: those of the present manual, and those of every release.

use std::collections::BTreeMap;
use std::path::Path;

use super::answers::RELEASED_ANSWERS;
use super::world::World;
use super::{Block, TOP, pages};

/// Stops at the first failure, and leaves no server behind.
const PRELUDE: &str = r#"
set -eo pipefail
trap 'jobs -p | xargs -r kill' EXIT
await() { for _ in {1..600}; do (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return; sleep 0.05; done; false; }
curl() { command curl --silent --show-error --fail "$@"; }
"#;

/// Does what a person would do at this line: leave a server running and wait until it is up, or
/// stop a watch.
fn as_typed(line: &str) -> String {
    let line = line.split(" # ").next().unwrap_or(line).trim_end();
    let builders = ["cargo ", "npm ", "pip install ", "scripts/"];
    let is_build_command = builders.iter().any(|start| line.starts_with(start))
        || (line.starts_with("DPK_") && line.contains(" cargo "));
    if line.starts_with("dpk serve") {
        format!("{line} --listen 127.0.0.1:8080 &\nawait 8080")
    } else if line.ends_with(" &") {
        let port = if line.contains("7000") { 7000 } else { 8000 };
        format!("{line}\nawait {port}")
    } else if line.starts_with("dpk watch") && !line.contains("--once") {
        format!("{line} --once")
    } else if is_build_command {
        // `scripts/test` and `scripts/check-release` run these, so they are not run again here.
        assert_named_files_exist(line);
        String::new()
    } else {
        line.into()
    }
}

fn assert_named_files_exist(line: &str) {
    let words: Vec<_> = line.split(' ').collect();
    let mut paths = Vec::new();
    if line.starts_with("scripts/") {
        paths.push(words[0].to_owned());
    }
    for pair in words.windows(2) {
        match pair {
            ["--example", name] => paths.push(format!("examples/{name}.rs")),
            ["--path", path] => paths.push(format!("{path}/Cargo.toml")),
            _ => {}
        }
    }
    for path in paths {
        assert!(Path::new(TOP).join(&path).is_file(), "{line}: there is no {path}");
    }
}

/// Turns a line of a crontab into a command, without its schedule.
fn from_crontab(line: &str) -> String {
    match line.rsplit_once("* * *") {
        Some((_, command)) => command.into(),
        None => format!("export {line}"),
    }
}

/// Returns the script that runs `block`, or `None` if it holds no commands to run.
fn script_of(path: &Path, block: &Block) -> Option<String> {
    // The recipes have tests of their own, and Cloudflare has no stand-in.
    if path.ends_with("docs/recipes.md") || block.text.contains("npx wrangler") {
        return None;
    }
    let lines: Vec<_> = match block.language.as_str() {
        "sh" => block.text.lines().map(as_typed).collect(),
        "crontab" => block.text.lines().map(from_crontab).collect(),
        // The tests of the packages run their blocks.
        "js" | "python" => return None,
        "json" | "rust" | "rust,no_run" | "text" | "toml" | "yaml" => return None,
        language => panic!("{}: no test knows the language {language:?}", path.display()),
    };
    Some(lines.join("\n")).filter(|script| !script.trim().is_empty())
}

#[test]
#[ignore = "needs curl, jq, oras, python3 and a built dpk-directory"]
fn the_manual_runs_as_it_is_written() {
    let world = World::new();
    let released = Path::new(TOP).join("released/0.1.0").canonicalize().unwrap();
    let mut unchecked_answers = Vec::from(RELEASED_ANSWERS);
    // Each script starts from the same files, so one that two pages share only has to run once.
    let mut outputs = BTreeMap::new();
    for (path, page) in &pages() {
        for block in &page.blocks {
            let Some(script) = script_of(path, block) else { continue };
            let context = format!("{}:\n{}", path.display(), block.text);
            let stdout = outputs.entry(script).or_insert_with_key(|script| {
                let run = world.bash(&format!("{PRELUDE}{script}"));
                assert_eq!(run.code, Some(0), "{context}\n{}", run.stderr);
                run.stdout
            });
            if path.starts_with(&released) {
                let answers =
                    unchecked_answers.extract_if(.., |(part, _)| block.text.contains(*part));
                for (_, lines) in answers {
                    let is_printed = format!("\n{stdout}").contains(&format!("\n{lines}"));
                    assert!(
                        is_printed,
                        "{context}\nIt should print:\n{lines}\nIt printed:\n{stdout}"
                    );
                }
            }
        }
    }
    assert!(outputs.len() >= 20, "{}", outputs.len());
    assert_eq!(unchecked_answers, [], "no released block has these commands");
}
