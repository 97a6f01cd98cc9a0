//! Serde for values that are written as text, through `Display` and `FromStr`.
//!
//! Use [`serde_as_text!`](crate::serde_as_text) for a type of your own, or this module for one
//! field:
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Settings {
//!     #[serde(with = "dpk::text")]
//!     port: u16,
//! }
//!
//! assert_eq!(serde_json::to_string(&Settings { port: 53 })?, r#"{"port":"53"}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

use alloc::string::String;
use core::fmt::Display;
use core::str::FromStr;

use serde::{Deserialize, Deserializer, Serializer};

/// Writes `value` as the string that it displays as.
///
/// # Errors
///
/// Whatever the serializer fails with.
pub fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// Reads a string and parses it.
///
/// # Errors
///
/// The deserializer's error, with the parser's message if the string does not parse.
pub fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: FromStr<Err: Display>,
    D: Deserializer<'de>,
{
    let text = String::deserialize(deserializer)?;
    text.parse().map_err(serde::de::Error::custom)
}
