//! What is in a document: its replica, and who first used each Yjs client id. It does no I/O and
//! can be moved to another thread for work that is too long for the actor's.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use plenum_objects::yjs::{Refusal, Replica};
use plenum_persistence::log::{Snapshot, Stored};
use plenum_protocol::sync::{
    frame::Request,
    lib0::{Reader, Write},
};

use super::Identity;

#[derive(Default)]
pub struct Content {
    pub replica: Replica,
    owners: BTreeMap<u64, Arc<str>>,
    /// The whole document as one update, shared by everyone who joins before it next changes.
    whole: Option<Bytes>,
    /// Changes that have not been passed on yet, from before a compaction.
    unsent: Vec<Bytes>,
}

/// What came of one session's requests.
#[derive(Default)]
pub struct Outcome {
    /// The updates that held something new, framed for the log.
    pub updates: Vec<u8>,
    /// Whether any of that was under a client id that someone else used first.
    pub relayed: bool,
    /// Whether it let edits through that had been waiting, which the sender may not have.
    pub released: bool,
    pub accepted: usize,
    /// Updates from someone who may only read.
    pub declined: usize,
    /// Ends the session. Nothing after the refused request was looked at.
    pub refusal: Option<Refusal>,
    /// This side's state vector, and what the client lacks.
    pub answer: Option<(Bytes, Bytes)>,
}

impl Content {
    pub fn load(stored: &Stored) -> Result<Self, Refusal> {
        let mut content = Self::default();
        if let Some(Snapshot { state, waiting, owners, .. }) = &stored.snapshot {
            content.replica.restore(state)?;
            unframed(waiting).try_for_each(|update| content.replica.restore(&update?).map(drop))?;
            let mut owners = Reader(owners);
            while !owners.0.is_empty() {
                content.owners.insert(owners.number()?, owners.text()?.into());
            }
        }
        for row in &stored.tail {
            let author = row.author.as_str().into();
            unframed(&row.updates).try_for_each(|update| content.restore(&update?, &author))?;
        }
        content.replica.discard_fresh();
        content.replica.shrink();
        Ok(content)
    }

    /// Takes in an update that is already in the log.
    pub fn restore(&mut self, update: &Bytes, author: &Arc<str>) -> Result<(), Refusal> {
        let applied = self.replica.restore(update)?;
        self.record(&applied.clients, author);
        Ok(())
    }

    /// Returns whether any of `clients` is someone else's.
    fn record(&mut self, clients: &[u64], author: &Arc<str>) -> bool {
        self.whole = None;
        let foreign =
            clients.iter().filter(|client| self.owners.entry(**client).or_insert_with(|| author.clone()) != author);
        foreign.count() > 0
    }

    /// About how many bytes handling `request` goes through.
    pub fn cost_of(&self, request: &Request) -> usize {
        match request {
            Request::Step1(known) if known[..] == [0] && self.whole.is_some() => 0,
            Request::Step1(_) => self.replica.weight(),
            _ if self.replica.has_room_for(request.weight()) => request.weight(),
            _ => self.replica.weight() + request.weight(),
        }
    }

    pub fn handle(&mut self, from: &Identity, requests: &[Request]) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.refusal = self.handle_until_refused(from, requests, &mut outcome).err();
        outcome
    }

    fn handle_until_refused(
        &mut self,
        from: &Identity,
        requests: &[Request],
        outcome: &mut Outcome,
    ) -> Result<(), Refusal> {
        let mut known = None;
        for request in requests {
            match request {
                Request::Step2(update) | Request::Update(update) if from.writes => {
                    self.apply(update, &from.author, outcome)?;
                    outcome.accepted += 1;
                }
                // A reader's handshake is acknowledged if it brings nothing new.
                Request::Step2(update) if self.replica.contains(update)? => outcome.accepted += 1,
                Request::Step2(_) | Request::Update(_) => outcome.declined += 1,
                // One answer serves them all: a provider sets its count of unsaved edits to 1 for each, and does not add.
                Request::Step1(state_vector) => known = Some(state_vector),
                Request::Awareness(_) | Request::QueryAwareness => {}
            }
        }
        if let Some(known) = known {
            outcome.answer = Some((self.replica.state_vector().into(), self.missing_from(known)?));
        }
        Ok(())
    }

    fn apply(&mut self, update: &Bytes, author: &Arc<str>, outcome: &mut Outcome) -> Result<(), Refusal> {
        let applied = match self.replica.apply(update) {
            // Deleted content counts until it is compacted away.
            Err(Refusal::DocumentTooLarge) => self.compact().and_then(|_| self.replica.apply(update)),
            applied => applied,
        }?;
        if applied.changed {
            outcome.relayed |= self.record(&applied.clients, author);
            outcome.released |= applied.released;
            outcome.updates.bytes(update);
        }
        Ok(())
    }

    pub fn missing_from(&mut self, state_vector: &[u8]) -> Result<Bytes, Refusal> {
        if state_vector != [0] {
            return Ok(self.replica.missing_from(state_vector)?.into());
        }
        let whole = self.whole.take().unwrap_or_else(|| self.replica.whole().into());
        self.whole = (whole.len() > 256 * 1024).then(|| whole.clone());
        Ok(whole)
    }

    pub fn forget_whole(&mut self) {
        self.whole = None;
    }

    /// The changes since the last call, as few updates as can be.
    pub fn take_fresh(&mut self) -> Vec<Bytes> {
        let mut fresh = std::mem::take(&mut self.unsent);
        fresh.extend(self.replica.take_fresh().map(Bytes::from));
        fresh
    }

    fn compact(&mut self) -> Result<Bytes, Refusal> {
        (self.unsent, self.whole) = (self.take_fresh(), None);
        self.replica.compact()
    }

    /// Compacts, and returns what to store as the state after log row `sequence`.
    pub fn snapshot(&mut self, sequence: i64) -> Result<Snapshot, Refusal> {
        let (state, mut waiting, mut owners) = (self.compact()?, Vec::new(), Vec::new());
        for update in self.replica.waiting_updates() {
            waiting.bytes(&update);
        }
        for (client, owner) in &self.owners {
            owners.number(*client).bytes(owner.as_bytes());
        }
        Ok(Snapshot { sequence, state, waiting: waiting.into(), owners: owners.into() })
    }
}

fn unframed(updates: &Bytes) -> impl Iterator<Item = Result<Bytes, Refusal>> {
    let mut reader = Reader(updates);
    std::iter::from_fn(move || (!reader.0.is_empty()).then(|| Ok(updates.slice_ref(reader.bytes()?))))
}
