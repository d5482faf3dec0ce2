//! What happens in a channel, as its event stream carries it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ids::RunId,
    resources::{document::Document, message::Message, run::Run},
};

/// The `data` of one server-sent event. Stored events have an `id` that counts up from 1 with no
/// gap, and each carries the whole of the thing that changed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// Sent once on each connection, when the stream has caught up. Its `id` is the latest event's.
    Ready,
    /// A message was posted.
    Message { message: Message },
    /// A document was made or renamed.
    Document { document: Document },
    /// A run was queued, or its state or activity changed.
    Run { run: Run },
    /// All that an agent has written so far of its reply. Not stored, and has no `id`.
    Draft { run: RunId, text: String },
}
