//! What the server answers to a request.

use serde_json::{Value, json};

use crate::Error;

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: Value,
}

impl Reply {
    pub(super) fn ok(body: Value) -> Self {
        Self { status: 200, body }
    }

    pub(super) fn error(status: u16, message: &str) -> Self {
        Self { status, body: json!({"error": message}) }
    }

    pub(super) fn refusal(error: &Error) -> Self {
        match error.kind().status() {
            // The message of an internal error may name the store's folder, so clients do not see
            // it.
            500 => Self::error(500, "the directory cannot answer now"),
            status => Self::error(status, &error.to_string()),
        }
    }
}
