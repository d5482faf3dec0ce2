//! Yjs updates as the server holds them.
//!
//! Relaying and storing a document takes only the structure of its updates, not the order of its
//! text. So a [`Replica`] keeps each client's blocks as the bytes that they came in, beside a small
//! index, and no `yrs::Doc` is built until an operation needs one. This is also what lets a value
//! come back exactly as it was written: yrs re-encodes a small BigInt as a plain number.
//!
//! Nothing here recurses, and nothing reaches yrs or another client without passing through it.

mod admit;
mod block;
mod compact;
mod for_yrs;
mod ranges;
mod replica;
#[cfg(test)]
mod tests;
mod update;
mod value;

pub use admit::Applied;
pub(crate) use for_yrs::for_yrs;
use plenum_protocol::{
    limits::{DOCUMENT_BYTES, NESTING, UPDATE_BYTES, WAITING_BYTES},
    sync::lib0::Malformed,
};
pub use replica::Replica;

/// Why an update was refused. A refused update changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("This is not a valid Yjs update: {0}.")]
    Malformed(#[from] Malformed),
    #[error("This edit is nested more than {NESTING} levels deep.")]
    TooDeep,
    #[error("This edit is over the limit of {} MiB for one update.", UPDATE_BYTES >> 20)]
    UpdateTooLarge,
    #[error("This edit would take the document past its limit of {} MiB.", DOCUMENT_BYTES >> 20)]
    DocumentTooLarge,
    #[error("More than {} MiB of edits would be waiting for earlier ones that have not arrived.", WAITING_BYTES >> 20)]
    TooMuchWaiting,
}
