//! From a token to the right to be in one document.

use plenum_protocol::{
    Code, Problem,
    access::{Grant, Level, Need, allows},
    ids::{CredentialId, DocumentKey},
};
use plenum_runtime::document::Identity;
use tokio::time::Instant;

use crate::Gateway;

pub struct Admitted {
    pub document: DocumentKey,
    pub identity: Identity,
    /// What Plenum issued the token to, if it did.
    pub credential: Option<CredentialId>,
    pub expires: Instant,
}

impl Admitted {
    /// Whether only its expiry differs.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.document, &self.identity, self.credential) == (&other.document, &other.identity, other.credential)
    }
}

/// Fails as unavailable, and so admits nobody, if it cannot ask whether the token has been revoked.
pub async fn admit(gateway: &Gateway, token: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Admitted, Problem> {
    let (claims, lifetime) = gateway.tokens.verify(token).map_err(|why| Code::Unauthenticated.because(why))?;
    let expires = Instant::now() + lifetime;
    if !is_wanted(&claims.doc) {
        return Err(Code::Forbidden.because("The token is for another document."));
    }
    let grant = Grant::token(claims.kind, claims.access);
    allows(&grant, Need::Level(Level::Read), None)?;
    if let Some(credential) = claims.plenum_credential
        && Box::pin(async { gateway.database.connect().await?.live_credentials(&[credential]).await }).await?.is_empty()
    {
        return Err(Code::Unauthenticated.because("The token has been revoked."));
    }
    let writes = allows(&grant, Need::RawUpdates, None).is_ok();
    Ok(Admitted {
        document: DocumentKey { workspace: claims.workspace, name: claims.doc },
        identity: Identity { author: claims.sub.into(), kind: claims.kind, name: claims.name.map(Into::into), writes },
        credential: claims.plenum_credential,
        expires,
    })
}
