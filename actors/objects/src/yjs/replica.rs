//! A document's state, and the updates that bring a client level with it.
//!
//! Invariant: each client's blocks run from clock 0 with no gap, and everything that a block or a
//! deletion refers to is present. What is not yet like that waits, and is shown to nobody.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    mem::take,
};

use bytes::Bytes;
use plenum_protocol::{
    limits::DOCUMENT_BYTES,
    sync::lib0::{Reader, Write},
};

use super::{
    Refusal,
    admit::Waiting,
    block::Id,
    ranges::Ranges,
    update::{Update, blocks, write_deletions, write_run_head},
};

// What the parts of the index count for against the limits: about the memory that each takes.
pub const STRAND_WEIGHT: usize = 200;
pub const RANGE_WEIGHT: usize = 16;

#[derive(Debug, Default)]
pub struct Replica {
    pub(super) strands: BTreeMap<u64, Strand>,
    pub(super) containers: Vec<Container>,
    pub(super) roots: HashMap<Box<str>, u32>,
    pub(super) weight: usize,
    pub(super) waiting: BTreeSet<Waiting>,
    pub(super) waiting_weight: usize,
    /// Where each strand that has grown stood at the last [`Self::take_fresh`].
    pub(super) fresh: BTreeMap<u64, Mark>,
    pub(super) fresh_deletions: BTreeMap<u64, Ranges>,
}

/// All that one client has written.
#[derive(Debug, Default)]
pub(super) struct Strand {
    pub encoded: Vec<u8>,
    pub blocks: usize,
    pub end: u32,
    /// From each of these clocks on, where the blocks lie. `None` for those that were collected.
    pub places: Vec<(u32, Option<Place>)>,
    /// The clocks that hold a shared type, each with its index among the containers.
    pub types: Vec<(u32, u32)>,
    pub deleted: Ranges,
}

/// A root or a nested shared type.
#[derive(Debug)]
pub(super) struct Container {
    /// The block that holds it, and the container that this lies in, which comes earlier in the list.
    pub within: Option<(Id, u32)>,
    pub depth: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub container: u32,
    /// In the container's map, not its list.
    pub keyed: bool,
}

/// A strand's lengths at one moment. It only grows until it is compacted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    pub bytes: usize,
    pub blocks: usize,
    pub end: u32,
}

impl Strand {
    pub fn mark(&self) -> Mark {
        Mark { bytes: self.encoded.len(), blocks: self.blocks, end: self.end }
    }

    pub fn place_of(&self, clock: u32) -> Option<Place> {
        let after = self.places.partition_point(|(start, _)| *start <= clock);
        self.places.get(after.checked_sub(1)?)?.1
    }

    fn write_from_mark(&self, client: u64, mark: Mark, out: &mut Vec<u8>) {
        write_run_head(out, Id { client, clock: mark.end }, self.blocks - mark.blocks);
        out.extend_from_slice(&self.encoded[mark.bytes..]);
    }

    fn write_from_clock(&self, client: u64, clock: u32, out: &mut Vec<u8>) {
        let mut all = blocks(Id { client, clock: 0 }, &self.encoded).enumerate();
        if let Some((skipped, (first, rest))) = all.find(|(_, (block, _))| block.end() > clock) {
            write_run_head(out, Id { client, clock }, self.blocks - skipped);
            first.from(clock).write(out);
            out.extend_from_slice(rest);
        }
    }
}

impl Replica {
    /// Roughly the memory that it takes, and never less than its encoded size.
    pub fn weight(&self) -> usize {
        self.weight + self.waiting_weight
    }

    /// Whether blocks that encode to `bytes` would fit. The index of a tree weighs about as much as its blocks.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.weight + 2 * bytes <= DOCUMENT_BYTES
    }

    pub(super) fn end_of(&self, client: u64) -> u32 {
        self.strands.get(&client).map_or(0, |strand| strand.end)
    }

    /// How much of what `client` wrote has been deleted.
    pub fn deleted_of(&self, client: u64) -> usize {
        self.strands.get(&client).map_or(0, |strand| strand.deleted.iter().map(|range| range.len()).sum())
    }

    pub fn state_vector(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.number(self.strands.len() as u64);
        for (client, strand) in self.strands.iter().rev() {
            out.number(*client).number(strand.end.into());
        }
        out
    }

    /// The whole document as one update.
    pub fn whole(&self) -> Vec<u8> {
        self.write_from(&HashMap::new())
    }

    /// What a client with this state vector lacks. As in Yjs, it carries every deletion.
    pub fn missing_from(&self, state_vector: &[u8]) -> Result<Vec<u8>, Refusal> {
        let mut reader = Reader(state_vector);
        let mut known = HashMap::new();
        for _ in 0..reader.count()? {
            let Id { client, clock } = Id::read(&mut reader)?;
            if self.strands.contains_key(&client) {
                known.insert(client, clock);
            }
        }
        Ok(self.write_from(&known))
    }

    fn write_from(&self, known: &HashMap<u64, u32>) -> Vec<u8> {
        let from = |client: &u64| known.get(client).copied().unwrap_or(0);
        let behind = self.strands.iter().rev().filter(|(client, strand)| from(client) < strand.end);
        let mut out = Vec::new();
        out.number(behind.clone().count() as u64);
        for (client, strand) in behind {
            strand.write_from_clock(*client, from(client), &mut out);
        }
        self.write_delete_set(&mut out);
        out
    }

    pub(super) fn write_delete_set(&self, out: &mut Vec<u8>) {
        let with_deletions = self.strands.iter().rev().filter(|(_, strand)| strand.deleted.len() > 0);
        out.number(with_deletions.clone().count() as u64);
        for (client, strand) in with_deletions {
            write_deletions(out, *client, strand.deleted.iter());
        }
    }

    /// All that has become visible since the last call, as one update.
    pub fn take_fresh(&mut self) -> Option<Vec<u8>> {
        if self.fresh.is_empty() && self.fresh_deletions.is_empty() {
            return None;
        }
        let mut out = Vec::with_capacity(64);
        out.number(self.fresh.len() as u64);
        for (client, mark) in take(&mut self.fresh).into_iter().rev() {
            self.strands[&client].write_from_mark(client, mark, &mut out);
        }
        out.number(self.fresh_deletions.len() as u64);
        for (client, ranges) in take(&mut self.fresh_deletions) {
            write_deletions(&mut out, client, ranges.iter());
        }
        Some(out)
    }

    /// Forgets what [`Self::take_fresh`] would return.
    pub fn discard_fresh(&mut self) {
        self.fresh.clear();
        self.fresh_deletions.clear();
    }

    /// Whether `update` would change nothing.
    pub fn contains(&self, update: &Bytes) -> Result<bool, Refusal> {
        let Update { runs, deletions } = Update::check(update)?;
        let is_deleted =
            |(client, range): &(u64, _)| self.strands.get(client).is_some_and(|it| it.deleted.covers(range));
        Ok(runs.iter().all(|run| run.end <= self.end_of(run.start.client)) && deletions.iter().all(is_deleted))
    }

    /// The edits that wait for their predecessors, each as an update.
    pub fn waiting_updates(&self) -> impl Iterator<Item = Vec<u8>> + '_ {
        self.waiting.iter().map(Waiting::as_update)
    }
}
