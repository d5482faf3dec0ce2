//! Document tokens: HS256 JWTs that open one document for a short time.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use plenum_protocol::{
    Problem,
    access::{DocumentClaims, Principal},
    ids::{self, DocumentId},
    limits::NAME_BYTES,
    resources::document::DocumentToken,
};

const LIFETIME: SignedDuration = SignedDuration::from_mins(5);

pub struct DocumentTokens {
    signing: EncodingKey,
    verifying: DecodingKey,
    validation: Validation,
}

impl DocumentTokens {
    pub fn new(secret: &str) -> jsonwebtoken::errors::Result<Self> {
        let mut validation = Validation::new(Algorithm::HS256);
        // The library allows a minute past `exp`, and knows only whole seconds, so that is checked here.
        validation.required_spec_claims.clear();
        (validation.validate_exp, validation.validate_nbf, validation.validate_aud) = (false, true, false);
        Ok(Self {
            signing: EncodingKey::from_secret(secret.as_bytes())?,
            verifying: DecodingKey::from_secret(secret.as_bytes())?,
            validation,
        })
    }

    pub fn issue(&self, to: &Principal, document: DocumentId) -> Result<DocumentToken, Problem> {
        let expires = Timestamp::now() + LIFETIME;
        let claims = DocumentClaims {
            sub: to.member.to_string(),
            kind: to.grant.kind,
            workspace: to.workspace.clone(),
            doc: document.to_string(),
            access: to.grant.level,
            exp: expires.as_second() as f64,
            name: Some(to.name.clone()),
            plenum_credential: to.credential(),
        };
        let token =
            jsonwebtoken::encode(&Header::default(), &claims, &self.signing).map_err(|_| Problem::internal())?;
        Ok(DocumentToken { token, access: claims.access, expires_at: ids::Timestamp(expires) })
    }

    /// The token's claims, and how much longer it holds.
    pub fn verify(&self, token: &str) -> Result<(DocumentClaims, Duration), &'static str> {
        let decoded = jsonwebtoken::decode::<DocumentClaims>(token, &self.verifying, &self.validation);
        let claims =
            decoded.map_err(|_| "The token is not signed with this server's secret, or lacks a claim.")?.claims;
        let is_storable = |name: &String| !name.trim().is_empty() && name.len() <= NAME_BYTES && !name.contains('\0');
        if ![&claims.sub, &claims.workspace.0, &claims.doc].into_iter().all(is_storable) {
            return Err("The token's `sub`, `workspace` and `doc` must each be text of 1 to 512 bytes.");
        }
        const YEAR: f64 = 365.0 * 86_400.0;
        let left = (claims.exp - Timestamp::now().as_duration().as_secs_f64()).min(YEAR);
        Duration::try_from_secs_f64(left).map(|left| (claims, left)).map_err(|_| "The token has expired.")
    }
}
