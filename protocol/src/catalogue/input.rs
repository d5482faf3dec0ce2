//! An operation's input fields, and the checks that its declaration implies.

use serde_json::{Map, Value};

use super::{Operation, Spec, input_schema};
use crate::{Code, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Text,
    /// A number, a boolean or a list, which a query or a command line gives as JSON.
    Json,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub help: String,
    pub kind: FieldKind,
    pub required: bool,
    /// The only values allowed, if there is such a list.
    pub choices: Vec<String>,
    is_id: bool,
    length: (Option<u64>, Option<u64>),
    range: (Option<i64>, Option<i64>),
}

pub fn fields(spec: &Spec) -> Vec<Field> {
    let schema = input_schema(spec);
    let describe = |(name, property): (&String, &Value)| {
        let has_type = |wanted: &str| {
            let types = &property["type"];
            types == wanted || types.as_array().is_some_and(|types| types.iter().any(|one| one == wanted))
        };
        let is_json = ["integer", "boolean", "array"].into_iter().any(has_type);
        let choices = property["enum"].as_array().into_iter().flatten();
        Field {
            name: name.clone(),
            help: property["description"].as_str().unwrap_or_default().replace('\n', " "),
            kind: if is_json { FieldKind::Json } else { FieldKind::Text },
            required: schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name)),
            choices: choices.filter_map(Value::as_str).map(String::from).collect(),
            is_id: property["format"] == "uuid",
            length: (property["minLength"].as_u64(), property["maxLength"].as_u64()),
            range: (property["minimum"].as_i64(), property["maximum"].as_i64()),
        }
    };
    schema["properties"].as_object().into_iter().flatten().map(describe).collect()
}

impl Field {
    /// The value that `text` stands for in a path, a query or a command line.
    pub fn value_of(&self, text: String) -> Value {
        match self.kind {
            FieldKind::Text => Value::String(text),
            FieldKind::Json => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        }
    }

    fn check(&self, value: Option<&Value>) -> Result<(), Problem> {
        let refuse =
            |code: Code, why: String| Err(code.because(format!("`{}` {why}.", self.name)).in_field(&self.name));
        match value {
            None if self.required => refuse(Code::Invalid, "is missing".into()),
            Some(Value::String(text)) => match (self.length, text.chars().count() as u64) {
                _ if text.contains('\0') => {
                    refuse(Code::Invalid, "holds a NUL character, so it is not plain text".into())
                }
                _ if self.is_id && text.parse::<uuid::Uuid>().is_err() => {
                    refuse(Code::Invalid, "must be an id, such as a list gives".into())
                }
                ((Some(1), _), _) if text.trim().is_empty() => refuse(Code::Invalid, "must not be empty".into()),
                ((Some(least), _), length) if length < least => {
                    refuse(Code::Invalid, format!("needs at least {least} characters"))
                }
                ((_, Some(most)), length) if length > most => {
                    refuse(Code::TooLarge, format!("has {length} characters, and the limit is {most}"))
                }
                _ => Ok(()),
            },
            Some(Value::Number(number)) => match (self.range, number.as_i64()) {
                ((Some(least), _), Some(n)) if n < least => refuse(Code::Invalid, format!("must be at least {least}")),
                ((_, Some(most)), Some(n)) if n > most => refuse(Code::Invalid, format!("must be at most {most}")),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

/// Checks `input` against the operation's `fields`, and gives it its type.
pub fn parse<O: Operation>(fields: &[Field], input: Map<String, Value>) -> Result<O, Problem> {
    fields.iter().try_for_each(|field| field.check(input.get(&field.name)))?;
    serde_path_to_error::deserialize(Value::Object(input)).map_err(|error| {
        let field = error.path().to_string();
        Code::Invalid.because(format!("`{field}` is not valid: {}.", error.inner())).in_field(&field)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::resources::message::{ListMessages, PostMessage};

    fn refusal<O: Operation>(input: Value) -> String {
        let Value::Object(input) = input else { panic!("input is an object") };
        parse::<O>(&fields(&O::SPEC), input).err().expect("a refusal").detail
    }

    #[test]
    fn refusals_name_the_field_and_the_limit() {
        let post = |text: Value| refusal::<PostMessage>(json!({ "channel": "general", "text": text }));
        assert_eq!(post(json!(" \n")), "`text` must not be empty.");
        assert_eq!(post(json!("é".repeat(40_001))), "`text` has 40001 characters, and the limit is 40000.");
        assert!(post(json!("a\0b")).contains("NUL"));
        assert!(post(json!(7)).starts_with("`text` is not valid"));
        assert_eq!(refusal::<PostMessage>(json!({ "channel": "general" })), "`text` is missing.");
        assert_eq!(refusal::<ListMessages>(json!({ "channel": "a", "limit": 999 })), "`limit` must be at most 200.");
        assert!(refusal::<ListMessages>(json!({ "channel": "a", "limt": 1 })).contains("unknown field `limt`"));
    }
}
