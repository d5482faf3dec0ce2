//! What every part of Plenum agrees on: ids, access rules, the operation catalogue, events and
//! wire formats. Nothing here does I/O.

pub mod access;
pub mod catalogue;
pub mod event;
pub mod ids;
pub mod limits;
pub mod mention;
pub mod problem;
pub mod resources;
pub mod sync;

pub use problem::{Code, Problem};
