//! Takes the strings at one path out of a JSON value, without building the rest of it.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// What the last value had at the path.
#[derive(Default)]
pub(super) struct Picked {
    strings: Vec<u8>,
    found: bool,
}

impl Picked {
    /// Looks for `path`: keys joined by dots. An array on the way is searched whole, unless the
    /// next key is a position in it, counted from 1.
    pub(super) fn read(&mut self, json: &[u8], path: &str) -> serde_json::Result<()> {
        self.strings.clear();
        self.found = false;
        let mut parser = serde_json::Deserializer::from_slice(json);
        Pick { path, picked: self }.deserialize(&mut parser)?;
        parser.end()
    }

    /// The strings, one a line, if the path led to a string, a null or an empty array.
    pub(super) fn strings(&self) -> Option<&[u8]> {
        self.found.then_some(&self.strings)
    }
}

struct Pick<'a> {
    /// What is left of the path.
    path: &'a str,
    picked: &'a mut Picked,
}

impl Pick<'_> {
    fn inner<'b>(&'b mut self, path: &'b str) -> Pick<'b> {
        Pick { path, picked: self.picked }
    }
}

impl<'de> DeserializeSeed<'de> for Pick<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Pick<'_> {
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
        while let Some(rest) = members.next_key_seed(Step(self.path))? {
            match rest {
                Some(rest) => members.next_value_seed(self.inner(rest))?,
                None => members.next_value().map(|IgnoredAny| ())?,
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
                None => items.next_element_seed(self.inner(path))?,
                Some(wanted) if wanted == position => items.next_element_seed(self.inner(rest))?,
                Some(_) => items.next_element()?.map(|IgnoredAny| ()),
            };
            if item.is_none() {
                self.picked.found |= position == 1;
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

/// Reads a key, and gives what is left of the path if it starts with that key. A key may itself
/// hold dots, as `host.name` does in flattened logs.
struct Step<'a>(&'a str);

impl<'de, 'a> DeserializeSeed<'de> for Step<'a> {
    type Value = Option<&'a str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Step<'a> {
    type Value = Option<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(match self.0.split_at_checked(key.len()) {
            Some((start, "")) if start.eq_ignore_ascii_case(key) => Some(""),
            Some((start, rest)) if start.eq_ignore_ascii_case(key) => rest.strip_prefix('.'),
            _ => None,
        })
    }
}
