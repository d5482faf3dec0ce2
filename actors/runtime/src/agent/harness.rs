//! The built-in harness: a loop that asks the model, and runs the operations that it calls.
//!
//! Each step is recorded before the next begins, and the next is decided from the recorded steps
//! alone. So a retry is the same loop, and a call's key is the same each time that it is tried (G6).

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use plenum_persistence::run::Transition;
use plenum_protocol::{
    Code, Problem,
    catalogue::{self, Method, Spec, input_schema},
    ids::{ChannelId, Incarnation, RunId, Scoped},
    limits::{MESSAGE_CHARACTERS, RUN_TURNS},
    resources::run::{Run, Step, ToolCall},
};
use plenum_providers::model::{ATTEMPTS, Conversation, Progress, Tool};
use serde_json::{Map, Value};
use tokio::{sync::watch, time::sleep};

use super::prompt;
use crate::Runtime;

/// The most of a call's result that the model is given.
const OUTPUT_BYTES: usize = 120_000;
const DRAFT_PERIOD: Duration = Duration::from_millis(60);

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tool = |spec: &Spec| Tool { name: spec.tool_name(), description: spec.help, input_schema: input_schema(spec) };
    catalogue::all().filter(|spec| spec.tool).map(tool).collect()
});

/// Takes the run to its end: a reply, or a failure that says why.
pub async fn execute(
    runtime: &Arc<Runtime>,
    node: Incarnation,
    channel: &Scoped<ChannelId>,
    run: &Run,
) -> Result<(), Problem> {
    let mut harness = Harness { runtime, node, channel, run, id: channel.workspace.scope(run.id), steps: Vec::new() };
    match harness.converse().await {
        Ok(reply) => patiently(async || runtime.reply(channel, run.id, reply.clone()).await).await,
        Err(problem) => {
            // A node that has been replaced must not fail a run that its successor may have taken up.
            runtime.database.begin_as(node).await?;
            harness.change(Transition::Fail(problem.detail)).await
        }
    }
}

/// A run waits for Postgres to come back. Everything that it does is safe to do again.
async fn patiently<T>(attempt: impl AsyncFn() -> Result<T, Problem>) -> Result<T, Problem> {
    const PAUSE: Duration = Duration::from_millis(500);
    let deadline = tokio::time::Instant::now() + Duration::from_secs(120);
    loop {
        match attempt().await {
            Err(problem) if problem.code == Code::Unavailable && tokio::time::Instant::now() < deadline => {
                sleep(PAUSE).await
            }
            outcome => return outcome,
        }
    }
}

struct Harness<'a> {
    runtime: &'a Arc<Runtime>,
    node: Incarnation,
    channel: &'a Scoped<ChannelId>,
    run: &'a Run,
    id: Scoped<RunId>,
    steps: Vec<Step>,
}

/// What the model is doing, for those who watch.
#[derive(Default)]
struct Status {
    text: String,
    retry: Option<u32>,
}

impl Harness<'_> {
    async fn converse(&mut self) -> Result<String, Problem> {
        let (database, agent) = (&self.runtime.database, self.channel.workspace.scope(self.run.agent));
        let recall = async || {
            let mut connection = database.connect().await?;
            Ok((connection.agent(&agent).await?, connection.steps(&self.id).await?))
        };
        let (agent, steps) = patiently(recall).await?;
        let system = prompt::system(&agent.ok_or_else(|| Code::Conflict.because("This agent has been removed."))?);
        self.steps = steps;
        if self.steps.is_empty() {
            let text =
                patiently(async || Ok(prompt::request(&mut database.connect().await?, self.channel, self.run).await?))
                    .await?;
            self.record(Step::Prompt { text }, (0, 0)).await?;
        }

        for _ in 0..RUN_TURNS {
            while let Some(call) = self.unanswered_call().cloned() {
                let outcome = self.call(&call).await?;
                self.record(outcome, (0, 0)).await?;
            }
            if let Some(Step::Model { text, .. }) = self.steps.last() {
                return Ok(text.trim().chars().take(MESSAGE_CHARACTERS).collect());
            }
            self.ask_model(&system).await?;
        }
        Err(Code::Conflict
            .because(format!("The agent had not finished after {RUN_TURNS} turns. Retry to let it go on.")))
    }

    fn unanswered_call(&self) -> Option<&ToolCall> {
        let answered = self.steps.iter().rev().take_while(|step| matches!(step, Step::Tool { .. })).count();
        match self.steps.iter().rev().nth(answered)? {
            Step::Model { calls, .. } => calls.get(answered),
            _ => None,
        }
    }

    async fn record(&mut self, step: Step, tokens: (i64, i64)) -> Result<(), Problem> {
        let record = async || {
            let mut transaction = self.runtime.database.begin_as(self.node).await?;
            let is_running = transaction.record_step(&self.id, self.steps.len() as i32, &step, tokens).await?;
            transaction.commit().await?;
            Ok(is_running)
        };
        if !patiently(record).await? {
            return Err(Code::Conflict.because("The run was stopped."));
        }
        self.steps.push(step);
        Ok(())
    }

    async fn change(&self, transition: Transition) -> Result<(), Problem> {
        patiently(async || self.runtime.change_run(self.channel, self.run.id, transition.clone(), None).await)
            .await
            .map(drop)
    }

    async fn show(&self, activity: String) -> Result<(), Problem> {
        self.change(Transition::Progress { activity, document: None }).await
    }

    async fn ask_model(&mut self, system: &str) -> Result<(), Problem> {
        let has_called = self.steps.len() > 1;
        let endpoint = patiently(async || self.runtime.endpoint(&self.channel.workspace).await).await?;
        let conversation = Conversation { system, tools: &TOOLS, steps: &self.steps };
        let status = watch::Sender::new(Status::default());
        let progress = |progress: Progress<'_>| match progress {
            Progress::Text(text) => status.send_modify(|status| status.text.push_str(&text[status.text.len()..])),
            Progress::Retrying { attempt } => {
                drop(status.send_replace(Status { text: String::new(), retry: Some(attempt) }))
            }
        };
        let turn = tokio::select! {
            turn = self.runtime.models.turn(&endpoint, &conversation, ATTEMPTS, &progress) => turn,
            never = self.narrate(status.subscribe(), has_called) => match never {},
        };
        let mut turn = turn.map_err(|failure| Code::Upstream.because(failure.to_string()))?;

        if turn.calls.is_empty() && turn.text.trim().is_empty() {
            if !has_called || turn.cut_short {
                return Err(Code::Upstream.because("The model gave an empty answer."));
            }
            turn.text = "I have finished, and have nothing to add.".into();
        } else if turn.calls.is_empty() && turn.cut_short {
            turn.text.push_str("\n\n*(The model reached its limit of output here.)*");
        } else if !turn.calls.is_empty() && !turn.text.is_empty() {
            self.runtime.draft(self.channel, self.run.id, String::new()).await;
        }
        let step = Step::Model { text: turn.text, calls: turn.calls, reasoning: turn.reasoning };
        self.record(step, (turn.input_tokens, turn.output_tokens)).await
    }

    async fn narrate(&self, mut status: watch::Receiver<Status>, was_calling: bool) -> std::convert::Infallible {
        if was_calling {
            let _ = self.show("Thinking".into()).await;
        }
        let mut shown_retry = None;
        while status.changed().await.is_ok() {
            let (text, retry) = {
                let status = status.borrow_and_update();
                (status.text.chars().take(MESSAGE_CHARACTERS).collect(), status.retry)
            };
            self.runtime.draft(self.channel, self.run.id, text).await;
            if let Some(attempt) = retry.filter(|_| retry != shown_retry) {
                shown_retry = retry;
                let _ = self.show(format!("The model did not answer. Trying again ({attempt} of {ATTEMPTS})")).await;
            }
            sleep(DRAFT_PERIOD).await;
        }
        std::future::pending().await
    }

    /// A refusal is the model's to deal with, and only a fault of the server's ends the run.
    async fn call(&self, call: &ToolCall) -> Result<Step, Problem> {
        let (output, failed) = match self.try_call(call).await {
            Ok(output) => (output, false),
            Err(problem) if matches!(problem.code, Code::Unavailable | Code::Unauthenticated) => return Err(problem),
            Err(problem) => (problem.detail, true),
        };
        let kept = &output[..output.floor_char_boundary(OUTPUT_BYTES)];
        let output = if kept.len() < output.len() {
            format!("{kept}\n(The rest was cut off. Ask for less at a time.)")
        } else {
            output
        };
        Ok(Step::Tool { call: call.id.clone(), output, failed })
    }

    async fn try_call(&self, call: &ToolCall) -> Result<String, Problem> {
        let spec = catalogue::all().find(|spec| spec.tool && spec.tool_name() == call.name);
        let spec = spec.ok_or_else(|| Problem::not_found("tool"))?;
        let input: Map<String, Value> =
            serde_json::from_str(if call.input.trim().is_empty() { "{}" } else { &call.input }).map_err(|error| {
                Code::Invalid.because(format!(
                    "The input is not a JSON object ({error}). If it was cut off, send less at a time."
                ))
            })?;
        let toolbox = self.runtime.toolbox.get().ok_or_else(Problem::internal)?;
        let key = format!("run {} step {}", self.run.id, self.steps.len());
        let perform = async || toolbox.clone().call(self.id.clone(), spec, input.clone(), key.clone()).await;
        let (result, shown) = tokio::join!(patiently(perform), self.show_call(spec, &input));
        shown?;
        Ok(String::from_utf8_lossy(&result?).into())
    }

    async fn show_call(&self, spec: &Spec, input: &Map<String, Value>) -> Result<(), Problem> {
        let id = input.get("document").and_then(|id| id.as_str()?.parse().ok());
        let find = async |id| self.runtime.database.connect().await?.document(&self.channel.workspace.scope(id)).await;
        let document = if let Some(id) = id { find(id).await.ok().flatten() } else { None };
        let document = document.filter(|document| document.channel == self.channel.id);
        let activity = match (spec.method, &document) {
            (Method::Get, Some(document)) => format!("Reading {}", document.title),
            (_, Some(document)) => format!("Editing {}", document.title),
            (Method::Get, None) => "Looking through the channel".into(),
            (_, None) => "Making a document".into(),
        };
        self.change(Transition::Progress { activity, document: document.map(|document| document.id) }).await
    }
}
