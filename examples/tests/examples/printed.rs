//! Replaces `print!` and `println!`, so that a test can check what a program printed.

use std::cell::RefCell;

thread_local!(static PRINTED: RefCell<String> = RefCell::default());

pub(crate) fn append(text: &str) {
    PRINTED.with_borrow_mut(|printed| printed.push_str(text));
}

/// Returns what this thread has printed since the last call.
pub(crate) fn take() -> String {
    PRINTED.take()
}

macro_rules! print {
    ($($argument:tt)*) => { crate::printed::append(&format!($($argument)*)) };
}

macro_rules! println {
    ($($argument:tt)*) => { print!("{}\n", format_args!($($argument)*)) };
}
