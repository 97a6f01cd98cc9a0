//! Names and domains, by key and in lists.

use std::collections::BTreeMap;

use dpk::Name;
use dpk::store::Store;
use dpk_reader::answer::{Answer, Domain, HostDetails};
use dpk_reader::{Query, Rows};
use http::Response;
use http::header::CACHE_CONTROL;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::call::{Call, between};
use crate::list::{self, AnyRows, Extent};
use crate::problem::{Problem, Reason};
use crate::table::{bad, params};
use crate::{Api, Body, reply};

const MAX_KEYS: usize = 500;

pub(super) async fn name<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let name = call.args.required(&params::NAME)?;
    Ok(if_found(&name, &call.corpus.name(&name).await?))
}

pub(super) async fn domain<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let name = call.args.required(&params::DOMAIN)?;
    let answer = call.corpus.dossier(&name).await?;
    Ok(if_found(answer.meta.input_normalised_to.as_ref().unwrap_or(&name), &answer))
}

fn if_found<S>(
    name: &Name,
    Answer { data, meta, .. }: &Answer<Option<impl Serialize>>,
) -> Response<Body<S>> {
    let Some(data) = data else {
        let problem = Problem::new(
            Reason::NotFound,
            format_args!("no source has seen {name} since {}", meta.corpus_since),
        );
        return reply::with_meta(problem.with("corpus_since", meta.corpus_since).into(), meta);
    };
    reply::answer(data, meta)
}

pub(super) async fn lookup<S: Store>(call: &Call<'_, S>, body: &[u8]) -> Outcome<S> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        #[serde(default)]
        names: Vec<String>,
        #[serde(default)]
        domains: Vec<String>,
    }
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Record {
        Name(Option<HostDetails>),
        Domain(Option<Domain>),
    }
    if body.len() > Api::MAX_BODY_BYTES || !body.trim_ascii_start().starts_with(b"{") {
        return Err(bad("the body", "it must be a JSON object of 64 KiB at most"));
    }
    let keys: Keys = serde_json::from_slice(body).map_err(|error| bad("the body", error))?;
    if !(1..=MAX_KEYS).contains(&(keys.names.len() + keys.domains.len())) {
        return Err(bad("the body", "it must have 1 to 500 keys in all"));
    }
    let list = call.corpus.suffix_list().await?;
    let names = each("names", &keys.names, str::parse)?;
    let domains = each("domains", &keys.domains, |text| list.require_domain(&text.parse()?))?;
    if let Some(at) = keys.domains.iter().position(|key| keys.names.contains(key)) {
        return Err(bad(
            format_args!("domains[{at}]"),
            "it is among the names too; spell one of the two with a final dot",
        ));
    }

    let mut answers = Vec::new();
    if !names.is_empty() {
        answers.push(
            call.corpus
                .names(&names)
                .await?
                .map(|all| Vec::from_iter(all.into_iter().map(Record::Name))),
        );
    }
    if !domains.is_empty() {
        answers.push(
            call.corpus
                .domains(&domains)
                .await?
                .map(|all| Vec::from_iter(all.into_iter().map(Record::Domain))),
        );
    }
    let mut meta = answers[0].meta.clone();
    answers[1..].iter().for_each(|answer| meta.extend(answer.meta.clone()));
    let records = answers.iter().flat_map(|answer| &answer.data);
    let mut response = reply::answer(
        &BTreeMap::from_iter(keys.names.iter().chain(&keys.domains).zip(records)),
        &meta,
    );
    response.headers_mut().insert(CACHE_CONTROL, reply::NO_STORE);
    Ok(response)
}

fn each(
    list: &str,
    keys: &[String],
    parse: impl Fn(&str) -> dpk::Result<Name>,
) -> Result<Vec<Name>, Problem> {
    keys.iter()
        .enumerate()
        .map(|(at, key)| parse(key).map_err(|error| bad(format_args!("{list}[{at}]"), error)))
        .collect()
}

pub(super) async fn subdomains<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let extent = Extent::of(&call.args)?;
    let query = call.corpus.subdomains_of(call.args.names(&params::DOMAIN)?);
    list::respond(call, extent, AnyRows::Subdomains(rows(call, query).await?)).await
}

pub(super) async fn in_window<S: Store>(call: &Call<'_, S>) -> Outcome<S> {
    let extent = Extent::of(&call.args)?;
    let since = call.time(&params::SINCE)?;
    let until = call.time(&params::UNTIL)?;
    since.zip(until).map(|(since, until)| between(since, until)).transpose()?;
    let query = call.corpus.names_under(&call.args.names(&params::UNDER)?[0]);
    let query = since.into_iter().fold(query, Query::since);
    let query = until.into_iter().fold(query, Query::until);
    let query = query.basis(call.args.one(&params::SIGHTING)?.unwrap_or_default());
    list::respond(call, extent, AnyRows::Names(rows(call, query).await?)).await
}

async fn rows<S: Store>(call: &Call<'_, S>, query: Query<S>) -> Result<Rows<S>, Problem> {
    let query = (call.hunt()?.iter().fold(query, Query::hunt))
        .sources(call.args.all(&params::SEEN_BY)?)
        .wildcards(call.args.one(&params::WILDCARDS)?.unwrap_or_default());
    let from_the_start = query.rows()?;
    match call.cursor()? {
        Some(cursor) => query.rows_from(&cursor).await.map_err(|error| call.blame_cursor(error)),
        None => Ok(from_the_start),
    }
}
