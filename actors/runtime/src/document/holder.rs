//! The holder's part: appending to the log, answering followers, and taking snapshots.

use std::sync::Arc;

use actix::{ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, WrapFuture};
use bytes::Bytes;
use plenum_cluster::{Line, Residence, Tenure};
use plenum_persistence::{
    Error,
    log::{Snapshot, Stored},
};
use plenum_protocol::ids::{DocumentKey, Incarnation};

use super::{
    Document, SessionId,
    content::{Content, Taken, framed},
    journal::Journal,
    log::Waiter,
    operations::{Operations, Worked},
    wire::{Submission, Wire},
};
use crate::Runtime;

/// The author of edits that were seen, lost with their holder, and given back by another node.
const RECOVERED: &str = "plenum";

pub struct Holder {
    /// Tells this time as holder from an earlier one, whose work may still be coming back.
    pub id: SessionId,
    pub tenure: Arc<Tenure>,
    pub journal: Journal<Then>,
    pub operations: Operations,
}

/// What happens once the rows before it are committed.
pub enum Then {
    /// A follower's ticket, or this node's own.
    Confirm(Option<SessionId>, u64),
    Store(Box<Snapshot>),
    Commit(Box<Worked>),
}

/// Goes with each of the holder's rows to the log writer. Until they are settled the shard is not
/// released, and if the actor dies no other is started, so whoever comes next loads them.
struct Stake {
    holder: SessionId,
    address: Addr<Document>,
    tenure: Arc<Tenure>,
    _residence: Arc<Residence<Document>>,
}

struct Settled(SessionId, Result<i64, Error>);

impl Message for Settled {
    type Result = ();
}

impl Waiter for Stake {
    fn node(&self) -> Incarnation {
        self.tenure.node
    }

    fn settled(&self, outcome: Result<i64, Error>) {
        self.address.do_send(Settled(self.holder, outcome));
    }
}

impl Holder {
    pub fn new(document: &Document, tenure: Arc<Tenure>, stored: &Stored, context: &Context<Document>) -> Box<Self> {
        let id = SessionId::next();
        let stake = Stake {
            holder: id,
            address: context.address(),
            tenure: tenure.clone(),
            _residence: document.residence.clone(),
        };
        let mut journal =
            Journal::new(Arc::new(document.residence.key().clone()), document.runtime.log.clone(), Arc::new(stake));
        journal.resume(stored);
        Box::new(Self { id, tenure, journal, operations: Operations::default() })
    }
}

impl Handler<Settled> for Document {
    type Result = ();

    fn handle(&mut self, Settled(id, outcome): Settled, context: &mut Context<Self>) {
        let Some(holder) = self.backing.still(id) else { return };
        match outcome {
            Ok(sequence) => {
                holder.journal.committed(sequence);
                self.release(context);
            }
            // Nothing later can commit either, and the ledger keeps it all for the next holder.
            Err(Error::Fenced) => {}
            Err(error) => self.fail(&error, context),
        }
    }
}

impl Document {
    /// On a node that is not the holder, `line` is dropped, and its follower looks again.
    pub(super) fn welcome(&mut self, id: SessionId, known: Bytes, line: Line, context: &mut Context<Self>) {
        if self.backing.holder().is_none() {
            return;
        }
        let missing = move |content: &mut Content| {
            let missing = [framed([content.missing_from(&known).ok()?]), content.waiting()].concat().into();
            Some(Wire::Welcome { state_vector: content.replica.state_vector().into(), missing })
        };
        self.with_content(self.content.replica.weight(), context, missing, move |this, welcome, _| {
            let Some(welcome) = welcome else { return };
            this.audience.connect(id, line);
            this.audience.tell(id, &welcome);
            this.audience.introduce_everyone(id);
        });
    }

    /// Takes in what a follower has checked, or what this node's own clients sent before it was the holder.
    pub(super) fn submit(
        &mut self,
        from: Option<SessionId>,
        submissions: Vec<Submission>,
        context: &mut Context<Self>,
    ) {
        let bytes = submissions.iter().map(|submission| submission.updates.len()).sum();
        let take_in = move |content: &mut Content| {
            let taken = submissions.into_iter().map(|it| (content.take_in(&it.updates, it.author.as_ref()), it));
            taken.collect::<Vec<_>>()
        };
        self.with_content(bytes, context, take_in, move |this, outcomes, context| {
            for (taken, submission) in outcomes {
                match taken {
                    Ok(taken) => {
                        if taken.changed {
                            this.audience.changed(from.filter(|_| !taken.released));
                        }
                        this.record(from, submission, taken, context);
                    }
                    // Part of it may be in the replica and will not be in the log, so both start again from Postgres.
                    Err(refusal) => {
                        from.into_iter().for_each(|line| this.audience.tell(line, &Wire::Refused));
                        return this.fail(&refusal, context);
                    }
                }
            }
            this.plan_broadcast(context);
            this.consider_compacting(context);
        });
    }

    /// A person's edit is logged under their name even if another node gave it back first.
    pub(super) fn record(
        &mut self,
        from: Option<SessionId>,
        submission: Submission,
        taken: Taken,
        context: &mut Context<Self>,
    ) {
        let Some(holder) = self.backing.holder() else { return };
        let Submission { ticket, author, updates } = submission;
        if taken.changed || (author.is_some() && !updates.is_empty()) {
            holder.journal.append(author.unwrap_or_else(|| RECOVERED.into()), taken.relayed, updates);
        }
        if let Some(ticket) = ticket {
            holder.journal.after_commit(Then::Confirm(from, ticket));
            self.release(context);
        }
    }

    /// Does all that waited for the commits so far.
    pub(super) fn release(&mut self, context: &mut Context<Self>) {
        let mut confirmed: Vec<(Option<SessionId>, u64)> = Vec::new();
        while let Some(then) = self.backing.holder().and_then(|holder| holder.journal.next_ready()) {
            match then {
                Then::Confirm(from, ticket) => {
                    confirmed.retain(|(earlier, _)| *earlier != from);
                    confirmed.push((from, ticket));
                }
                Then::Store(snapshot) => self.store(*snapshot, context),
                Then::Commit(worked) => self.commit(worked, context),
            }
        }
        for (from, ticket) in confirmed {
            match from {
                Some(line) => self.audience.tell(line, &Wire::Committed(ticket)),
                None => self.ledger.confirm(ticket, &mut self.audience),
            }
        }
        self.plan_broadcast(context);
    }

    /// An operation's row is numbered before the replica has it, so no snapshot is taken while one is under way.
    pub(super) fn consider_snapshot(&mut self, context: &mut Context<Self>) {
        let Some(Holder { journal, operations, .. }) = self.backing.holder() else { return };
        let (is_pending, sequence) = (journal.snapshot.is_pending(), journal.sequence);
        if !journal.snapshot.is_due() || operations.is_busy() {
            return self.plan_tick(is_pending, context);
        }
        let snapshot = move |content: &mut Content| content.snapshot(sequence);
        self.with_content(self.content.replica.weight(), context, snapshot, |this, snapshot, context| {
            match (snapshot, this.backing.holder()) {
                (Ok(snapshot), Some(Holder { journal, .. })) => {
                    journal.snapshot.begin(snapshot.state.len() + snapshot.waiting.len());
                    journal.after_commit(Then::Store(Box::new(snapshot)));
                    this.release(context);
                }
                (Ok(_), None) => {}
                (Err(refusal), _) => this.fail(&refusal, context),
            }
        });
    }

    /// If this fails, the log still has everything, and the next snapshot covers it.
    fn store(&mut self, snapshot: Snapshot, context: &mut Context<Self>) {
        let Some(Holder { id, tenure, journal, .. }) = self.backing.holder() else { return };
        let (id, tenure, key, previous) = (*id, tenure.clone(), journal.document.clone(), journal.snapshot.sequence);
        let runtime = self.runtime.clone();
        let storing =
            async move { runtime.store_snapshot(&tenure, &key, &snapshot, previous).await.map(|()| snapshot.sequence) };
        context.spawn(Box::pin(storing).into_actor(self).map(move |stored, this, _| {
            let Some(Holder { journal, .. }) = this.backing.still(id) else { return };
            journal.snapshot.in_progress = false;
            match stored {
                Ok(sequence) => journal.snapshot.sequence = sequence,
                Err(error) => tracing::warn!(document = journal.document.name, "a snapshot was not stored: {error}"),
            }
        }));
    }
}

impl Runtime {
    async fn store_snapshot(
        &self,
        tenure: &Tenure,
        key: &DocumentKey,
        snapshot: &Snapshot,
        previous: i64,
    ) -> Result<(), Error> {
        // Many documents fall quiet at once. They must not take every connection, nor hold up a move.
        let _turn = tokio::select! {
            turn = self.log.snapshot_turn() => turn,
            () = tenure.ending() => return Err(Error::Fenced),
        };
        let mut transaction = self.database.begin_as(tenure.node).await?;
        transaction.store_snapshot(key, snapshot, previous).await?;
        transaction.commit().await
    }
}
