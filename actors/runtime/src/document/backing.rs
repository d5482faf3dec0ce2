//! What stands behind a document on this node, the log or another node, and changing from one to the other.
//!
//! Every change ends the same way. This node takes what it lacks from the new holder, and gives the
//! holder its clients' uncommitted edits, and then anything else that the holder lacks: an edit may
//! have been shown to everyone by a node that died before it stored it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};
use bytes::Bytes;
use plenum_cluster::{Route, Tenure, decode, encode};
use plenum_objects::yjs::Refusal;
use plenum_persistence::{Error, log::Stored};
use plenum_protocol::ids::Incarnation;

use super::{
    Document, Mail, SessionId,
    content::Content,
    holder::Holder,
    wire::{Ear, FromLine, Wire},
};
use crate::{
    call::{Opening, document_shard},
    persistently,
};

/// With no holder for this long, clients are told to connect again, perhaps through a better gateway.
const PATIENCE: Duration = Duration::from_secs(20);
/// A follower compacts its copy when that has doubled, and has grown by at least this.
const GROWTH_BYTES: usize = 256 * 1024;

pub enum Backing {
    /// Finding who holds the shard, or loading from Postgres.
    Seeking {
        since: Instant,
    },
    /// Waiting for the holder's welcome.
    Joining {
        since: Instant,
        line: SessionId,
    },
    Follower {
        line: SessionId,
        compacted: usize,
    },
    Holder(Box<Holder>),
}

impl Backing {
    pub fn holder(&mut self) -> Option<&mut Holder> {
        if let Self::Holder(holder) = self { Some(holder) } else { None }
    }

    /// The holder, if it is still the one that some work began under.
    pub fn still(&mut self, id: SessionId) -> Option<&mut Holder> {
        self.holder().filter(|holder| holder.id == id)
    }

    fn lost_since(&self) -> Option<Instant> {
        if let Self::Seeking { since } | Self::Joining { since, .. } = self { Some(*since) } else { None }
    }

    pub fn is_hopeless(&self, now: Instant) -> bool {
        self.lost_since().is_some_and(|since| now - since > PATIENCE)
    }

    fn line(&self) -> Option<SessionId> {
        if let Self::Joining { line, .. } | Self::Follower { line, .. } = self { Some(*line) } else { None }
    }
}

impl Document {
    /// Lets go of whatever backs the document. Its clients go on seeing each other's edits meanwhile.
    pub(super) fn seek(&mut self, context: &mut Context<Self>) {
        let Some(mut locator) = self.locator.take() else { return };
        self.backing = Backing::Seeking { since: self.backing.lost_since().unwrap_or_else(Instant::now) };
        self.audience.disconnect(None);
        self.plan_tick(self.is_loaded, context);
        let (runtime, key) = (self.runtime.clone(), self.residence.key().clone());
        let seeking = async move {
            let found = loop {
                let tenure = match locator.next().await {
                    Route::There(node) => break Found::There(node),
                    Route::Here(tenure) => tenure,
                };
                tokio::select! {
                    biased;
                    () = tenure.ending() => {}
                    loaded = persistently(async |_| runtime.database.connect().await?.load(&key).await) => break Found::Here(tenure, loaded),
                }
            };
            (found, locator)
        };
        context.spawn(Box::pin(seeking).into_actor(self).map(|(found, locator), this, context| {
            this.locator = Some(locator);
            match found {
                Found::Here(tenure, Ok(stored)) => this.become_holder(tenure, stored, context),
                Found::Here(_, Err(error)) => this.fail(&error, context),
                Found::There(node) => this.call_holder(node, context),
            }
        }));
    }

    fn become_holder(&mut self, tenure: Arc<Tenure>, stored: Stored, context: &mut Context<Self>) {
        let holder = Holder::new(self, tenure, &stored, context);
        let (bytes, had_copy) = (stored.bytes() + self.content.replica.weight(), self.is_loaded);
        let load = move |content: &mut Content| {
            let old = std::mem::replace(content, Content::load(&stored)?);
            had_copy.then(|| content.succeed(old)).transpose()
        };
        self.with_content(bytes, context, load, move |this, lacks: Result<_, Refusal>, context| {
            let lacks = match lacks {
                Ok(lacks) => lacks,
                Err(refusal) => return this.fail(&refusal, context),
            };
            let (id, ending) = (holder.id, holder.tenure.ending());
            (this.backing, this.is_loaded) = (Backing::Holder(holder), true);
            context.spawn(ending.into_actor(this).map(move |(), this, context| this.give_up(id, context)));
            if let Some(lacks) = lacks {
                this.audience.changed(None);
                this.submit(None, this.ledger.resubmit(lacks), context);
            }
            this.open_deferred(context);
        });
    }

    /// Stops being holder `id`. Rows that it has given to the log writer keep the tenure until they commit.
    pub(super) fn give_up(&mut self, id: SessionId, context: &mut Context<Self>) {
        if self.backing.still(id).is_some() {
            self.seek(context);
        }
    }

    fn call_holder(&mut self, node: Incarnation, context: &mut Context<Self>) {
        let (id, key) = (SessionId::next(), self.residence.key());
        let opening = encode(&Opening::FollowDocument(key.clone(), self.content.replica.state_vector().into()));
        let line = self.runtime.cluster.open(node, document_shard(key), &opening, Arc::new(Ear(id, context.address())));
        self.audience.connect(id, line);
        self.backing = Backing::Joining { since: self.backing.lost_since().unwrap_or_else(Instant::now), line: id };
        // Calls and lines that were meant for a holder are dropped, and so are made again to the right node.
        self.deferred.retain(|letter| matches!(letter.mail, Mail::Requests(..) | Mail::Leave(_)));
    }

    fn become_follower(&mut self, line: SessionId, state_vector: Bytes, missing: Bytes, context: &mut Context<Self>) {
        let (bytes, had_copy) = (missing.len() + self.content.replica.weight(), self.is_loaded);
        let catch_up = move |content: &mut Content| {
            content.take_in(&missing, None)?;
            if !had_copy {
                content.replica.discard_fresh();
                content.replica.shrink();
            }
            had_copy.then(|| content.missing_from(&state_vector)).transpose()
        };
        self.with_content(bytes, context, catch_up, move |this, lacks: Result<_, Refusal>, context| {
            let lacks = match lacks {
                Ok(lacks) => lacks,
                Err(refusal) => return this.fail(&refusal, context),
            };
            (this.backing, this.is_loaded) =
                (Backing::Follower { line, compacted: this.content.replica.weight() }, true);
            if let Some(lacks) = lacks {
                this.ledger
                    .resubmit(lacks)
                    .into_iter()
                    .for_each(|submission| this.audience.tell(line, &Wire::Submit(submission)));
                this.audience.introduce_everyone(line);
                this.audience.changed(None);
                this.plan_broadcast(context);
            }
            this.open_deferred(context);
        });
    }

    fn take_changes(&mut self, updates: Vec<Bytes>, context: &mut Context<Self>) {
        let bytes = updates.iter().map(Bytes::len).sum();
        let restore =
            move |content: &mut Content| updates.iter().try_for_each(|update| content.restore(update, None).map(drop));
        self.with_content(bytes, context, restore, move |this, restored, context| {
            if let Err(refusal) = restored {
                return this.fail(&refusal, context);
            } else if bytes > 0 {
                this.audience.changed(None);
            }
            this.plan_broadcast(context);
            this.consider_compacting(context);
        });
    }

    /// A holder compacts as it takes a snapshot. Call this last, since it may send the content to another thread.
    pub(super) fn consider_compacting(&mut self, context: &mut Context<Self>) {
        let weight = self.content.replica.weight();
        match &self.backing {
            _ if context.waiting() => {}
            Backing::Holder(_) => self.consider_snapshot(context),
            Backing::Follower { compacted, .. } if weight > compacted + GROWTH_BYTES.max(*compacted) => {
                self.with_content(weight, context, Content::compact, |this, outcome, context| {
                    match (outcome, &mut this.backing) {
                        (Err(refusal), _) => this.fail(&refusal, context),
                        (Ok(_), Backing::Follower { compacted, .. }) => *compacted = this.content.replica.weight(),
                        _ => {}
                    }
                });
            }
            _ => {}
        }
    }
}

enum Found {
    Here(Arc<Tenure>, Result<Stored, Error>),
    There(Incarnation),
}

impl Handler<FromLine> for Document {
    type Result = ();

    fn handle(&mut self, FromLine(line, message): FromLine, context: &mut Context<Self>) {
        let is_holders = self.backing.line() == Some(line);
        let Some(message) = message.and_then(|message| decode(&message)) else {
            // It may be the line of a follower whose letter is still waiting.
            self.deferred.retain(|letter| !matches!(letter.mail, Mail::Follow(id, ..) if id == line));
            self.audience.disconnect(Some(line));
            return if is_holders { self.seek(context) } else { self.plan_tick(true, context) };
        };
        match message {
            _ if !self.audience.is_connected(line) => {}
            Wire::Welcome { state_vector, missing } => self.become_follower(line, state_vector, missing, context),
            Wire::Changes { updates, presences } => {
                self.audience.presences.merge(line, presences, Instant::now());
                self.take_changes(updates, context);
            }
            Wire::Submit(submission) => self.submit(Some(line), vec![submission], context),
            Wire::Committed(ticket) => {
                self.ledger.confirm(ticket, &mut self.audience);
                self.plan_broadcast(context);
            }
            Wire::Refused => self.fail(&"its holder refused an update that this node had taken", context),
        }
    }
}
