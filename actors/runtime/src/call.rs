//! Asking an actor something, wherever it lives.
//!
//! A call that no actor had begun when its shard moved is simply made again. One that was begun, and
//! whose answer was lost with its node, is made again only if that cannot make it take effect twice.

use std::{sync::Arc, time::Duration};

use actix::ArbiterHandle;
use bytes::Bytes;
use parking_lot::Mutex;
use plenum_cluster::{Handle, Host, Line, Listener, Resident, Route, Shard, Tenure, decode, encode, trace};
use plenum_objects::document::Reading;
use plenum_persistence::receipt::Receipt;
use plenum_protocol::{
    Code, Problem,
    event::Event,
    ids::{ChannelId, DocumentKey, MemberId, RunId, Scoped},
    resources::block::Edited,
};
use serde::{Deserialize, Serialize};
use tokio::{sync::oneshot, time::timeout};
use tracing::{Instrument, Span, debug_span};

use crate::{
    Runtime,
    document::{self, Work},
    room::{self, Command},
};

/// How long a caller waits in all. The work may still happen, which is what receipts are for.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long it waits for room in a mailbox.
const ROOM_PATIENCE: Duration = Duration::from_secs(1);

/// The first message on a line.
#[derive(Serialize, Deserialize)]
pub enum Opening {
    Call {
        call: Box<Call>,
        trace: Option<String>,
    },
    /// From a node that serves this document to its own clients, with the state vector of its copy.
    FollowDocument(DocumentKey, Bytes),
    FollowRoom(Scoped<ChannelId>),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Call {
    Operate(DocumentKey, Work),
    Command(Scoped<ChannelId>, Command, Option<Receipt>),
    Draft(Scoped<ChannelId>, RunId, String),
    Wake(Scoped<MemberId>, ChannelId),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Reading(Reading),
    Edited(Edited),
    /// What a command changed, if anything.
    Event(Option<Box<Event>>),
    Noted,
}

#[derive(Serialize, Deserialize)]
enum Outcome {
    Answered(Result<Answer, Problem>),
    NotBegun,
    Unknown,
}

pub fn document_shard(document: &DocumentKey) -> Shard {
    Shard::of(&[&document.workspace.0, &document.name])
}

pub fn shard_of<Id: ToString>(actor: &Scoped<Id>) -> Shard {
    Shard::of(&[&actor.workspace.0, &actor.id.to_string()])
}

impl Call {
    fn shard(&self) -> Shard {
        match self {
            Self::Operate(document, _) => document_shard(document),
            Self::Command(channel, ..) | Self::Draft(channel, ..) => shard_of(channel),
            Self::Wake(agent, _) => shard_of(agent),
        }
    }

    fn is_repeatable(&self) -> bool {
        match self {
            Self::Operate(_, Work::Edit(_, editor)) => editor.receipt.is_some(),
            Self::Command(_, command, receipt) => receipt.is_some() || command.is_repeatable(),
            Self::Operate(_, Work::Read(_)) | Self::Draft(..) | Self::Wake(..) => true,
        }
    }
}

/// The way back to a caller. If it is dropped, the caller learns whether the work had begun.
pub struct Reply {
    caller: Option<oneshot::Sender<Outcome>>,
    has_begun: bool,
    /// The actor's part of the caller's trace.
    pub span: Span,
}

impl Reply {
    /// Call this before anything that might commit.
    pub fn begin(&mut self) {
        self.has_begun = true;
    }

    pub fn is_abandoned(&self) -> bool {
        self.caller.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    pub fn send(mut self, answer: Result<Answer, Problem>) {
        let _ = self.caller.take().map(|caller| caller.send(Outcome::Answered(answer)));
    }

    /// The fence refused the write, so it is certain that nothing was done.
    pub fn take_back(mut self) {
        self.has_begun = false;
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        let _ = self
            .caller
            .take()
            .map(|caller| caller.send(if self.has_begun { Outcome::Unknown } else { Outcome::NotBegun }));
    }
}

async fn ask<A: Resident>(actor: Handle<A>, bytes: usize, mail: impl FnOnce(Reply) -> A::Mail) -> Outcome {
    let (caller, outcome) = oneshot::channel();
    let reply = Reply {
        caller: Some(caller),
        has_begun: false,
        span: debug_span!("actor", otel.name = %format_args!("{} actor", A::KIND)),
    };
    if timeout(ROOM_PATIENCE, actor.send(mail(reply), bytes)).await.is_err() {
        return Outcome::Answered(Err(Problem::unavailable(&format!(
            "This {} has more work waiting than it can hold.",
            A::KIND
        ))));
    }
    outcome.await.unwrap_or(Outcome::Unknown)
}

/// The caller's end of a line that carries one call.
struct Awaiting(Mutex<Option<oneshot::Sender<Result<Bytes, bool>>>>);

impl Listener for Awaiting {
    fn receive(&self, message: Bytes) {
        let _ = self.0.lock().take().map(|caller| caller.send(Ok(message)));
    }

    fn closed(&self, was_refused: bool) {
        let _ = self.0.lock().take().map(|caller| caller.send(Err(was_refused)));
    }
}

/// The ear of a line on which nothing is expected. Its sender is dropped when the line closes.
struct Hangup(Mutex<Option<oneshot::Sender<()>>>);

impl Listener for Hangup {
    fn receive(&self, _: Bytes) {}

    fn closed(&self, _: bool) {
        self.0.lock().take();
    }
}

/// Does `work` on `thread`, for as long as the other end stays on the line.
fn until_hangup(thread: &ArbiterHandle, work: impl AsyncFnOnce() + Send + 'static) -> Arc<dyn Listener> {
    let (ear, hangup) = oneshot::channel();
    thread.spawn_fn(move || {
        actix::spawn(async move {
            tokio::select! {
                () = work() => {}
                _ = hangup => {}
            }
        });
    });
    Arc::new(Hangup(Mutex::new(Some(ear))))
}

impl Runtime {
    pub(crate) async fn call(self: &Arc<Self>, call: Call) -> Result<Answer, Problem> {
        let calling = async {
            let shard = call.shard();
            let mut locator = self.cluster.locate(shard);
            loop {
                let outcome = match locator.next().await {
                    Route::Here(tenure) => self.answer(call.clone(), tenure).await,
                    Route::There(node) => {
                        let remote = async {
                            let (caller, answer) = oneshot::channel();
                            let opening =
                                encode(&Opening::Call { call: Box::new(call.clone()), trace: trace::current() });
                            let _line =
                                self.cluster.open(node, shard, &opening, Arc::new(Awaiting(Mutex::new(Some(caller)))));
                            match answer.await {
                                Ok(Ok(message)) => {
                                    decode(&message).unwrap_or_else(|| Outcome::Answered(Err(Problem::internal())))
                                }
                                Ok(Err(true)) => Outcome::NotBegun,
                                _ => Outcome::Unknown,
                            }
                        };
                        remote.instrument(debug_span!("redis", otel.kind = "client", %node)).await
                    }
                };
                match outcome {
                    Outcome::Answered(answer) => return answer,
                    Outcome::Unknown if !call.is_repeatable() => {
                        let why = "A server was lost while it did this, so it may or may not have taken effect. \
                            Look before you repeat it. With an Idempotency-Key, Plenum finds that out itself.";
                        return Err(Code::Unavailable.because(why).retry_after(1));
                    }
                    Outcome::Unknown | Outcome::NotBegun => {}
                }
            }
        };
        timeout(PATIENCE, calling)
            .await
            .unwrap_or_else(|_| Err(Problem::unavailable("Plenum could not finish this in time.")))
    }

    /// Puts a call to its actor on this node.
    async fn answer(self: &Arc<Self>, call: Call, tenure: Arc<Tenure>) -> Outcome {
        match call {
            Call::Operate(key, work) => {
                // A document finds its own tenure, and a call that waits must not keep the shard from moving.
                drop(tenure);
                ask(self.document(&key, Some(self.cluster.live.next())), work.bytes(), |reply| {
                    document::Mail::Operate(work, reply)
                })
                .await
            }
            Call::Command(channel, command, receipt) => {
                ask(self.room(&channel, tenure), command.bytes(), |reply| room::Mail { command, receipt, reply }).await
            }
            Call::Draft(channel, run, text) => {
                self.feeds.pass_on(&channel, &Event::Draft { run, text });
                Outcome::Answered(Ok(Answer::Noted))
            }
            Call::Wake(agent, channel) => match self.agent(&agent, tenure).nudge(channel) {
                Ok(()) => Outcome::Answered(Ok(Answer::Noted)),
                Err(_) => Outcome::NotBegun,
            },
        }
    }
}

impl Host for Runtime {
    fn accept(self: Arc<Self>, opening: &[u8], line: Line) -> Option<Arc<dyn Listener>> {
        let thread = self.cluster.workers.next();
        Some(match decode(opening)? {
            Opening::Call { call, trace } => until_hangup(&thread, async move || {
                let span = trace::resume(debug_span!("call from another node", otel.kind = "server"), trace.as_deref());
                let outcome = match self.cluster.tenure(call.shard()) {
                    Some(tenure) => self.answer(*call, tenure).instrument(span).await,
                    None => Outcome::NotBegun,
                };
                line.send(&encode(&outcome));
            }),
            Opening::FollowDocument(key, known) => {
                document::accept_follower(self.document(&key, Some(self.cluster.live.next())), known, line)
            }
            Opening::FollowRoom(channel) => {
                until_hangup(&thread, async move || self.feed_another_node(&channel, line).await)
            }
        })
    }
}
