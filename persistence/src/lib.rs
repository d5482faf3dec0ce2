//! The only SQL and Redis in Plenum, with the migrations and the embedded Postgres.
//!
//! Queries are methods of [`Connection`], one file for each resource. Every row carries its
//! workspace, and every query that a caller can reach is scoped by it.

pub mod account;
mod address;
pub mod bus;
pub mod channel;
pub mod credential;
mod database;
pub mod document;
pub mod embedded;
mod error;
pub mod link;
pub mod log;
pub mod member;
pub mod message;
mod migrate;
pub mod model;
pub mod node;
mod page;
pub mod receipt;
pub mod run;
pub mod secret;

pub use address::Address;
pub use database::{Connection, Database};
pub use error::{Error, Result};

/// Builds a struct from the columns that are named as its fields. Any `field: value` comes first.
macro_rules! record {
    ($row:expr, $name:ident { $($given:ident: $value:expr),* ; $($field:ident),* }) => {
        $name { $($given: $value,)* $($field: $row.try_get(stringify!($field))?),* }
    };
    ($row:expr, $name:ident { $($field:ident),* }) => {
        $crate::record!($row, $name { ; $($field),* })
    };
}
use record;
