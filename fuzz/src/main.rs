//! Under cargo-fuzz, runs the target that `DPK_FUZZ` names. Otherwise, writes the seeds of all into a folder.

#![cfg_attr(fuzzing, no_main)]

use dpk_fuzz::TARGETS;

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    static CHECK: std::sync::LazyLock<fn(&[u8]) -> bool> = std::sync::LazyLock::new(|| {
        let name = std::env::var("DPK_FUZZ").unwrap_or_default();
        TARGETS.iter().find(|it| it.name == name).expect("DPK_FUZZ must name a target").check
    });
    CHECK(input);
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    let corpora =
        std::path::PathBuf::from(std::env::args_os().nth(1).expect("usage: parsers FOLDER"));
    for target in TARGETS {
        let folder = corpora.join(target.name);
        std::fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().into_iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
