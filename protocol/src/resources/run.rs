//! Runs: one agent's work on one request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{COMMENT, Limit, Page, READ, records};
use crate::{
    access::words,
    catalogue::operations,
    ids::{ChannelId, DocumentId, MemberId, MessageId, RunId, Timestamp},
};

words! {
    /// A run is `interrupted` when the server stopped in the middle of it.
    RunState in "run_state" { Queued, Running, Succeeded, Failed, Stopped, Interrupted }
}

records! {
    Run {
        id: RunId,
        channel: ChannelId,
        agent: MemberId,
        asked_by: MemberId,
        /// The message that mentioned the agent.
        message: MessageId,
        state: RunState,
        /// What a running agent is doing now, fit to show to a person.
        activity: Option<String>,
        /// The document that it last worked on.
        document: Option<DocumentId>,
        /// Why it failed or was interrupted, fit to show to a person.
        error: Option<String>,
        input_tokens: i64,
        output_tokens: i64,
        created_at: Timestamp,
        /// Counts up with each change. Of two copies of a run, the higher is the newer.
        revision: i32,
    }

    ToolCall {
        /// The model's own id for the call.
        id: String,
        name: String,
        /// JSON, as the model wrote it.
        input: String,
    }

    RunDetail { run: Run, steps: Vec<Step> }
}

/// One recorded step. A retried run goes on from these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Step {
    /// What the agent was told.
    Prompt { text: String },
    /// One answer from the model.
    Model {
        text: String,
        calls: Vec<ToolCall>,
        /// The model's own reasoning, in its API's form, which it must be given back with the calls' outcomes.
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning: Option<String>,
    },
    /// The outcome of one call.
    Tool { call: String, output: String, failed: bool },
}

operations! {
    {
        /// List a channel's runs, newest first
        "run.list", Get "/v1/channels/{channel}/runs", READ;
        ListRuns {
            /// The channel's name or id.
            channel: String,
            /// The `next_cursor` of the page before.
            cursor: Option<RunId>,
            limit: Option<Limit>,
        } -> Page<Run>
    }
    {
        /// Show a run and its steps
        "run.get", Get "/v1/runs/{run}", READ;
        GetRun { run: RunId } -> RunDetail
    }
    {
        /// Stop a run that is queued or running
        "run.stop", Post "/v1/runs/{run}/stop", COMMENT;
        StopRun { run: RunId } -> Run
    }
    {
        /// Go on with a failed, stopped or interrupted run, without repeating what it did
        "run.retry", Post "/v1/runs/{run}/retry", COMMENT;
        RetryRun { run: RunId } -> Run
    }
}
