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
use plenum_cluster::{Letter, Postage, Residence, Resident};
use plenum_persistence::{Error, model::Key, run::Transition};
use plenum_protocol::{
    Code, Problem,
    catalogue::Spec,
    ids::{ChannelId, MemberId, RunId, Scoped, WorkspaceId},
    resources::run::{Run, RunState, Step},
};
use plenum_providers::model::{Conversation, Endpoint};
use serde_json::{Map, Value};
use tokio::sync::Notify;

use crate::{Runtime, retire_when_idle};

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
    contexts: HashMap<ChannelId, Rc<Bell>>,
}

#[derive(Default)]
struct Bell {
    /// Whether it has rung since the context last looked for a run.
    rung: Cell<bool>,
    ringing: Notify,
}

impl Resident for Agent {
    type Key = Scoped<MemberId>;
    /// A channel whose runs may have changed.
    type Mail = ChannelId;
}

impl Actor for Agent {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        retire_when_idle(context, |agent| &agent.residence);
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
        // A task of its own, so that the actor does not poll every context whenever one wakes.
        let working = actix::spawn(work_through(self.runtime.clone(), self.residence.key().clone(), channel, bell));
        context.spawn(working.into_actor(self).map(move |outcome, agent, context| {
            let was_rung = agent.contexts.remove(&channel).is_some_and(|bell| bell.rung.get());
            if was_rung && matches!(outcome, Ok(Ok(()))) {
                agent.begin(channel, _postage, context);
            }
        }));
    }
}

/// On an error the next sweep starts it again.
async fn work_through(
    runtime: Arc<Runtime>,
    agent: Scoped<MemberId>,
    channel: ChannelId,
    bell: Rc<Bell>,
) -> Result<(), Problem> {
    let room = agent.workspace.scope(channel);
    loop {
        bell.rung.set(false);
        let Some(run) = runtime.database.connect().await?.next_run(&agent, channel).await? else { return Ok(()) };
        // Only this loop runs the context, so a run that is marked as running was cut short.
        if run.state == RunState::Running {
            runtime.change_run(&room, run.id, Transition::Interrupt, None).await?;
            continue;
        }
        let Some(run) = runtime.change_run(&room, run.id, Transition::Start, None).await? else { continue };
        tokio::select! {
            outcome = harness::execute(&runtime, &room, &run) => outcome?,
            () = called_off(&runtime, agent.workspace.scope(run.id), &bell) => {}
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
    pub(crate) fn wake_agent(self: &Arc<Self>, agent: &Scoped<MemberId>, channel: ChannelId) {
        let start = |residence| Agent { runtime: self.clone(), residence, contexts: HashMap::new() };
        let _ = self.agents.open(agent, start).nudge(channel);
    }

    pub(crate) async fn wake_waiting_contexts(self: &Arc<Self>) -> Result<(), Error> {
        for Scoped { workspace, id: Run { agent, channel, .. } } in
            self.database.connect().await?.waiting_contexts().await?
        {
            self.wake_agent(&workspace.scope(agent), channel);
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
