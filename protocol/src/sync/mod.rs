//! The wire formats of live documents.

pub mod awareness;
pub mod frame;
pub mod lib0;
