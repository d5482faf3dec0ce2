//! Errors as callers see them: RFC 9457 problem documents, with a stable code chosen by what the
//! caller would do next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// Correct the request.
    Invalid,
    /// Sign in, or use a valid token.
    Unauthenticated,
    /// Ask someone with more access.
    Forbidden,
    /// It does not exist, or the caller may not know that it does.
    NotFound,
    /// It clashes with what is there now. Read again, then decide.
    Conflict,
    /// Send less.
    TooLarge,
    /// Wait for `retry_after` seconds.
    RateLimited,
    /// An outside service, such as a model, failed.
    Upstream,
    /// Try again with the same `Idempotency-Key`.
    Unavailable,
    /// A fault in Plenum. The server's log has the cause.
    Internal,
}

impl Code {
    fn status(self) -> (u16, &'static str) {
        match self {
            Self::Invalid => (400, "Bad Request"),
            Self::Unauthenticated => (401, "Unauthorized"),
            Self::Forbidden => (403, "Forbidden"),
            Self::NotFound => (404, "Not Found"),
            Self::Conflict => (409, "Conflict"),
            Self::TooLarge => (413, "Content Too Large"),
            Self::RateLimited => (429, "Too Many Requests"),
            Self::Internal => (500, "Internal Server Error"),
            Self::Upstream => (502, "Bad Gateway"),
            Self::Unavailable => (503, "Service Unavailable"),
        }
    }

    pub fn because(self, detail: impl Into<String>) -> Problem {
        let (status, title) = self.status();
        let detail = detail.into();
        Problem { code: self, status, title: title.into(), detail, field: None, retry_after: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub code: Code,
    pub status: u16,
    pub title: String,
    /// What went wrong and what to do next, fit to show to a person.
    pub detail: String,
    /// The input field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Seconds to wait before trying again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u32>,
}

impl Problem {
    pub fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn retry_after(self, seconds: u32) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    pub fn not_found(what: &str) -> Self {
        Code::NotFound.because(format!("There is no such {what}. Check its name or id."))
    }

    pub fn unavailable(why: &str) -> Self {
        Code::Unavailable.because(format!("{why} Try again in a moment.")).retry_after(1)
    }

    pub fn internal() -> Self {
        Code::Internal.because("Plenum failed to do this. The server's log has the cause.")
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Code::Internal.because(format!("Plenum could not encode its own data: {error}."))
    }
}
