//! The DSN, TLS and authentication.

use std::io;
use std::path::PathBuf;

use tine_connections::{Connection, TlsOptions};
use tine_pdo::error::SqlError;
use tine_pdo::remote::Answer;
use tine_pdo::target::Target;
use tine_pdo::wire::{Fields, Wire, garbage};

use crate::packets::{END, ERROR, OK, Packets, put_counted, server_error};
use crate::scramble;

const ATTR_LOCAL_INFILE: i64 = 1001;
pub const ATTR_INIT_COMMAND: i64 = 1002;
const ATTR_FOUND_ROWS: i64 = 1005;
const ATTR_IGNORE_SPACE: i64 = 1006;
const ATTR_SSL_KEY: i64 = 1007;
const ATTR_SSL_CERT: i64 = 1008;
const ATTR_SSL_CA: i64 = 1009;
const ATTR_SSL_CAPATH: i64 = 1010;
const ATTR_SSL_CIPHER: i64 = 1011;
const ATTR_SERVER_PUBLIC_KEY: i64 = 1012;
const ATTR_MULTI_STATEMENTS: i64 = 1013;
const ATTR_SSL_VERIFY_SERVER_CERT: i64 = 1014;
const ATTR_LOCAL_INFILE_DIRECTORY: i64 = 1015;

// Capabilities.
const LONG_PASSWORD: u32 = 1;
const FOUND_ROWS: u32 = 1 << 1;
const LONG_FLAG: u32 = 1 << 2;
const WITH_DATABASE: u32 = 1 << 3;
const IGNORE_SPACE: u32 = 1 << 8;
const PROTOCOL_41: u32 = 1 << 9;
const SSL: u32 = 1 << 11;
const TRANSACTIONS: u32 = 1 << 13;
const SECURE_CONNECTION: u32 = 1 << 15;
const MULTI_STATEMENTS: u32 = 1 << 16;
const MULTI_RESULTS: u32 = 3 << 17;
const PLUGIN_AUTH: u32 = 1 << 19;
const COUNTED_AUTH_DATA: u32 = 1 << 21;
const SESSION_TRACK: u32 = 1 << 23;

const UTF8MB4_GENERAL_CI: u8 = 45;

/// The last value of a key in the DSN.
pub fn setting<'a>(target: &'a Target, key: &str) -> Option<&'a [u8]> {
    let mut pairs = target.source.rsplit(|&byte| byte == b';');
    pairs.find_map(|pair| pair.trim_ascii_start().strip_prefix(key.as_bytes())?.strip_prefix(b"="))
}

fn text(target: &Target, key: &str) -> Option<String> {
    setting(target, key).filter(|value| !value.is_empty()).map(|value| String::from_utf8_lossy(value).into())
}

pub fn host(target: &Target) -> String {
    text(target, "host").unwrap_or("localhost".into())
}

pub fn socket(target: &Target) -> Option<String> {
    (host(target) == "localhost").then(|| text(target, "unix_socket").unwrap_or("/var/run/mysqld/mysqld.sock".into()))
}

fn tls(target: &Target) -> Option<TlsOptions> {
    let path = |attribute| target.option(attribute).filter(|path| !path.is_empty()).map(PathBuf::from);
    let verifies = target.flag(ATTR_SSL_VERIFY_SERVER_CERT);
    let is_wanted = (ATTR_SSL_KEY..=ATTR_SSL_CIPHER).any(|attribute| path(attribute).is_some());
    (is_wanted || verifies == Some(true)).then(|| TlsOptions {
        accept_any_certificate: verifies == Some(false),
        accept_any_name: verifies == Some(false),
        authority_file: path(ATTR_SSL_CA),
        authority_folder: path(ATTR_SSL_CAPATH),
        certificate_file: path(ATTR_SSL_CERT),
        key_file: path(ATTR_SSL_KEY),
        ..TlsOptions::default()
    })
}

pub struct Greeting {
    pub version: Vec<u8>,
    pub id: u32,
    capabilities: u32,
    collation: u8,
    nonce: Vec<u8>,
    plugin: Vec<u8>,
}

impl Greeting {
    fn parse(message: &[u8]) -> io::Result<Greeting> {
        let mut fields = Fields(message.strip_prefix(&[10]).ok_or_else(garbage)?);
        let (version, id) = (fields.terminated()?, u32::from_le_bytes(fields.array()?));
        let start = &fields.take(9)?[..8];
        let [a, b, collation, _, _, c, d, nonce_length] = fields.array()?;
        fields.take(10)?;
        let nonce = [start, &fields.take(usize::from(nonce_length.max(21)) - 8)?[..12]].concat();
        let plugin = fields.terminated().unwrap_or(b"mysql_native_password").to_vec();
        // MariaDB hides its version behind this.
        let version = version.strip_prefix(b"5.5.5-").unwrap_or(version).to_vec();
        Ok(Greeting { version, id, capabilities: u32::from_le_bytes([a, b, c, d]), collation, nonce, plugin })
    }
}

/// Also gives the server's OK message.
pub fn log_in(target: &Target) -> Answer<(Packets, Greeting, Vec<u8>)> {
    if [ATTR_LOCAL_INFILE, ATTR_LOCAL_INFILE_DIRECTORY].iter().any(|&attribute| target.flag(attribute) == Some(true)) {
        return Ok(Err(SqlError::new("IM001", 2068, "LOAD DATA LOCAL INFILE is not supported")));
    }
    let connection = match socket(target) {
        Some(path) => Connection::unix(path, None)?,
        None => {
            let (host, port) = (host(target), text(target, "port"));
            let (host, port) = match host.split_once(':').filter(|(_, port)| !port.contains(':')) {
                Some((host, port)) => (host, port),
                None => (&*host, port.as_deref().unwrap_or("3306")),
            };
            Connection::tcp(host, port.trim().parse().map_err(|_| io::Error::other("Invalid port"))?, None)?
        }
    };
    let mut packets = Packets::new(Wire::new(connection));
    let greeting = match &*packets.read()? {
        message @ [ERROR, ..] => return server_error(message).map(Err),
        message => Greeting::parse(message)?,
    };
    let (database, tls) = (setting(target, "dbname").unwrap_or_default(), tls(target));
    let choices = [
        (FOUND_ROWS, target.flag(ATTR_FOUND_ROWS) == Some(true)),
        (IGNORE_SPACE, target.flag(ATTR_IGNORE_SPACE) == Some(true)),
        (MULTI_STATEMENTS, target.flag(ATTR_MULTI_STATEMENTS) != Some(false)),
        (WITH_DATABASE, !database.is_empty()),
        (SSL, tls.is_some()),
    ];
    let always = LONG_FLAG | PROTOCOL_41 | TRANSACTIONS | SECURE_CONNECTION | MULTI_RESULTS | PLUGIN_AUTH;
    let wanted = choices.iter().filter(|choice| choice.1).fold(always, |all, choice| all | choice.0);
    let capabilities = (wanted | COUNTED_AUTH_DATA | SESSION_TRACK) & greeting.capabilities | LONG_PASSWORD;
    let is_utf8mb4 = setting(target, "charset").is_some_and(|name| name.eq_ignore_ascii_case(b"utf8mb4"));
    let collation = if is_utf8mb4 { UTF8MB4_GENERAL_CI } else { greeting.collation };
    let mut response = [&capabilities.to_le_bytes()[..], &(1_u32 << 30).to_le_bytes(), &[collation], &[0; 23]].concat();
    if let Some(options) = &tls {
        if capabilities & SSL == 0 || packets.wire.has_buffered() {
            return Err(io::Error::other("Cannot connect to MySQL using SSL"));
        }
        packets.answer(&response)?;
        tine_tls::connect(&packets.wire.connection, &host(target), options)?;
    }
    let credential = |given: &Option<Vec<u8>>, key| given.clone().or(setting(target, key).map(<[u8]>::to_vec));
    let mut proof = Proof {
        target,
        password: credential(&target.password, "password").unwrap_or_default(),
        plugin: if greeting.plugin == b"caching_sha2_password" {
            &greeting.plugin[..]
        } else {
            b"mysql_native_password"
        }
        .into(),
        nonce: greeting.nonce.clone(),
        is_private: tls.is_some() || socket(target).is_some(),
    };
    let user = credential(&target.user, "user").unwrap_or_default();
    if user.contains(&0) || database.contains(&0) {
        return Err(io::Error::other("The user or database name has a zero byte"));
    }
    response.extend([&user[..], &[0]].concat());
    put_counted(&mut response, &proof.opening()?);
    if !database.is_empty() {
        response.extend([database, &[0]].concat());
    }
    response.extend([&proof.plugin[..], &[0]].concat());
    packets.answer(&response)?;
    Ok(proof.finish(&mut packets)?.map(|ok| (packets, greeting, ok)))
}

struct Proof<'a> {
    target: &'a Target,
    password: Vec<u8>,
    plugin: Vec<u8>,
    nonce: Vec<u8>,
    /// Nobody else can read the connection.
    is_private: bool,
}

impl Proof<'_> {
    fn opening(&self) -> io::Result<Vec<u8>> {
        Ok(match &self.plugin[..] {
            _ if self.password.is_empty() => Vec::new(),
            b"mysql_native_password" => scramble::native(&self.password, &self.nonce),
            b"caching_sha2_password" => scramble::caching_sha2(&self.password, &self.nonce),
            b"mysql_clear_password" if self.is_private => [&self.password[..], &[0]].concat(),
            other => {
                let name = other.escape_ascii();
                return Err(io::Error::other(format!(
                    "The server requested authentication method unknown to the client [{name}]"
                )));
            }
        })
    }

    fn encrypted(&self, key: &[u8]) -> io::Result<Vec<u8>> {
        scramble::encrypted(&self.password, &self.nonce, key).ok_or_else(|| io::Error::other("Invalid public key"))
    }

    fn finish(&mut self, packets: &mut Packets) -> Answer<Vec<u8>> {
        const MORE: u8 = 1;
        const KEY_REQUEST: u8 = 2;
        const CACHED: u8 = 3;
        const NOT_CACHED: u8 = 4;
        loop {
            let (message, own_key) = (packets.read()?.into_owned(), self.target.option(ATTR_SERVER_PUBLIC_KEY));
            let response = match &message[..] {
                [OK, ..] => return Ok(Ok(message)),
                [ERROR, ..] => return server_error(&message).map(Err),
                [END, switch @ ..] => {
                    let mut fields = Fields(switch);
                    self.plugin = fields.terminated()?.to_vec();
                    self.nonce = fields.0[..fields.0.len().min(20)].to_vec();
                    self.opening()?
                }
                [MORE, CACHED] => continue,
                [MORE, NOT_CACHED] if self.is_private => [&self.password[..], &[0]].concat(),
                [MORE, NOT_CACHED] if let Some(path) = own_key => self.encrypted(&std::fs::read(path)?)?,
                [MORE, NOT_CACHED] => vec![KEY_REQUEST],
                [MORE, key @ ..] if own_key.is_none() => self.encrypted(key)?,
                _ => return Err(garbage()),
            };
            packets.answer(&response)?;
        }
    }
}
