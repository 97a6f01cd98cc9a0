//! `/openapi.json`.

use serde_json::{Map, Value, json};

use crate::list::Format;
use crate::problem::Reason;
use crate::table::{Answer, Param, ROUTES, Route, Shape, params};

/// Those of answers are open, so that a client that validates them outlives a new field.
pub(super) fn schemas() -> Value {
    serde_json::from_str(include_str!("schemas.json")).expect("the file is JSON")
}

/// Without its version, which is a hash of the rest.
pub(super) fn document() -> Value {
    let mut schemas = schemas();
    // No `enum`, since a later release may add a reason.
    schemas["Problem"]["properties"]["reason"]["examples"] = json!(Reason::ALL.map(|it| it.1));
    let path = |route: &Route| {
        (route.path.into(), json!({ route.method().to_lowercase(): operation(route) }))
    };
    json!({
        "openapi": "3.1.0",
        "info": {"title": "domains.pkgforge.dev", "license": {"name": "0BSD", "identifier": "0BSD"}},
        "paths": Map::from_iter(ROUTES.iter().map(path)),
        "components": {"schemas": schemas},
    })
}

fn operation(route: &Route) -> Value {
    let in_path = route.in_path.iter().map(|it| parameter(it, "path", true));
    let in_query = route.in_query.iter().map(|it| parameter(it, "query", route.requires(it)));
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "parameters": Vec::from_iter(in_path.chain(in_query)),
        "responses": responses(route),
        "x-reasons": Vec::from_iter(route.reasons().into_iter().map(Reason::as_str)),
    });
    if route.method() == "POST" {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": named("Keys")}}});
    }
    operation
}

fn parameter(param: &Param, place: &str, is_required: bool) -> Value {
    let schema = match param.shape {
        Shape::Text("") => json!({"type": "string"}),
        Shape::Text(example) => json!({"type": "string", "examples": [example]}),
        Shape::Number { min, max } => json!({"type": "integer", "minimum": min, "maximum": max}),
        Shape::Choice(choices) => json!({"type": "string", "enum": choices()}),
    };
    let schema = if param.is_list {
        json!({"type": "array", "items": schema, "maxItems": params::MAX_ITEMS})
    } else {
        schema
    };
    json!({"name": param.name, "in": place, "required": is_required, "description": param.about, "schema": schema})
}

fn responses(route: &Route) -> Map<String, Value> {
    let envelope = |data: Value| json!({"type": "object", "required": ["data", "meta"], "properties": {"data": data, "meta": named("Meta")}});
    let content = match route.answer {
        Answer::Data(name) => json!({"application/json": {"schema": envelope(named(name))}}),
        Answer::List(name, _) => {
            let bare = |format: &Format| {
                (format.media_type().split(';').next().unwrap_or_default().into(), json!({}))
            };
            let mut content = Value::from(Map::from_iter(Format::ALL.iter().map(bare)));
            content["application/json"]["schema"] =
                envelope(json!({"type": "array", "items": named(name)}));
            content
        }
        Answer::File => json!({"application/gzip": {}, "application/octet-stream": {}}),
        Answer::Health => json!({"application/json": {"schema": named("Health")}}),
        Answer::Document => {
            json!({"text/plain": {}, "text/html": {}, "text/markdown": {}, "application/json": {}})
        }
    };
    let mut responses =
        Map::from_iter([("200".into(), json!({"description": route.summary, "content": content}))]);
    match route.answer {
        Answer::Health => responses
            .insert("503".into(), json!({"description": "Not healthy", "content": content})),
        _ if route.method() == "POST" => None,
        _ => responses.insert("304".into(), json!({"description": "Not changed since the ETag"})),
    };
    if route.answer == Answer::File {
        responses.insert("302".into(), json!({"description": "To the file in the registry"}));
    }
    for reason in route.reasons() {
        let problem = json!({"description": "A problem: see its reason", "content": {"application/problem+json": {"schema": named("Problem")}}});
        responses.insert(reason.status().as_str().into(), problem);
    }
    responses
}

fn named(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}
