//! Operations on a document, one at a time, while people go on typing.
//!
//! An edit is worked out on a workbench, off the actor's thread. Unlike a person's update it commits
//! before anyone sees it, together with its receipt, or a retry could apply it twice (G6). Only then
//! are its frames played to the readers.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};
use bytes::Bytes;
use plenum_cluster::Postage;
use plenum_objects::{
    document::{Change, Edit, Frame, Pace, Query, Reading, Workbench},
    yjs::Refusal,
};
use plenum_persistence::{Error, log::LogRow, receipt::Receipt};
use plenum_protocol::{Code, Problem, access::Kind, ids::RunId, resources::block::Edited, sync::lib0::Write};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::{
    Identity,
    actor::{Document, Then},
    content::Content,
};
use crate::{Reply, Runtime, persistently};

const FRAME: Duration = Duration::from_millis(35);
/// A workbench takes many times a replica's memory, so few are kept, and not for long.
const MOST_BENCHES: usize = 3;
const BENCH_LIFETIME: Duration = Duration::from_secs(60);

pub enum Work {
    Read(Query, Reply<Reading>),
    Edit(Edit, Box<Editor>, Reply<Edited>),
}

pub struct Editor {
    pub identity: Identity,
    pub run: Option<RunId>,
    pub receipt: Option<Receipt>,
}

#[derive(Default)]
pub struct Operations {
    queue: VecDeque<(Work, Postage)>,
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
    edited: Edited,
    editor: Box<Editor>,
    reply: Reply<Edited>,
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
            if let Work::Edit(_, editor, _) = work { Some((editor.identity.author.clone(), editor.run)) } else { None };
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

fn work_out(mut bench: Bench, missing: Result<Bytes, Refusal>, work: Work, pace: Pace) -> Next {
    let caught_up = missing.map_err(|_| Problem::internal()).and_then(|missing| bench.workbench.catch_up(&missing));
    let is_sound = caught_up.is_ok();
    match work {
        Work::Read(query, reply) => drop(reply.send(caught_up.and_then(|()| bench.workbench.read(&query)))),
        Work::Edit(edit, editor, reply) => match caught_up.and_then(|()| bench.workbench.edit(&edit, pace)) {
            Ok(Change { frames, edited }) => {
                return Next::Commit(Box::new(Worked { bench, frames: frames.into(), edited, editor, reply }));
            }
            Err(problem) => drop(reply.send(Err(problem))),
        },
    }
    Next::Finish(is_sound.then_some(bench))
}

impl Document {
    pub(super) fn operate(&mut self, work: Work, postage: Postage, context: &mut Context<Self>) {
        self.operations.queue.push_back((work, postage));
        self.begin_next(context);
    }

    fn begin_next(&mut self, context: &mut Context<Self>) {
        let is_abandoned = |(work, _): &mut (Work, Postage)| match work {
            Work::Read(_, reply) => reply.is_closed(),
            Work::Edit(_, _, reply) => reply.is_closed(),
        };
        while self.operations.queue.pop_front_if(is_abandoned).is_some() {}
        let is_free = !self.operations.is_busy();
        let Some((work, postage)) = self.operations.queue.pop_front_if(|_| is_free) else { return };
        self.operations.current = Some(postage);

        let mut bench = self.operations.take_bench(&work);
        let is_agent = matches!(&work, Work::Edit(_, editor, _) if editor.identity.kind == Kind::Agent);
        let pace = if is_agent && !self.audience.is_empty() { Pace::Streamed } else { Pace::AtOnce };
        let known = std::mem::replace(&mut bench.known, self.content.replica.state_vector());
        let missing = move |content: &mut Content| content.missing_from(&known);
        self.with_content(self.content.replica.weight(), context, missing, move |this, missing, context| {
            let working = spawn_blocking(move || work_out(bench, missing, work, pace));
            context.spawn(working.into_actor(this).map(|next, this, context| match next {
                Ok(Next::Finish(bench)) => this.finish(bench, context),
                Ok(Next::Commit(worked)) => this.queue_commit(worked, context),
                Err(_) => this.finish(None, context),
            }));
        });
    }

    /// The edit may rest on people's edits, so those must commit first.
    fn queue_commit(&mut self, worked: Box<Worked>, context: &mut Context<Self>) {
        let bytes = worked.frames.iter().map(|frame| frame.update.len()).sum();
        let only_deletes = worked.frames.iter().all(|frame| frame.update.first() == Some(&0));
        if only_deletes || self.content.replica.has_room_for(bytes) {
            self.journal.after_commit(Then::Commit(worked));
            return self.release(context);
        }
        let _ = worked.reply.send(Err(Code::TooLarge.because(Refusal::DocumentTooLarge.to_string())));
        self.finish(None, context);
    }

    pub(super) fn commit(&mut self, worked: Worked, context: &mut Context<Self>) {
        let mut updates = Vec::new();
        for frame in &worked.frames {
            updates.bytes(&frame.update);
        }
        let row = self.journal.row(worked.editor.identity.author.clone(), worked.editor.run, false, updates);
        let runtime = self.runtime.clone();
        let committing = async move { (runtime.commit_edit(row, &worked).await, worked) };
        context.spawn(committing.into_actor(self).map(|(outcome, worked), this, context| match outcome {
            Ok(()) => this.play(worked, context),
            Err(error) => {
                let _ = worked.reply.send(Err(error.into()));
                this.finish(None, context);
            }
        }));
    }

    fn play(&mut self, mut worked: Worked, context: &mut Context<Self>) {
        let Some(Frame { update, caret }) = worked.frames.pop_front() else { return };
        let (bytes, author) = (update.len(), worked.editor.identity.author.clone());
        let restore = move |content: &mut Content| content.restore(&update.into(), &author);
        self.with_content(bytes, context, restore, move |this, restored, context| {
            if let Err(refusal) = restored {
                return this.fail(&refusal, context);
            }
            let identity = &worked.editor.identity;
            if let (Some(caret), Kind::Agent) = (caret, identity.kind) {
                this.audience.presences.point(worked.bench.workbench.client(), identity, json!(caret), Instant::now());
            }
            this.audience.changed(None);
            this.plan_broadcast(context);
            if worked.frames.is_empty() {
                let _ = worked.reply.send(Ok(worked.edited));
                this.finish(Some(worked.bench), context);
            } else {
                context.run_later(FRAME, |this, context| this.play(worked, context));
            }
        });
    }

    fn finish(&mut self, bench: Option<Bench>, context: &mut Context<Self>) {
        self.operations.current = None;
        self.operations.benches.extend(bench.map(|bench| Bench { used: Instant::now(), ..bench }));
        if self.operations.benches.len() > MOST_BENCHES {
            let oldest = self.operations.benches.remove(0);
            spawn_blocking(|| drop(oldest));
        }
        self.plan_tick(true, context);
        self.consider_snapshot(context);
        // The snapshot may have taken the content to another thread, and this waits for it to come back.
        context.spawn(actix::fut::ready(()).map(|(), this: &mut Self, context| this.begin_next(context)));
    }
}

impl Runtime {
    /// Goes on until the outcome is known, since the replica must hold exactly what the log does.
    async fn commit_edit(&self, row: LogRow, worked: &Worked) -> Result<(), Error> {
        persistently(async |again| {
            let mut transaction = self.database.begin().await?;
            match transaction.append(self.node, std::slice::from_ref(&row), false).await {
                // Only this edit was given this sequence number, so the earlier attempt did commit.
                Err(Error::Duplicate(_)) if again => Ok(()),
                Err(error) => Err(error),
                Ok(()) => transaction.commit_with(worked.editor.receipt.as_ref(), &worked.edited).await.map(drop),
            }
        })
        .await
    }
}
