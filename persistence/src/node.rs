//! The fence (G2). Each start of a node is a new incarnation with a row of its own. Every write for
//! an actor holds a share lock on that row until it commits, so once the row is deleted, that node
//! has nothing in flight and can commit nothing more.

use plenum_protocol::ids::Incarnation;

use crate::{Connection, Database, Error, Result};

impl Database {
    /// Makes `node` the only one that can write.
    pub async fn take_over(&self, node: Incarnation) -> Result<()> {
        let mut transaction = self.begin().await?;
        transaction.script("select pg_advisory_xact_lock(hashtext('plenum nodes')); delete from nodes").await?;
        transaction.execute("insert into nodes (incarnation) values ($1)", &[&node]).await?;
        transaction.commit().await
    }

    /// A transaction that commits only if `node` has not been replaced.
    pub async fn begin_as(&self, node: Incarnation) -> Result<Connection> {
        let mut transaction = self.begin().await?;
        let holds = transaction.execute("select from nodes where incarnation = $1 for share", &[&node]).await?;
        if holds { Ok(transaction) } else { Err(Error::Fenced) }
    }

    pub async fn is_current(&self, node: Incarnation) -> Result<bool> {
        self.connect().await?.execute("select from nodes where incarnation = $1", &[&node]).await
    }
}
