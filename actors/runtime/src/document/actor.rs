//! The document actor's life: loading, its mail, commits, snapshots, and stopping when idle.

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use actix::{
    Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture, fut,
};
use plenum_cluster::{Letter, Postage, Residence, Resident};
use plenum_objects::yjs::Refusal;
use plenum_persistence::{Error, log::Snapshot};
use plenum_protocol::{
    ids::DocumentKey,
    sync::frame::{Outgoing, Request},
};
use tokio::{task::spawn_blocking, time::timeout};

use super::{
    SessionId,
    audience::{Audience, Member},
    content::{Content, Outcome},
    journal::Journal,
    log::Waiter,
    operations::{Operations, Work, Worked},
};
use crate::{IDLE, Runtime, persistently};

/// Work on more bytes than this leaves the actor's thread, which other documents share (G9).
const HEAVY_BYTES: usize = 512 * 1024;
/// How long opening waits for Postgres, before its clients are told to try again.
const LOAD_PATIENCE: Duration = Duration::from_secs(20);

pub enum Mail {
    Join(SessionId, Member),
    Requests(SessionId, Vec<Request>),
    Leave(SessionId),
    Operate(Work),
}

/// What happens once the rows before it are committed.
pub(super) enum Then {
    Acknowledge { session: SessionId, accepted: usize, declined: usize, refusal: Option<Refusal>, _postage: Postage },
    Store(Box<Snapshot>),
    Commit(Box<Worked>),
}

pub struct Document {
    pub(super) runtime: Arc<Runtime>,
    tenure: Arc<Tenure>,
    pub(super) content: Content,
    pub(super) audience: Audience,
    pub(super) journal: Journal<Then>,
    pub(super) operations: Operations,
    broadcast_is_planned: bool,
    /// The next look around, and whether it is the short wait.
    tick: Option<(SpawnHandle, bool)>,
}

/// Shared with each of the document's rows in the log writer. So if the actor dies, no other is
/// started until those rows are settled, and the new one loads them.
struct Tenure {
    residence: Residence<Document>,
    address: std::sync::OnceLock<Addr<Document>>,
}

struct Settled(Result<i64, Error>);

impl Message for Settled {
    type Result = ();
}

impl Waiter for Tenure {
    fn settled(&self, outcome: Result<i64, Error>) {
        self.address.get().into_iter().for_each(|address| address.do_send(Settled(outcome.clone())));
    }
}

impl Resident for Document {
    type Key = DocumentKey;
    type Mail = Mail;
}

impl Actor for Document {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.tenure.address.get_or_init(|| context.address());
        let (runtime, key) = (self.runtime.clone(), self.journal.document.clone());
        let load = async move {
            timeout(LOAD_PATIENCE, persistently(async |_| runtime.database.connect().await?.load(&key).await)).await
        };
        context.wait(load.into_actor(self).map(|loaded, this, context| match loaded {
            Ok(Ok(stored)) => {
                this.journal.resume(&stored);
                let bytes = stored.bytes();
                let load = move |content: &mut Content| Content::load(&stored).map(|loaded| *content = loaded);
                this.with_content(bytes, context, load, |this, loaded, context| match loaded {
                    Ok(()) => this.plan_tick(false, context),
                    Err(refusal) => this.fail(&refusal, context),
                });
            }
            Ok(Err(error)) => this.fail(&error, context),
            Err(_) => this.fail(&"Postgres did not answer", context),
        }));
    }
}

impl Handler<Letter<Self>> for Document {
    type Result = ();

    fn handle(&mut self, Letter { mail, postage }: Letter<Self>, context: &mut Context<Self>) {
        match mail {
            Mail::Join(session, member) => self.audience.join(session, member),
            Mail::Leave(session) => {
                self.audience.leave(session);
                self.plan_broadcast(context);
            }
            Mail::Requests(session, requests) => self.receive(session, requests, postage, context),
            Mail::Operate(work) => self.operate(work, postage, context),
        }
    }
}

impl Handler<Settled> for Document {
    type Result = ();

    fn handle(&mut self, Settled(outcome): Settled, context: &mut Context<Self>) {
        match outcome {
            Ok(sequence) => {
                self.journal.committed(sequence);
                self.release(context);
            }
            Err(error) => self.fail(&error, context),
        }
    }
}

impl Document {
    pub(super) fn new(runtime: Arc<Runtime>, residence: Residence<Self>) -> Self {
        let key = Arc::new(residence.key().clone());
        let tenure = Arc::new(Tenure { residence, address: Default::default() });
        let journal = Journal::new(key, runtime.log.clone(), tenure.clone());
        let (content, audience, operations) = Default::default();
        Self { runtime, tenure, content, audience, journal, operations, broadcast_is_planned: false, tick: None }
    }

    /// Stops at once, so that nothing more is acknowledged. Clients connect again, and send what they hold.
    pub(super) fn fail(&mut self, why: &dyn std::fmt::Display, context: &mut Context<Self>) {
        let DocumentKey { workspace, name } = &*self.journal.document;
        tracing::error!(%workspace, document = name, "a document stopped: {why}");
        context.terminate();
    }

    /// Does `work`, which goes through about `bytes`, and then `then`. The actor does nothing else meanwhile.
    pub(super) fn with_content<T: Send + 'static>(
        &mut self,
        bytes: usize,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Content) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T, &mut Context<Self>) + 'static,
    ) {
        if bytes < HEAVY_BYTES {
            let result = work(&mut self.content);
            return then(self, result, context);
        }
        let mut content = std::mem::take(&mut self.content);
        let working = spawn_blocking(move || (work(&mut content), content));
        context.wait(working.into_actor(self).map(|worked, this, context| match worked {
            Ok((result, content)) => {
                this.content = content;
                then(this, result, context);
            }
            Err(panic) => this.fail(&panic, context),
        }));
    }

    fn receive(
        &mut self,
        session: SessionId,
        mut requests: Vec<Request>,
        postage: Postage,
        context: &mut Context<Self>,
    ) {
        let Some(member) = self.audience.member(session).filter(|member| !member.refused) else { return };
        let (identity, now) = (member.identity.clone(), Instant::now());
        let mut answers = Vec::new();
        let mut asks_who_is_here = false;
        requests.retain(|request| {
            match request {
                Request::Awareness(update) => {
                    answers.extend(self.audience.presences.receive(session, &identity, update, now))
                }
                Request::QueryAwareness => asks_who_is_here = true,
                _ => return true,
            }
            false
        });
        answers.extend(asks_who_is_here.then(|| self.audience.presences.everyone()).flatten());
        if let Some(member) = self.audience.member(session) {
            answers.iter().for_each(|update| member.send(&[Outgoing::Awareness(update)]));
        }
        if requests.is_empty() {
            return self.plan_broadcast(context);
        }

        let bytes = requests.iter().map(|request| self.content.cost_of(request)).sum();
        let work = move |content: &mut Content| (content.handle(&identity, &requests), identity.author);
        self.with_content(bytes, context, work, move |this, (outcome, author), context| {
            this.conclude(session, author, outcome, postage, context);
        });
    }

    fn conclude(
        &mut self,
        session: SessionId,
        author: Arc<str>,
        outcome: Outcome,
        postage: Postage,
        context: &mut Context<Self>,
    ) {
        let Outcome { updates, relayed, released, accepted, declined, refusal, answer } = outcome;
        if let Some(member) = self.audience.member(session) {
            member.refused = refusal.is_some();
            if let Some((state_vector, missing)) = &answer {
                member.send(&[Outgoing::Step1(state_vector), Outgoing::Step2(missing)]);
            }
        }
        if !updates.is_empty() {
            self.journal.append(author, relayed, updates);
            self.audience.changed((!released).then_some(session));
        }
        if accepted + declined > 0 || refusal.is_some() {
            // Even an update with nothing new waits, since what it repeats may not be committed yet.
            self.journal.after_commit(Then::Acknowledge { session, accepted, declined, refusal, _postage: postage });
            self.release(context);
        }
        self.plan_broadcast(context);
        self.consider_snapshot(context);
    }

    /// Does all that waited for the commits so far.
    pub(super) fn release(&mut self, context: &mut Context<Self>) {
        let mut unsent: Option<(SessionId, Vec<Outgoing<'_>>)> = None;
        while let Some(then) = self.journal.next_ready() {
            match then {
                Then::Acknowledge { session, accepted, declined, refusal, .. } => {
                    let earlier = unsent.take_if(|(earlier, _)| *earlier != session);
                    self.tell(earlier);
                    let messages = &mut unsent.get_or_insert((session, Vec::new())).1;
                    messages.extend(std::iter::repeat_n(Outgoing::Acknowledge(true), accepted));
                    messages.extend(std::iter::repeat_n(Outgoing::Acknowledge(false), declined));
                    if let Some(reason) = refusal.map(|refusal| refusal.to_string()) {
                        self.tell(unsent.take());
                        self.tell(Some((session, vec![Outgoing::Acknowledge(false), Outgoing::Denied(&reason)])));
                        self.audience.leave(session);
                        self.plan_broadcast(context);
                    }
                }
                Then::Store(snapshot) => self.store(*snapshot, context),
                Then::Commit(worked) => self.commit(*worked, context),
            }
        }
        self.tell(unsent);
    }

    fn tell(&mut self, news: Option<(SessionId, Vec<Outgoing<'_>>)>) {
        if let Some((session, messages)) = news
            && let Some(member) = self.audience.member(session)
        {
            member.send(&messages);
        }
    }

    /// Even with no pause, the broadcast comes after the mail that is waiting now, so a burst becomes one update.
    pub(super) fn plan_broadcast(&mut self, context: &mut Context<Self>) {
        let Some(pause) = self.audience.due_in().filter(|_| !self.broadcast_is_planned) else { return };
        self.broadcast_is_planned = true;
        let broadcast = |this: &mut Self, _: &mut Context<Self>| {
            this.broadcast_is_planned = false;
            this.audience.broadcast(&this.content.take_fresh());
        };
        if pause.is_zero() {
            context.spawn(fut::ready(()).map(move |(), this, context| broadcast(this, context)));
        } else {
            context.run_later(pause, broadcast);
        }
    }

    /// An operation's row is numbered before the replica has it, so no snapshot is taken while one is under way.
    pub(super) fn consider_snapshot(&mut self, context: &mut Context<Self>) {
        self.plan_tick(self.journal.snapshot.is_pending(), context);
        if !self.journal.snapshot.is_due() || self.operations.is_busy() {
            return;
        }
        let (sequence, bytes) = (self.journal.sequence, self.content.replica.weight());
        self.with_content(
            bytes,
            context,
            move |content| content.snapshot(sequence),
            |this, snapshot, context| match snapshot {
                Ok(snapshot) => {
                    this.journal.snapshot.begin(snapshot.state.len() + snapshot.waiting.len());
                    this.journal.after_commit(Then::Store(Box::new(snapshot)));
                    this.release(context);
                }
                Err(refusal) => this.fail(&refusal, context),
            },
        );
    }

    /// If this fails, the log still has everything, and the next snapshot covers it.
    fn store(&mut self, snapshot: Snapshot, context: &mut Context<Self>) {
        let (runtime, key, previous) =
            (self.runtime.clone(), self.journal.document.clone(), self.journal.snapshot.sequence);
        let storing =
            async move { runtime.store_snapshot(&key, &snapshot, previous).await.map(|()| snapshot.sequence) };
        context.spawn(storing.into_actor(self).map(|stored, this, _| {
            this.journal.snapshot.in_progress = false;
            match stored {
                Ok(sequence) => this.journal.snapshot.sequence = sequence,
                Err(error) => {
                    tracing::warn!(document = this.journal.document.name, "a snapshot was not stored: {error}")
                }
            }
        }));
    }

    /// Every document's ticks fall on the same whole seconds, so that they share one wake-up.
    pub(super) fn plan_tick(&mut self, soon: bool, context: &mut Context<Self>) {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self.tick {
            Some((_, is_soon)) if is_soon || !soon => return,
            Some((later, _)) => drop(context.cancel_future(later)),
            None => {}
        }
        let wait = if soon { Duration::from_secs(1) } else { IDLE }
            - Duration::from_nanos(EPOCH.elapsed().subsec_nanos().into());
        self.tick = Some((context.run_later(wait, Self::look_around), soon));
    }

    fn look_around(&mut self, context: &mut Context<Self>) {
        let (now, was_idle) = (Instant::now(), self.tick.take().is_some_and(|(_, soon)| !soon));
        if was_idle && self.audience.is_empty() && self.journal.is_settled() && self.tenure.residence.retire() {
            return context.terminate();
        }
        self.audience.presences.expire(now);
        self.content.forget_whole();
        let holds_workbench = self.operations.expire(now);
        self.plan_tick(holds_workbench, context);
        self.plan_broadcast(context);
        self.consider_snapshot(context);
    }
}

impl Runtime {
    async fn store_snapshot(&self, key: &DocumentKey, snapshot: &Snapshot, previous: i64) -> Result<(), Error> {
        // Many documents fall quiet at once, and must not take every connection.
        let _turn = self.log.snapshot_turn().await;
        let mut transaction = self.database.begin_as(self.node).await?;
        transaction.store_snapshot(key, snapshot, previous).await?;
        transaction.commit().await
    }
}
