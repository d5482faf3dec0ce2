//! Bringing a database's schema up to date, and tidying what has expired.

use crate::{Database, Error, Result, database::first};

/// In order. One that has been released is never edited.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/001_initial.sql")];

impl Database {
    /// Applies what is missing in one transaction, under a lock, so that nodes may start together.
    pub async fn migrate(&self) -> Result<()> {
        let mut transaction = self.begin().await?;
        let encoding: String = transaction.one("select current_setting('server_encoding')", &[], first).await?;
        if encoding != "UTF8" && encoding != "SQL_ASCII" {
            return Err(Error::Failed(format!("the database's encoding is {encoding}, and Plenum needs UTF8")));
        }
        let prepare = "select pg_advisory_xact_lock(hashtext('plenum migrations'));
            set local client_min_messages = warning;
            create table if not exists migrations (version integer primary key, applied_at timestamptz not null default now())";
        transaction.script(prepare).await?;
        let applied: i32 = transaction.one("select coalesce(max(version), 0) from migrations", &[], first).await?;
        let Some(missing) = MIGRATIONS.get(applied as usize..) else {
            let known = MIGRATIONS.len();
            return Err(Error::Failed(format!(
                "its schema is version {applied}, and this Plenum knows {known}. Run a newer Plenum"
            )));
        };
        for (sql, version) in missing.iter().zip(applied + 1..) {
            transaction.script(sql).await?;
            transaction.execute("insert into migrations (version) values ($1)", &[&version]).await?;
        }
        transaction.commit().await
    }

    /// A run's receipts stay, because it can be retried at any time.
    pub async fn delete_expired(&self) -> Result<()> {
        let sql = "delete from credentials where expires_at < now();
            delete from links where expires_at < now();
            delete from password_attempts where resets_at < now();
            delete from receipts where run is null and created_at < now() - interval '30 days'";
        self.connect().await?.script(sql).await
    }
}
