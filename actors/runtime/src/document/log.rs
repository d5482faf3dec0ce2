//! The node's one log writer, which commits for all its documents together.
//!
//! Rows commit in the order that they were given. While Postgres is away they wait here, and what
//! bounds them is that each document keeps its letters' postage until they commit.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use plenum_persistence::{Connection, Database, Error, log::LogRow};
use plenum_protocol::ids::Incarnation;
use tokio::{
    sync::{Notify, Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

use crate::{metrics, persistently};

/// A commit costs as much as some fifty rows, so a busy node commits only this often.
const PERIOD: Duration = Duration::from_millis(80);
/// When it is all one document's, whose senders may be waiting for room in its mailbox.
const SHORT_PERIOD: Duration = Duration::from_millis(25);
const BATCH_BYTES: usize = 8 << 20;

/// Whoever waits for a document's rows.
pub trait Waiter: Send + Sync {
    /// Who its rows are written as.
    fn node(&self) -> Incarnation;
    /// Every row up to this one is committed, or this one never will be.
    fn settled(&self, outcome: Result<i64, Error>);
}

type Entry = (LogRow, Arc<dyn Waiter>);

pub struct Log {
    queue: Mutex<Queue>,
    arrived: Notify,
    hurried: Notify,
    snapshots: Semaphore,
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<Entry>,
    /// Whether the writer is awake, and so will come back for more.
    attended: bool,
}

impl Log {
    pub fn start(database: Database) -> Arc<Self> {
        let log = Arc::new(Self {
            queue: Mutex::default(),
            arrived: Notify::new(),
            hurried: Notify::new(),
            snapshots: Semaphore::new(2),
        });
        actix::spawn(Writer { log: log.clone(), database, connection: None, failing: false }.run());
        log
    }

    pub fn append(&self, row: LogRow, waiter: Arc<dyn Waiter>) {
        let mut queue = self.queue.lock();
        queue.entries.push_back((row, waiter));
        if !std::mem::replace(&mut queue.attended, true) {
            self.arrived.notify_one();
        }
    }

    /// Has what is waiting commit now, because an operation waits for it.
    pub fn hurry(&self) {
        self.hurried.notify_waiters();
    }

    pub async fn snapshot_turn(&self) -> Option<SemaphorePermit<'_>> {
        self.snapshots.acquire().await.ok()
    }

    fn take_batch(&self) -> (Vec<LogRow>, Vec<Arc<dyn Waiter>>) {
        let mut queue = self.queue.lock();
        let (mut bytes, node) = (0, queue.entries.front().map(|(_, waiter)| waiter.node()));
        let fits = |(row, waiter): &&Entry| {
            bytes += row.updates.len();
            bytes <= BATCH_BYTES && Some(waiter.node()) == node
        };
        let count = queue.entries.iter().take_while(fits).count().max(1).min(queue.entries.len());
        queue.entries.drain(..count).unzip()
    }
}

struct Writer {
    log: Arc<Log>,
    database: Database,
    /// Kept, so that a busy API cannot keep keystrokes from the database.
    connection: Option<Connection>,
    failing: bool,
}

impl Writer {
    async fn run(mut self) {
        let mut next = Instant::now();
        // The last row, if it was the only one of its commit and nothing came meanwhile.
        let mut alone: Option<LogRow> = None;
        loop {
            let was_idle = {
                let mut queue = self.log.queue.lock();
                queue.attended = !queue.entries.is_empty();
                !queue.attended
            };
            if was_idle {
                self.log.arrived.notified().await;
            }
            // Waiting gathers nothing from a lone writer who sends an edit only when the last is acknowledged.
            let is_lone = was_idle && alone.take().is_some_and(|last| self.is_only_writer(&last));
            if !is_lone && next > Instant::now() {
                let _ = timeout_at(next, self.log.hurried.notified()).await;
            }
            let began = Instant::now();
            let (mut rows, waiters) = self.log.take_batch();
            let is_full = !self.log.queue.lock().entries.is_empty();
            let period = if rows.iter().all(|row| row.document == rows[0].document) { SHORT_PERIOD } else { PERIOD };
            next = if is_full { began } else { began + period };
            self.commit(&rows, &waiters).await;
            alone = rows.pop().filter(|_| rows.is_empty()).map(|row| LogRow { updates: Default::default(), ..row });
        }
    }

    fn is_only_writer(&self, last: &LogRow) -> bool {
        let entries = &self.log.queue.lock().entries;
        entries.len() == 1 && entries[0].0.document == last.document && entries[0].0.author == last.author
    }

    async fn commit(&mut self, rows: &[LogRow], waiters: &[Arc<dyn Waiter>]) {
        let Some(node) = waiters.first().map(|waiter| waiter.node()) else { return };
        let mut uncertain = false;
        match self.write(node, rows, &mut uncertain).await {
            // One bad row must fail only its own document.
            Err(Error::Failed(_) | Error::Duplicate(_)) if rows.len() > 1 => {
                for (row, waiter) in rows.iter().zip(waiters) {
                    waiter.settled(
                        self.write(node, std::slice::from_ref(row), &mut uncertain.clone())
                            .await
                            .map(|()| row.sequence),
                    );
                }
            }
            outcome => {
                for (index, (row, waiter)) in rows.iter().zip(waiters).enumerate() {
                    if waiters.get(index + 1).is_none_or(|next| !Arc::ptr_eq(waiter, next)) {
                        waiter.settled(outcome.clone().map(|()| row.sequence));
                    }
                }
            }
        }
    }

    /// `uncertain` is whether an earlier attempt may have written these rows.
    async fn write(&mut self, node: Incarnation, rows: &[LogRow], uncertain: &mut bool) -> Result<(), Error> {
        persistently(async |again| {
            *uncertain |= again;
            let outcome = self.attempt(node, rows, *uncertain).await;
            match (&outcome, self.failing) {
                (Err(error @ Error::Unavailable(_)), false) => tracing::warn!("edits are waiting, because {error}"),
                (Ok(()), true) => tracing::info!("edits are being committed again"),
                _ => {}
            }
            self.failing = matches!(outcome, Err(Error::Unavailable(_)));
            outcome
        })
        .await
    }

    async fn attempt(&mut self, node: Incarnation, rows: &[LogRow], again: bool) -> Result<(), Error> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.database.connect().await?,
        };
        let began = Instant::now();
        connection.append(node, rows, again).await?;
        metrics::COMMIT_TIME.observe(began.elapsed().as_secs_f64());
        metrics::ROWS.inc_by(rows.len() as u64);
        self.connection = Some(connection);
        Ok(())
    }
}
