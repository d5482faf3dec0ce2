//! Results as a person would like to read them.

use std::io::{ErrorKind, IsTerminal, Write, stdout};

use plenum_protocol::{Code, Problem, catalogue::Spec};
use serde_json::Value;

/// A reader that has had enough, such as `head`, is no error.
pub fn write_out(text: &str) -> Result<(), Problem> {
    match stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Code::Internal.because(format!("Cannot write the result: {error}.")))
        }
        _ => Ok(()),
    }
}

pub fn for_people(spec: &Spec, output: &Value) -> String {
    if let Some(text) = spec.prints.and_then(|field| output[field].as_str()) {
        let text = if stdout().is_terminal() { harmless(text) } else { text.into() };
        return if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" };
    }
    let mut out = String::new();
    describe(output, "", &mut out);
    harmless(&out)
}

/// What others wrote must not drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}

/// One field to a line, and a blank line between the items of a list. A message is one line.
fn describe(value: &Value, indent: &str, out: &mut String) {
    if let (Some(author), Some(text), Some(at)) =
        (value["author"]["handle"].as_str(), value["text"].as_str(), value["created_at"].as_str())
    {
        let minute = at.get(..16).unwrap_or(at).replace('T', " ");
        return out.push_str(&format!("{minute}Z  @{author}: {}\n", text.replace('\n', "\n    ")));
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        match field {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| {
                describe(item, indent, out);
                out.extend(item["author"].is_null().then_some('\n'));
            }),
            Value::Object(_) => {
                out.push_str(&format!("{indent}{name}:\n"));
                describe(field, &format!("{indent}  "), out);
            }
            Value::String(text) => {
                out.push_str(&format!("{indent}{name}: {}\n", text.replace('\n', &format!("\n{indent}    "))))
            }
            _ => out.push_str(&format!("{indent}{name}: {field}\n")),
        }
    }
}
