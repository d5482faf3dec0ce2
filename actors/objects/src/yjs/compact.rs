//! Making a replica small: deleted content goes, and keys typed in a row become one block.
//!
//! Joining two blocks is safe when the second's origin is the end of the first and both have the
//! same right origin, because splitting the result gives back exactly those two.

use std::mem::take;

use bytes::Bytes;
use plenum_protocol::sync::lib0::Write;

use super::{
    Refusal, Replica,
    block::{Block, Id, Kind},
    replica::Strand,
    update::{blocks, write_run_head},
};

impl Replica {
    /// Compacts the replica, and returns its whole state as one update. What waits goes on waiting.
    /// Call [`Self::take_fresh`] first.
    pub fn compact(&mut self) -> Result<Bytes, Refusal> {
        let mut gone = Vec::with_capacity(self.containers.len());
        for container in &self.containers {
            gone.push(container.within.is_some_and(|(id, parent)| {
                gone[parent as usize] || self.strands[&id.client].deleted.covers(&(id.clock..id.clock + 1))
            }));
        }
        let mut state = Vec::new();
        state.number(self.strands.len() as u64);
        for (client, strand) in self.strands.iter().rev() {
            let (count, encoded) = compact_strand(*client, strand, &gone);
            write_run_head(&mut state, Id { client: *client, clock: 0 }, count);
            state.extend_from_slice(&encoded);
        }
        self.write_delete_set(&mut state);

        let state = Bytes::from(state);
        let mut compacted = Self::default();
        compacted.restore(&state)?;
        compacted.discard_fresh();
        compacted.shrink();
        *self = Self { waiting: take(&mut self.waiting), waiting_weight: self.waiting_weight, ..compacted };
        Ok(state)
    }

    /// Gives back the room that was kept for growth.
    pub fn shrink(&mut self) {
        self.containers.shrink_to_fit();
        for strand in self.strands.values_mut() {
            strand.encoded.shrink_to_fit();
            strand.places.shrink_to_fit();
            strand.types.shrink_to_fit();
        }
    }
}

fn compact_strand(client: u64, strand: &Strand, gone: &[bool]) -> (usize, Vec<u8>) {
    let mut joiner = Joiner::default();
    let mut deleted = strand.deleted.iter().peekable();
    for (mut block, _) in blocks(Id { client, clock: 0 }, &strand.encoded) {
        let Some(place) = strand.place_of(block.id.clock).filter(|place| !gone[place.container as usize]) else {
            joiner.push(Block::collected(block.id, block.length), false);
            continue;
        };
        loop {
            while deleted.next_if(|range| range.end <= block.id.clock).is_some() {}
            let (is_deleted, until) = match deleted.peek() {
                Some(range) if range.start <= block.id.clock => (true, range.end),
                Some(range) => (false, range.start),
                None => (false, u32::MAX),
            };
            let split = (until < block.end()).then(|| block.split(until));
            let piece = split.map_or(block, |(piece, _)| piece);
            joiner.push(if is_deleted { piece.into_deleted() } else { piece }, place.keyed);
            let Some((_, rest)) = split else { break };
            block = rest;
        }
    }
    joiner.flush();
    (joiner.count, joiner.encoded)
}

/// Writes blocks, holding each back until it is known whether the next one continues it.
#[derive(Default)]
struct Joiner<'a> {
    held: Option<Block<'a>>,
    content: Vec<u8>,
    count: usize,
    encoded: Vec<u8>,
}

impl<'a> Joiner<'a> {
    fn push(&mut self, block: Block<'a>, keyed: bool) {
        let continues = |held: &Block<'_>| {
            let follows = block.origin == Some(Id { clock: held.end() - 1, ..held.id }) && block.right == held.right;
            held.kind == block.kind
                && match block.kind {
                    Kind::Collected => true,
                    Kind::Deleted => follows,
                    Kind::Text | Kind::Values => follows && !keyed,
                    _ => false,
                }
        };
        match &mut self.held {
            Some(held) if continues(held) => held.length += block.length,
            _ => {
                self.flush();
                self.held = Some(block);
            }
        }
        block.content_parts().iter().for_each(|part| self.content.extend_from_slice(part));
    }

    fn flush(&mut self) {
        if let Some(held) = self.held.take() {
            held.write_with(&[&self.content], &mut self.encoded);
            self.content.clear();
            self.count += 1;
        }
    }
}
