//! Chat messages.

use super::{COMMENT, Limit, Page, READ, records};
use crate::{
    access::{Kind, words},
    catalogue::operations,
    ids::{ChannelId, DocumentId, MemberId, MessageId, RunId, Timestamp},
    limits::MESSAGE_CHARACTERS,
};

words! {
    /// A `notice` is Plenum saying why the agent named as its author did not answer.
    MessageKind in "message_kind" { Text, Notice }
}

records! {
    Author { id: MemberId, kind: Kind, handle: String, name: String }

    Message {
        id: MessageId,
        channel: ChannelId,
        /// Its place in the channel, which is the id of the event that announced it.
        position: i64,
        kind: MessageKind,
        author: Author,
        /// Markdown.
        text: String,
        mentions: Vec<MemberId>,
        /// The document that the author had open.
        document: Option<DocumentId>,
        /// The run that wrote it.
        run: Option<RunId>,
        /// The `Idempotency-Key` that it was posted with, by which its sender can recognise it.
        operation_id: Option<String>,
        created_at: Timestamp,
    }
}

operations! {
    {
        /// Post a message. Mentioning an agent starts a run
        "message.post", Post "/v1/channels/{channel}/messages", COMMENT, arguments: &["text"], prints: Some("id");
        PostMessage {
            /// The channel's name or id.
            channel: String,
            /// Markdown.
            #[schemars(length(min = 1, max = MESSAGE_CHARACTERS))]
            text: String,
            /// A document in this channel that the message is about.
            document: Option<DocumentId>,
        } -> Message
    }
    {
        /// List a channel's latest messages, oldest first. Each further page is older
        "message.list", Get "/v1/channels/{channel}/messages", READ, tool: true;
        ListMessages {
            /// The channel's name or id.
            channel: String,
            /// The `next_cursor` of the page before.
            cursor: Option<String>,
            limit: Option<Limit>,
        } -> Page<Message>
    }
}
