//! Two rules for the Rust of the repository that no lint checks.

use std::fs;
use std::path::{Path, PathBuf};

const TOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// These folders hold what is generated, installed or frozen.
const SKIPPED_FOLDERS: [&str; 5] = [".git", "build", "node_modules", "released", "target"];

fn add_sources(path: PathBuf, sources: &mut Vec<PathBuf>) {
    if path.is_dir() && !SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name)) {
        for entry in fs::read_dir(path).unwrap() {
            add_sources(entry.unwrap().path(), sources);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        sources.push(path);
    }
}

/// Returns the file and line of each `start` for which `is_fault` holds of the text that follows.
fn find_faults(start: &str, is_fault: fn(&str) -> bool) -> Vec<String> {
    let mut sources = Vec::new();
    add_sources(Path::new(TOP).canonicalize().unwrap(), &mut sources);
    assert!(sources.len() > 300, "only {} source files were found", sources.len());
    // This file quotes what it looks for.
    sources.retain(|path| !path.ends_with(file!()));

    let mut faults = Vec::new();
    for path in sources {
        let text = fs::read_to_string(&path).unwrap();
        for (at, _) in text.match_indices(start) {
            if is_fault(&text[at + start.len()..]) {
                let line = 1 + text[..at].matches('\n').count();
                faults.push(format!("{}:{line}", path.display()));
            }
        }
    }
    faults
}

/// Returns what follows the tuple that `text` starts with, or `None` if it starts with none.
fn after_tuple(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('(')?;
    let mut depth = 0;
    let mut has_comma = false;
    for (at, letter) in inside.char_indices() {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' if depth == 0 => return has_comma.then(|| &inside[at + 1..]),
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => has_comma = true,
            _ => {}
        }
    }
    None
}

/// Returns whether `binding`, the text after a `let`, only packs values to unpack them again.
fn binds_unrelated_values(binding: &str) -> bool {
    let Some(rest) = after_tuple(binding) else { return false };
    let Some((_type, value)) = rest.split_once('=') else { return false };
    let value = value.trim_start();
    let is_tuple = after_tuple(value).is_some_and(|rest| rest.starts_with(';'));
    is_tuple || value.starts_with("Default::default();")
}

#[test]
fn no_item_is_hidden_from_the_documentation() {
    let faults = find_faults("doc(hidden)", |_| true);
    assert!(faults.is_empty(), "make these private, or document them: {faults:#?}");
}

#[test]
fn no_let_binds_unrelated_values() {
    let faults = find_faults("let ", binds_unrelated_values);
    assert!(faults.is_empty(), "give each variable a `let` of its own: {faults:#?}");
}

#[test]
fn only_a_tuple_that_is_built_in_place_counts_as_unrelated() {
    for binding in [
        "(a, b) = (x, y);",
        "(a, mut b): (u8, u8) =\n    (f(1, 2), [3]);",
        "(a, b) = Default::default();",
    ] {
        assert!(binds_unrelated_values(binding), "{binding}");
    }
    for binding in ["a = (x, y);", "(a, b) = text.split_at(1);", "(a, b) = (*pair).clone();"] {
        assert!(!binds_unrelated_values(binding), "{binding}");
    }
}
