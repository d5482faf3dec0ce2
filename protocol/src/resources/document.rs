//! Documents as wholes. [`super::block`] reads and edits what is in them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Limit, Page, READ, WRITE, records};
use crate::{
    access::Level,
    catalogue::operations,
    ids::{ChannelId, DocumentId, MemberId, Timestamp},
    limits::MARKDOWN_CHARACTERS,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Md,
}

records! {
    Document { id: DocumentId, channel: ChannelId, title: String, created_by: MemberId, created_at: Timestamp }

    Export { title: String, content: String }

    /// Opens one document on `/v1/sync` or `/v1/yjs`, under the document's id as its name.
    DocumentToken { token: String, access: Level, expires_at: Timestamp }
}

operations! {
    {
        /// Make an empty document in a channel
        "doc.create", Post "/v1/channels/{channel}/documents", WRITE, tool: true, arguments: &["title"], prints: Some("id");
        CreateDocument {
            /// The channel's name or id.
            channel: String,
            #[schemars(length(min = 1, max = 200))]
            title: String,
        } -> Document
    }
    {
        /// Make a document from a Markdown file
        "doc.import", Post "/v1/channels/{channel}/documents/import", WRITE, file: Some(("markdown", "file_name")), prints: Some("id");
        ImportDocument {
            /// The channel's name or id.
            channel: String,
            /// CommonMark, with GitHub's tables, task lists and strikethrough.
            #[schemars(length(max = MARKDOWN_CHARACTERS))]
            markdown: String,
            /// The default is the opening heading, or else the file's name.
            #[schemars(length(min = 1, max = 200))]
            title: Option<String>,
            #[schemars(length(max = 255))]
            file_name: Option<String>,
        } -> Document
    }
    {
        /// List a channel's documents, newest first
        "doc.list", Get "/v1/channels/{channel}/documents", READ, tool: true;
        ListDocuments {
            /// The channel's name or id.
            channel: String,
            /// The `next_cursor` of the page before.
            cursor: Option<DocumentId>,
            limit: Option<Limit>,
        } -> Page<Document>
    }
    {
        /// Show a document's title and channel
        "doc.get", Get "/v1/documents/{document}", READ;
        GetDocument { document: DocumentId } -> Document
    }
    {
        /// Change a document's title
        "doc.rename", Patch "/v1/documents/{document}", WRITE, tool: true, arguments: &["title"];
        RenameDocument {
            document: DocumentId,
            #[schemars(length(min = 1, max = 200))]
            title: String,
        } -> Document
    }
    {
        /// Export a whole document
        "doc.export", Get "/v1/documents/{document}/export", READ, prints: Some("content");
        ExportDocument {
            document: DocumentId,
            /// The default is `md`.
            format: Option<Format>,
        } -> Export
    }
    {
        /// Get a five-minute token for editing a document live
        "doc.token", Post "/v1/documents/{document}/token", READ, prints: Some("token");
        CreateDocumentToken { document: DocumentId } -> DocumentToken
    }
}
