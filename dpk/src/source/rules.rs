//! All the rules of a registry's row. They apply to a registry file, whereas a root's layer is
//! taken as it is.

use url::Url;

use super::row::read_bit;
use super::{Band, Family, Kind, SourceId};
use crate::json::Json;
use crate::record::Basis;
use crate::root::listed_dataset;
use crate::{Dataset, Error, Precision, Result, RootFault};

/// Parts of the names of query parameters that carry credentials.
const SECRET_WORDS: [&str; 7] = ["auth", "credential", "key", "password", "secret", "sig", "token"];

pub(super) fn check_row(json: Json<'_>) -> Result<()> {
    let row = json.object()?;
    row.field("id", Json::parsed::<SourceId>)?;
    let bit = row.field("bit", |bit| bit.nullable(read_bit))?;
    row.field("family", Json::parsed::<Family>)?;
    row.field("datasets", |list| {
        check_non_empty(list, |dataset| match listed_dataset(&dataset.string()?) {
            None => Err(dataset.is_not("a dataset")),
            Some(Dataset::Rev | Dataset::RevPairs | Dataset::CnamePairs) => Ok(()),
            Some(_) if bit.is_some() => Ok(()),
            Some(_) => {
                Err(dataset.is_not("reverse DNS, which is all that a source without a bit feeds"))
            }
        })
    })?;
    row.field("precision", Json::parsed::<Precision>)?;
    row.field("kind", Json::parsed::<Kind>)?;
    row.field("basis", |list| list.list(Json::parsed::<Basis>))?;
    row.field("cadence", |cadence| check_text(cadence, "a duration such as PT10M", is_duration))?;
    row.field("band", Band::read)?;
    row.field("urls", |list| check_non_empty(list, check_url))?;
    row.field("retention", |retention| {
        let is_valid = |text: &str| matches!(text, "unbounded" | "unknown") || is_duration(text);
        check_text(retention, "a duration, unbounded or unknown", is_valid)
    })?;
    row.field("parser", |parser| check_text(parser, "a name, a slash and a version", is_parser))?;
    row.field("failure_modes", |list| check_non_empty(list, |mode| mode.string().map(drop)))?;
    row.field("adapter", |adapter| check_text(adapter, "a name", |name| !name.is_empty()))
}

fn check_non_empty(list: Json<'_>, check: impl Fn(Json<'_>) -> Result<()>) -> Result<()> {
    if list.list(check)?.is_empty() { Err(list.is_not("a list with an item")) } else { Ok(()) }
}

fn check_text(json: Json<'_>, expected: &str, is_valid: impl Fn(&str) -> bool) -> Result<()> {
    if is_valid(&json.string()?) { Ok(()) } else { Err(json.is_not(expected)) }
}

/// Whether `text` is an ISO 8601 duration above zero in whole days, hours, minutes and seconds.
fn is_duration(text: &str) -> bool {
    text.starts_with('P')
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"PTDHMS".contains(&byte))
        && text.parse::<jiff::Span>().is_ok_and(|span| span.get_months() == 0 && !span.is_zero())
}

fn is_parser(text: &str) -> bool {
    text.split_once('/').is_some_and(|(name, version)| {
        !name.is_empty() && !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// The error does not repeat the URL, which may hold a credential.
fn check_url(json: Json<'_>) -> Result<()> {
    let is_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.contains(word));
    let fault = match Url::parse(&json.string()?) {
        Err(_) => "is malformed",
        Ok(url) if !matches!(url.scheme(), "https" | "http" | "wss" | "kafka") => {
            "is not https, http, wss or kafka"
        }
        Ok(url) if url.fragment().is_some() => "has a fragment",
        Ok(url)
            if !url.username().is_empty()
                || url.password().is_some()
                || url.query_pairs().any(|(name, _)| is_secret(&name.to_ascii_lowercase())) =>
        {
            "holds a credential"
        }
        Ok(_) => return Ok(()),
    };
    Err(Error::new(RootFault::Sources, format_args!("the URL {fault}")))
}
