//! A whole update: checked from end to end and cut into runs, or put together from runs.

use std::ops::Range;

use bytes::{Buf, Bytes};
use plenum_protocol::{
    limits::{DOCUMENT_BYTES, UPDATE_BYTES},
    sync::lib0::{Malformed, Reader, Write},
};

use super::{
    Refusal,
    block::{Block, Id, Kind, clock},
    replica::{RANGE_WEIGHT, STRAND_WEIGHT},
};

/// Checked blocks of one client, with no gap between their clocks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub start: Id,
    pub end: u32,
    pub blocks: usize,
    pub encoded: Bytes,
}

impl Run {
    /// Drops its first `blocks`, which take `bytes` and end at `clock`.
    pub fn advance(&mut self, blocks: usize, bytes: usize, clock: u32) {
        self.blocks -= blocks;
        self.encoded.advance(bytes);
        self.start.clock = clock;
    }
}

#[derive(Debug, Default)]
pub struct Update {
    pub runs: Vec<Run>,
    pub deletions: Vec<(u64, Range<u32>)>,
}

impl Update {
    pub fn check(bytes: &Bytes) -> Result<Self, Refusal> {
        if bytes.len() > UPDATE_BYTES {
            return Err(Refusal::UpdateTooLarge);
        }
        let mut reader = Reader(bytes);
        let mut update = Self::default();
        for _ in 0..reader.count()? {
            let blocks = reader.count()?;
            let mut next = Id::read(&mut reader)?;
            let (mut start, mut from, mut count) = (next, reader, 0);
            for left in (0..blocks).rev() {
                let before = reader;
                let block = Block::read(&mut reader, next)?;
                next.clock = block.end();
                let is_gap = block.kind == Kind::Skip;
                count += usize::from(!is_gap);
                if (is_gap || left == 0) && count > 0 {
                    let (to, end) = if is_gap { (before, block.id.clock) } else { (reader, next.clock) };
                    update.runs.push(Run { start, end, blocks: count, encoded: bytes.slice_ref(to.since(from)) });
                    update.check_weight()?;
                }
                if is_gap {
                    (start, from, count) = (next, reader, 0);
                }
            }
        }
        for _ in 0..reader.count()? {
            let client = reader.number()?;
            for _ in 0..reader.count()? {
                let start = reader.number()?;
                update.deletions.push((client, clock(start)?..clock(start + reader.number()?)?));
                update.check_weight()?;
            }
        }
        if reader.0.is_empty() { Ok(update) } else { Err(Malformed("bytes follow its end").into()) }
    }

    /// A few bytes can name a client or a range, so their number is bounded apart from the update's size.
    fn check_weight(&self) -> Result<(), Refusal> {
        let weight = self.runs.len() * STRAND_WEIGHT + self.deletions.len() * RANGE_WEIGHT;
        if weight > 2 * DOCUMENT_BYTES { Err(Refusal::DocumentTooLarge) } else { Ok(()) }
    }
}

/// The blocks in `encoded`, which has been checked.
pub fn blocks(mut next: Id, encoded: &[u8]) -> impl Iterator<Item = (Block<'_>, &[u8])> {
    let mut reader = Reader(encoded);
    std::iter::from_fn(move || {
        let block = Block::read(&mut reader, next).ok()?;
        next.clock = block.end();
        Some((block, reader.0))
    })
}

/// Writes the head of one client's part of an update.
pub fn write_run_head(out: &mut Vec<u8>, start: Id, blocks: usize) {
    out.number(blocks as u64).number(start.client).number(start.clock.into());
}

/// Writes one client's part of a delete set.
pub fn write_deletions(out: &mut Vec<u8>, client: u64, ranges: impl ExactSizeIterator<Item = Range<u32>>) {
    out.number(client).number(ranges.len() as u64);
    for range in ranges {
        out.number(range.start.into()).number(range.len() as u64);
    }
}
