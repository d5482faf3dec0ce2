//! The content of live documents: an attributed log of every change, and a snapshot to load from.

use std::sync::Arc;

use bytes::Bytes;
use plenum_protocol::ids::{DocumentKey, Incarnation, RunId};
use tokio_postgres::Row;

use crate::{Connection, Error, Result, database::first};

#[derive(Clone, Debug)]
pub struct LogRow {
    pub document: Arc<DocumentKey>,
    /// Counts up within the document. There may be gaps.
    pub sequence: i64,
    pub author: Arc<str>,
    pub run: Option<RunId>,
    pub relayed: bool,
    /// One or more updates, each after its length.
    pub updates: Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// It holds every log row up to this one.
    pub sequence: i64,
    pub state: Bytes,
    pub waiting: Bytes,
    pub owners: Bytes,
}

/// A log row that the snapshot does not hold.
#[derive(Debug)]
pub struct TailRow {
    pub sequence: i64,
    pub author: String,
    pub updates: Bytes,
}

#[derive(Debug, Default)]
pub struct Stored {
    pub snapshot: Option<Snapshot>,
    pub tail: Vec<TailRow>,
}

impl Stored {
    pub fn bytes(&self) -> usize {
        let snapshot = self.snapshot.iter().map(|snapshot| snapshot.state.len() + snapshot.waiting.len());
        snapshot.chain(self.tail.iter().map(|row| row.updates.len())).sum()
    }
}

macro_rules! append {
    ($on_conflict:literal) => {
        concat!(
            "with fence as (select from nodes where incarnation = $1 for key share),
            written as (
                insert into document_log (workspace, document, sequence, author, run, relayed, updates)
                select * from unnest($2::text[], $3::text[], $4::bigint[], $5::text[], $6::uuid[], $7::boolean[], $8::bytea[])
                where exists (select from fence) ",
            $on_conflict,
            ") select exists (select from fence)"
        )
    };
}

fn bytes(row: &Row, column: &str) -> Result<Bytes> {
    Ok(row.try_get::<_, Vec<u8>>(column)?.into())
}

impl Connection {
    /// Appends in one statement, behind the fence. With `again`, these rows may be there already from
    /// an attempt whose outcome is unknown.
    pub async fn append(&mut self, node: Incarnation, rows: &[LogRow], again: bool) -> Result<()> {
        fn column<'a, T>(rows: &'a [LogRow], field: impl Fn(&'a LogRow) -> T) -> Vec<T> {
            rows.iter().map(field).collect()
        }
        let (workspaces, names) = (column(rows, |row| &row.document.workspace), column(rows, |row| &row.document.name));
        let (sequences, authors) = (column(rows, |row| row.sequence), column(rows, |row| &*row.author));
        let (runs, relayed, updates) =
            (column(rows, |row| row.run), column(rows, |row| row.relayed), column(rows, |row| &row.updates[..]));
        let sql = if again { append!("on conflict do nothing") } else { append!("") };
        let held = self
            .one(sql, &[&node, &workspaces, &names, &sequences, &authors, &runs, &relayed, &updates], first)
            .await?;
        if held { Ok(()) } else { Err(Error::Fenced) }
    }

    /// One statement, so that it sees a snapshot and its tail as of one moment.
    pub async fn load(&mut self, document: &DocumentKey) -> Result<Stored> {
        let sql = "with snapshot as (select * from document_snapshots where workspace = $1 and document = $2)
            select sequence, null as author, state as updates, waiting, owners from snapshot
            union all
            select sequence, author, updates, null, null from document_log
            where workspace = $1 and document = $2 and sequence > coalesce((select sequence from snapshot), 0)";
        let mut stored = Stored::default();
        for row in self.rows(sql, &[&document.workspace, &document.name]).await? {
            let (sequence, updates) = (row.try_get("sequence")?, bytes(&row, "updates")?);
            if let Some(author) = row.try_get("author")? {
                stored.tail.push(TailRow { sequence, author, updates });
            } else {
                let (waiting, owners) = (bytes(&row, "waiting")?, bytes(&row, "owners")?);
                stored.snapshot = Some(Snapshot { sequence, state: updates, waiting, owners });
            }
        }
        stored.tail.sort_unstable_by_key(|row| row.sequence);
        Ok(stored)
    }

    /// Stores a snapshot, and merges the log rows that it newly covers, which are those after
    /// `previous`. Rows merge if they have one author and fall in one minute, and never across a run's row.
    pub async fn store_snapshot(&mut self, document: &DocumentKey, snapshot: &Snapshot, previous: i64) -> Result<()> {
        let (DocumentKey { workspace, name }, Snapshot { sequence, state, waiting, owners }) = (document, snapshot);
        let store = "insert into document_snapshots as old values ($1, $2, $3, $4, $5, $6)
            on conflict (workspace, document) do update set sequence = $3, state = $4, waiting = $5, owners = $6
            where old.sequence < $3";
        if !self.execute(store, &[workspace, name, sequence, &&state[..], &&waiting[..], &&owners[..]]).await? {
            return Ok(());
        }
        let merge = "with covered as (
                select *, count(run) over (order by sequence) as runs_before from document_log
                where workspace = $1 and document = $2 and sequence > $3 and sequence <= $4
            ), merged as (
                select max(sequence) as last, array_agg(sequence) as parts, string_agg(updates, '' order by sequence) as updates
                from covered where run is null and octet_length(updates) < 8192
                group by author, relayed, runs_before, date_trunc('minute', created_at) having count(*) > 1
            ), dropped as (
                delete from document_log where workspace = $1 and document = $2
                and sequence = any (array(select part from merged, unnest(parts) part where part <> last))
            )
            update document_log log set updates = merged.updates from merged
            where workspace = $1 and document = $2 and sequence = merged.last and sequence > $3";
        self.execute(merge, &[workspace, name, &previous, sequence]).await.map(drop)
    }
}
