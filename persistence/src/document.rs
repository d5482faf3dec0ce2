//! The documents of a channel: their titles and makers. [`crate::log`] holds what is in them.

use plenum_protocol::{
    ids::{ChannelId, DocumentId, MemberId, Scoped},
    resources::{Limit, Page, document::Document},
};
use tokio_postgres::Row;

use crate::{Connection, Result, page::Paging, record};

fn read_document(row: &Row) -> Result<Document> {
    Ok(record!(row, Document { id, channel, title, created_by, created_at }))
}

impl Connection {
    pub async fn insert_document(
        &mut self,
        channel: &Scoped<ChannelId>,
        title: &str,
        by: MemberId,
    ) -> Result<Document> {
        let sql =
            "insert into documents (id, workspace, channel, title, created_by) values ($1, $2, $3, $4, $5) returning *";
        self.one(sql, &[&DocumentId::generate(), &channel.workspace, &channel.id, &title, &by], read_document).await
    }

    pub async fn rename_document(&mut self, document: &Scoped<DocumentId>, title: &str) -> Result<Document> {
        let sql = "update documents set title = $3 where workspace = $1 and id = $2 returning *";
        self.one(sql, &[&document.workspace, &document.id, &title], read_document).await
    }

    pub async fn document(&mut self, document: &Scoped<DocumentId>) -> Result<Option<Document>> {
        self.optional(
            "select * from documents where workspace = $1 and id = $2",
            &[&document.workspace, &document.id],
            read_document,
        )
        .await
    }

    pub async fn documents(
        &mut self,
        channel: &Scoped<ChannelId>,
        cursor: Option<DocumentId>,
        limit: Option<Limit>,
    ) -> Result<Page<Document>> {
        let sql = "select * from documents
            where workspace = $1 and channel = $2 and ($3::uuid is null or id < $3) order by id desc limit $4";
        let paging = Paging::new(limit);
        Ok(paging.page(
            self.all(sql, &[&channel.workspace, &channel.id, &cursor, &paging.rows()], read_document).await?,
            |it| it.id,
        ))
    }
}
