//! The npm package and the wheel, as `scripts/test` has installed them outside the repository.

mod javascript;
mod parity;

use std::path::PathBuf;
use std::process::Command;

use crate::fixture::Sandbox;

fn setting(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("scripts/test sets {name}")).into()
}

/// The path of `name` in the project that has the npm package.
fn in_app(name: &str) -> PathBuf {
    setting("DPK_JS_APP").join(name)
}

/// Prepares the oldest Node.js that the package supports.
fn node(sandbox: &Sandbox) -> Command {
    sandbox.program(setting("DPK_NODE").to_str().unwrap())
}

fn python(sandbox: &Sandbox) -> Command {
    sandbox.program(setting("DPK_PYTHON").to_str().unwrap())
}
