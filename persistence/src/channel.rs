//! Channels, and the numbered events of each.

use plenum_protocol::{
    event::Event,
    ids::{ChannelId, Scoped, WorkspaceId},
    resources::{Limit, Page, channel::Channel},
};
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;

use crate::{Connection, Result, database::first, page::Paging, record};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredEvent {
    pub position: i64,
    /// An [`Event`] as JSON.
    pub event: String,
}

fn read_channel(row: &Row) -> Result<Channel> {
    Ok(record!(row, Channel { id, name, created_at }))
}

impl Connection {
    pub async fn create_channel(&mut self, workspace: &WorkspaceId, name: &str) -> Result<Channel> {
        let sql = "insert into channels (id, workspace, name) values ($1, $2, $3) returning *";
        self.one(sql, &[&ChannelId::generate(), workspace, &name], read_channel).await
    }

    /// By its id, or by its name with or without the `#`.
    pub async fn channel(&mut self, workspace: &WorkspaceId, reference: &str) -> Result<Option<Channel>> {
        if let Ok(id) = reference.parse::<ChannelId>() {
            return self
                .optional("select * from channels where workspace = $1 and id = $2", &[workspace, &id], read_channel)
                .await;
        }
        let name = reference.trim_start_matches('#').to_lowercase();
        self.optional("select * from channels where workspace = $1 and name = $2", &[workspace, &name], read_channel)
            .await
    }

    pub async fn channels(
        &mut self,
        workspace: &WorkspaceId,
        cursor: Option<ChannelId>,
        limit: Option<Limit>,
    ) -> Result<Page<Channel>> {
        let sql = "select * from channels where workspace = $1 and ($2::uuid is null or id > $2) order by id limit $3";
        let paging = Paging::new(limit);
        Ok(paging.page(self.all(sql, &[workspace, &cursor, &paging.rows()], read_channel).await?, |channel| channel.id))
    }

    /// Takes the channel's next position. That locks the channel until the transaction ends, so
    /// events commit in the order of their positions, with no gap.
    pub async fn next_position(&mut self, channel: &Scoped<ChannelId>) -> Result<i64> {
        let sql =
            "update channels set last_event = last_event + 1 where workspace = $1 and id = $2 returning last_event";
        self.one(sql, &[&channel.workspace, &channel.id], first).await
    }

    pub async fn last_position(&mut self, channel: &Scoped<ChannelId>) -> Result<i64> {
        self.one(
            "select last_event from channels where workspace = $1 and id = $2",
            &[&channel.workspace, &channel.id],
            first,
        )
        .await
    }

    pub async fn insert_event(
        &mut self,
        channel: &Scoped<ChannelId>,
        position: i64,
        event: &Event,
    ) -> Result<StoredEvent> {
        let event = serde_json::to_string(event)?;
        let sql = "insert into events (workspace, channel, position, event) values ($1, $2, $3, $4)";
        self.execute(sql, &[&channel.workspace, &channel.id, &position, &event]).await?;
        Ok(StoredEvent { position, event })
    }

    /// The next hundred events, or as many as there are.
    pub async fn events_after(&mut self, channel: &Scoped<ChannelId>, position: i64) -> Result<Vec<StoredEvent>> {
        let sql = "select position, event from events
            where workspace = $1 and channel = $2 and position > $3 order by position limit 100";
        self.all(sql, &[&channel.workspace, &channel.id, &position], |row| {
            Ok(record!(row, StoredEvent { position, event }))
        })
        .await
    }
}
