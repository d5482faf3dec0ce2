//! Anthropic's Messages API.

use plenum_protocol::resources::run::{Step, ToolCall};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{Api, Conversation, Endpoint, Turn, input_object, text};

/// The API requires a limit. Thinking counts towards it.
const MAX_TOKENS: u32 = 16_000;

#[derive(Default)]
pub struct Messages {
    /// Thinking blocks, which must go back unchanged, signature and all, with the outcomes of the turn's calls.
    thoughts: Vec<Value>,
}

impl Api for Messages {
    const BASE_URL: &str = "https://api.anthropic.com/v1";
    const PATH: &str = "/messages";

    fn ask(request: RequestBuilder, endpoint: &Endpoint, conversation: &Conversation<'_>) -> RequestBuilder {
        let tools = conversation.tools.iter();
        let tools = tools.map(
            |tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.input_schema }),
        );
        let mut body = json!({
            "model": endpoint.model,
            "max_tokens": MAX_TOKENS,
            "stream": true,
            "system": conversation.system,
            "messages": messages(conversation.steps),
        });
        if !conversation.tools.is_empty() {
            body["tools"] = tools.collect();
        }
        let request = request.header("anthropic-version", "2023-06-01").json(&body);
        endpoint.key.iter().fold(request, |request, key| request.header("x-api-key", key))
    }

    /// Blocks come one after another, so a delta is always for the last block of its kind.
    fn read(&mut self, event: &Value, turn: &mut Turn) -> bool {
        let (block, delta) = (&event["content_block"], &event["delta"]);
        match (text(&event["type"]), text(&block["type"]), text(&delta["type"])) {
            ("message_start", ..) => count(&event["message"]["usage"], turn),
            ("message_delta", ..) => {
                count(&event["usage"], turn);
                turn.cut_short = delta["stop_reason"] == "max_tokens";
                turn.reasoning = (!self.thoughts.is_empty()).then(|| json!(self.thoughts).to_string());
            }
            (_, "tool_use", _) => {
                turn.calls.push(ToolCall {
                    id: text(&block["id"]).into(),
                    name: text(&block["name"]).into(),
                    input: String::new(),
                });
            }
            (_, "thinking" | "redacted_thinking", _) => self.thoughts.push(block.clone()),
            (_, "text", _) => turn.text.push_str(text(&block["text"])),
            (.., "text_delta") => turn.text.push_str(text(&delta["text"])),
            (.., "input_json_delta") => {
                turn.calls.last_mut().into_iter().for_each(|call| call.input.push_str(text(&delta["partial_json"])))
            }
            (.., "thinking_delta") => self.think("thinking", delta),
            (.., "signature_delta") => self.think("signature", delta),
            _ => {}
        }
        event["type"] == "message_stop"
    }
}

impl Messages {
    fn think(&mut self, field: &str, delta: &Value) {
        match self.thoughts.last_mut().map(|thought| &mut thought[field]) {
            Some(Value::String(so_far)) => so_far.push_str(text(&delta[field])),
            Some(absent) => *absent = delta[field].clone(),
            None => {}
        }
    }
}

/// Counts are totals so far. Cached input is counted apart from the rest.
fn count(usage: &Value, turn: &mut Turn) {
    let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    turn.input_tokens = turn.input_tokens.max(input.iter().filter_map(|field| usage[field].as_i64()).sum());
    turn.output_tokens = usage["output_tokens"].as_i64().unwrap_or(turn.output_tokens);
}

/// The outcomes of one turn's calls must all be in one message.
fn messages(steps: &[Step]) -> Vec<Value> {
    let is_model = |step: &Step| matches!(step, Step::Model { .. });
    let message = |steps: &[Step]| {
        let role = if is_model(&steps[0]) { "assistant" } else { "user" };
        json!({ "role": role, "content": steps.iter().flat_map(blocks).collect::<Vec<_>>() })
    };
    steps.chunk_by(|a, b| is_model(a) == is_model(b)).map(message).collect()
}

fn blocks(step: &Step) -> Vec<Value> {
    match step {
        Step::Prompt { text } => vec![json!({ "type": "text", "text": text })],
        Step::Tool { call, output, failed } => {
            vec![json!({ "type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed })]
        }
        Step::Model { text, calls, reasoning } => {
            let mut blocks: Vec<Value> =
                reasoning.as_ref().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
            // The API refuses a text block that is blank.
            blocks.extend((!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text })));
            let used = |call: &ToolCall| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input_object(call) });
            blocks.extend(calls.iter().map(used));
            blocks
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_goes_back_signed_before_the_calls() {
        let (mut api, mut turn) = (Messages::default(), Turn::default());
        for event in [
            json!({ "type": "content_block_start", "content_block": { "type": "thinking", "thinking": "" } }),
            json!({ "type": "content_block_delta", "delta": { "type": "thinking_delta", "thinking": "Hm" } }),
            json!({ "type": "content_block_delta", "delta": { "type": "signature_delta", "signature": "s" } }),
            json!({ "type": "content_block_start", "content_block": { "type": "tool_use", "id": "a", "name": "n", "input": {} } }),
            json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
        ] {
            api.read(&event, &mut turn);
        }
        let expected = [
            json!({ "type": "thinking", "thinking": "Hm", "signature": "s" }),
            json!({ "type": "tool_use", "id": "a", "name": "n", "input": {} }),
        ];
        assert_eq!(blocks(&Step::Model { text: turn.text, calls: turn.calls, reasoning: turn.reasoning }), expected);
    }
}
