//! The agent actor. Its runs are rows in Postgres, and its only mail is a hint to look at them, so
//! a hint that is lost costs a few seconds and no run.
//!
//! A context is the agent in one channel. Each works through its runs one at a time and in order,
//! and contexts work side by side.

mod harness;
mod prompt;

use std::{cell::Cell, collections::HashMap, rc::Rc, sync::Arc};

use actix::{Actor, ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};
use futures_util::future::LocalBoxFuture;
use plenum_cluster::{Handle, Letter, Postage, Residence, Resident, Role, Tenure, trace};
use plenum_persistence::{Error, model::Key, run::Transition};
use plenum_protocol::{
    Code, Problem,
    catalogue::Spec,
    ids::{ChannelId, MemberId, RunId, Scoped, WorkspaceId},
    resources::run::{RunState, Step},
};
use plenum_providers::model::{Conversation, Endpoint};
use serde_json::{Map, Value};
use tokio::sync::Notify;

use tracing::{Instrument, debug_span};

use crate::{
    Runtime,
    call::{Call, shard_of},
    live_under,
};

/// The catalogue's operations, as a run may call them.
pub trait Toolbox: Send + Sync {
    /// Returns the result as JSON. A second call with the same `key` returns the first one's.
    fn call(
        self: Arc<Self>,
        run: Scoped<RunId>,
        spec: &'static Spec,
        input: Map<String, Value>,
        key: String,
    ) -> LocalBoxFuture<'static, Result<Vec<u8>, Problem>>;
}

pub(crate) struct Agent {
    runtime: Arc<Runtime>,
    residence: Residence<Self>,
    tenure: Arc<Tenure>,
    contexts: HashMap<ChannelId, Rc<Bell>>,
}

#[derive(Default)]
struct Bell {
    /// Whether it has rung since the context last looked for a run.
    rung: Cell<bool>,
    ringing: Notify,
}

impl Resident for Agent {
    const KIND: &str = "agent";
    type Key = Scoped<MemberId>;
    /// A channel whose runs may have changed.
    type Mail = ChannelId;
}

impl Actor for Agent {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        live_under(&self.tenure, self, context, |agent| &agent.residence);
    }
}

impl Handler<Letter<Self>> for Agent {
    type Result = ();

    fn handle(&mut self, Letter { mail: channel, postage }: Letter<Self>, context: &mut Context<Self>) {
        match self.contexts.get(&channel) {
            Some(bell) => {
                bell.rung.set(true);
                bell.ringing.notify_one();
            }
            None => self.begin(channel, postage, context),
        }
    }
}

impl Agent {
    /// The postage keeps the actor from retiring while the context works.
    fn begin(&mut self, channel: ChannelId, _postage: Postage, context: &mut Context<Self>) {
        let bell = self.contexts.entry(channel).or_default().clone();
        let (runtime, tenure, agent) = (self.runtime.clone(), self.tenure.clone(), self.residence.key().clone());
        let worker =
            Worker { runtime, tenure, channel: agent.workspace.scope(channel), agent, bell, current: Cell::new(None) };
        // A task of its own, so that the actor does not poll every context whenever one wakes.
        let working = actix::spawn(worker.work());
        context.spawn(working.into_actor(self).map(move |outcome, agent, context| {
            let was_rung = agent.contexts.remove(&channel).is_some_and(|bell| bell.rung.get());
            if was_rung && !agent.tenure.is_ending() && matches!(outcome, Ok(Ok(()))) {
                agent.begin(channel, _postage, context);
            }
        }));
    }
}

/// One context at work.
struct Worker {
    runtime: Arc<Runtime>,
    tenure: Arc<Tenure>,
    agent: Scoped<MemberId>,
    channel: Scoped<ChannelId>,
    bell: Rc<Bell>,
    /// The run that it has started, or is about to.
    current: Cell<Option<RunId>>,
}

impl Worker {
    /// On an error the next sweep starts it again.
    async fn work(self) -> Result<(), Problem> {
        tokio::select! {
            biased;
            () = self.tenure.ending() => {}
            outcome = self.work_through() => return outcome,
        }
        // In a planned move a run is not cut short: the next node goes on from its recorded steps.
        if let Some(run) = self.current.get() {
            let mut transaction = self.runtime.database.begin_as(self.tenure.node).await?;
            transaction.hand_over_run(&self.agent.workspace.scope(run)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    async fn work_through(&self) -> Result<(), Problem> {
        let Self { runtime, tenure, agent, channel, bell, current } = self;
        loop {
            bell.rung.set(false);
            current.set(None);
            // Behind the fence, so that a node that has been replaced does not take its successor's run for a dead one.
            let mut transaction = runtime.database.begin_as(tenure.node).await?;
            let Some((run, trace)) = transaction.next_run(agent, channel.id).await? else { return Ok(()) };
            drop(transaction);
            // Only this loop runs the context, so a run that is marked as running was cut short.
            if run.state == RunState::Running {
                runtime.change_run(channel, run.id, Transition::Interrupt, None).await?;
                continue;
            }
            current.set(Some(run.id));
            let running = async {
                let Some(run) = runtime.change_run(channel, run.id, Transition::Start, None).await? else {
                    return Ok(());
                };
                tokio::select! {
                    outcome = harness::execute(runtime, tenure.node, channel, &run) => outcome,
                    () = called_off(runtime, agent.workspace.scope(run.id), bell) => Ok(()),
                }
            };
            running.instrument(trace::resume(debug_span!("run", run = %run.id), trace.as_deref())).await?;
        }
    }
}

/// Resolves when someone has stopped the run.
async fn called_off(runtime: &Runtime, run: Scoped<RunId>, bell: &Bell) {
    loop {
        bell.ringing.notified().await;
        if let Ok(None) = async { runtime.database.connect().await?.authenticate_run(&run).await }.await {
            return;
        }
    }
}

impl Runtime {
    pub(crate) fn agent(self: &Arc<Self>, agent: &Scoped<MemberId>, tenure: Arc<Tenure>) -> Handle<Agent> {
        let (runtime, thread) = (self.clone(), self.cluster.workers.next());
        self.agents.open(agent, Some(thread), |residence| Agent {
            runtime,
            residence,
            tenure,
            contexts: HashMap::new(),
        })
    }

    pub(crate) fn wake_agent(self: &Arc<Self>, agent: Scoped<MemberId>, channel: ChannelId) {
        let runtime = self.clone();
        actix::spawn(async move { runtime.call(Call::Wake(agent, channel)).await });
    }

    /// Wakes those of this node's agents that have unfinished runs.
    pub(crate) async fn wake_waiting_contexts(self: &Arc<Self>) -> Result<(), Error> {
        if self.cluster.role() == Role::Gateway {
            return Ok(());
        }
        for (agent, channel) in self.database.connect().await?.waiting_contexts().await? {
            let _ = self.cluster.tenure(shard_of(&agent)).map(|tenure| self.agent(&agent, tenure).nudge(channel));
        }
        Ok(())
    }

    /// Checks all that can be known of a model's address without using it.
    pub fn check_model_address(&self, base_url: &str, set_by_owner: bool) -> Result<(), Problem> {
        let checked = self.models.guard.check(base_url, self.personal && set_by_owner);
        checked.map(drop).map_err(|refusal| Code::Invalid.because(refusal.to_string()).in_field("base_url"))
    }

    async fn endpoint(&self, workspace: &WorkspaceId) -> Result<Endpoint, Problem> {
        let stored = self.database.connect().await?.model(workspace).await?;
        let stored = stored
            .ok_or_else(|| Code::Conflict.because("This workspace has no model. An admin can set one in Settings."))?;
        let key = match stored.key {
            Key::None => None,
            Key::Known(key) => Some(key),
            Key::Unreadable => {
                return Err(Code::Conflict
                    .because("The model's key was stored under another PLENUM_SECRET. Enter it again in Settings."));
            }
        };
        let loopback = self.personal && stored.set_by_owner;
        Ok(Endpoint { provider: stored.provider, model: stored.model, base_url: stored.base_url, key, loopback })
    }

    pub async fn test_model(&self, workspace: &WorkspaceId) -> Result<(), Problem> {
        let steps = [Step::Prompt { text: "Say OK.".into() }];
        let conversation = Conversation { system: "This is a test of the connection.", tools: &[], steps: &steps };
        let answer = self.models.turn(&self.endpoint(workspace).await?, &conversation, 1, &|_| {}).await;
        answer.map(drop).map_err(|failure| Code::Upstream.because(failure.to_string()))
    }
}
