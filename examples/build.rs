//! Takes the Rust out of the READMEs, for `tests/examples/readmes.rs` to run.

use std::path::Path;
use std::{env, fs};

const READMES: [(&str, &str); 6] = [
    ("top", ".."),
    ("reader", "../dpk-reader"),
    ("writer", "../dpk-writer"),
    ("client", "../ghcr-client"),
    ("api", "../frontends/api"),
    ("directory", "../frontends/directory"),
];

fn main() {
    for (name, folder) in READMES {
        println!("cargo::rerun-if-changed={folder}/README.md");
        let text = fs::read_to_string(format!("{folder}/README.md")).unwrap();
        let block = text.split("```").find(|block| block.starts_with("rust")).unwrap();
        let file = Path::new(&env::var_os("OUT_DIR").unwrap()).join(name);
        fs::write(file, block.split_once('\n').unwrap().1).unwrap();
    }
}
