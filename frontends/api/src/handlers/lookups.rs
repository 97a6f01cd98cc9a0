//! Names and domains by key.

use std::collections::BTreeMap;

use dpk::Name;
use dpk::store::Store;
use dpk_reader::answer::{Answer, Domain, HostDetails, Meta};
use http::Response;
use http::header::CACHE_CONTROL;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::call::Call;
use crate::problem::{Problem, Reason};
use crate::table::{bad_parameter, params};
use crate::{Api, Body, reply};

const MAX_KEYS: usize = 500;

pub(super) async fn name<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let name = call.args.required(&params::NAME)?;
    Ok(found_or_404(&name, &call.corpus.name(&name).await?))
}

pub(super) async fn domain<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let name = call.args.required(&params::DOMAIN)?;
    let answer = call.corpus.dossier(&name).await?;
    let domain = answer.meta.input_normalised_to.as_ref().unwrap_or(&name);
    Ok(found_or_404(domain, &answer))
}

fn found_or_404<S>(name: &Name, answer: &Answer<Option<impl Serialize>>) -> Response<Body<S>> {
    if let Some(data) = &answer.data {
        return reply::answer(data, &answer.meta);
    }
    let since = answer.meta.corpus_since;
    let detail = format_args!("no source has seen {name} since {since}");
    let problem = Problem::new(Reason::NotFound, detail).with("corpus_since", since);
    reply::with_meta(problem.into(), &answer.meta)
}

/// The body of `POST /v1/lookup`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    names: Vec<String>,
    domains: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Record {
    Name(Option<HostDetails>),
    Domain(Option<Domain>),
}

pub(super) async fn lookup<S: Store>(call: &Call<'_, S>, body: &[u8]) -> Outcome<S> {
    let keys = Keys::parse(body)?;
    let suffix_list = call.corpus.suffix_list().await?;
    let names = parse_each("names", &keys.names, str::parse)?;
    let domains =
        parse_each("domains", &keys.domains, |text| suffix_list.require_domain(&text.parse()?))?;
    // The answer is keyed by what was asked, so one text cannot stand for both.
    if let Some(at) = keys.domains.iter().position(|key| keys.names.contains(key)) {
        let cause = "it is among the names too; spell one of the two with a final dot";
        return Err(bad_parameter(format_args!("domains[{at}]"), cause));
    }

    // An empty list is not looked up, since the corpus may lack its dataset.
    let mut records = BTreeMap::new();
    let mut metas = Vec::new();
    if !names.is_empty() {
        let answer = call.corpus.names(&names).await?;
        records.extend(keys.names.iter().zip(answer.data.into_iter().map(Record::Name)));
        metas.push(answer.meta);
    }
    if !domains.is_empty() {
        let answer = call.corpus.domains(&domains).await?;
        records.extend(keys.domains.iter().zip(answer.data.into_iter().map(Record::Domain)));
        metas.push(answer.meta);
    }
    let meta = metas.into_iter().reduce(combine).ok_or_else(wrong_number_of_keys)?;

    let mut response = reply::answer(&records, &meta);
    response.headers_mut().insert(CACHE_CONTROL, reply::NO_STORE);
    Ok(response)
}

impl Keys {
    fn parse(body: &[u8]) -> Result<Self, Problem> {
        // Without this test, serde would take an array for the fields in their order.
        let is_object = body.trim_ascii_start().starts_with(b"{");
        if body.len() > Api::MAX_BODY_BYTES || !is_object {
            return Err(bad_parameter("the body", "it must be a JSON object of 64 KiB at most"));
        }
        let keys: Self =
            serde_json::from_slice(body).map_err(|error| bad_parameter("the body", error))?;
        if !(1..=MAX_KEYS).contains(&(keys.names.len() + keys.domains.len())) {
            return Err(wrong_number_of_keys());
        }
        Ok(keys)
    }
}

fn wrong_number_of_keys() -> Problem {
    bad_parameter("the body", "it must have 1 to 500 keys in all")
}

fn combine(mut meta: Meta, other: Meta) -> Meta {
    meta.extend(other);
    meta
}

fn parse_each(
    list: &str,
    keys: &[String],
    parse: impl Fn(&str) -> dpk::Result<Name>,
) -> Result<Vec<Name>, Problem> {
    let mut names = Vec::new();
    for (at, key) in keys.iter().enumerate() {
        let name =
            parse(key).map_err(|error| bad_parameter(format_args!("{list}[{at}]"), error))?;
        names.push(name);
    }
    Ok(names)
}
