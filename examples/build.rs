//! Puts the examples and the Rust of the READMEs in `OUT_DIR`, where the tests include them.
//!
//! `dpk-released` uses this script too, on its frozen copies of the same files.

use std::path::PathBuf;
use std::{env, fs};

const EXAMPLES: [&str; 5] = ["new_source", "one_pack", "quickstart", "script", "service"];

/// The name that the tests know each README by, and its folder.
const READMES: [(&str, &str); 8] = [
    ("top", "."),
    ("formats", "dpk"),
    ("reader", "dpk-reader"),
    ("writer", "dpk-writer"),
    ("client", "ghcr-client"),
    ("api", "frontends/api"),
    ("directory", "frontends/directory"),
    ("sources", "frontends/sources"),
];

fn main() {
    let is_released = env::var("CARGO_PKG_NAME").unwrap() == "dpk-released";
    let top = if is_released { "frozen" } else { ".." };
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());

    for name in EXAMPLES {
        let source = read(&format!("{top}/examples/{name}.rs"));
        // `include!` does not accept inner doc comments, so they become plain comments.
        fs::write(out.join(format!("{name}.rs")), source.replace("//!", "//")).unwrap();
    }
    for (name, folder) in READMES {
        let page = read(&format!("{top}/{folder}/README.md"));
        fs::write(out.join(format!("readme_{name}.rs")), first_rust_block(&page)).unwrap();
    }
}

fn read(path: &str) -> String {
    println!("cargo::rerun-if-changed={path}");
    fs::read_to_string(path).unwrap()
}

fn first_rust_block(page: &str) -> &str {
    let block = page.split("```").find(|block| block.starts_with("rust")).unwrap();
    let (_language, code) = block.split_once('\n').unwrap();
    code
}
