//! One type for each kind of id, so that one cannot be passed for another.

use std::{borrow::Cow, fmt, str::FromStr};

use postgres_types::{FromSql, ToSql};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Code, Problem};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, JsonSchema, ToSql, FromSql)]
        #[serde(transparent)]
        #[postgres(transparent)]
        #[schemars(inline)]
        pub struct $name(Uuid);

        impl $name {
            /// A new id. Ids of one kind sort by the time they were made.
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids!(AccountId, ChannelId, CredentialId, DocumentId, Incarnation, LinkId, MemberId, MessageId, RunId);

impl Incarnation {
    pub fn as_u128(self) -> u128 {
        self.0.as_u128()
    }

    pub fn from_u128(bits: u128) -> Self {
        Self(Uuid::from_u128(bits))
    }
}

/// A workspace's permanent short name, such as `acme`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ToSql, FromSql)]
#[serde(transparent)]
#[postgres(transparent)]
#[schemars(inline)]
pub struct WorkspaceId(pub String);

impl fmt::Display for WorkspaceId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The identity of a live document. Plenum names its own documents by their id; an app that holds
/// the secret chooses any name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DocumentKey {
    pub workspace: WorkspaceId,
    pub name: String,
}

impl DocumentKey {
    pub fn of(workspace: &WorkspaceId, document: DocumentId) -> Self {
        Self { workspace: workspace.clone(), name: document.to_string() }
    }
}

/// Something in a workspace. Nothing is ever looked up by its id alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scoped<Id> {
    pub workspace: WorkspaceId,
    pub id: Id,
}

impl WorkspaceId {
    pub fn scope<Id>(&self, id: Id) -> Scoped<Id> {
        Scoped { workspace: self.clone(), id }
    }
}

/// A moment, written as RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSql, FromSql)]
#[serde(transparent)]
#[postgres(transparent)]
pub struct Timestamp(pub jiff::Timestamp);

impl JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

/// Lowercase words joined by hyphens, as in a handle, a channel's name or a workspace's id.
/// Empty if `text` has no letter or digit.
pub fn slug(text: &str) -> String {
    let lowercase = text.to_lowercase();
    let words = lowercase.split(|c| !is_word_character(c)).filter(|word| !word.is_empty());
    let joined: String = words.collect::<Vec<_>>().join("-").chars().take(64).collect();
    joined.trim_end_matches('-').to_owned()
}

/// The [`slug`] of a name that was given in `field`.
pub fn required_slug(text: &str, field: &str) -> Result<String, Problem> {
    let slug = Some(slug(text)).filter(|slug| !slug.is_empty());
    slug.ok_or_else(|| Code::Invalid.because(format!("`{field}` needs at least one letter or digit.")).in_field(field))
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::slug;

    #[test]
    fn slugs_keep_letters_of_any_script() {
        assert_eq!(slug("  #Q3 Plan, (final)! "), "q3-plan-final");
        assert_eq!(slug("José 設計"), "josé-設計");
        assert_eq!(slug("!!!"), "");
    }
}
