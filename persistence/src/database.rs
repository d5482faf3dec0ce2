//! The pool, and one connection from it. No query waits for ever, and a transaction that is
//! dropped is rolled back.

use std::{sync::Arc, time::Duration};

use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, PoolError, Runtime};
use plenum_protocol::ids::Incarnation;
use tokio_postgres::{Row, types::ToSql};
use tracing::{Instrument, Span};

use crate::{Address, Error, Result, secret::Vault};

const POOL_SIZE: usize = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// G1 needs a commit to reach the disk, whatever the server's default. And a page is read in the order of
/// an index: until a table has statistics, the planner would fetch all of a channel's rows and sort them.
const SESSION: &str =
    "select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
    set enable_bitmapscan = off";

pub(crate) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

#[derive(Clone)]
pub struct Database {
    pool: Pool,
    vault: Arc<Vault>,
}

impl Database {
    /// Connects to nothing until it is used.
    pub fn new(address: Address, vault: Vault) -> Result<Self> {
        let (tls, mut config) = (address.tls()?, address.config);
        // A name of this process's own, by which another node can cut off its transactions.
        config.application_name(format!("plenum {}", Incarnation::generate()));
        config.keepalives_idle(Duration::from_secs(10)).tcp_user_timeout(QUERY_TIMEOUT);
        let prepare = Hook::async_fn(|client, _| {
            Box::pin(async { client.batch_execute(SESSION).await.map_err(HookError::Backend) })
        });
        let pool = Pool::builder(Manager::new(config, tls))
            .max_size(POOL_SIZE)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(CONNECT_TIMEOUT))
            .create_timeout(Some(CONNECT_TIMEOUT))
            .post_create(prepare);
        Ok(Self { pool: pool.build().map_err(|error| Error::Failed(error.to_string()))?, vault: Arc::new(vault) })
    }

    /// A connection on which each statement commits by itself.
    pub async fn connect(&self) -> Result<Connection> {
        let client = self.pool.get().await.map_err(|error| {
            // Whatever the cause, nothing was sent, and an operator may mend it.
            let cause = if let PoolError::Backend(error) = error {
                Error::from(error)
            } else {
                Error::Failed(error.to_string())
            };
            if let Error::Failed(why) = cause { Error::Unavailable(why) } else { cause }
        })?;
        Ok(Connection {
            client: Some(client),
            in_transaction: false,
            patience: QUERY_TIMEOUT,
            vault: self.vault.clone(),
        })
    }

    /// A connection in a transaction, which lasts until [`Connection::commit`].
    pub async fn begin(&self) -> Result<Connection> {
        let mut connection = self.connect().await?;
        connection.in_transaction = true;
        connection.script("begin").await?;
        Ok(connection)
    }

    pub async fn is_reachable(&self) -> bool {
        async { self.connect().await?.script("select").await }.await.is_ok()
    }
}

pub struct Connection {
    /// Gone once it has failed in a way that leaves it of no use.
    client: Option<Object>,
    in_transaction: bool,
    /// How long one statement may take.
    pub patience: Duration,
    pub(crate) vault: Arc<Vault>,
}

impl Connection {
    async fn timed<T>(
        &mut self,
        sql: &str,
        work: impl AsyncFnOnce(&Object) -> std::result::Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let client = self.client.as_ref().ok_or_else(|| Error::Unavailable("the connection was lost".into()))?;
        let outcome = match tokio::time::timeout(self.patience, work(client).instrument(span(sql))).await {
            Ok(outcome) => outcome.map_err(Error::from),
            Err(_) => Err(Error::Unavailable("a query timed out".into())),
        };
        if let Err(Error::Unavailable(_)) = outcome {
            drop(self.client.take().map(Object::take));
        }
        outcome
    }

    pub(crate) async fn script(&mut self, sql: &str) -> Result<()> {
        self.timed(sql, async |client| client.batch_execute(sql).await).await
    }

    pub(crate) async fn rows(&mut self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.timed(sql, async |client| client.query(&client.prepare_cached(sql).await?, parameters).await).await
    }

    pub(crate) async fn all<T>(
        &mut self,
        sql: &str,
        parameters: Parameters<'_>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(sql, parameters).await?.iter().map(read).collect()
    }

    pub(crate) async fn optional<T>(
        &mut self,
        sql: &str,
        parameters: Parameters<'_>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.rows(sql, parameters).await?.first().map(read).transpose()
    }

    pub(crate) async fn one<T>(
        &mut self,
        sql: &str,
        parameters: Parameters<'_>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<T> {
        self.optional(sql, parameters, read).await?.ok_or_else(|| Error::Failed(format!("no row came of: {sql}")))
    }

    /// Returns whether any row was affected.
    pub(crate) async fn execute(&mut self, sql: &str, parameters: Parameters<'_>) -> Result<bool> {
        Ok(self.timed(sql, async |client| client.execute(&client.prepare_cached(sql).await?, parameters).await).await?
            > 0)
    }

    pub async fn commit(mut self) -> Result<()> {
        self.script("commit").await?;
        self.in_transaction = false;
        Ok(())
    }
}

/// Only within a trace, so that background work starts none. Values are parameters, and so never in it.
fn span(sql: &str) -> Span {
    if Span::current().is_none() {
        return Span::none();
    }
    tracing::debug_span!("postgres", otel.kind = "client", db.system.name = "postgresql", db.query.text = sql)
}

/// The first column of a row.
pub(crate) fn first<T: for<'a> tokio_postgres::types::FromSql<'a>>(row: &Row) -> Result<T> {
    Ok(row.try_get(0)?)
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(client) = self.client.take().filter(|_| self.in_transaction) else { return };
        let mut unsettled = Unsettled(Some(client));
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { unsettled.roll_back().await });
        }
    }
}

/// A connection in an abandoned transaction. It returns to the pool only once that is rolled back.
struct Unsettled(Option<Object>);

impl Unsettled {
    async fn roll_back(&mut self) {
        if let Some(client) = &self.0
            && let Ok(Ok(())) = tokio::time::timeout(QUERY_TIMEOUT, client.batch_execute("rollback")).await
        {
            self.0 = None;
        }
    }
}

impl Drop for Unsettled {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}
