//! OpenAI's chat completions, which many other servers speak too.

use plenum_protocol::resources::{
    model::Provider,
    run::{Step, ToolCall},
};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{Api, Conversation, Endpoint, Tool, Turn, input_object, text};

#[derive(Default)]
pub struct Chat {
    /// The server's `index` for each call so far.
    indexes: Vec<Option<u64>>,
}

impl Api for Chat {
    const BASE_URL: &str = "https://api.openai.com/v1";
    const PATH: &str = "/chat/completions";

    /// Sets no limit on output, since servers differ on what that field is called.
    fn ask(request: RequestBuilder, endpoint: &Endpoint, conversation: &Conversation<'_>) -> RequestBuilder {
        let system = json!({ "role": "system", "content": conversation.system });
        let steps = conversation.steps.iter().map(|step| message(step, endpoint.provider));
        let mut body = json!({
            "model": endpoint.model,
            "stream": true,
            "stream_options": { "include_usage": true },
            "messages": std::iter::once(system).chain(steps).collect::<Vec<_>>(),
        });
        let function = |tool: &Tool| json!({ "type": "function", "function": { "name": tool.name, "description": tool.description, "parameters": tool.input_schema } });
        if !conversation.tools.is_empty() {
            body["tools"] = conversation.tools.iter().map(function).collect();
        }
        endpoint.key.iter().fold(request.json(&body), RequestBuilder::bearer_auth)
    }

    fn read(&mut self, event: &Value, turn: &mut Turn) -> bool {
        let (choice, usage) = (&event["choices"][0], &event["usage"]);
        let delta = &choice["delta"];
        turn.input_tokens = usage["prompt_tokens"].as_i64().unwrap_or(turn.input_tokens);
        turn.output_tokens = usage["completion_tokens"].as_i64().unwrap_or(turn.output_tokens);
        turn.text.extend([text(&delta["content"]), text(&delta["refusal"])]);
        if let Some(reasoning) = delta["reasoning_content"].as_str() {
            turn.reasoning.get_or_insert_default().push_str(reasoning);
        }
        for part in delta["tool_calls"].as_array().into_iter().flatten() {
            let (index, id) = (part["index"].as_u64(), text(&part["id"]));
            // Some servers give every call the same index, or none, so a new id also begins a call.
            let known = self
                .indexes
                .iter()
                .rposition(|known| *known == index)
                .filter(|at| id.is_empty() || turn.calls[*at].id == id);
            let at = known.unwrap_or_else(|| {
                let id = if id.is_empty() { format!("call_{}", fastrand::u32(..)) } else { id.into() };
                self.indexes.push(index);
                turn.calls.push(ToolCall { id, name: text(&part["function"]["name"]).into(), input: String::new() });
                turn.calls.len() - 1
            });
            turn.calls[at].input.push_str(text(&part["function"]["arguments"]));
        }
        turn.cut_short |= choice["finish_reason"] == "length";
        !text(&choice["finish_reason"]).is_empty()
    }
}

fn message(step: &Step, provider: Provider) -> Value {
    match step {
        Step::Prompt { text } => json!({ "role": "user", "content": text }),
        Step::Tool { call, output, .. } => json!({ "role": "tool", "tool_call_id": call, "content": output }),
        Step::Model { text, calls, reasoning } => {
            let mut message = json!({ "role": "assistant", "content": text });
            let called = |call: &ToolCall| json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": input_object(call).to_string() } });
            if !calls.is_empty() {
                message["tool_calls"] = calls.iter().map(called).collect();
            }
            if let (Some(reasoning), Provider::Compatible) = (reasoning, provider) {
                message["reasoning_content"] = json!(reasoning);
            }
            message
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_told_apart_by_index_or_by_id() {
        let (mut api, mut turn) = (Chat::default(), Turn::default());
        for part in [
            json!({ "index": 0, "id": "a", "function": { "name": "one", "arguments": "{" } }),
            json!({ "index": 1, "id": "b", "function": { "name": "two", "arguments": "[" } }),
            json!({ "index": 0, "function": { "arguments": "}" } }),
            json!({ "index": 0, "id": "c", "function": { "name": "three", "arguments": "3" } }),
        ] {
            assert!(!api.read(&json!({ "choices": [{ "delta": { "tool_calls": [part] } }] }), &mut turn));
        }
        let calls: Vec<_> = turn.calls.iter().map(|call| [&*call.id, &*call.name, &*call.input]).collect();
        assert_eq!(calls, [["a", "one", "{}"], ["b", "two", "["], ["c", "three", "3"]]);
    }
}
