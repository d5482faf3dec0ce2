//! The document actor's mail, its own clients' requests, and stopping when idle.

use std::{
    collections::VecDeque,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, SpawnHandle, WrapFuture, fut};
use bytes::Bytes;
use plenum_cluster::{Letter, Line, Locator, Postage, Residence, Resident};
use plenum_protocol::{
    ids::DocumentKey,
    sync::frame::{Outgoing, Request},
};
use tokio::task::spawn_blocking;

use super::{
    SessionId,
    audience::{Audience, Member},
    backing::Backing,
    content::{Content, Outcome},
    ledger::{Entry, Ledger},
    operations::Work,
    wire::{Submission, Wire},
};
use crate::{
    IDLE, Runtime,
    call::{Reply, document_shard},
    metrics,
};

/// Work on more bytes than this leaves the actor's thread, which other documents share (G9).
const HEAVY_BYTES: usize = 512 * 1024;

pub enum Mail {
    Join(SessionId, Member),
    Requests(SessionId, Vec<Request>),
    Leave(SessionId),
    /// Another node's line, and the state vector of its copy.
    Follow(SessionId, Bytes, Line),
    Operate(Work, Reply),
}

pub struct Document {
    pub(super) runtime: Arc<Runtime>,
    pub(super) residence: Arc<Residence<Self>>,
    pub(super) content: Content,
    pub(super) audience: Audience,
    pub(super) ledger: Ledger,
    pub(super) backing: Backing,
    pub(super) locator: Option<Locator>,
    /// Whether `content` has been filled, from Postgres or from the holder.
    pub(super) is_loaded: bool,
    /// Letters that wait for that, or for a holder to be found.
    pub(super) deferred: VecDeque<Letter<Self>>,
    broadcast_is_planned: bool,
    /// The next look around, and whether it is the short wait.
    tick: Option<(SpawnHandle, bool)>,
}

impl Resident for Document {
    const KIND: &str = "document";
    type Key = DocumentKey;
    type Mail = Mail;
}

impl Actor for Document {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.seek(context);
        self.plan_tick(false, context);
    }
}

impl Handler<Letter<Self>> for Document {
    type Result = ();

    fn handle(&mut self, letter: Letter<Self>, context: &mut Context<Self>) {
        let must_wait = match letter.mail {
            Mail::Join(..) => false,
            // Earlier requests from the same session may still be waiting.
            Mail::Requests(..) | Mail::Leave(_) => {
                !self.is_loaded || self.deferred.iter().any(|it| matches!(it.mail, Mail::Requests(..)))
            }
            Mail::Follow(..) | Mail::Operate(..) => matches!(self.backing, Backing::Seeking { .. }),
        };
        if must_wait { self.deferred.push_back(letter) } else { self.open(letter, context) }
    }
}

impl Document {
    pub(super) fn new(runtime: Arc<Runtime>, residence: Residence<Self>) -> Self {
        let locator = Some(runtime.cluster.locate(document_shard(residence.key())));
        let (content, audience, ledger, deferred, tick) = Default::default();
        let (residence, backing) = (Arc::new(residence), Backing::Seeking { since: Instant::now() });
        Self {
            runtime,
            residence,
            content,
            audience,
            ledger,
            backing,
            locator,
            is_loaded: false,
            deferred,
            broadcast_is_planned: false,
            tick,
        }
    }

    fn open(&mut self, Letter { mail, postage }: Letter<Self>, context: &mut Context<Self>) {
        match mail {
            Mail::Join(session, member) => self.audience.join(session, member),
            Mail::Leave(session) => {
                self.audience.leave(session);
                self.plan_broadcast(context);
            }
            Mail::Requests(session, requests) => self.receive(session, requests, postage, context),
            Mail::Follow(id, known, line) => self.welcome(id, known, line, context),
            Mail::Operate(work, reply) => self.operate(work, reply, postage, context),
        }
    }

    /// Opens the letters that waited, each after any work that the one before has sent to another thread.
    pub(super) fn open_deferred(&mut self, context: &mut Context<Self>) {
        while !context.waiting()
            && let Some(letter) = self.deferred.pop_front()
        {
            self.open(letter, context);
        }
        if self.deferred.is_empty() {
            self.deferred = VecDeque::new();
        } else {
            soon(context, Self::open_deferred);
        }
    }

    /// Stops at once, so that nothing more is acknowledged. Clients connect again, and send what they hold.
    pub(super) fn fail(&mut self, why: &dyn std::fmt::Display, context: &mut Context<Self>) {
        let DocumentKey { workspace, name } = self.residence.key();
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
        let (mut answers, mut asks_who_is_here) = (Vec::new(), false);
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
            this.conclude(session, author, outcome, postage, context)
        });
    }

    fn conclude(
        &mut self,
        session: SessionId,
        author: Arc<str>,
        outcome: Outcome,
        _postage: Postage,
        context: &mut Context<Self>,
    ) {
        let Outcome { updates, taken, accepted, declined, refusal, answer } = outcome;
        if let Some(member) = self.audience.member(session) {
            member.refused = refusal.is_some();
            if let Some((state_vector, missing)) = &answer {
                member.send(&[Outgoing::Step1(state_vector), Outgoing::Step2(missing)]);
            }
        }
        metrics::REFUSED.inc_by(refusal.is_some().into());
        if taken.changed {
            self.audience.changed((!taken.released).then_some(session));
        }
        // Even an update with nothing new waits, since what it repeats may not be committed yet.
        if accepted + declined > 0 || refusal.is_some() {
            let updates = Bytes::from(updates);
            let ticket = self.ledger.push(Entry {
                session,
                author: author.clone(),
                updates: updates.clone(),
                accepted,
                declined,
                refusal,
                _postage,
            });
            let submission = Submission { ticket: Some(ticket), author: Some(author), updates };
            match self.backing {
                Backing::Holder(_) => self.record(None, submission, taken, context),
                Backing::Follower { line, .. } => self.audience.tell(line, &Wire::Submit(submission)),
                Backing::Seeking { .. } | Backing::Joining { .. } => {}
            }
        }
        self.plan_broadcast(context);
        self.consider_compacting(context);
    }

    /// Even with no pause, the broadcast comes after the mail that is waiting now, so a burst becomes one update.
    pub(super) fn plan_broadcast(&mut self, context: &mut Context<Self>) {
        let Some(pause) = self.audience.due_in().filter(|_| !self.broadcast_is_planned) else { return };
        self.broadcast_is_planned = true;
        let broadcast = |this: &mut Self, _: &mut Context<Self>| {
            this.broadcast_is_planned = false;
            this.audience.broadcast(&this.content.take_fresh(), matches!(this.backing, Backing::Holder(_)));
        };
        if pause.is_zero() { soon(context, broadcast) } else { _ = context.run_later(pause, broadcast) }
    }

    /// Every document's ticks fall on the same whole seconds, so that they share one wake-up.
    pub(super) fn plan_tick(&mut self, is_urgent: bool, context: &mut Context<Self>) {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self.tick {
            Some((_, is_soon)) if is_soon || !is_urgent => return,
            Some((later, _)) => drop(context.cancel_future(later)),
            None => {}
        }
        let wait = if is_urgent { Duration::from_secs(1) } else { IDLE }
            - Duration::from_nanos(EPOCH.elapsed().subsec_nanos().into());
        self.tick = Some((context.run_later(wait, Self::look_around), is_urgent));
    }

    fn look_around(&mut self, context: &mut Context<Self>) {
        let (now, was_idle) = (Instant::now(), self.tick.take().is_some_and(|(_, is_soon)| !is_soon));
        // A follower's own line is no reason to stay, and each of its clients holds a handle.
        let is_wanted =
            self.backing.holder().is_some_and(|holder| !holder.journal.is_settled() || !self.audience.is_empty());
        if was_idle && !is_wanted && self.ledger.is_empty() && self.residence.retire() {
            return context.terminate();
        } else if self.backing.is_hopeless(now) {
            return self.fail(&"no node that holds it could be reached", context);
        }
        self.content.forget_whole();
        let holds_workbench = self.backing.holder().is_some_and(|holder| holder.operations.expire(now));
        let has_brief_presence = self.audience.presences.expire(now);
        self.plan_tick(holds_workbench || has_brief_presence, context);
        self.plan_broadcast(context);
        self.consider_compacting(context);
    }
}

/// Runs after the mail that is waiting, and after any work on another thread has come back.
pub(super) fn soon(
    context: &mut Context<Document>,
    work: impl FnOnce(&mut Document, &mut Context<Document>) + 'static,
) {
    context.spawn(fut::ready(()).map(|(), this, context| work(this, context)));
}
