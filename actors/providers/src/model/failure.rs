//! Why a model did not answer, in words for the person who asked, and whether to try again.

use std::{error::Error, time::Duration};

use reqwest::{Response, header::RETRY_AFTER};
use serde_json::Value;

use crate::guard::Refusal;

#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    reason: String,
    /// Whether another attempt may work.
    pub(super) passing: bool,
    pub(super) retry_after: Option<Duration>,
}

impl Failure {
    pub(super) fn passing(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), passing: true, retry_after: None }
    }

    pub(super) fn lasting(reason: impl Into<String>) -> Self {
        Self { passing: false, ..Self::passing(reason) }
    }

    /// Retries what the providers' own SDKs do: 408, 409, 429 and 5xx, which takes in Anthropic's 529.
    pub(super) async fn of_response(mut response: Response) -> Self {
        let status = response.status().as_u16();
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let mut body = Vec::new();
        while body.len() < 16 * 1024
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        // OpenAI answers 429 for an empty account too, which waiting does not mend.
        let out_of_credit = body["error"]["code"] == "insufficient_quota";
        let (what, passing) = match status {
            300..=399 => ("The model's address redirects, and Plenum does not follow redirects", false),
            401 | 403 => ("The model refused the key, or needs one. Check it in Settings", false),
            404 => ("The model was not found. Check its name and address in Settings", false),
            429 if out_of_credit => ("The model's account is out of credit", false),
            429 => ("The model is rate-limited", true),
            408 | 409 | 500.. => ("The model is overloaded or down", true),
            _ => ("The model refused the request", false),
        };
        let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { reason: format!("{what} (HTTP {status}).{}", explanation(&body)), passing, retry_after }
    }

    pub(super) fn in_stream(event: &Value) -> Self {
        let passing = event["error"]["type"] != "invalid_request_error";
        Self {
            passing,
            ..Self::passing(format!("The model failed in the middle of its answer.{}", explanation(event)))
        }
    }

    /// Some servers quote the key back. A short one is a placeholder for a local server, and may be any word.
    pub(super) fn without(self, key: Option<&str>) -> Self {
        let reason =
            key.filter(|key| key.len() >= 10).map_or(self.reason.clone(), |key| self.reason.replace(key, "[the key]"));
        Self { reason: reason.chars().filter(|letter| !letter.is_control()).take(600).collect(), ..self }
    }

    pub(super) fn after(self, attempts: u32) -> Self {
        if attempts == 1 {
            self
        } else {
            Self { reason: format!("{} Plenum tried {attempts} times.", self.reason), ..self }
        }
    }
}

fn explanation(body: &Value) -> String {
    let said = body["error"]["message"].as_str().or(body["error"].as_str()).or(body["message"].as_str());
    said.map(|said| format!(" It said: “{said}”")).unwrap_or_default()
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::lasting(refusal.to_string())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let root =
            std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source()).last().unwrap_or(&error);
        match root.downcast_ref::<Refusal>() {
            Some(refusal) => refusal.clone().into(),
            None if error.is_builder() => {
                Self::lasting("The model's key has characters that cannot be sent. Enter it again in Settings.")
            }
            None => Self::passing(format!("The model could not be reached: {root}.")),
        }
    }
}
