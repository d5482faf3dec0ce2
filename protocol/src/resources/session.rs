//! First-run set-up, and signing in and out of a browser.

use super::{Done, MEMBER, member::Member, records};
use crate::{
    Code, Problem,
    access::Need,
    catalogue::operations,
    ids::{WorkspaceId, required_slug},
};

records! {
    Workspace { id: WorkspaceId, name: String }

    /// Who the caller is.
    Session { workspace: Workspace, member: Member, email: String }

    SetupStatus {
        /// True until the first account is made.
        needed: bool,
    }
}

impl Workspace {
    pub fn named(name: &str) -> Result<Self, Problem> {
        Ok(Self { id: WorkspaceId(required_slug(name, "workspace")?), name: name.trim().into() })
    }
}

/// An email address as it is stored.
pub fn email_address(text: &str) -> Result<String, Problem> {
    let email = text.trim().to_lowercase();
    let has_parts = email.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    if !has_parts || email.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
        return Err(Code::Invalid.because("`email` must be an address such as ada@example.com.").in_field("email"));
    }
    Ok(email)
}

operations! {
    {
        /// Tell whether this Plenum still waits for its first account
        "setup.status", Get "/v1/setup", Need::Anyone;
        GetSetupStatus {} -> SetupStatus
    }
    {
        /// Make the first account and workspace, and sign in
        "setup.complete", Post "/v1/setup", Need::Anyone;
        CompleteSetup {
            /// The part after `#` in the link that the server printed.
            token: String,
            /// The workspace's name.
            #[schemars(length(min = 1, max = 80))]
            workspace: String,
            #[schemars(length(min = 1, max = 80))]
            name: String,
            #[schemars(length(min = 1, max = 254))]
            email: String,
            #[schemars(length(min = 8, max = 1024))]
            password: String,
        } -> Session
    }
    {
        /// Sign in with a password, which sets the session cookie
        "session.create", Post "/v1/session", Need::Anyone;
        SignIn {
            #[schemars(length(min = 1, max = 254))]
            email: String,
            #[schemars(length(min = 1, max = 1024))]
            password: String,
            /// The workspace's id, for an account that is in several. The default is the one joined last.
            workspace: Option<WorkspaceId>,
        } -> Session
    }
    {
        /// Choose a password with a one-time link from `plenum admin`, and sign in
        "session.set-password", Post "/v1/session/password", Need::Anyone;
        SetPassword {
            /// The part after `#` in the link.
            token: String,
            #[schemars(length(min = 8, max = 1024))]
            password: String,
        } -> Session
    }
    {
        /// Show who you are
        "session.get", Get "/v1/session", MEMBER;
        GetSession {} -> Session
    }
    {
        /// End the session or API token that this call is made with
        "session.delete", Delete "/v1/session", MEMBER;
        SignOut {} -> Done
    }
}
