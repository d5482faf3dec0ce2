//! Reading and editing a document by its top-level blocks.

use super::{READ, WRITE, records};
use crate::{catalogue::operations, ids::DocumentId, limits::MARKDOWN_CHARACTERS};

records! {
    OutlineEntry {
        /// Stays the same while the block is edited, and when others come and go.
        id: String,
        /// Changes whenever the block's content does.
        version: String,
        /// `paragraph`, `heading`, `bulletList`, `table` and so on.
        kind: String,
        /// A heading's level.
        level: Option<u8>,
        /// The start of its text.
        preview: String,
    }

    Outline { blocks: Vec<OutlineEntry> }

    Block { id: String, version: String, markdown: String }

    Blocks {
        blocks: Vec<Block>,
        /// If the document goes on, the id to pass as `from` for the rest.
        next: Option<String>,
    }

    /// A block as it was when it was read.
    #[serde(deny_unknown_fields)]
    BlockVersion { id: String, version: String }

    Edited {
        /// The blocks that the edit made or changed, in order.
        blocks: Vec<OutlineEntry>,
        /// Present if someone removed or moved part of an agent's edit while it was streaming in.
        #[serde(skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
    }
}

operations! {
    {
        /// List a document's blocks, each with its id, version and first words
        "doc.outline", Get "/v1/documents/{document}/outline", READ, tool: true;
        GetOutline { document: DocumentId } -> Outline
    }
    {
        /// Read a document's blocks as Markdown, each with its id and version
        "doc.read", Get "/v1/documents/{document}/blocks", READ, tool: true;
        ReadBlocks {
            document: DocumentId,
            /// The id of the first block to read. The default is the top.
            from: Option<String>,
            /// The most blocks to read. A read also stops after about 60,000 bytes.
            #[schemars(range(min = 1))]
            limit: Option<u32>,
        } -> Blocks
    }
    {
        /// Insert Markdown as new blocks
        "doc.insert", Post "/v1/documents/{document}/blocks", WRITE, tool: true, arguments: &["markdown"];
        InsertBlocks {
            document: DocumentId,
            /// `start` for the top, `end` (the default), or the id of the block to insert after.
            after: Option<String>,
            #[schemars(length(min = 1, max = MARKDOWN_CHARACTERS))]
            markdown: String,
        } -> Edited
    }
    {
        /// Replace one block with Markdown. Refused if the block has changed since it was read
        "doc.replace", Put "/v1/documents/{document}/blocks/{block}", WRITE, tool: true, arguments: &["version", "markdown"];
        ReplaceBlock {
            document: DocumentId,
            /// The block's id.
            block: String,
            /// The block's version when you read it.
            version: String,
            /// One block or several.
            #[schemars(length(min = 1, max = MARKDOWN_CHARACTERS))]
            markdown: String,
        } -> Edited
    }
    {
        /// Delete blocks. Refused if any has changed since it was read
        "doc.delete-blocks", Post "/v1/documents/{document}/delete-blocks", WRITE, tool: true, arguments: &["blocks"];
        DeleteBlocks {
            document: DocumentId,
            /// A list of `{"id": …, "version": …}`.
            blocks: Vec<BlockVersion>,
        } -> Edited
    }
    {
        /// Replace a piece of text that occurs exactly once, keeping the formatting around it
        "doc.replace-text", Post "/v1/documents/{document}/replace-text", WRITE, tool: true, arguments: &["find", "replace"];
        ReplaceText {
            document: DocumentId,
            /// Plain text as a reader sees it, with no Markdown, from within one paragraph.
            #[schemars(length(min = 1, max = MARKDOWN_CHARACTERS))]
            find: String,
            /// Plain text. Empty to delete.
            #[schemars(length(max = MARKDOWN_CHARACTERS))]
            replace: String,
            /// Look only in the block with this id.
            block: Option<String>,
        } -> Edited
    }
}
