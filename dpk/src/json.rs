//! JSON that is read one level at a time.
//!
//! A value stays text until it is asked for. A field that we do not know therefore costs no memory,
//! cannot fail, and can be written back as it came. Each error gathers the path to its value as it
//! is returned.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Bytes, Error, ErrorKind, Quoted, Result, RootFault, Timestamp};

/// The greatest integer that every JSON implementation holds exactly.
pub(crate) const MAX_WHOLE: u64 = (1 << 53) - 1;

/// A well-formed JSON value.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Json<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Json<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|error| Error::new(ErrorKind::InvalidInput, format_args!("not JSON: {error}")))
    }

    /// Makes the error that this value is not what was `expected`.
    pub(crate) fn is_not(self, expected: impl fmt::Display) -> Error {
        let text = self.0.get();
        Error::unreadable(self.string_if_any().as_deref().unwrap_or(text), expected)
    }

    fn read<T: Deserialize<'a>>(self, expected: &str) -> Result<T> {
        serde_json::from_str(self.0.get()).map_err(|_| self.is_not(expected))
    }

    fn string_if_any(self) -> Option<Cow<'a, str>> {
        serde_json::from_str::<Text<'a>>(self.0.get()).ok().map(|text| text.0)
    }

    pub(crate) fn string(self) -> Result<Cow<'a, str>> {
        self.string_if_any().ok_or_else(|| self.is_not("a string"))
    }

    /// Reads a string, and parses it as a `T`.
    pub(crate) fn parsed<T: FromStr<Err = Error>>(self) -> Result<T> {
        self.string()?.parse()
    }

    /// Reads a time. A malformed one is a `Schema` fault, wherever in a root it stands.
    pub(crate) fn time(self) -> Result<Timestamp> {
        self.parsed().or_fault(RootFault::Schema)
    }

    pub(crate) fn boolean(self) -> Result<bool> {
        self.read("true or false")
    }

    pub(crate) fn number(self) -> Result<f64> {
        let number = self.0.get().parse::<f64>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| self.is_not("a number"))
    }

    /// Reads an integer from 0 to [`MAX_WHOLE`]. As in JavaScript, `4.0` is one.
    pub(crate) fn whole_number(self) -> Result<u64> {
        match self.number() {
            Ok(number) if number == (number as u64).min(MAX_WHOLE) as f64 => Ok(number as u64),
            _ => Err(self.is_not("a whole number from 0 to 2^53 - 1")),
        }
    }

    pub(crate) fn object(self) -> Result<Object<'a>> {
        self.read("an object")
    }

    pub(crate) fn items(self) -> Result<Vec<Self>> {
        self.read("a list")
    }

    /// Reads a list, and each of its items with `read`.
    pub(crate) fn list<T>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        (self.items()?.into_iter().enumerate())
            .map(|(at, item)| read(item).map_err(|error| error.context(format_args!("item {at}"))))
            .collect()
    }

    /// Reads a list whose items must ascend strictly.
    pub(crate) fn sorted<T: Ord>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let list = self.list(read)?;
        match list.windows(2).position(|pair| pair[0] >= pair[1]) {
            Some(at) => Err(Error::new(
                ErrorKind::InvalidInput,
                format_args!("item {} is out of order or repeated", at + 1),
            )),
            None => Ok(list),
        }
    }

    pub(crate) fn nullable<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        if self.0.get() == "null" { Ok(None) } else { read(self).map(Some) }
    }

    /// Returns the same text without the white space between tokens.
    pub(crate) fn compact(self) -> Box<RawValue> {
        let mut in_string = false;
        let mut escaped = false;
        let mut text = String::from(self.0.get());
        text.retain(|character| {
            in_string ^= character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            in_string || !character.is_ascii_whitespace()
        });
        RawValue::from_string(text).expect("JSON needs no white space between tokens")
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The fields of a JSON object, in the order written. Of two with one name, the last counts.
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Object<'a> {
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), *value))
    }

    /// Returns the fields in order of name, for an object that serves as a map.
    pub(crate) fn by_name(&self) -> BTreeMap<&str, Json<'a>> {
        self.iter().collect()
    }

    fn get(&self, name: &str) -> Option<Json<'a>> {
        self.iter().rfind(|(found, _)| *found == name).map(|(_, value)| value)
    }

    /// Reads the field `name` with `read`, if the object has it.
    pub(crate) fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(Json<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(read).transpose().map_err(|error| error.context(name))
    }

    /// Reads the field `name` with `read`. It is an error if the object lacks it.
    pub(crate) fn field<T>(
        &self,
        name: &str,
        read: impl FnOnce(Json<'a>) -> Result<T>,
    ) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, format_args!("the field {name} is missing"))
        })
    }

    pub(crate) fn require(&self, names: &[&str]) -> Result<()> {
        names.iter().try_for_each(|name| self.field(name, |_| Ok(())))
    }

    pub(crate) fn allow_only(&self, is_known: impl Fn(&str) -> bool) -> Result<()> {
        match self.iter().find(|(name, _)| !is_known(name)) {
            Some((name, _)) => Err(Error::new(
                ErrorKind::InvalidInput,
                format_args!("the field {} is unknown", Quoted(name)),
            )),
            None => Ok(()),
        }
    }

    /// Checks that the field `format` is `expected`.
    pub(crate) fn require_format(&self, expected: &str) -> Result<()> {
        self.field("format", |format| match format.string() {
            Ok(found) if found == expected => Ok(()),
            _ => Err(format.is_not(expected)),
        })
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::new();
                while let Some((Text(name), value)) = map.next_entry()? {
                    fields.push((name, value));
                }
                Ok(Object(fields))
            }
        }

        deserializer.deserialize_map(Fields)
    }
}

/// Gives an error the fault of the part of a root in which it arose.
pub(crate) trait OrFault {
    /// Makes an error a `fault`, unless it is a root fault already.
    fn or_fault(self, fault: RootFault) -> Self;
}

impl<T> OrFault for Result<T> {
    fn or_fault(self, fault: RootFault) -> Self {
        self.map_err(|error| match error.kind() {
            ErrorKind::Root(_) => error,
            _ => Error::new(fault, error),
        })
    }
}

/// Encodes `value` as a JSON layer, which has no spaces and one final newline.
pub(crate) fn layer(value: &impl serde::Serialize) -> Bytes {
    let mut bytes = serde_json::to_vec(value).expect("every key of a layer is text");
    bytes.push(b'\n');
    bytes.into()
}

/// Reads a pack's JSON layer `title`, which must be of `format`.
pub(crate) fn side_file<T: serde::de::DeserializeOwned>(
    title: &str,
    format: &str,
    bytes: &[u8],
) -> Result<T> {
    let corrupt =
        |cause: &dyn fmt::Display| Error::new(crate::ErrorKind::Corrupt, cause).context(title);
    let checked = Json::parse(bytes).and_then(|json| json.object()?.require_format(format));
    checked.map_err(|error| corrupt(&error))?;
    serde_json::from_slice(bytes).map_err(|error| corrupt(&error))
}
