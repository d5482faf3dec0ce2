//! The stated limits. `docs/limits.md` lists them for users.

const MIB: usize = 1 << 20;

/// One Yjs update, and so one paste or one batch of offline edits.
pub const UPDATE_BYTES: usize = 64 * MIB;
/// One WebSocket message: an update and its framing.
pub const SOCKET_MESSAGE_BYTES: usize = UPDATE_BYTES + 4096;
/// A document's stored state. Half an update, so that a client can always send back all it holds.
pub const DOCUMENT_BYTES: usize = UPDATE_BYTES / 2;
/// Edits in one document that wait for their predecessors.
pub const WAITING_BYTES: usize = 16 * MIB;
/// Shared types inside shared types, and lists or objects inside one value.
pub const NESTING: usize = 100;
/// Unsent bytes behind one socket, beyond its largest single message.
pub const OUTBOX_BYTES: usize = 8 * MIB;
/// Documents open on one socket.
pub const DOCUMENTS_PER_SOCKET: usize = 1000;
/// A document's name, a workspace's id or a person's id in a token.
pub const NAME_BYTES: usize = 512;
/// One client's caret and presence state.
pub const PRESENCE_BYTES: usize = 64 * 1024;
/// Presence states that one connection may announce first.
pub const PRESENCES_PER_SESSION: usize = 64;

/// The body of an HTTP request.
pub const REQUEST_BYTES: usize = 32 * MIB;
/// The body of an HTTP request from someone who is not signed in.
pub const ANONYMOUS_REQUEST_BYTES: usize = 16 * 1024;
/// Markdown in one import or operation, in characters.
pub const MARKDOWN_CHARACTERS: usize = 10_000_000;
/// A chat message, in characters.
pub const MESSAGE_CHARACTERS: usize = 40_000;
/// Turns of the model in one run.
pub const RUN_TURNS: usize = 40;
