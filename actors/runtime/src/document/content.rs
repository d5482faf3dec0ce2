//! What is in a document: its replica, and who first used each Yjs client id. It does no I/O and
//! can be moved to another thread for work that is too long for the actor's.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use plenum_objects::yjs::{Applied, Refusal, Replica};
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

#[derive(Clone, Copy, Default)]
pub struct Taken {
    /// Whether anything in it was new.
    pub changed: bool,
    /// Whether it let edits through that had been waiting, which the sender may not have.
    pub released: bool,
    /// Whether any of it was under a client id that someone else used first.
    pub relayed: bool,
}

/// What came of one session's requests.
#[derive(Default)]
pub struct Outcome {
    /// The updates that held something new, framed for the log.
    pub updates: Vec<u8>,
    pub taken: Taken,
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
            content.take_in(waiting, None)?;
            let mut owners = Reader(owners);
            while !owners.0.is_empty() {
                content.owners.insert(owners.number()?, owners.text()?.into());
            }
        }
        for row in &stored.tail {
            let author = row.author.as_str().into();
            // One that cannot be placed was never shown to anyone, and must not keep the document from opening.
            if let Err(refusal) = content.take_in(&row.updates, Some(&author)) {
                tracing::error!(sequence = row.sequence, "a stored update was passed over: {refusal}");
            }
        }
        content.replica.discard_fresh();
        content.replica.shrink();
        Ok(content)
    }

    /// Takes in one update that has passed the limits elsewhere.
    pub fn restore(&mut self, update: &Bytes, author: Option<&Arc<str>>) -> Result<Taken, Refusal> {
        let Applied { changed, clients, released } = self.replica.restore(update)?;
        self.whole.take_if(|_| changed);
        Ok(Taken { changed, released, relayed: author.is_none_or(|author| self.record(&clients, author)) })
    }

    /// As [`Self::restore`], for updates that are framed as in the log.
    pub fn take_in(&mut self, updates: &Bytes, author: Option<&Arc<str>>) -> Result<Taken, Refusal> {
        unframed(updates).try_fold(Taken::default(), |all, update| {
            let Taken { changed, released, relayed } = self.restore(&update?, author)?;
            Ok(Taken {
                changed: all.changed | changed,
                released: all.released | released,
                relayed: all.relayed | relayed,
            })
        })
    }

    /// Takes the place of `old`, whose readers are then sent what they lack. Returns what only `old` has.
    pub fn succeed(&mut self, mut old: Self) -> Result<Bytes, Refusal> {
        self.unsent = old.take_fresh();
        self.unsent.push(self.replica.missing_from(&old.replica.state_vector())?.into());
        Ok(old.replica.missing_from(&self.replica.state_vector())?.into())
    }

    /// The edits that wait for their predecessors, framed as in the log.
    pub fn waiting(&self) -> Bytes {
        framed(self.replica.waiting_updates())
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
            outcome.taken.changed = true;
            outcome.taken.relayed |= self.record(&applied.clients, author);
            outcome.taken.released |= applied.released;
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

    pub fn compact(&mut self) -> Result<Bytes, Refusal> {
        (self.unsent, self.whole) = (self.take_fresh(), None);
        self.replica.compact()
    }

    /// Compacts, and returns what to store as the state after log row `sequence`.
    pub fn snapshot(&mut self, sequence: i64) -> Result<Snapshot, Refusal> {
        let (state, mut owners) = (self.compact()?, Vec::new());
        for (client, owner) in &self.owners {
            owners.number(*client).bytes(owner.as_bytes());
        }
        Ok(Snapshot { sequence, state, waiting: self.waiting(), owners: owners.into() })
    }
}

/// Updates as a log row holds them: each after its length.
pub fn framed(updates: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Bytes {
    let mut out = Vec::new();
    updates.into_iter().for_each(|update| _ = out.bytes(update.as_ref()));
    out.into()
}

fn unframed(updates: &Bytes) -> impl Iterator<Item = Result<Bytes, Refusal>> {
    let mut reader = Reader(updates);
    std::iter::from_fn(move || (!reader.0.is_empty()).then(|| Ok(updates.slice_ref(reader.bytes()?))))
}
