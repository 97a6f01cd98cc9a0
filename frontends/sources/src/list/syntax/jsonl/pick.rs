//! Takes the strings at one path out of a JSON value, without building the rest of it.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// What the last value that was read had at the path. The buffer is reused from line to line.
#[derive(Default)]
pub(super) struct Picked {
    strings: Vec<u8>,
    found: bool,
}

impl Picked {
    /// Collects the strings at `path`, which is keys joined by dots. Every element of an array on
    /// the way is searched, unless the next key is a position in the array, counted from 1.
    pub(super) fn read(&mut self, json: &[u8], path: &str) -> serde_json::Result<()> {
        self.strings.clear();
        self.found = false;
        let mut parser = serde_json::Deserializer::from_slice(json);
        PathVisitor { path, picked: self }.deserialize(&mut parser)?;
        parser.end()
    }

    /// Returns the strings, one a line, if the path led to a string, a null or an empty array.
    pub(super) fn strings(&self) -> Option<&[u8]> {
        self.found.then_some(&self.strings)
    }
}

/// Visits one JSON value, and follows the path into it.
struct PathVisitor<'a> {
    /// What is left of the path.
    path: &'a str,
    picked: &'a mut Picked,
}

impl PathVisitor<'_> {
    fn descend<'b>(&'b mut self, path: &'b str) -> PathVisitor<'b> {
        PathVisitor { path, picked: self.picked }
    }
}

impl<'de> DeserializeSeed<'de> for PathVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for PathVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.path.is_empty() {
            self.picked.found = true;
            self.picked.strings.extend_from_slice(text.as_bytes());
            self.picked.strings.push(b'\n');
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some(rest) = members.next_key_seed(KeyVisitor { path: self.path })? {
            match rest {
                Some(rest) => members.next_value_seed(self.descend(rest))?,
                None => {
                    members.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let path = self.path;
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        let wanted = first.parse::<usize>().ok();
        for position in 1.. {
            let item = match wanted {
                None => items.next_element_seed(self.descend(path))?,
                Some(wanted) if wanted == position => {
                    items.next_element_seed(self.descend(rest))?
                }
                Some(_) => items.next_element()?.map(|IgnoredAny| ()),
            };
            if item.is_none() {
                let is_empty_array = position == 1;
                self.picked.found |= is_empty_array;
                break;
            }
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.picked.found = true;
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }
}

/// Visits a key, and gives what is left of the path if the path starts with that key. A key may
/// itself hold dots, as `host.name` does in flattened logs.
struct KeyVisitor<'a> {
    path: &'a str,
}

impl<'de, 'a> DeserializeSeed<'de> for KeyVisitor<'a> {
    type Value = Option<&'a str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for KeyVisitor<'a> {
    type Value = Option<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        let Some((start, rest)) = self.path.split_at_checked(key.len()) else { return Ok(None) };
        if !start.eq_ignore_ascii_case(key) {
            return Ok(None);
        }
        Ok(if rest.is_empty() { Some("") } else { rest.strip_prefix('.') })
    }
}
