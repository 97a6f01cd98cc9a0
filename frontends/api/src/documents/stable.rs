//! `/stable.json`: what later releases may only add to.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::openapi;
use crate::problem::Reason;
use crate::table::{Answer, Param, ROUTES, Route, Shape};

pub(super) fn document() -> Value {
    let schemas = openapi::schemas();
    let fields = |name: &str| fields_of(&schemas[name], &schemas);
    let route = |route: &Route| {
        let parameters = route.in_query.iter().map(|param| (param.name.into(), choices(param)));
        let mut promise = json!({
            "id": route.id,
            "method": route.method(),
            "path": route.path,
            "parameters": Map::from_iter(parameters),
        });
        match route.answer {
            Answer::Data(name) => promise["fields"] = json!(fields(name)),
            Answer::List(name, columns) => {
                promise["fields"] = json!(fields(name));
                promise["columns"] = json!(columns);
            }
            Answer::Health => promise["fields"] = json!(fields("Health")),
            Answer::File | Answer::Document => {}
        }
        promise
    };
    json!({
        "format": "domains.stable.v1",
        "routes": Vec::from_iter(ROUTES.iter().map(route)),
        "meta_fields": fields("Meta"),
        "problem_fields": fields("Problem"),
        "reasons": Reason::ALL.map(|reason| reason.spelling),
    })
}

fn choices(param: &Param) -> Value {
    if let Shape::Choice(choices) = param.shape { json!(choices()) } else { Value::Null }
}

/// The path of each field, such as `sources.*.first`. A `*` is any key, and an array adds nothing.
fn fields_of(schema: &Value, schemas: &Value) -> BTreeSet<String> {
    if schema.is_null() {
        return BTreeSet::new();
    }
    if let Some((_, name)) = schema["$ref"].as_str().and_then(|path| path.rsplit_once('/')) {
        return fields_of(&schemas[name], schemas);
    }
    let below = |key: &str, inner: &Value| {
        Vec::from_iter(fields_of(inner, schemas).iter().map(|path| format!("{key}.{path}")))
    };
    let mut fields = fields_of(&schema["items"], schemas);
    fields.extend(below("*", &schema["additionalProperties"]));
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        fields.insert(key.clone());
        fields.extend(below(key, inner));
    }
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        fields.extend(fields_of(choice, schemas));
    }
    fields
}
