//! The search page, which is served as one file.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dpk::Sha256;

const HTML: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/page.css");

/// The script's modules, each after those that it imports. They come to share one scope, so no two may
/// declare the same name, and each import must take one line.
const MODULES: [&str; 15] = [
    include_str!("../../page/script/text.js"),
    include_str!("../../page/script/input.js"),
    include_str!("../../page/script/state.js"),
    include_str!("../../page/script/dom.js"),
    include_str!("../../page/script/api.js"),
    include_str!("../../page/script/notes.js"),
    include_str!("../../page/script/list.js"),
    include_str!("../../page/script/filters.js"),
    include_str!("../../page/script/corpus.js"),
    include_str!("../../page/script/names.js"),
    include_str!("../../page/script/pairs.js"),
    include_str!("../../page/script/look-alikes.js"),
    include_str!("../../page/script/feed.js"),
    include_str!("../../page/script/views.js"),
    include_str!("../../page/script/main.js"),
];

static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.map(str::trim_start).filter(|line| is_code(line)).collect()
});

pub(super) static PAGE: LazyLock<String> =
    LazyLock::new(|| HTML.replace("/* style */", STYLE).replace("/* script */", &SCRIPT));

pub(super) static POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = STANDARD.encode(Sha256::of(SCRIPT.as_bytes()).as_bytes());
    format!(
        "default-src 'none'; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
    )
});

/// Whether a browser needs `line`, which is neither an import nor part of a comment that stands alone.
fn is_code(line: &str) -> bool {
    !["import ", "//", "/**", "* ", "*/"].iter().any(|start| line.starts_with(start))
}
