//! Lets a plain `cargo build` link on macOS, which otherwise wants Python's symbols at once.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
