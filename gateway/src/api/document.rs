//! Documents as wholes.

use std::path::Path;

use plenum_protocol::{
    Problem,
    ids::DocumentKey,
    resources::{Page, document::*},
};
use plenum_runtime::{
    document::{Query, Reading},
    room::Title,
};

use super::{Api, Call, Result};

pub fn register(api: &mut Api) {
    api.on(create).on(import).on(list).on(get).on(rename).on(export).on(token);
}

async fn make(call: &Call, title: Title, markdown: String) -> Result<Document> {
    let by = call.principal()?;
    call.gateway
        .runtime
        .create_document(call.channel()?, (by.member, by.run()), title, markdown, call.receipt.clone())
        .await
}

async fn create(call: &Call, input: CreateDocument) -> Result<Document> {
    make(call, Title::Given(input.title), String::new()).await
}

async fn import(call: &Call, input: ImportDocument) -> Result<Document> {
    let stem = input
        .file_name
        .as_deref()
        .and_then(|name| Path::new(name).file_stem()?.to_str())
        .filter(|stem| !stem.trim().is_empty());
    let fallback = Title::HeadingOr(stem.unwrap_or("Untitled").chars().take(200).collect());
    make(call, input.title.map_or(fallback, Title::Given), input.markdown).await
}

async fn list(call: &Call, input: ListDocuments) -> Result<Page<Document>> {
    Ok(call.connect().await?.documents(call.channel()?, input.cursor, input.limit).await?)
}

async fn get(call: &Call, input: GetDocument) -> Result<Document> {
    call.connect().await?.document(&call.scoped(input.document)?).await?.ok_or_else(|| Problem::not_found("document"))
}

async fn rename(call: &Call, input: RenameDocument) -> Result<Document> {
    call.gateway.runtime.rename_document(call.channel()?, input.document, input.title, call.receipt.clone()).await
}

async fn export(
    call: &Call,
    ExportDocument { document, format: None | Some(Format::Md) }: ExportDocument,
) -> Result<Export> {
    let title = get(call, GetDocument { document }).await?.title;
    match call.gateway.runtime.read_document(&DocumentKey::of(call.workspace()?, document), Query::Markdown).await? {
        Reading::Markdown(content) => Ok(Export { title, content }),
        _ => Err(Problem::internal()),
    }
}

async fn token(call: &Call, input: CreateDocumentToken) -> Result<DocumentToken> {
    call.gateway.tokens.issue(call.principal()?, input.document)
}
