//! What every part of Plenum agrees on: ids, access rules, the operation catalogue, events and
//! wire formats. Nothing here does I/O.

pub mod access;
pub mod catalogue;
pub mod event;
pub mod ids;
pub mod json;
pub mod limits;
pub mod mention;
pub mod problem;
pub mod resources;
pub mod sync;

pub use problem::{Code, Problem};

/// Where the server listens and the CLI looks for it, unless told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7480";
