//! Taking an update into a [`Replica`]: all of it, or none.
//!
//! A run of blocks is placed until one needs a block that is absent. The rest then waits under that
//! block's id, and is woken when it comes. This one mechanism orders the clients within an update
//! and holds back an update that overtook another, and it looks at each block a bounded number of times.

use std::{collections::BTreeSet, ops::Range};

use bytes::Bytes;
use plenum_protocol::{
    limits::{DOCUMENT_BYTES, NESTING, WAITING_BYTES},
    sync::lib0::{Malformed, Write},
};

use super::{
    Refusal, Replica,
    block::{Block, Id, Kind, Parent},
    replica::{Container, Mark, Place, RANGE_WEIGHT, STRAND_WEIGHT},
    update::{Run, Update, blocks, write_deletions, write_run_head},
};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Applied {
    /// False if the update held nothing new, and so need not be stored.
    pub changed: bool,
    /// The Yjs clients under whose ids it brought new content.
    pub clients: Vec<u64>,
    /// Whether edits that had been waiting for it went in too.
    pub released: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Waiting {
    needs: Id,
    edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    /// From the block that it needs up to this clock.
    Deletion(u32),
    Blocks(Run),
}

const WAITING_WEIGHT: usize = 2 * size_of::<Waiting>();

impl Waiting {
    fn weight(&self) -> usize {
        WAITING_WEIGHT + if let Edit::Blocks(run) = &self.edit { run.encoded.len() } else { 0 }
    }

    pub fn as_update(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match &self.edit {
            Edit::Blocks(run) => {
                write_run_head(out.number(1), run.start, run.blocks);
                out.extend_from_slice(&run.encoded);
                out.number(0);
            }
            Edit::Deletion(end) => {
                write_deletions(out.number(0).number(1), self.needs.client, std::iter::once(self.needs.clock..*end));
            }
        }
        out
    }
}

/// Takes out one edit that waits for a block of `client` below `end`.
fn wake(waiting: &mut BTreeSet<Waiting>, client: u64, end: u32) -> Option<Waiting> {
    let bound = |clock| Waiting { needs: Id { client, clock }, edit: Edit::Deletion(0) };
    let woken = waiting.range(bound(0)..bound(end)).next()?.clone();
    waiting.take(&woken)
}

/// Blocks placed so far, which can still be taken back.
#[derive(Default)]
struct Attempt {
    /// The heaviest that the replica may become.
    limit: usize,
    marks: Vec<(u64, Mark)>,
    /// Blocks that came without their content, and so count as deleted.
    hollow: Vec<(u64, Range<u32>)>,
}

impl Replica {
    /// Takes an update from outside.
    pub fn apply(&mut self, update: &Bytes) -> Result<Applied, Refusal> {
        self.admit(Update::check(update)?, DOCUMENT_BYTES, WAITING_BYTES)
    }

    /// Takes an update that is already stored, and so cannot be too large.
    pub fn restore(&mut self, update: &Bytes) -> Result<Applied, Refusal> {
        self.admit(Update::check(update)?, usize::MAX, usize::MAX)
    }

    fn admit(&mut self, update: Update, limit: usize, waiting_limit: usize) -> Result<Applied, Refusal> {
        let (containers, weight) = (self.containers.len(), self.weight);
        let mut attempt = Attempt { limit, ..Attempt::default() };
        let blocked = self.place_runs(update.runs, &mut attempt).and_then(|blocked| {
            self.check_room(&blocked, &update.deletions, limit, waiting_limit)?;
            Ok(blocked)
        });
        let blocked = blocked.inspect_err(|_| self.take_back(&attempt.marks, containers, weight))?;

        let mut clients: Vec<u64> = attempt.marks.iter().map(|(client, _)| *client).collect();
        let grown = clients.len();
        self.keep(attempt);
        for Waiting { needs, edit } in blocked {
            let Edit::Blocks(run) = edit else { continue };
            // A copy, so that a few waiting bytes do not keep a large message alive.
            let run = Run { encoded: Bytes::copy_from_slice(&run.encoded), ..run };
            let client = run.start.client;
            if self.park(Waiting { needs, edit: Edit::Blocks(run) }) {
                clients.push(client);
            }
        }
        let mut changed = !clients.is_empty();
        for (client, range) in update.deletions {
            changed |= self.delete(client, range);
        }
        let released = !self.waiting.is_empty() && self.release(clients[..grown].to_vec());
        clients.sort_unstable();
        clients.dedup();
        Ok(Applied { changed, clients, released })
    }

    /// Places what it can of one update's runs, and returns the rest.
    fn place_runs(&mut self, mut runs: Vec<Run>, attempt: &mut Attempt) -> Result<BTreeSet<Waiting>, Refusal> {
        let mut blocked = BTreeSet::new();
        while let Some(run) = runs.pop() {
            let client = run.start.client;
            blocked.extend(self.place_run(run, attempt)?);
            while !blocked.is_empty()
                && let Some(Waiting { edit: Edit::Blocks(run), .. }) = wake(&mut blocked, client, self.end_of(client))
            {
                runs.push(run);
            }
        }
        Ok(blocked)
    }

    fn check_room(
        &self,
        blocked: &BTreeSet<Waiting>,
        deletions: &[(u64, Range<u32>)],
        limit: usize,
        waiting_limit: usize,
    ) -> Result<(), Refusal> {
        let early = deletions.iter().filter(|(client, range)| range.end > self.end_of(*client)).count();
        let waiting = blocked.iter().map(Waiting::weight).sum::<usize>() + early * WAITING_WEIGHT;
        if waiting > 0 && self.waiting_weight + waiting > waiting_limit {
            return Err(Refusal::TooMuchWaiting);
        }
        // Deleting must work in a full document, and so must sending every old deletion again.
        if self.weight + deletions.len() * RANGE_WEIGHT > limit.saturating_mul(3) {
            return Err(Refusal::DocumentTooLarge);
        }
        Ok(())
    }

    /// Places what waited for the clients that have `grown`. Nobody is left to refuse, so from the
    /// first block that breaks a rule, a run is dropped. Returns whether anything was woken.
    fn release(&mut self, mut grown: Vec<u64>) -> bool {
        let mut released = false;
        while let Some(&client) = grown.last() {
            let end = self.end_of(client);
            let Some(woken) = wake(&mut self.waiting, client, end) else {
                grown.pop();
                continue;
            };
            (self.waiting_weight, released) = (self.waiting_weight - woken.weight(), true);
            match woken.edit {
                Edit::Deletion(end) => drop(self.delete(client, woken.needs.clock..end)),
                Edit::Blocks(run) => {
                    grown.push(run.start.client);
                    let mut attempt = Attempt { limit: usize::MAX, ..Attempt::default() };
                    if let Ok(Some(rest)) = self.place_run(run, &mut attempt) {
                        self.park(rest);
                    }
                    self.keep(attempt);
                }
            }
        }
        released
    }

    fn place_run(&mut self, mut run: Run, attempt: &mut Attempt) -> Result<Option<Waiting>, Refusal> {
        let client = run.start.client;
        let mark = self.strands.get(&client).map(|strand| strand.mark()).unwrap_or_default();
        if run.end <= mark.end {
            return Ok(None);
        } else if run.start.clock > mark.end {
            return Ok(Some(Waiting { needs: Id { client, clock: run.start.clock - 1 }, edit: Edit::Blocks(run) }));
        }
        let encoded = run.encoded.clone();
        let (mut unread, mut marked) = (encoded.len(), false);
        for (index, (whole, rest)) in blocks(run.start, &encoded).enumerate() {
            if whole.end() > mark.end {
                let block = whole.from(mark.end);
                if let Some(needs) = block.needs().find(|id| id.client != client && id.clock >= self.end_of(id.client))
                {
                    run.advance(index, encoded.len() - unread, whole.id.clock);
                    return Ok(Some(Waiting { needs, edit: Edit::Blocks(run) }));
                }
                let place = self.locate(&block)?;
                if !std::mem::replace(&mut marked, true) {
                    attempt.marks.push((client, mark));
                }
                self.append(block, place, attempt)?;
            }
            unread = rest.len();
        }
        Ok(None)
    }

    /// Where a block lies, by the rules of Yjs. `None` if that is inside something that is gone.
    fn locate(&mut self, block: &Block<'_>) -> Result<Option<Place>, Refusal> {
        let keyed = block.key.is_some();
        let place_of = |id: Id| self.strands.get(&id.client)?.place_of(id.clock);
        let place = match (block.parent, block.origin.map(place_of), block.right.map(place_of)) {
            (Parent::Root(name), ..) => Some(Place { container: self.root(name), keyed }),
            (Parent::Type(id), ..) => self.strands.get(&id.client).and_then(|strand| {
                let index = strand.types.binary_search_by_key(&id.clock, |(clock, _)| *clock).ok()?;
                Some(Place { container: strand.types[index].1, keyed })
            }),
            (_, Some(None), _) | (_, _, Some(None)) | (_, None, None) => None,
            (_, left, Some(Some(right))) if right.keyed || left.is_some_and(|left| left != Some(right)) => {
                return Err(Malformed("a block's neighbours are not in one list").into());
            }
            (_, Some(place), _) | (_, _, Some(place)) => place,
        };
        let depth = place.map_or(0, |place| self.containers[place.container as usize].depth);
        if block.kind == Kind::Type && usize::from(depth) >= NESTING { Err(Refusal::TooDeep) } else { Ok(place) }
    }

    fn root(&mut self, name: &str) -> u32 {
        if let Some(container) = self.roots.get(name) {
            return *container;
        }
        let container = self.containers.len() as u32;
        self.containers.push(Container { within: None, depth: 0 });
        self.roots.insert(name.into(), container);
        self.weight += STRAND_WEIGHT / 2 + name.len();
        container
    }

    fn append(&mut self, block: Block<'_>, place: Option<Place>, attempt: &mut Attempt) -> Result<(), Refusal> {
        let Id { client, clock } = block.id;
        let block = if place.is_some() { block } else { Block::collected(block.id, block.length) };
        let strand = self.strands.entry(client).or_default();
        let before = strand.encoded.len();
        block.write(&mut strand.encoded);
        self.weight += strand.encoded.len() - before + if before == 0 { STRAND_WEIGHT } else { 0 };
        (strand.blocks, strand.end) = (strand.blocks + 1, block.end());
        if strand.places.last().is_none_or(|(_, last)| *last != place) {
            strand.places.push((clock, place));
            self.weight += size_of::<(u32, Option<Place>)>();
        }
        match (block.kind, place) {
            (Kind::Collected | Kind::Deleted, _) => match attempt.hollow.last_mut() {
                Some((last, range)) if *last == client && range.end == clock => range.end = block.end(),
                _ => attempt.hollow.push((client, clock..block.end())),
            },
            (Kind::Type, Some(Place { container, .. })) => {
                strand.types.push((clock, self.containers.len() as u32));
                let depth = self.containers[container as usize].depth + 1;
                self.containers.push(Container { within: Some((block.id, container)), depth });
                self.weight += size_of::<Container>();
            }
            _ => {}
        }
        let weight = self.weight + attempt.hollow.len() * RANGE_WEIGHT;
        if weight > attempt.limit { Err(Refusal::DocumentTooLarge) } else { Ok(()) }
    }

    fn keep(&mut self, attempt: Attempt) {
        for (client, mark) in attempt.marks {
            self.fresh.entry(client).or_insert(mark);
        }
        for (client, range) in attempt.hollow {
            self.delete(client, range);
        }
    }

    fn take_back(&mut self, marks: &[(u64, Mark)], containers: usize, weight: usize) {
        for (client, mark) in marks.iter().rev() {
            if mark.end == 0 {
                self.strands.remove(client);
            } else if let Some(strand) = self.strands.get_mut(client) {
                strand.encoded.truncate(mark.bytes);
                strand.places.truncate(strand.places.partition_point(|(clock, _)| *clock < mark.end));
                strand.types.truncate(strand.types.partition_point(|(clock, _)| *clock < mark.end));
                (strand.blocks, strand.end) = (mark.blocks, mark.end);
            }
        }
        self.containers.truncate(containers);
        self.roots.retain(|_, container| (*container as usize) < containers);
        self.weight = weight;
    }

    /// Deletes the part of `range` that is present, and has the rest wait. Returns whether either was new.
    pub(super) fn delete(&mut self, client: u64, range: Range<u32>) -> bool {
        let mut changed = false;
        let mut early = range.clone();
        if let Some(strand) = self.strands.get_mut(&client) {
            let (present, ranges) = (range.start..range.end.min(strand.end), strand.deleted.len());
            early.start = range.start.max(strand.end);
            changed = strand.deleted.insert(present.clone());
            if changed {
                self.weight = self.weight + strand.deleted.len() * RANGE_WEIGHT - ranges * RANGE_WEIGHT;
                self.fresh_deletions.entry(client).or_default().insert(present);
            }
        }
        let needs = Id { client, clock: early.start };
        changed | (!early.is_empty() && self.park(Waiting { needs, edit: Edit::Deletion(early.end) }))
    }

    /// Returns false if the very same edit already waits.
    fn park(&mut self, waiting: Waiting) -> bool {
        let weight = waiting.weight();
        let is_new = self.waiting.insert(waiting);
        self.waiting_weight += if is_new { weight } else { 0 };
        is_new
    }
}
