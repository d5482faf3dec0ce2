//! The records and operations of each resource, one file each.

pub mod agent;
pub mod block;
pub mod channel;
pub mod document;
pub mod invitation;
pub mod member;
pub mod message;
pub mod model;
pub mod run;
pub mod session;
pub mod token;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Level, Need, Role},
    catalogue::Spec,
};

pub(crate) const OPERATIONS: &[&[Spec]] = &[
    session::OPERATIONS,
    invitation::OPERATIONS,
    token::OPERATIONS,
    member::OPERATIONS,
    channel::OPERATIONS,
    message::OPERATIONS,
    document::OPERATIONS,
    block::OPERATIONS,
    agent::OPERATIONS,
    model::OPERATIONS,
    run::OPERATIONS,
];

const MEMBER: Need = Need::Person(Role::Member);
const ADMIN: Need = Need::Person(Role::Admin);
const READ: Need = Need::Level(Level::Read);
const COMMENT: Need = Need::Level(Level::Comment);
const WRITE: Need = Need::Level(Level::Write);

/// Declares records that operations return.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }
    )*};
}
use records;

/// The size of a [`Page`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "How many to return. The default is 50.")]
pub struct Limit(#[schemars(range(min = 1, max = 200))] pub u16);

impl Limit {
    pub fn or_default(limit: Option<Self>) -> usize {
        limit.map_or(50, |limit| limit.0.into())
    }
}

/// One page of a list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `cursor` for the next page. Null on the last one.
    pub next_cursor: Option<String>,
}

records! {
    /// The result of an operation that has nothing to return.
    Done {}
}
