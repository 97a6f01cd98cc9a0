//! One JSON value a line. The names are the strings at one path of fields.

mod pick;

use std::collections::BTreeMap;

use serde_json::Value;

use self::pick::Picked;
use crate::list::choice::{self, Candidate};
use crate::list::fault::Fault;
use crate::list::lines::{Head, Lines};
use crate::list::sink::Sink;
use crate::list::{Column, Reason, clean};

/// The survey of fields is bounded, because a file may use data as keys.
const MAX_FIELDS: usize = 4096;
/// A field whose path is this long is left out of the survey.
const MAX_PATH_LEN: usize = 256;

pub(super) fn read(
    head: &Head,
    lines: Lines<'_>,
    column: Option<&Column>,
    sink: &mut Sink<'_>,
) -> Result<(), Fault> {
    refuse_documents(head)?;
    let fields = survey(head);
    let path = match column {
        // A path is also accepted as jq spells it, such as `.hosts[].name`.
        Some(column) => column.as_str().trim_start_matches('.').replace("[]", ""),
        None => {
            let choice = choice::choose(&fields, "field")?;
            sink.note_chosen_column(choice.contested);
            fields.get(choice.index).map(|field| field.label.clone()).unwrap_or_default()
        }
    };

    let mut picked = Picked::default();
    let mut path_exists = false;
    sink.for_each(lines, |line, sink| {
        let Some(json) = value_in(line.text) else { return Ok(()) };
        // Any field may hold a secret, so messages show none but the one with the names.
        if picked.read(json, &path).is_err() {
            return sink.refuse(line, Reason::Syntax, b"");
        }
        let Some(strings) = picked.strings() else {
            return sink.refuse(line, Reason::NoColumn, b"");
        };
        path_exists = true;
        if strings.trim_ascii().is_empty() {
            sink.skip();
        }
        sink.offer_cell(line, strings)
    })?;
    match column {
        Some(column) if !path_exists && !fields.is_empty() => {
            Err(choice::no_such_column(column, &fields, "field"))
        }
        _ => Ok(()),
    }
}

/// Returns whether `text` starts as only a JSON object or array does.
pub(super) fn is_json(text: &[u8]) -> bool {
    match text {
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'"', ..]),
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'"' | b'{', ..]),
        _ => false,
    }
}

/// Returns the JSON value on a line, if there is one. The file may be an array with one element a
/// line, so brackets and a final comma are dropped.
fn value_in(line: &[u8]) -> Option<&[u8]> {
    match clean::trim(line) {
        [] | [b'[' | b']'] | [b'#', ..] | [b'/', b'/', ..] => None,
        text if clean::is_fence(text) => None,
        text => Some(text.strip_suffix(b",").unwrap_or(text)),
    }
}

/// Fails if the file is one JSON document. Some lines of an indented document are values by
/// themselves, so it would otherwise be read in part.
fn refuse_documents(head: &Head) -> Result<(), Fault> {
    let opens_more = |value: &[u8]| value.ends_with(b"{") || value.ends_with(b"[");
    let is_indented = head.texts().find_map(value_in).is_some_and(opens_more);
    let is_one_long_array = head.texts().count() == 1
        && head.lines().next()?.is_some_and(|line| line.too_long && is_json(line.text));
    if is_indented || is_one_long_array {
        return Err(Fault::unusable(
            "it is one JSON document, not one value a line; convert it, as with jq -c '.[]'",
        ));
    }
    Ok(())
}

/// Returns a candidate for every path that leads to a string in `head`.
fn survey(head: &Head) -> Vec<Candidate> {
    let mut fields = BTreeMap::new();
    for json in head.texts().filter_map(value_in) {
        if let Ok(value) = serde_json::from_slice(json) {
            survey_value(&value, "", &mut fields);
        }
    }
    fields.into_values().collect()
}

fn survey_value(value: &Value, path: &str, fields: &mut BTreeMap<String, Candidate>) {
    match value {
        Value::String(text) => {
            let key = path.to_ascii_lowercase();
            if fields.len() < MAX_FIELDS || fields.contains_key(&key) {
                let field = fields.entry(key).or_insert_with(|| Candidate::new(path.into()));
                field.observe(text.as_bytes());
            }
        }
        Value::Array(items) => {
            for item in items {
                survey_value(item, path, fields);
            }
        }
        Value::Object(members) => {
            let dot = if path.is_empty() { "" } else { "." };
            for (key, member) in members {
                if path.len() + key.len() < MAX_PATH_LEN {
                    survey_value(member, &format!("{path}{dot}{key}"), fields);
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
