//! Which nodes there are and which shards each holds, and the fence (G2).
//!
//! Each start of a node is a new incarnation with a row of its own. Every write for an actor holds a
//! lock on that row until it commits. So once the row is deleted, which also frees the node's
//! shards, that incarnation has nothing in flight and can commit nothing more.

use plenum_protocol::ids::{Incarnation, Timestamp};
use serde::Serialize;

use crate::{Connection, Database, Error, Result, record};

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub incarnation: Incarnation,
    /// Where it listens, for operators.
    pub address: String,
    /// `all`, `gateway` or `actors`.
    pub role: String,
    pub draining: bool,
    pub started_at: Timestamp,
    pub shards: Vec<i16>,
}

/// A shard, and how many times it had been taken when this node took it.
pub type Holding = (i16, i64);

impl Database {
    /// A transaction that commits only if `node` has not been fenced.
    pub async fn begin_as(&self, node: Incarnation) -> Result<Connection> {
        let mut transaction = self.begin().await?;
        let holds = transaction.execute("select from nodes where incarnation = $1 for key share", &[&node]).await?;
        if holds { Ok(transaction) } else { Err(Error::Fenced) }
    }
}

impl Connection {
    pub async fn join(&mut self, node: Incarnation, address: &str, role: &str) -> Result<()> {
        let sql = "insert into nodes (incarnation, address, role, application)
            values ($1, $2, $3, current_setting('application_name')) on conflict do nothing";
        self.execute(sql, &[&node, &address, &role]).await.map(drop)
    }

    pub async fn is_member(&mut self, node: Incarnation) -> Result<bool> {
        self.execute("select from nodes where incarnation = $1", &[&node]).await
    }

    pub async fn nodes(&mut self) -> Result<Vec<Node>> {
        let sql = "select *, array(select shard from shards where holder = incarnation order by shard) as shards from nodes order by incarnation";
        self.all(sql, &[], |row| Ok(record!(row, Node { incarnation, address, role, draining, started_at, shards })))
            .await
    }

    /// Fences `node`, unless `by` has been fenced itself. A frozen node may be holding its lock in an
    /// open transaction, so those are cut off first.
    pub async fn fence(&mut self, node: Incarnation, by: Incarnation) -> Result<bool> {
        let cut = "select pg_terminate_backend(pid) from pg_stat_activity, nodes
            where incarnation = $1 and application_name = application and usename = current_user
            and xact_start is not null and pid <> pg_backend_pid() and exists (select from nodes where incarnation = $2)";
        self.execute(cut, &[&node, &by]).await?;
        let sql = "delete from nodes where incarnation = $1 and exists (select from nodes where incarnation = $2 for key share)";
        self.execute(sql, &[&node, &by]).await
    }

    pub async fn leave(&mut self, node: Incarnation) -> Result<()> {
        self.execute("delete from nodes where incarnation = $1", &[&node]).await.map(drop)
    }

    pub async fn begin_draining(&mut self, node: Incarnation) -> Result<()> {
        self.execute("update nodes set draining = true where incarnation = $1", &[&node]).await.map(drop)
    }

    /// Takes those of `shards` that nobody holds. Also returns those that `node` holds already.
    pub async fn take_shards(&mut self, node: Incarnation, shards: &[i16]) -> Result<Vec<Holding>> {
        let sql = "update shards set holder = $1, moves = moves + 1
            where shard in (select shard from shards where shard = any($2) and coalesce(holder, $1) = $1 for no key update skip locked)
            and exists (select from nodes where incarnation = $1 for key share) returning shard, moves";
        self.all(sql, &[&node, &shards], |row| Ok((row.try_get(0)?, row.try_get(1)?))).await
    }

    /// `moves` keeps a release that arrives late from freeing a shard that has been taken again since.
    pub async fn release_shards(&mut self, node: Incarnation, holdings: &[Holding]) -> Result<()> {
        let (shards, moves): (Vec<i16>, Vec<i64>) = holdings.iter().copied().unzip();
        let sql = "update shards set holder = null where holder = $1 and (shard, moves) in (select * from unnest($2::int2[], $3::int8[]))";
        self.execute(sql, &[&node, &shards, &moves]).await.map(drop)
    }
}
