//! The kinds of shared object, and the Yjs state beneath them all. Nothing here does I/O.

pub mod document;
pub mod yjs;
