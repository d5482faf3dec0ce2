//! Reading and editing a document by its blocks.

use plenum_protocol::{
    Problem,
    ids::{DocumentId, DocumentKey},
    resources::block::*,
};
use plenum_runtime::document::{Edit, Query, Reading};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(outline).on(read).on(insert).on(replace).on(delete).on(replace_text);
}

async fn query(call: &Call, document: DocumentId, query: Query) -> Result<Reading> {
    call.gateway.runtime.read_document(&DocumentKey::of(call.workspace()?, document), query).await
}

async fn edit(call: &Call, document: DocumentId, edit: Edit) -> Result<Edited> {
    let key = DocumentKey::of(call.workspace()?, document);
    call.gateway.runtime.edit_document(&key, call.principal()?, edit, call.receipt.clone()).await
}

async fn outline(call: &Call, input: GetOutline) -> Result<Outline> {
    match query(call, input.document, Query::Outline).await? {
        Reading::Outline(outline) => Ok(outline),
        _ => Err(Problem::internal()),
    }
}

async fn read(call: &Call, ReadBlocks { document, from, limit }: ReadBlocks) -> Result<Blocks> {
    match query(call, document, Query::Blocks { from, limit }).await? {
        Reading::Blocks(blocks) => Ok(blocks),
        _ => Err(Problem::internal()),
    }
}

async fn insert(call: &Call, InsertBlocks { document, after, markdown }: InsertBlocks) -> Result<Edited> {
    edit(call, document, Edit::Insert { after, markdown }).await
}

async fn replace(call: &Call, ReplaceBlock { document, block, version, markdown }: ReplaceBlock) -> Result<Edited> {
    edit(call, document, Edit::Replace { block: BlockVersion { id: block, version }, markdown }).await
}

async fn delete(call: &Call, DeleteBlocks { document, blocks }: DeleteBlocks) -> Result<Edited> {
    edit(call, document, Edit::Delete { blocks }).await
}

async fn replace_text(call: &Call, ReplaceText { document, find, replace, block }: ReplaceText) -> Result<Edited> {
    edit(call, document, Edit::ReplaceText { find, replace, block }).await
}
