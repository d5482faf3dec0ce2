//! Secrets at rest: tokens are kept as hashes, and what must be read again is sealed.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chacha20poly1305::{
    XChaCha20Poly1305, XNonce,
    aead::{Aead, Generate, KeyInit, Payload},
};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// 256 random bits, as text that is safe in a URL.
pub fn generate() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(<[u8; 32]>::generate())
}

/// A fast hash is enough, since a token is too long to guess.
pub fn hash(token: impl AsRef<[u8]>) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}

/// Seals with XChaCha20-Poly1305, under a key that is derived from the server's secret.
pub struct Vault(XChaCha20Poly1305);

impl Vault {
    pub fn new(secret: &str) -> Self {
        Self(XChaCha20Poly1305::new(&Sha256::new_with_prefix("plenum vault\0").chain_update(secret).finalize()))
    }

    /// The same `context` is needed to open it, so a sealed value is of no use in another row.
    pub(crate) fn seal(&self, context: &str, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = XNonce::generate();
        let sealed = self.0.encrypt(&nonce, Payload { msg: plain, aad: context.as_bytes() });
        Ok([&nonce[..], &sealed.map_err(|_| Error::Failed("a value is too long to seal".into()))?].concat())
    }

    /// `None` if it was sealed under another secret.
    pub(crate) fn open(&self, context: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = sealed.split_first_chunk::<24>()?;
        self.0.decrypt(nonce.into(), Payload { msg: sealed, aad: context.as_bytes() }).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::Vault;

    #[test]
    fn a_sealed_value_opens_only_with_its_secret_and_context() {
        let sealed = Vault::new("one").seal("acme", b"key").unwrap();
        assert_eq!(Vault::new("one").open("acme", &sealed).as_deref(), Some(&b"key"[..]));
        assert_eq!(Vault::new("one").open("globex", &sealed), None);
        assert_eq!(Vault::new("two").open("acme", &sealed), None);
    }
}
