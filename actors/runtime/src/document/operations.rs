//! Operations on a document, one at a time, while people go on typing.
//!
//! An edit is worked out on a workbench, off the actor's thread. Unlike a person's update it commits
//! before anyone sees it, together with its receipt, or a retry could apply it twice (G6). Only then
//! are its frames played to the readers.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};
use bytes::Bytes;
use plenum_cluster::Postage;
use plenum_objects::{
    document::{Change, Edit, Frame, Pace, Query, Workbench},
    yjs::Refusal,
};
use plenum_persistence::{Error, log::LogRow, receipt::Receipt};
use plenum_protocol::{
    Code, Problem,
    access::Kind,
    ids::{Incarnation, RunId},
    resources::block::Edited,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::spawn_blocking;

use tracing::Instrument;

use super::{
    Document, Identity, SessionId,
    actor::soon,
    content::{Content, framed},
    holder::{Holder, Then},
};
use crate::{
    Runtime,
    call::{Answer, Reply},
    persistently,
};

const FRAME: Duration = Duration::from_millis(35);
/// A workbench takes many times a replica's memory, so few are kept, and not for long.
const MOST_BENCHES: usize = 3;
const BENCH_LIFETIME: Duration = Duration::from_secs(60);
const DISTURBED: &str = "Someone changed this text while it was being written, so part of it may be missing or out of order. \
    Read the document again, and mend it while keeping what they wrote.";

#[derive(Clone, Serialize, Deserialize)]
pub enum Work {
    Read(Query),
    Edit(Edit, Box<Editor>),
}

impl Work {
    /// What it counts for in a mailbox.
    pub fn bytes(&self) -> usize {
        if let Self::Edit(edit, _) = self { edit.bytes() } else { 0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Editor {
    pub identity: Identity,
    pub run: Option<RunId>,
    pub receipt: Option<Receipt>,
}

#[derive(Default)]
pub struct Operations {
    queue: VecDeque<(Work, Reply, Postage)>,
    /// The postage of the one under way.
    current: Option<Postage>,
    /// The most recently used is last.
    benches: Vec<Bench>,
}

struct Bench {
    workbench: Workbench,
    /// Whose edits its client id is for. Nobody's until it is first used for one.
    owner: Option<(Arc<str>, Option<RunId>)>,
    /// The replica's state vector when it last caught up.
    known: Vec<u8>,
    used: Instant,
}

/// An edit between being worked out and being shown in full.
pub struct Worked {
    bench: Bench,
    frames: VecDeque<Frame>,
    /// How much of its client's content was deleted once its first frame had made its own deletions.
    deleted: Option<usize>,
    edited: Edited,
    editor: Box<Editor>,
    reply: Reply,
}

impl Operations {
    pub fn is_busy(&self) -> bool {
        self.current.is_some()
    }

    /// Drops the workbenches that have not been used for a while. Returns whether any is left.
    pub fn expire(&mut self, now: Instant) -> bool {
        let expired: Vec<Bench> = self.benches.extract_if(.., |bench| now - bench.used > BENCH_LIFETIME).collect();
        if !expired.is_empty() {
            spawn_blocking(|| drop(expired));
        }
        !self.benches.is_empty()
    }

    fn take_bench(&mut self, work: &Work) -> Bench {
        let owner =
            if let Work::Edit(_, editor) = work { Some((editor.identity.author.clone(), editor.run)) } else { None };
        let own = self.benches.iter().rposition(|bench| owner.is_none() || bench.owner == owner);
        match own
            .or_else(|| self.benches.iter().position(|bench| bench.owner.is_none()))
            .map(|at| self.benches.remove(at))
        {
            Some(bench) => Bench { owner: bench.owner.or(owner), ..bench },
            None => Bench { workbench: Workbench::default(), owner, known: vec![0], used: Instant::now() },
        }
    }
}

/// What a turn at the workbench leaves for the actor to do.
enum Next {
    /// It has been answered. A workbench that may be damaged is not handed back.
    Finish(Option<Bench>),
    Commit(Box<Worked>),
}

fn work_out(mut bench: Bench, missing: Result<Bytes, Refusal>, work: Work, reply: Reply, pace: Pace) -> Next {
    let catch_up = || bench.workbench.catch_up(&missing.map_err(|_| Problem::internal())?);
    if let Err(problem) = survive(catch_up) {
        reply.send(Err(problem));
        return Next::Finish(None);
    }
    let answer = match work {
        Work::Read(query) => survive(|| bench.workbench.read(&query)).map(Answer::Reading),
        Work::Edit(edit, editor) => match survive(|| bench.workbench.edit(&edit, pace)) {
            Ok(Change { frames, edited }) => {
                return Next::Commit(Box::new(Worked {
                    bench,
                    frames: frames.into(),
                    deleted: None,
                    edited,
                    editor,
                    reply,
                }));
            }
            Err(problem) => Err(problem),
        },
    };
    let is_sound = !answer.as_ref().is_err_and(|problem| problem.code == Code::Internal);
    reply.send(answer);
    Next::Finish(is_sound.then_some(bench))
}

/// A panic in yrs must reach the caller as an answer, or the call would be made again and again.
fn survive<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Problem::internal()))
}

impl Document {
    /// On a node that is not the holder, `reply` is dropped, and the call is made again.
    pub(super) fn operate(&mut self, work: Work, reply: Reply, postage: Postage, context: &mut Context<Self>) {
        if let Some(holder) = self.backing.holder() {
            holder.operations.queue.push_back((work, reply, postage));
            self.begin_next(context);
        }
    }

    fn begin_next(&mut self, context: &mut Context<Self>) {
        let Some(Holder { id, tenure, operations, .. }) =
            self.backing.holder().filter(|holder| !holder.operations.is_busy())
        else {
            return;
        };
        while operations.queue.pop_front_if(|(_, reply, _)| reply.is_abandoned()).is_some() {}
        let Some((work, reply, postage)) = operations.queue.pop_front() else { return };
        operations.current = Some(postage);

        let (id, node, mut bench) = (*id, tenure.node, operations.take_bench(&work));
        let is_agent = matches!(&work, Work::Edit(_, editor) if editor.identity.kind == Kind::Agent);
        let pace = if is_agent && !self.audience.is_empty() { Pace::Streamed } else { Pace::AtOnce };
        let known = std::mem::replace(&mut bench.known, self.content.replica.state_vector());
        let (runtime, missing) = (self.runtime.clone(), move |content: &mut Content| content.missing_from(&known));
        self.with_content(self.content.replica.weight(), context, missing, move |this, missing, context| {
            let span = reply.span.clone();
            let working = async move {
                // A node that was frozen may not know yet that it has been replaced, and must not answer from its old copy.
                match async { runtime.database.connect().await?.is_member(node).await }.await {
                    Ok(true) => return spawn_blocking(move || work_out(bench, missing, work, reply, pace)).await.ok(),
                    Ok(false) => {}
                    Err(error) => reply.send(Err(error.into())),
                }
                None
            };
            context.spawn(Box::pin(working.instrument(span)).into_actor(this).map(
                move |next, this, context| match next {
                    Some(Next::Commit(worked)) => this.queue_commit(id, worked, context),
                    Some(Next::Finish(bench)) => this.finish(id, bench, context),
                    None => this.finish(id, None, context),
                },
            ));
        });
    }

    /// The edit may rest on people's edits, so those must commit first.
    fn queue_commit(&mut self, id: SessionId, worked: Box<Worked>, context: &mut Context<Self>) {
        let bytes = worked.frames.iter().map(|frame| frame.update.len()).sum();
        let only_deletes = worked.frames.iter().all(|frame| frame.update.first() == Some(&0));
        if !only_deletes && !self.content.replica.has_room_for(bytes) {
            worked.reply.send(Err(Code::TooLarge.because(Refusal::DocumentTooLarge.to_string())));
            self.finish(id, None, context);
        } else if let Some(holder) = self.backing.still(id) {
            holder.journal.after_commit(Then::Commit(worked));
            self.runtime.log.hurry();
            self.release(context);
        }
    }

    pub(super) fn commit(&mut self, mut worked: Box<Worked>, context: &mut Context<Self>) {
        let Some(Holder { id, tenure, journal, .. }) = self.backing.holder() else { return };
        let updates = framed(worked.frames.iter().map(|frame| &frame.update));
        let row = journal.row(worked.editor.identity.author.clone(), worked.editor.run, false, updates);
        let (id, tenure, runtime, residence) = (*id, tenure.clone(), self.runtime.clone(), self.residence.clone());
        worked.reply.begin();
        // A task of its own, which keeps the tenure and the actor's place until the outcome is known.
        let committing = actix::spawn(async move {
            let outcome = runtime.commit_edit(tenure.node, row, &worked).instrument(worked.reply.span.clone()).await;
            drop((tenure, residence));
            (outcome, worked)
        });
        context.spawn(committing.into_actor(self).map(move |joined, this, context| match joined {
            Ok((Ok(()), worked)) => this.play(id, worked, context),
            Ok((Err(error), worked)) => {
                // After a fence it is unknown whether an earlier attempt committed.
                if !matches!(error, Error::Fenced) {
                    worked.reply.send(Err(error.into()));
                }
                this.finish(id, None, context);
            }
            Err(panic) => this.fail(&panic, context),
        }));
    }

    /// If the shard moves meanwhile, readers get the rest at once from the next holder.
    fn play(&mut self, id: SessionId, mut worked: Box<Worked>, context: &mut Context<Self>) {
        if self.backing.still(id).is_none() || worked.frames.is_empty() {
            worked.reply.send(Ok(Answer::Edited(worked.edited)));
            return self.finish(id, Some(worked.bench), context);
        }
        // Someone who splits or restyles a half-written block would take only that half with them.
        let client = worked.bench.workbench.client();
        let is_hurried = worked.deleted.is_some() && self.audience.presences.is_anyone_within(client);
        let frames: Vec<Frame> = worked.frames.drain(..if is_hurried { worked.frames.len() } else { 1 }).collect();
        let (bytes, caret) =
            (frames.iter().map(|frame| frame.update.len()).sum(), frames.last().and_then(|frame| frame.caret));
        let author = worked.editor.identity.author.clone();
        let restore = move |content: &mut Content| {
            frames.into_iter().try_for_each(|frame| content.restore(&frame.update.into(), Some(&author)).map(drop))
        };
        self.with_content(bytes, context, restore, move |this, restored, context| {
            if let Err(refusal) = restored {
                return this.fail(&refusal, context);
            }
            let identity = &worked.editor.identity;
            let deleted = this.content.replica.deleted_of(client);
            if deleted > *worked.deleted.get_or_insert(deleted) {
                worked.edited.warning = Some(DISTURBED.into());
            }
            if let (Some(caret), Kind::Agent) = (caret, identity.kind) {
                this.audience.presences.point(client, identity, json!(caret), Instant::now());
            }
            this.audience.changed(None);
            this.plan_broadcast(context);
            if worked.frames.is_empty() {
                this.play(id, worked, context);
            } else {
                context.run_later(FRAME, move |this, context| this.play(id, worked, context));
            }
        });
    }

    fn finish(&mut self, id: SessionId, bench: Option<Bench>, context: &mut Context<Self>) {
        let Some(Holder { operations, .. }) = self.backing.still(id) else { return };
        operations.current = None;
        operations.benches.extend(bench.map(|bench| Bench { used: Instant::now(), ..bench }));
        if operations.benches.len() > MOST_BENCHES {
            let oldest = operations.benches.remove(0);
            spawn_blocking(|| drop(oldest));
        }
        self.plan_tick(true, context);
        soon(context, Self::begin_next);
        self.consider_compacting(context);
    }
}

impl Runtime {
    /// Goes on until the outcome is known, since the replica must hold exactly what the log does.
    async fn commit_edit(&self, node: Incarnation, row: LogRow, worked: &Worked) -> Result<(), Error> {
        persistently(async |again| {
            let mut transaction = self.database.begin().await?;
            match transaction.append(node, std::slice::from_ref(&row), false).await {
                // Only this edit was given this sequence number, so the earlier attempt did commit.
                Err(Error::Duplicate(_)) if again => Ok(()),
                Err(error) => Err(error),
                Ok(()) => transaction.commit_with(worked.editor.receipt.as_ref(), &worked.edited).await.map(drop),
            }
        })
        .await
    }
}
