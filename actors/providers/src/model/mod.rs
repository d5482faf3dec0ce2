//! One turn of a model, streamed, with bounded patience.

mod anthropic;
mod failure;
mod openai;

use std::time::Duration;

pub use failure::Failure;
use futures_util::{StreamExt, TryStreamExt};
use plenum_protocol::resources::{
    model::Provider,
    run::{Step, ToolCall},
};
use reqwest::RequestBuilder;
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::{sleep, timeout};
use tracing::{Instrument, debug_span};

use crate::guard::Guard;

pub const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause than this is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_ANSWER: Duration = Duration::from_secs(15 * 60);
const ANSWER_BYTES: usize = 32 << 20;

pub struct Endpoint {
    pub provider: Provider,
    pub model: String,
    /// `None` for the provider's own.
    pub base_url: Option<String>,
    pub key: Option<String>,
    /// Whether it may be on this machine.
    pub loopback: bool,
}

pub struct Tool {
    pub name: String,
    pub description: &'static str,
    pub input_schema: Value,
}

pub struct Conversation<'a> {
    pub system: &'a str,
    pub tools: &'a [Tool],
    pub steps: &'a [Step],
}

#[derive(Debug, Default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub reasoning: Option<String>,
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// The model reached its limit of output.
    pub cut_short: bool,
}

pub enum Progress<'a> {
    /// All the text of this attempt so far.
    Text(&'a str),
    /// The attempt failed, and this one is next.
    Retrying { attempt: u32 },
}

/// One model API: how to ask, and how to read the events of its answer.
trait Api: Default {
    const BASE_URL: &str;
    const PATH: &str;

    fn ask(request: RequestBuilder, endpoint: &Endpoint, conversation: &Conversation<'_>) -> RequestBuilder;

    /// Returns whether the answer is complete, though its usage may still follow.
    fn read(&mut self, event: &Value, turn: &mut Turn) -> bool;
}

pub struct Models {
    pub guard: Guard,
    /// How long a model may send nothing.
    pub silence: Duration,
}

impl Models {
    /// Tries up to `attempts` times, for as long as the failure is one that may pass.
    pub async fn turn(
        &self,
        endpoint: &Endpoint,
        conversation: &Conversation<'_>,
        attempts: u32,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Turn, Failure> {
        let mut attempt = 1;
        loop {
            let answer = async {
                match endpoint.provider {
                    Provider::Anthropic => self.attempt::<anthropic::Messages>(endpoint, conversation, progress).await,
                    Provider::Openai | Provider::Compatible => {
                        self.attempt::<openai::Chat>(endpoint, conversation, progress).await
                    }
                }
            };
            let span = debug_span!("model", otel.kind = "client", gen_ai.request.model = endpoint.model, attempt);
            let too_long = |_| Err(Failure::lasting("The model was still answering after 15 minutes."));
            let failure = match timeout(LONGEST_ANSWER, answer.instrument(span)).await.unwrap_or_else(too_long) {
                Ok(turn) => return Ok(turn),
                Err(failure) => failure.without(endpoint.key.as_deref()),
            };
            let pause = failure
                .retry_after
                .unwrap_or(FIRST_PAUSE.mul_f64(f64::from(1 << (attempt - 1)) * (0.75 + fastrand::f64() / 4.0)));
            if !failure.passing || attempt == attempts || pause > LONGEST_PAUSE {
                return Err(failure.after(attempt));
            }
            attempt += 1;
            progress(Progress::Retrying { attempt });
            sleep(pause).await;
        }
    }

    async fn attempt<A: Api>(
        &self,
        endpoint: &Endpoint,
        conversation: &Conversation<'_>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Turn, Failure> {
        let silent =
            |_| Failure::passing(format!("The model timed out: it sent nothing for {} s.", self.silence.as_secs()));
        let url = address(endpoint.base_url.as_deref().unwrap_or(A::BASE_URL), A::PATH);
        let request = A::ask(self.guard.post(&url, endpoint.loopback)?, endpoint, conversation);
        let response = timeout(self.silence, request.send()).await.map_err(silent)??;
        if !response.status().is_success() {
            return Err(timeout(self.silence, Failure::of_response(response)).await.map_err(silent)?);
        }

        let mut received = 0;
        let bounded = response.bytes_stream().map_err(std::io::Error::other).map(|chunk| {
            received += chunk.as_ref().map_or(0, |chunk| chunk.len());
            if received > ANSWER_BYTES { Err(std::io::Error::other("it is over 32 MiB")) } else { chunk }
        });
        let mut events = std::pin::pin!(SseByteStream::new(bounded));
        let (mut api, mut turn, mut complete) = (A::default(), Turn::default(), false);
        while let Some(event) = timeout(self.silence, events.next()).await.map_err(silent)? {
            let event = event.map_err(|error| Failure::passing(format!("The model's answer broke off: {error}.")))?;
            let data = event.data.unwrap_or_default();
            let Ok(event) = serde_json::from_str::<Value>(&data) else {
                if data == "[DONE]" { break } else { continue }
            };
            if !event["error"].is_null() {
                return Err(Failure::in_stream(&event));
            }
            let known = turn.text.len();
            complete |= api.read(&event, &mut turn);
            if turn.text.len() > known {
                progress(Progress::Text(&turn.text));
            } else if event["type"] == "message_stop" {
                break;
            }
        }
        if !complete {
            return Err(Failure::passing(
                "The model's answer ended early, or was not an event stream of this provider's API.",
            ));
        }
        // Postgres cannot store a NUL.
        turn.text.retain(|letter| letter != '\0');
        Ok(turn)
    }
}

/// People give a base with `/v1` or without any path, and some paste the whole address.
fn address(base: &str, path: &str) -> String {
    let base = base.trim_end_matches('/');
    let base = base.strip_suffix(path).unwrap_or(base);
    let version = if base.matches('/').count() <= 2 { "/v1" } else { "" };
    format!("{base}{version}{path}")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A call's input as both APIs require it back: an object, even if the model wrote something else.
fn input_object(call: &ToolCall) -> Value {
    Value::Object(serde_json::from_str(&call.input).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_base_address_is_understood_as_people_give_it() {
        for base in ["http://host:1", "http://host:1/", "http://host:1/v1/", "http://host:1/v1/messages"] {
            assert_eq!(super::address(base, "/messages"), "http://host:1/v1/messages");
        }
        assert_eq!(super::address("https://host/openai", "/messages"), "https://host/openai/messages");
    }
}
