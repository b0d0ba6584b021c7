//! How much a client asks of TLS. The steps are those of MySQL's `--ssl-mode`.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme};
use varve_types::Result;

use crate::errors;
use crate::keys::fingerprint;

#[derive(Clone, Copy, Default)]
pub enum TlsMode<'a> {
    #[default]
    Disabled,
    /// If the server offers it.
    Preferred,
    /// With any certificate.
    Required,
    /// With one from an authority in this PEM file.
    Verified { authorities: &'a Path, checks_host: bool },
    /// With the one that has this [`Keys::fingerprint`](crate::Keys::fingerprint).
    Pinned(&'a str),
}

impl TlsMode<'_> {
    pub(super) fn connection(self, host: &str, is_offered: bool) -> Result<Option<ClientConnection>> {
        let (authorities, checks_host) = match self {
            Self::Disabled => return Ok(None),
            Self::Preferred if !is_offered => return Ok(None),
            _ if !is_offered => return Err(errors::tls_failed("the server does not offer TLS")),
            Self::Preferred | Self::Required | Self::Pinned(_) => (None, false),
            Self::Verified { authorities, checks_host } => {
                let unusable = |cause| errors::tls_failed(format_args!("{}: {cause}", authorities.display()));
                (Some(read_authorities(authorities).map_err(unusable)?), checks_host)
            }
        };
        let provider = aws_lc_rs::default_provider();
        let pin = if let Self::Pinned(pin) = self { Some(pin.to_owned()) } else { None };
        let verifier = Verifier {
            authorities,
            checks_host,
            pin,
            algorithms: provider.signature_verification_algorithms,
        };
        let versions =
            ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
        let config = versions
            .map_err(errors::tls_failed)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let name = ServerName::try_from(host.to_owned()).map_err(errors::tls_failed)?;
        ClientConnection::new(config.with_no_client_auth().into(), name).map(Some).map_err(errors::tls_failed)
    }
}

fn read_authorities(path: &Path) -> Result<RootCertStore, Box<dyn std::error::Error>> {
    let mut authorities = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path)? {
        authorities.add(certificate?)?;
    }
    if authorities.is_empty() { Err("it holds no certificate in PEM form".into()) } else { Ok(authorities) }
}

#[derive(Debug)]
struct Verifier {
    authorities: Option<RootCertStore>,
    checks_host: bool,
    pin: Option<String>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _stapled_status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.pin.as_ref().is_some_and(|pin| *pin != fingerprint(certificate)) {
            return Err(rustls::Error::General("the server's certificate is not the one expected".into()));
        }
        if let Some(authorities) = &self.authorities {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                authorities,
                chain,
                now,
                self.algorithms.all,
            )?;
            if self.checks_host {
                verify_server_name(&certificate, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
