//! The named arguments of one call.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use dpk::{Day, Error, ErrorKind, Quoted, Result, Timestamp};
use serde_json::{Map, Value};

/// How a language spells a name of several words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// As in `max_depth`.
    Snake,
    /// As in `maxDepth`.
    Camel,
}

impl Case {
    /// Spells `name`, which is in snake case.
    pub fn spell(self, name: &str) -> String {
        if self == Self::Snake {
            return name.into();
        }
        let mut words = name.split('_');
        let mut spelled = String::from(words.next().unwrap_or_default());
        for word in words {
            let mut letters = word.chars();
            spelled.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            spelled.extend(letters);
        }
        spelled
    }
}

/// The named arguments of one call, as JSON values. A null counts as not given.
///
/// Each method takes one argument out by its name in snake case. Its error is an
/// [`InvalidArgument`](ErrorKind::InvalidArgument) that names the argument as the caller spelled it.
#[derive(Debug)]
pub struct Arguments {
    values: Map<String, Value>,
    case: Case,
    /// The time from which ages such as `7d` count.
    now: Timestamp,
    /// The names that have been asked for, which an error offers.
    known: Vec<String>,
}

impl Arguments {
    /// Takes the fields of `object`.
    pub fn new(object: Value, case: Case, now: Timestamp) -> Result<Self> {
        let Value::Object(mut values) = object else {
            return Err(mismatch("an object of options", &object));
        };
        values.retain(|_, value| !value.is_null());
        Ok(Self { values, case, now, known: Vec::new() })
    }

    /// Takes one text, and reads it with `parse`.
    pub fn one<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        self.take(name, |value| parse(text_of(value)?))
    }

    /// Takes one text or a list of them, and reads each with `parse`.
    ///
    /// An empty list is refused. To the reader it would mean "no filter", so a list of brands that
    /// happens to be empty would keep every name.
    pub fn list<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let items = self.take(name, |value| match texts_of(value)?.as_slice() {
            [] => Err(invalid("the list is empty; to keep every row, leave it out")),
            texts => texts.iter().copied().map(&parse).collect(),
        });
        Ok(items?.unwrap_or_default())
    }

    /// Takes a [`list`](Self::list) of what is to be left out or added, which may well be empty.
    pub fn extras<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let items = self.take(name, |value| texts_of(value)?.into_iter().map(&parse).collect());
        Ok(items?.unwrap_or_default())
    }

    /// Takes one of a fixed set of words, in any letter case.
    pub fn choice<T: FromStr<Err = Error>>(&mut self, name: &str) -> Result<Option<T>> {
        self.one(name, |text| text.to_ascii_lowercase().parse())
    }

    /// Takes a time as people [type](Timestamp::parse_typed) it.
    pub fn time(&mut self, name: &str) -> Result<Option<Timestamp>> {
        let now = self.now;
        self.one(name, |text| Timestamp::parse_typed(text, now))
    }

    /// Takes a day as people [type](Day::parse_typed) it.
    pub fn day(&mut self, name: &str) -> Result<Option<Day>> {
        let now = self.now;
        self.one(name, |text| Day::parse_typed(text, now))
    }

    /// Takes a whole number in `range`.
    pub fn number<T>(&mut self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: TryFrom<u64> + PartialOrd + Display,
    {
        self.take(name, |value| {
            let number = value.as_u64().and_then(|number| T::try_from(number).ok());
            number.filter(|number| range.contains(number)).ok_or_else(|| {
                invalid(format_args!(
                    "give a whole number from {} to {}",
                    range.start(),
                    range.end()
                ))
            })
        })
    }

    /// Takes true or false. The default is false.
    pub fn flag(&mut self, name: &str) -> Result<bool> {
        let flag =
            self.take(name, |value| value.as_bool().ok_or_else(|| mismatch("a boolean", value)));
        Ok(flag?.unwrap_or_default())
    }

    /// Refuses any argument that is left, since to ignore a filter would give rows that were not asked for.
    pub fn finish(self) -> Result<()> {
        let Some(name) = self.values.keys().next() else { return Ok(()) };
        let known = self.known.join(", ");
        Err(invalid(format_args!("there is no option {} here, only {known}", Quoted(name))))
    }

    /// Takes an argument of any type, and reads it with `read`.
    pub fn take<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Value) -> Result<T>,
    ) -> Result<Option<T>> {
        let name = self.case.spell(name);
        let value = self.values.remove(&name);
        let read = value.map(|value| read(&value).map_err(|error| error.context(&name)));
        self.known.push(name);
        read.transpose()
    }
}

pub(crate) fn text_of(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| mismatch("a string", value))
}

/// The texts of a list, or the one text that stands for a list of one.
pub(crate) fn texts_of(value: &Value) -> Result<Vec<&str>> {
    match value {
        Value::Array(items) => items.iter().map(text_of).collect(),
        value => Ok(vec![text_of(value)?]),
    }
}

/// The message gives only the type of what was found, since its value may be a secret.
fn mismatch(expected: &str, found: &Value) -> Error {
    let found = match found {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    invalid(format_args!("expected {expected}, and got {found}"))
}

pub(crate) fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}
