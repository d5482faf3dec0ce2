//! The outside world: model APIs, and the guard that every request to a user's address goes through.

pub mod guard;
pub mod model;
