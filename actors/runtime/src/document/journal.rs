//! A document's place in the log: what has been appended, what has committed, what waits for that,
//! and when a snapshot is worth its cost.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use plenum_persistence::log::{LogRow, Stored};
use plenum_protocol::ids::{DocumentKey, RunId};

use super::log::{Log, Waiter};

/// What loading one row costs, beside its bytes.
const ROW_WEIGHT: usize = 64;
/// A snapshot of a document that is still being changed waits for this long a tail, or one as large as the document.
const BUSY_TAIL: usize = 256 * 1024;
/// After a pause, it waits only for this long a tail, or a quarter of the document.
const QUIET_TAIL: usize = 4 * 1024;
const PAUSE: Duration = Duration::from_secs(2);

pub struct Journal<Then> {
    pub document: Arc<DocumentKey>,
    log: Arc<Log>,
    waiter: Arc<dyn Waiter>,
    /// The last sequence number given out.
    pub sequence: i64,
    /// The last row given to the log writer, and the last that it has committed.
    appended: i64,
    committed: i64,
    waiting: VecDeque<(i64, Then)>,
    pub snapshot: Snapshots,
}

#[derive(Default)]
pub struct Snapshots {
    /// The row that the stored snapshot reaches to.
    pub sequence: i64,
    pub in_progress: bool,
    /// The weight of the rows since then, and of the document then.
    tail: usize,
    base: usize,
    last_change: Option<Instant>,
}

impl Snapshots {
    /// Snapshots then cost a bounded share of the writing, and a load a bounded multiple of the document.
    pub fn is_due(&self) -> bool {
        let is_quiet = || self.last_change.is_none_or(|last| last.elapsed() >= PAUSE);
        !self.in_progress && (self.tail > BUSY_TAIL.max(self.base) || (self.is_pending() && is_quiet()))
    }

    /// Whether one will be due after a pause.
    pub fn is_pending(&self) -> bool {
        self.tail > QUIET_TAIL.max(self.base / 4)
    }

    pub fn begin(&mut self, bytes: usize) {
        (self.in_progress, self.tail, self.base) = (true, 0, bytes);
    }
}

impl<Then> Journal<Then> {
    pub fn new(document: Arc<DocumentKey>, log: Arc<Log>, waiter: Arc<dyn Waiter>) -> Self {
        let (waiting, snapshot) = Default::default();
        Self { document, log, waiter, sequence: 0, appended: 0, committed: 0, waiting, snapshot }
    }

    pub fn resume(&mut self, stored: &Stored) {
        let mut weights = stored.tail.iter().map(|row| row.updates.len() + ROW_WEIGHT);
        // A first row that stands alone, such as an import, loads as fast as a snapshot of it would.
        let base = stored.snapshot.as_ref().map(|snapshot| snapshot.state.len());
        let base = base.or_else(|| if stored.tail.len() == 1 { weights.next() } else { None }).unwrap_or(0);
        let sequence = stored.snapshot.as_ref().map_or(0, |snapshot| snapshot.sequence);
        self.snapshot = Snapshots { sequence, tail: weights.sum(), base, ..Snapshots::default() };
        self.sequence = stored.tail.last().map_or(sequence, |row| row.sequence);
    }

    /// The next row, for the caller to commit.
    pub fn row(&mut self, author: Arc<str>, run: Option<RunId>, relayed: bool, updates: Bytes) -> LogRow {
        self.sequence += 1;
        self.snapshot.tail += updates.len() + ROW_WEIGHT;
        self.snapshot.last_change = Some(Instant::now());
        LogRow { document: self.document.clone(), sequence: self.sequence, author, run, relayed, updates }
    }

    pub fn append(&mut self, author: Arc<str>, relayed: bool, updates: Bytes) {
        let row = self.row(author, None, relayed, updates);
        self.appended = row.sequence;
        self.log.append(row, self.waiter.clone());
    }

    /// Holds `then` until all that has been appended so far is committed.
    pub fn after_commit(&mut self, then: Then) {
        self.waiting.push_back((self.appended, then));
    }

    pub fn committed(&mut self, sequence: i64) {
        self.committed = sequence;
    }

    /// The next thing that need wait no longer.
    pub fn next_ready(&mut self) -> Option<Then> {
        self.waiting.pop_front_if(|(sequence, _)| *sequence <= self.committed).map(|(_, then)| then)
    }

    pub fn is_settled(&self) -> bool {
        self.waiting.is_empty() && !self.snapshot.in_progress
    }
}
