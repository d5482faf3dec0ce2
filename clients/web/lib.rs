//! The web app, as `build.rs` built it.

/// Each file's path and content.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
