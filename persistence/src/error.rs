//! What can go wrong with the database, by what the caller would do about it.

use std::error::Error as _;

use plenum_protocol::{Code, Problem};
use tokio_postgres::error::SqlState;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Trying again may work. A write may or may not have committed.
    #[error("Postgres is unavailable: {0}")]
    Unavailable(String),
    /// Another node has taken this one's place, so nothing was written (G2).
    #[error("this node has been replaced")]
    Fenced,
    /// The named unique constraint refused the write.
    #[error("{0} is already taken")]
    Duplicate(String),
    #[error("{0}")]
    Failed(String),
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            let lost = error.is_closed() || error.source().is_none_or(|cause| cause.is::<std::io::Error>());
            let text = error.source().map_or(error.to_string(), |cause| format!("{error}: {cause}"));
            return if lost { Self::Unavailable(text) } else { Self::Failed(text) };
        };
        let (code, text) = (refusal.code(), refusal.message().to_owned());
        // The classes: connection, rolled back, out of resources, shut down or cancelled, and I/O.
        let passes = ["08", "40", "53", "57", "58"].iter().any(|class| code.code().starts_with(class));
        match refusal.constraint() {
            Some(constraint) if *code == SqlState::UNIQUE_VIOLATION => Self::Duplicate(constraint.into()),
            // A former primary is read-only after a failover.
            _ if passes || *code == SqlState::READ_ONLY_SQL_TRANSACTION => Self::Unavailable(text),
            _ => Self::Failed(text),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(format!("stored JSON is not as expected: {error}"))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Unavailable(_) => Problem::unavailable("Plenum cannot reach its database."),
            Error::Fenced => Problem::unavailable("This server has been replaced by another."),
            Error::Duplicate(constraint) => match constraint.as_str() {
                "channels_name" => {
                    Code::Conflict.because("A channel has this name already. Choose another.").in_field("name")
                }
                "members_handle" => {
                    Code::Conflict.because("A member has this name already. Choose another.").in_field("name")
                }
                "members_account" => {
                    Code::Conflict.because("You are in this workspace already. Sign in.").in_field("email")
                }
                "workspaces_pkey" => {
                    Code::Conflict.because("A workspace has this name already. Choose another.").in_field("workspace")
                }
                _ => Code::Conflict.because("Another request has just done the same. Try again."),
            },
            Error::Failed(why) => {
                tracing::error!("a query failed: {why}");
                Problem::internal()
            }
        }
    }
}
