//! Who may do what. [`allows`] is the one function that decides, for people and agents, on every
//! route, socket and stream (G4).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Code, Problem,
    ids::{ChannelId, CredentialId, MemberId, RunId, WorkspaceId},
};

/// Declares an enum that is a lowercase word in JSON and a Postgres enum of the same words.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident in $sql:tt { $($(#[$variant_meta:meta])* $variant:ident),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(postgres_types::ToSql, postgres_types::FromSql)]
        #[serde(rename_all = "snake_case")]
        #[postgres(name = $sql, rename_all = "snake_case")]
        pub enum $name { $($(#[$variant_meta])* $variant),* }
    };
}
pub(crate) use words;

words!(Kind in "member_kind" { Human, Agent });
words!(Role in "member_role" { Member, Admin, Owner });

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Read,
    Comment,
    Suggest,
    Write,
}

/// What an action asks of whoever takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Nothing, not even a sign-in.
    Anyone,
    /// A person in the workspace, with at least this role.
    Person(Role),
    /// At least this level in the channel or document that the action names.
    Level(Level),
    /// The right to send raw Yjs updates, which can write anything into a document.
    RawUpdates,
}

/// What someone holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    pub kind: Kind,
    pub role: Role,
    pub level: Level,
    /// Set for a run, which acts in the channel that it was asked in and nowhere else (G7).
    pub only_in: Option<ChannelId>,
}

impl Grant {
    pub fn person(role: Role) -> Self {
        Self { kind: Kind::Human, role, level: Level::Write, only_in: None }
    }

    pub fn run(channel: ChannelId) -> Self {
        Self { kind: Kind::Agent, role: Role::Member, level: Level::Write, only_in: Some(channel) }
    }

    pub fn token(kind: Kind, level: Level) -> Self {
        Self { kind, role: Role::Member, level, only_in: None }
    }
}

/// Whether `grant` meets `need`, for an action in `channel` if it names one. The workspace is not
/// a parameter because nothing can be looked up outside the caller's own.
pub fn allows(grant: &Grant, need: Need, channel: Option<ChannelId>) -> Result<(), Problem> {
    let refuse = |why: &str| Err(Code::Forbidden.because(why));
    match need {
        Need::Anyone => Ok(()),
        Need::Person(_) | Need::RawUpdates if grant.kind != Kind::Human => refuse("Only a person can do this."),
        Need::Person(role) if grant.role >= role => Ok(()),
        Need::Person(Role::Owner) => refuse("Only the workspace's owner can do this."),
        Need::Person(_) => refuse("Only an admin of the workspace can do this. Ask one."),
        _ if grant.only_in.is_some() && grant.only_in != channel => {
            refuse("An agent can only act in the channel where it was asked.")
        }
        Need::Level(level) if grant.level >= level => Ok(()),
        Need::RawUpdates if grant.level == Level::Write => Ok(()),
        Need::Level(_) | Need::RawUpdates => refuse("Your access here does not allow this."),
    }
}

/// A member whose identity the server has established (G5).
#[derive(Clone, Debug)]
pub struct Principal {
    pub workspace: WorkspaceId,
    pub member: MemberId,
    pub name: String,
    pub grant: Grant,
    pub via: Via,
}

/// How a principal came to be acting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// A browser session or an API token.
    Credential(CredentialId),
    Run(RunId),
}

impl Principal {
    pub fn run(&self) -> Option<RunId> {
        match self.via {
            Via::Run(run) => Some(run),
            Via::Credential(_) => None,
        }
    }

    pub fn credential(&self) -> Option<CredentialId> {
        match self.via {
            Via::Credential(credential) => Some(credential),
            Via::Run(_) => None,
        }
    }
}

/// The claims of a document token: an HS256 JWT, issued by Plenum or by an app that holds its secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DocumentClaims {
    pub sub: String,
    pub kind: Kind,
    pub workspace: WorkspaceId,
    pub doc: String,
    pub access: Level,
    /// Seconds since 1970. JWT allows a fraction.
    pub exp: f64,
    /// The name on this person's caret, whatever their client says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The session or API token that this token was issued to, and ends with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plenum_credential: Option<CredentialId>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_person_with_write_sends_raw_updates() {
        for kind in [Kind::Human, Kind::Agent] {
            for level in [Level::Read, Level::Comment, Level::Suggest, Level::Write] {
                let allowed = allows(&Grant::token(kind, level), Need::RawUpdates, None).is_ok();
                assert_eq!(allowed, (kind, level) == (Kind::Human, Level::Write), "{kind:?} {level:?}");
            }
        }
    }

    #[test]
    fn g7_a_run_stays_in_its_channel() {
        let (here, elsewhere) = (ChannelId::generate(), ChannelId::generate());
        let run = Grant::run(here);
        assert!(allows(&run, Need::Level(Level::Write), Some(here)).is_ok());
        assert!(allows(&run, Need::Level(Level::Read), Some(elsewhere)).is_err());
        assert!(allows(&run, Need::Level(Level::Read), None).is_err());
        assert!(allows(&run, Need::Person(Role::Member), Some(here)).is_err());
    }

    #[test]
    fn a_role_includes_those_below_it() {
        assert!(allows(&Grant::person(Role::Owner), Need::Person(Role::Admin), None).is_ok());
        assert!(allows(&Grant::person(Role::Member), Need::Person(Role::Admin), None).is_err());
    }
}
