//! Turns options into rustls's configurations.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig, SupportedProtocolVersion, crypto, version};

use crate::verifier::Verifier;
use crate::{TlsOptions, failure};

pub struct Authorities {
    pub certificates: Vec<CertificateDer<'static>>,
    pub store: Arc<RootCertStore>,
}

impl Authorities {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Arc<Authorities> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().cloned());
        Arc::new(Authorities { certificates, store: store.into() })
    }

    /// The system's are read once; others each time, since their files may be replaced.
    fn chosen_by(options: &TlsOptions) -> io::Result<Arc<Authorities>> {
        static SYSTEM: OnceLock<Arc<Authorities>> = OnceLock::new();
        let (file, folder) = (options.authority_file.as_deref(), options.authority_folder.as_deref());
        match file.or(folder) {
            _ if options.accept_any_certificate => Ok(Authorities::new(Vec::new())),
            None => Ok(SYSTEM.get_or_init(|| Authorities::new(rustls_native_certs::load_native_certs().certs)).clone()),
            Some(path) => match rustls_native_certs::load_certs_from_paths(file, folder) {
                found if !found.certs.is_empty() => Ok(Authorities::new(found.certs)),
                found => Err(unusable(path, found.errors.first().map_or("no certificate".into(), ToString::to_string))),
            },
        }
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in a fraction of aws-lc's time")]
fn provider() -> Arc<crypto::CryptoProvider> {
    crypto::ring::default_provider().into()
}

fn unusable(path: &Path, problem: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("cannot use {}: {problem}", path.display()))
}

fn versions(options: &TlsOptions) -> Vec<&'static SupportedProtocolVersion> {
    let all = [(&version::TLS13, options.without_tls13), (&version::TLS12, options.without_tls12)];
    all.into_iter().filter(|(_, is_off)| !is_off).map(|(version, _)| version).collect()
}

fn identity(options: &TlsOptions) -> io::Result<Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>> {
    let Some(path) = &options.certificate_file else { return Ok(None) };
    let chain =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| unusable(path, error))?;
    let path = options.key_file.as_ref().unwrap_or(path);
    let key = PrivateKeyDer::from_pem_file(path)
        .map_err(|error| unusable(path, format_args!("{error}; it must hold a PEM key without a passphrase")))?;
    Ok(Some((chain, key)))
}

pub fn client(options: &TlsOptions) -> io::Result<Arc<ClientConfig>> {
    let provider = provider();
    let verifier = Verifier {
        options: options.clone(),
        authorities: Authorities::chosen_by(options)?,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider).with_protocol_versions(&versions(options));
    let builder = builder.map_err(failure)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity(options)? {
        Some((chain, key)) => builder.with_client_auth_cert(chain, key).map_err(failure)?,
        None => builder.with_no_client_auth(),
    };
    config.resumption = rustls::client::Resumption::disabled();
    config.enable_sni = !options.without_sni;
    config.alpn_protocols = options.protocols.clone();
    Ok(config.into())
}

pub fn server(options: &TlsOptions) -> io::Result<Arc<ServerConfig>> {
    let provider = provider();
    let clients = if options.accept_any_certificate {
        WebPkiClientVerifier::no_client_auth()
    } else {
        let store = Authorities::chosen_by(options)?.store.clone();
        WebPkiClientVerifier::builder_with_provider(store, provider.clone()).build().map_err(io::Error::other)?
    };
    let missing = || io::Error::new(io::ErrorKind::InvalidInput, "a TLS server needs a certificate");
    let (chain, key) = identity(options)?.ok_or_else(missing)?;
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&versions(options));
    let builder = builder.map_err(failure)?.with_client_cert_verifier(clients);
    let mut config = builder.with_single_cert(chain, key).map_err(failure)?;
    config.send_tls13_tickets = 0;
    config.alpn_protocols = options.protocols.clone();
    Ok(config.into())
}
