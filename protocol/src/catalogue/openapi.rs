//! The catalogue as JSON Schema and as an OpenAPI 3.1 document.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{Method, Spec, all};
use crate::{Problem, access::Need, event::Event, resources::channel::EVENTS_PATH};

fn inlining() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}

/// A self-contained schema of the operation's input.
pub fn input_schema(spec: &Spec) -> Value {
    let mut schema = (spec.input)(&mut inlining().into_generator());
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema.to_value()
}

/// A self-contained schema of the operation's output.
pub fn output_schema(spec: &Spec) -> Value {
    (spec.output)(&mut inlining().for_serialize().into_generator()).to_value()
}

pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut outputs = settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for spec in all() {
        paths[spec.path][spec.method.as_str().to_lowercase()] = describe(spec, &mut outputs);
    }
    let position = json!({ "type": "integer", "minimum": 0 });
    paths[EVENTS_PATH]["get"] = json!({
        "operationId": "channel.events",
        "tags": ["channel"],
        "summary": "Follow a channel as server-sent events",
        "parameters": [
            { "name": "channel", "in": "path", "required": true, "schema": { "type": "string" } },
            { "name": "after", "in": "query", "schema": position, "description": "Begin after this event. The default is now." },
            { "name": "Last-Event-ID", "in": "header", "schema": position, "description": "As `after`, and takes its place." },
        ],
        "responses": responses("text/event-stream", outputs.subschema_for::<Event>().to_value(), &mut outputs),
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Plenum", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }, { "session": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": { "type": "http", "scheme": "bearer" },
                "session": { "type": "apiKey", "in": "cookie", "name": "plenum_session" },
            },
            "schemas": outputs.take_definitions(true),
        },
    })
}

fn describe(spec: &Spec, outputs: &mut SchemaGenerator) -> Value {
    let mut input = input_schema(spec);
    let required = input["required"].as_array().cloned().unwrap_or_default();
    let (mut parameters, mut body) = (Vec::new(), Map::new());
    for (name, schema) in input["properties"].as_object().into_iter().flatten() {
        let place = if spec.path_fields().any(|field| field == name) { "path" } else { "query" };
        if place == "query" && spec.method.has_body() {
            body.insert(name.clone(), schema.clone());
        } else {
            let required = required.iter().any(|one| one == name);
            parameters.push(json!({ "name": name, "in": place, "required": required, "schema": schema }));
        }
    }
    if spec.method != Method::Get && spec.need != Need::Anyone {
        parameters.push(json!({
            "name": "Idempotency-Key",
            "in": "header",
            "description": "A retry with the same key takes effect once, and returns the first result.",
            "schema": { "type": "string", "maxLength": 255 },
        }));
    }
    let mut operation = json!({
        "operationId": spec.name,
        "tags": spec.name.split('.').take(1).collect::<Vec<_>>(),
        "summary": spec.help,
        "parameters": parameters,
        "responses": responses("application/json", (spec.output)(outputs).to_value(), outputs),
    });
    if spec.need == Need::Anyone {
        operation["security"] = json!([]);
    }
    if !body.is_empty() {
        let in_body = |name: &Value| name.as_str().is_some_and(|name| body.contains_key(name));
        input["required"] = required.into_iter().filter(in_body).collect();
        input["properties"] = Value::Object(body);
        operation["requestBody"] = json!({ "required": true, "content": { "application/json": { "schema": input } } });
    }
    operation
}

fn responses(media_type: &str, schema: Value, outputs: &mut SchemaGenerator) -> Value {
    let problem = json!({ "application/problem+json": { "schema": outputs.subschema_for::<Problem>() } });
    json!({
        "200": { "description": "Done", "content": { media_type: { "schema": schema } } },
        "default": { "description": "Refused or failed", "content": problem },
    })
}
