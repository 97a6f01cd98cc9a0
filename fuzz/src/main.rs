//! Under cargo-fuzz, this runs the target that `DPK_FUZZ` names. Otherwise it writes the seeds of every
//! target into a folder, and prints the targets' names.

#![cfg_attr(fuzzing, no_main)]

use dpk_fuzz::TARGETS;

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    static CHECK: std::sync::LazyLock<fn(&[u8]) -> bool> = std::sync::LazyLock::new(|| {
        let name = std::env::var("DPK_FUZZ").unwrap_or_default();
        let target = TARGETS.iter().find(|target| target.name == name);
        target.expect("DPK_FUZZ must name a target").check
    });
    CHECK(input);
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    use std::path::PathBuf;
    use std::{env, fs};

    let corpora = PathBuf::from(env::args_os().nth(1).expect("usage: parsers FOLDER"));
    for target in TARGETS {
        let folder = corpora.join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().into_iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
