//! A request's parameters, checked against its route's.

use std::fmt::Display;
use std::ptr;
use std::str::FromStr;

use dpk::{Error, Name, Quoted};
use http::Uri;
use percent_encoding::percent_decode_str;

use super::params::{BELOW, MAX_ITEMS};
use super::{Param, Route, Shape};
use crate::problem::{Problem, Reason};

pub(crate) struct Args(Vec<(&'static Param, String)>);

impl Args {
    pub(crate) fn parse(route: &Route, uri: &Uri) -> Result<Self, Problem> {
        let mut args = Self(Vec::new());
        let mut segments = Vec::new();
        route.matches(uri.path(), |segment| segments.push(segment));
        for (param, segment) in route.in_path.iter().zip(segments) {
            args.add(param, &percent_decode_str(segment).decode_utf8_lossy())?;
        }
        let query = uri.query().filter(|_| !route.ignores_query()).unwrap_or_default();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            let param = route.in_query.iter().find(|it| it.name == name).ok_or_else(|| {
                let known = Vec::from_iter(route.in_query.iter().map(|it| it.name)).join(", ");
                bad(
                    Quoted(&*name),
                    format_args!(
                        "no such parameter; this path takes {}",
                        if known.is_empty() { "none" } else { &known }
                    ),
                )
            })?;
            let text =
                if text.is_empty() && ptr::eq(*param, &raw const BELOW) { "true" } else { &text };
            // A form sends the fields that were left empty.
            let items = text.split(|it| it == ',' && param.is_list).filter(|it| !it.is_empty());
            items.into_iter().try_for_each(|item| args.add(param, item))?;
        }
        match route.required.iter().find(|param| args.texts(param).next().is_none()) {
            Some(param) => Err(bad(param.name, "it is required")),
            None => Ok(args),
        }
    }

    fn add(&mut self, param: &'static Param, text: &str) -> Result<(), Problem> {
        let most = if param.is_list { MAX_ITEMS } else { 1 };
        let text = match param.shape {
            _ if self.texts(param).count() == most => {
                return Err(bad(param.name, format_args!("it may have {most} at most")));
            }
            Shape::Text(_) => text,
            Shape::Number { min, max }
                if text.parse().is_ok_and(|it| (min..=max).contains(&it)) =>
            {
                text
            }
            Shape::Number { min, max } => {
                return Err(bad(
                    param.name,
                    format_args!("{} is not from {min} to {max}", Quoted(text)),
                ));
            }
            Shape::Choice(choices) => (choices()
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(text)))
            .ok_or_else(|| {
                bad(
                    param.name,
                    format_args!("{} is not one of {}", Quoted(text), choices().join(", ")),
                )
            })?,
        };
        self.0.push((param, text.into()));
        Ok(())
    }

    pub(crate) fn texts<'a>(&'a self, param: &'a Param) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| ptr::eq(*own, param)).map(|(_, text)| &text[..])
    }

    pub(crate) fn is(&self, param: &Param, choice: &str) -> bool {
        self.texts(param).any(|text| text == choice)
    }

    pub(crate) fn number(&self, param: &Param) -> Option<usize> {
        self.texts(param).next()?.parse().ok()
    }

    pub(crate) fn all<T: FromStr<Err = Error>>(&self, param: &Param) -> Result<Vec<T>, Problem> {
        self.texts(param).map(|text| text.parse().map_err(|error| bad(param.name, error))).collect()
    }

    pub(crate) fn one<T: FromStr<Err = Error>>(&self, param: &Param) -> Result<Option<T>, Problem> {
        Ok(self.all(param)?.pop())
    }

    pub(crate) fn required<T: FromStr<Err = Error>>(&self, param: &Param) -> Result<T, Problem> {
        self.one(param)?.ok_or_else(|| bad(param.name, "it is required"))
    }

    /// Names or suffixes, which are often written `.gov`.
    pub(crate) fn names(&self, param: &Param) -> Result<Vec<Name>, Problem> {
        let parse = |text: &str| {
            text.strip_prefix('.').unwrap_or(text).parse().map_err(|error| bad(param.name, error))
        };
        self.texts(param).map(parse).collect()
    }
}

pub(crate) fn bad(param: impl Display, cause: impl Display) -> Problem {
    Problem::new(Reason::BadParameter, format_args!("{param}: {cause}"))
}
