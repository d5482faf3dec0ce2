//! API tokens. Each acts as the person who made it.

use super::{Done, Limit, MEMBER, Page, records};
use crate::{
    catalogue::operations,
    ids::{CredentialId, Timestamp},
};

records! {
    ApiToken { id: CredentialId, name: String, created_at: Timestamp }

    NewApiToken {
        id: CredentialId,
        /// Shown this once. Plenum keeps only its hash.
        token: String,
    }
}

operations! {
    {
        /// Make an API token that acts as you
        "token.create", Post "/v1/tokens", MEMBER, arguments: &["name"], prints: Some("token");
        CreateToken {
            /// What the token is for.
            #[schemars(length(min = 1, max = 80))]
            name: String,
        } -> NewApiToken
    }
    {
        /// List your API tokens
        "token.list", Get "/v1/tokens", MEMBER;
        ListTokens {
            /// The `next_cursor` of the page before.
            cursor: Option<CredentialId>,
            limit: Option<Limit>,
        } -> Page<ApiToken>
    }
    {
        /// Revoke one of your API tokens, and end the connections that it opened
        "token.revoke", Delete "/v1/tokens/{token}", MEMBER;
        RevokeToken {
            /// The token's id.
            token: CredentialId,
        } -> Done
    }
}
