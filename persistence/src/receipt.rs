//! Receipts, which make a retried write take effect once (G6). A receipt commits with its write,
//! so of two attempts with one key, the second breaks the primary key and rolls back.

use plenum_protocol::ids::{MemberId, RunId, Scoped};
use serde::{Deserialize, Serialize};

use crate::{Connection, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub member: Scoped<MemberId>,
    pub key: String,
    pub run: Option<RunId>,
    /// A hash of the operation's name and input.
    pub fingerprint: Vec<u8>,
}

pub enum Earlier {
    /// The same request, and its result as JSON.
    Done(Vec<u8>),
    /// The key was used for something else, or its result was sealed under another secret.
    Other,
}

impl Receipt {
    fn context(&self) -> String {
        format!("receipt {} {}", self.member.id, self.key)
    }
}

impl Connection {
    pub async fn earlier(&mut self, receipt: &Receipt) -> Result<Option<Earlier>> {
        let sql = "select result, fingerprint = $4 from receipts where workspace = $1 and member = $2 and key = $3";
        let Receipt { member, key, fingerprint, .. } = receipt;
        let read = |row: &tokio_postgres::Row| Ok((row.try_get::<_, Vec<u8>>(0)?, row.try_get::<_, bool>(1)?));
        let found = self.optional(sql, &[&member.workspace, &member.id, key, fingerprint], read).await?;
        Ok(found.map(|(sealed, same)| {
            self.vault.open(&receipt.context(), &sealed).filter(|_| same).map_or(Earlier::Other, Earlier::Done)
        }))
    }

    /// Commits the transaction, with `result` kept under the receipt if there is one.
    pub async fn commit_with<T: Serialize>(mut self, receipt: Option<&Receipt>, result: T) -> Result<T> {
        if let Some(receipt @ Receipt { member, key, run, fingerprint }) = receipt {
            let sealed = self.vault.seal(&receipt.context(), &serde_json::to_vec(&result)?)?;
            let sql = "insert into receipts (workspace, member, key, run, fingerprint, result) values ($1, $2, $3, $4, $5, $6)";
            self.execute(sql, &[&member.workspace, &member.id, key, run, fingerprint, &sealed]).await?;
        }
        self.commit().await?;
        Ok(result)
    }
}
