//! All that is not the answer: errors, warnings, counts and progress.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dpk_reader::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::advice::with_flags;

static QUIET: AtomicBool = AtomicBool::new(false);
/// All bars are drawn through this, so that they can make way for a message.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub(crate) fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub(crate) fn error(message: impl Display) {
    print(format_args!("error: {}", with_flags(message)));
}

/// Warns that an answer may be wrong or that data is lost. Plain text would not show that, so `--quiet`
/// does not hide it.
pub(crate) fn warn(message: impl Display) {
    print(format_args!("warning: {}", with_flags(message)));
}

/// Warns of something that leaves the answer and the data whole, unless `--quiet` was given.
pub(crate) fn caution(message: impl Display) {
    if !is_quiet() {
        warn(message);
    }
}

pub(crate) fn note(message: impl Display) {
    if !is_quiet() {
        print(message);
    }
}

/// Prints a line. Unlike `eprintln!`, this survives a closed stderr, which must not stop an ingest.
fn print(message: impl Display) {
    let line = format!("{message}\n");
    BARS.suspend(|| io::stderr().write_all(line.as_bytes())).ok();
}

/// Whether a person is watching stderr.
pub(crate) fn shows_progress() -> bool {
    !is_quiet() && io::stderr().is_terminal()
}

/// A bar that shows only on a terminal, and is gone once it is dropped.
pub(crate) fn progress_bar() -> ProgressBar {
    if is_quiet() {
        return ProgressBar::hidden();
    }
    BARS.add(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
}

/// Starts `bar` on a new stage of `total` steps, if their number is known.
pub(crate) fn start_stage(bar: &ProgressBar, label: impl Into<String>, total: Option<u64>) {
    let template = match total {
        Some(_) => "{msg} [{wide_bar}] {percent:>3}% {elapsed}",
        None => "{msg} {spinner} {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("both templates are well formed");
    bar.set_style(style.progress_chars("=> "));
    bar.update(|state| {
        state.set_len(total.unwrap_or(u64::MAX));
        state.set_pos(0);
    });
    bar.set_message(label.into());
    // Without this the bar freezes while stdin is silent or another ingest holds the store.
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
}

/// A callback that has `bar` follow a job.
pub(crate) fn shown_on(bar: &ProgressBar) -> impl Fn(Progress) + Sync {
    |Progress { stage, done, total, .. }| {
        let label = stage.to_string();
        let total = (total > 0).then_some(total);
        if bar.message() != label || total.is_some_and(|total| bar.length() != Some(total)) {
            start_stage(bar, label, total);
        }
        bar.set_position(done);
    }
}

/// A number with its noun, such as `1 name` or `12,345 names`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}
