//! Checks a server's certificate as far as the options ask.

use std::fmt;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::TlsOptions;
use crate::config::Authorities;

pub struct Verifier {
    pub options: TlsOptions,
    pub authorities: Arc<Authorities>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options.fmt(f)
    }
}

impl Verifier {
    fn check_chain(&self, own: &CertificateDer<'_>, others: &[CertificateDer<'_>], now: UnixTime) -> Result<(), Error> {
        let parsed = ParsedCertificate::try_from(own)?;
        let check = |store| verify_server_cert_signed_by_trust_anchor(&parsed, store, others, now, self.algorithms.all);
        let mut itself = RootCertStore::empty();
        let Err(error) = check(&self.authorities.store) else { return Ok(()) };
        // `openssl req -x509` marks a self-signed certificate as an authority, which webpki refuses for a server,
        // though only once it has found the dates good.
        if is_authority(&error) {
            let signs_itself = || webpki::EndEntityCert::try_from(own).is_ok_and(|own| own.issuer() == own.subject());
            let is_trusted = self.authorities.certificates.iter().any(|trusted| trusted == own);
            let is_accepted = is_trusted || self.options.accept_self_signed && signs_itself();
            return if is_accepted { Ok(()) } else { Err(CertificateError::UnknownIssuer.into()) };
        }
        if !self.options.accept_self_signed {
            return Err(error);
        }
        itself.add(own.clone())?;
        check(&itself)
    }
}

fn is_authority(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.options.accept_any_certificate {
            self.check_chain(own, others, now)?;
        }
        if !self.options.accept_any_name {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
