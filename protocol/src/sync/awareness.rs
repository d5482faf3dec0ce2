//! Awareness updates, which carry carets and presence.

use super::lib0::{Malformed, Reader, Write};

/// The state of a client that has left.
pub const GONE: &str = "null";
/// An update that changes nothing.
pub const EMPTY: &[u8] = &[0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub client: u64,
    pub clock: u64,
    /// JSON, not yet checked.
    pub state: &'a str,
}

pub fn decode(update: &[u8]) -> Result<impl Iterator<Item = Result<Entry<'_>, Malformed>>, Malformed> {
    let mut reader = Reader(update);
    let count = reader.count()?;
    Ok((0..count).map(move |_| Ok(Entry { client: reader.number()?, clock: reader.number()?, state: reader.text()? })))
}

pub fn encode<'a>(entries: impl Iterator<Item = Entry<'a>> + Clone) -> Vec<u8> {
    let mut update = Vec::with_capacity(entries.clone().map(|entry| entry.state.len() + 16).sum());
    update.number(entries.clone().count() as u64);
    for entry in entries {
        update.number(entry.client).number(entry.clock).bytes(entry.state.as_bytes());
    }
    update
}
