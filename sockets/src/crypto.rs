//! What sockets know of TLS, which `tine-secure-sockets` supplies to the programs that need it.

#![allow(non_upper_case_globals, reason = "the names are PHP's")]

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;

use tine_connections::{Connection, TlsOptions, reason};
use tine_runtime::library::files::as_path;
use tine_runtime::library::install;
use tine_runtime::{Arr, Context, Result, Value};

use crate::Options;

tine_runtime::constants! {
    STREAM_CRYPTO_METHOD_SSLv2_CLIENT = 3, STREAM_CRYPTO_METHOD_SSLv3_CLIENT = 5, STREAM_CRYPTO_METHOD_SSLv23_CLIENT = 57,
    STREAM_CRYPTO_METHOD_ANY_CLIENT = 127, STREAM_CRYPTO_METHOD_TLS_CLIENT = 121, STREAM_CRYPTO_METHOD_TLSv1_0_CLIENT = 9,
    STREAM_CRYPTO_METHOD_TLSv1_1_CLIENT = 17, STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT = 33, STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT = 65,
    STREAM_CRYPTO_METHOD_SSLv2_SERVER = 2, STREAM_CRYPTO_METHOD_SSLv3_SERVER = 4, STREAM_CRYPTO_METHOD_SSLv23_SERVER = 120,
    STREAM_CRYPTO_METHOD_ANY_SERVER = 126, STREAM_CRYPTO_METHOD_TLS_SERVER = 120, STREAM_CRYPTO_METHOD_TLSv1_0_SERVER = 8,
    STREAM_CRYPTO_METHOD_TLSv1_1_SERVER = 16, STREAM_CRYPTO_METHOD_TLSv1_2_SERVER = 32, STREAM_CRYPTO_METHOD_TLSv1_3_SERVER = 64,
    STREAM_CRYPTO_PROTO_SSLv3 = 4, STREAM_CRYPTO_PROTO_TLSv1_0 = 8, STREAM_CRYPTO_PROTO_TLSv1_1 = 16,
    STREAM_CRYPTO_PROTO_TLSv1_2 = 32, STREAM_CRYPTO_PROTO_TLSv1_3 = 64,
}

/// A set of `STREAM_CRYPTO_PROTO_` bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Versions(pub i64);

impl Versions {
    pub const TLS12: Versions = Versions(STREAM_CRYPTO_PROTO_TLSv1_2);
    pub const TLS13: Versions = Versions(STREAM_CRYPTO_PROTO_TLSv1_3);
    pub const ANY: Versions = Versions(STREAM_CRYPTO_METHOD_ANY_SERVER);
}

/// What a context's `ssl` options ask of one handshake.
pub struct Handshake {
    pub options: TlsOptions,
    /// The server's name; `None` if we are the server.
    pub peer: Option<String>,
}

impl Handshake {
    /// Without `versions`, the context's `crypto_method` decides.
    pub fn new(
        cx: &Context,
        context: &Value,
        host: Option<&str>,
        versions: Option<Versions>,
    ) -> Result<io::Result<Handshake>> {
        let ssl = Options { context, wrapper: "ssl" };
        let unsupported = ["peer_fingerprint", "capture_peer_cert", "capture_peer_cert_chain", "SNI_server_certs"];
        if let Some(name) = unsupported.iter().find(|name| ssl.flag(name) == Some(true)) {
            return Ok(Err(io::Error::other(format!("Tine does not support the option {name}"))));
        }
        let bits = |name| Ok(ssl.number(cx, name)?.map(|bits| bits as i64).filter(|&bits| bits != 0));
        let method = versions.map(|versions| versions.0).or(bits("crypto_method")?).unwrap_or(Versions::ANY.0);
        let range = bits("min_proto_version")?.unwrap_or(0)..=bits("max_proto_version")?.unwrap_or(i64::MAX);
        let is_off = |version: Versions| method & version.0 == 0 || !range.contains(&version.0);
        let path = |name| Ok(ssl.text(cx, name)?.filter(|it| !it.is_empty()).map(|it| PathBuf::from(as_path(&it))));
        let protocols = ssl.text(cx, "alpn_protocols")?.unwrap_or_default();
        let options = TlsOptions {
            accept_any_certificate: !ssl.flag("verify_peer").unwrap_or(host.is_some()),
            accept_any_name: ssl.flag("verify_peer_name") == Some(false),
            accept_self_signed: ssl.flag("allow_self_signed") == Some(true),
            authority_file: path("cafile")?,
            authority_folder: path("capath")?,
            certificate_file: path("local_cert")?,
            key_file: path("local_pk")?,
            without_tls12: is_off(Versions::TLS12),
            without_tls13: is_off(Versions::TLS13),
            without_sni: ssl.flag("SNI_enabled") == Some(false),
            protocols: protocols.split(|&byte| byte == b',').filter(|it| !it.is_empty()).map(Vec::from).collect(),
        };
        if options.without_tls12 && options.without_tls13 {
            return Ok(Err(io::Error::other("Tine supports only TLS 1.2 and 1.3")));
        }
        let name = ssl.text(cx, "peer_name")?;
        let peer = host.map(|host| name.map_or(host.to_owned(), |name| name.lossy().into_owned()));
        Ok(Ok(Handshake { options, peer }))
    }
}

/// Warns of a handshake that failed.
pub fn report(cx: &Context, error: &io::Error) -> Result<()> {
    match error.kind() {
        io::ErrorKind::TimedOut => cx.warn_in_function("SSL: Handshake timed out"),
        _ => cx.warn_in_function(format_args!("SSL operation failed: {}", reason(error))),
    }
}

#[derive(Clone, Copy)]
pub struct Crypto {
    pub shake_hands: fn(&Connection, &Handshake) -> io::Result<()>,
    /// The `crypto` entry of `stream_get_meta_data`.
    pub describe: fn(&Connection) -> Option<Arr>,
}

#[derive(Default)]
struct Linked(OnceCell<Crypto>);

impl Crypto {
    pub fn install(self, cx: &Context) {
        _ = cx.state::<Linked>().0.set(self);
    }

    pub(crate) fn linked(cx: &Context) -> Option<Crypto> {
        cx.state::<Linked>().0.get().copied()
    }

    pub(crate) fn required(cx: &Context) -> Result<Crypto> {
        if Crypto::linked(cx).is_none() {
            install(cx, "__tine_install_tls")?;
        }
        let missing = "This program was built without the tls:// transport; build it with -d tine.tls_sockets=1";
        Crypto::linked(cx).ok_or_else(|| cx.error(missing))
    }
}
