//! The operation catalogue. An operation is declared once, with [`operation!`]; its HTTP route,
//! OpenAPI entry, CLI command, agent tool and input checks all come from that declaration.

mod input;
mod openapi;

pub use input::{Field, FieldKind, fields, parse};
pub use openapi::{input_schema, openapi, output_schema};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};

use crate::{access::Need, resources};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    /// Whether input that is not in the path travels as a JSON body. If not, it is the query.
    pub fn has_body(self) -> bool {
        !matches!(self, Self::Get | Self::Delete)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// `resource.verb`, which is also the command `plenum resource verb`.
    pub name: &'static str,
    pub help: &'static str,
    pub method: Method,
    /// Each `{field}` is an input field, and a positional argument of the command.
    pub path: &'static str,
    pub need: Need,
    /// Whether agents get it as a tool.
    pub tool: bool,
    /// The command's positional arguments, after those of the path.
    pub arguments: &'static [&'static str],
    /// A field that the command reads from a file named as its last argument, and the field that
    /// is given that file's name.
    pub file: Option<(&'static str, &'static str)>,
    /// The output field that the command prints by itself, without `--json`.
    pub prints: Option<&'static str>,
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
}

impl Spec {
    #[doc(hidden)]
    pub const fn of<O: Operation>(
        name: &'static str,
        help: &'static str,
        method: Method,
        path: &'static str,
        need: Need,
    ) -> Self {
        let (input, output) = (O::json_schema, SchemaGenerator::subschema_for::<O::Output>);
        let help = help.trim_ascii();
        Self { name, help, method, path, need, tool: false, arguments: &[], file: None, prints: None, input, output }
    }

    pub fn path_fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
    }

    /// The name as model APIs accept it.
    pub fn tool_name(&self) -> String {
        self.name.replace(['.', '-'], "_")
    }
}

/// The input of an operation.
pub trait Operation: Serialize + DeserializeOwned + JsonSchema + 'static {
    type Output: Serialize + DeserializeOwned + JsonSchema;
    const SPEC: Spec;
}

/// Declares an operation: its one-line help, name, route, the access it needs, any further
/// [`Spec`] fields, and its input and output.
macro_rules! operation {
    (
        #[doc = $help:literal]
        $name:literal, $method:ident $path:literal, $need:expr $(, $option:ident: $value:expr)*;
        $input:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? } -> $output:ty
    ) => {
        #[doc = $help]
        #[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $input { $($(#[$meta])* pub $field: $type),* }

        impl $crate::catalogue::Operation for $input {
            type Output = $output;
            const SPEC: $crate::catalogue::Spec = $crate::catalogue::Spec {
                $($option: $value,)*
                ..$crate::catalogue::Spec::of::<Self>($name, $help, $crate::catalogue::Method::$method, $path, $need)
            };
        }
    };
}

/// Declares the operations of one resource, and lists them as `OPERATIONS`.
macro_rules! operations {
    ($({
        #[doc = $help:literal]
        $name:literal, $method:ident $path:literal, $need:expr $(, $option:ident: $value:expr)*;
        $input:ident $($rest:tt)*
    })*) => {
        $($crate::catalogue::operation! {
            #[doc = $help]
            $name, $method $path, $need $(, $option: $value)*;
            $input $($rest)*
        })*
        pub(crate) const OPERATIONS: &[$crate::catalogue::Spec] =
            &[$(<$input as $crate::catalogue::Operation>::SPEC),*];
    };
}
pub(crate) use {operation, operations};

/// Every operation.
pub fn all() -> impl Iterator<Item = &'static Spec> {
    resources::OPERATIONS.iter().copied().flatten()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn declarations_are_distinct_and_name_real_fields() {
        let (mut names, mut routes) = (HashSet::new(), HashSet::new());
        for spec in all() {
            assert!(names.insert(spec.name), "{} is declared twice", spec.name);
            assert!(routes.insert((spec.method.as_str(), spec.path)), "{} shares a route", spec.name);
            let known: Vec<String> = fields(spec).into_iter().map(|field| field.name).collect();
            let from_file = spec.file.into_iter().flat_map(<[&str; 2]>::from);
            for name in spec.path_fields().chain(spec.arguments.iter().copied()).chain(from_file) {
                assert!(known.iter().any(|field| field == name), "{} has no field {name}", spec.name);
            }
        }
    }
}
