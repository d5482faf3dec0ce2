//! Where Postgres is, and how far its certificate is checked. `sslmode` and `sslrootcert` mean what
//! they do to libpq, so that an address from a provider works as it is given.

use std::{str::FromStr, sync::Arc};

use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::{Config, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Address {
    pub(crate) config: Config,
    /// Who must have signed the server's certificate. With nobody, the connection is only encrypted.
    roots: Option<Arc<RootCertStore>>,
    checks_name: bool,
}

impl From<Config> for Address {
    fn from(config: Config) -> Self {
        Self { config, roots: None, checks_name: false }
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let refuse = |why: &str| Error::Failed(why.into());
        // tokio-postgres knows neither `sslrootcert` nor the modes that verify.
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (tls, rest): (Vec<&str>, Vec<&str>) =
            query.split('&').partition(|it| it.starts_with("sslmode=") || it.starts_with("sslrootcert="));
        let option =
            |name| tls.iter().find_map(|it| it.strip_prefix(name)).map(|it| percent_decode_str(it).decode_utf8_lossy());
        let config = format!("{base}?{}", rest.join("&")).trim_end_matches('?').parse::<Config>();
        let mut config =
            config.map_err(|_| refuse("it is not like postgres://user:password@host/database?sslmode=verify-full"))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(refuse("it names no host"));
        }

        let root = option("sslrootcert=");
        let wants_system = root.as_deref() == Some("system");
        let mode = option("sslmode=");
        let mode = mode.as_deref().or(wants_system.then_some("verify-full"));
        match mode {
            None => &mut config,
            Some("disable") => config.ssl_mode(SslMode::Disable),
            Some("allow" | "prefer") => config.ssl_mode(SslMode::Prefer),
            Some("require" | "verify-ca" | "verify-full") => config.ssl_mode(SslMode::Require),
            Some(_) => return Err(refuse("sslmode must be disable, prefer, require, verify-ca or verify-full")),
        };
        let certificates = match root.filter(|_| !wants_system) {
            Some(file) => {
                let read = CertificateDer::pem_file_iter(&*file).and_then(Iterator::collect);
                Some(read.map_err(|error| refuse(&format!("cannot read its sslrootcert: {error}")))?)
            }
            None if mode == Some("verify-full") => Some(rustls_native_certs::load_native_certs().certs),
            // Anyone can get a certificate from one of the system's authorities, for a name of their own.
            None if wants_system || mode == Some("verify-ca") => {
                return Err(refuse("give sslrootcert a file, or use sslmode=verify-full"));
            }
            None => None,
        };
        let roots = certificates.map(|certificates: Vec<_>| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates);
            Arc::new(roots)
        });
        Ok(Self { config, roots, checks_name: mode == Some("verify-full") })
    }
}

impl Address {
    pub(crate) fn tls(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Arc::new(Verifier { roots: self.roots.clone(), checks_name: self.checks_name, algorithms });
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| Error::Failed(error.to_string()))?;
        Ok(MakeRustlsConnect::new(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth()))
    }
}

#[derive(Debug)]
struct Verifier {
    roots: Option<Arc<RootCertStore>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        by: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, by, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        by: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, by, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
