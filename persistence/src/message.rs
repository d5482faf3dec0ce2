//! Chat messages.

use plenum_protocol::{
    ids::{ChannelId, DocumentId, MemberId, MessageId, RunId, Scoped},
    resources::{
        Limit, Page,
        message::{Author, Message, MessageKind},
    },
};
use tokio_postgres::Row;

use crate::{Connection, Result, page::Paging, record};

pub struct NewMessage<'a> {
    pub kind: MessageKind,
    pub author: MemberId,
    pub text: &'a str,
    pub mentions: &'a [MemberId],
    pub document: Option<DocumentId>,
    pub run: Option<RunId>,
    pub operation_id: Option<&'a str>,
}

/// A query for the rows of `$messages` with their authors.
macro_rules! with_authors {
    ($before:literal, $messages:literal, $after:literal) => {
        concat!(
            $before,
            " select m.*, a.kind as author_kind, a.handle, a.name from ",
            $messages,
            " m join members a on a.id = m.author ",
            $after
        )
    };
}

fn read_message(row: &Row) -> Result<Message> {
    let author = record!(row, Author { id: row.try_get("author")?, kind: row.try_get("author_kind")?; handle, name });
    Ok(
        record!(row, Message { author: author; id, channel, position, kind, text, mentions, document, run, operation_id, created_at }),
    )
}

impl Connection {
    pub async fn insert_message(
        &mut self,
        channel: &Scoped<ChannelId>,
        position: i64,
        message: NewMessage<'_>,
    ) -> Result<Message> {
        let sql = with_authors!(
            "with inserted as (
                insert into messages (id, workspace, channel, position, kind, author, text, mentions, document, run, operation_id)
                values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) returning *
            )",
            "inserted",
            ""
        );
        let NewMessage { kind, author, text, mentions, document, run, operation_id } = message;
        let (id, Scoped { workspace, id: channel }) = (MessageId::generate(), channel);
        self.one(
            sql,
            &[&id, workspace, channel, &position, &kind, &author, &text, &mentions, &document, &run, &operation_id],
            read_message,
        )
        .await
    }

    pub async fn message(&mut self, message: &Scoped<MessageId>) -> Result<Message> {
        let sql = with_authors!("", "messages", "where m.workspace = $1 and m.id = $2");
        self.one(sql, &[&message.workspace, &message.id], read_message).await
    }

    /// The latest messages before a position, oldest first.
    pub async fn messages(
        &mut self,
        channel: &Scoped<ChannelId>,
        before: Option<i64>,
        limit: Option<Limit>,
    ) -> Result<Page<Message>> {
        let sql = with_authors!(
            "",
            "messages",
            "where m.workspace = $1 and m.channel = $2 and m.position < $3 order by m.position desc limit $4"
        );
        let (paging, before) = (Paging::new(limit), before.unwrap_or(i64::MAX));
        let newest_first =
            self.all(sql, &[&channel.workspace, &channel.id, &before, &paging.rows()], read_message).await?;
        let mut page = paging.page(newest_first, |message| message.position);
        page.items.reverse();
        Ok(page)
    }
}
