//! The DSN, which has libpq's keywords.

use std::collections::HashMap;
use std::path::PathBuf;

use tine_connections::TlsOptions;
use tine_pdo::target::Target;

/// Each keyword that has an effect, with its environment variable.
const KEYWORDS: [(&str, &str); 14] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("client_encoding", "PGCLIENTENCODING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// These ask for what we do anyway.
const HARMLESS: [(&str, &str); 4] =
    [("gssencmode", "disable"), ("channel_binding", "disable"), ("target_session_attrs", "any"), ("sslsni", "1")];

const SSL_MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

pub struct Settings(HashMap<String, Vec<u8>>);

impl Settings {
    pub fn of(target: &Target) -> Result<Settings, String> {
        let mut values = pairs(&target.source)?;
        let is_known = |(key, value): &(&String, &Vec<u8>)| {
            KEYWORDS.iter().any(|(known, _)| known == key)
                || HARMLESS.iter().any(|(known, harmless)| known == key && harmless.as_bytes() == *value)
        };
        if let Some((key, _)) = values.iter().find(|pair| !is_known(pair)) {
            return Err(format!("invalid connection option \"{key}\""));
        }
        for (key, given) in [("user", &target.user), ("password", &target.password)] {
            given.iter().for_each(|value| _ = values.entry(key.into()).or_insert_with(|| value.clone()));
        }
        values.retain(|_, value| !value.is_empty());
        for (key, variable) in KEYWORDS.into_iter().chain([("user", "USER")]) {
            if let Some(value) = std::env::var_os(variable) {
                values.entry(key.into()).or_insert_with(|| value.into_encoded_bytes());
            }
        }
        let settings = Settings(values);
        match settings.ssl_mode() {
            mode if SSL_MODES.contains(&mode) => Ok(settings),
            mode => Err(format!("invalid sslmode value: \"{mode}\"")),
        }
    }

    pub fn bytes(&self, key: &str) -> Option<&[u8]> {
        self.0.get(key).map(Vec::as_slice)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.bytes(key).map(|bytes| str::from_utf8(bytes).unwrap_or("\u{fffd}"))
    }

    pub fn ssl_mode(&self) -> &str {
        self.text("sslmode").unwrap_or(if self.text("sslrootcert") == Some("system") {
            "verify-full"
        } else {
            "prefer"
        })
    }

    pub fn tls(&self) -> TlsOptions {
        let (mode, path) = (self.ssl_mode(), |key| self.text(key).map(PathBuf::from));
        TlsOptions {
            accept_any_certificate: !mode.starts_with("verify") && self.text("sslrootcert").is_none(),
            accept_any_name: mode != "verify-full",
            authority_file: path("sslrootcert").filter(|path| path != "system"),
            certificate_file: path("sslcert"),
            key_file: path("sslkey"),
            ..TlsOptions::default()
        }
    }

    /// The servers to try, in order.
    pub fn places(&self) -> Result<Vec<Place>, String> {
        let list = |key| Vec::from_iter(self.text(key).into_iter().flat_map(|text| text.split(',')));
        let hosts = self.text("host").or(self.text("hostaddr")).unwrap_or("/var/run/postgresql");
        let (ports, addresses) = (list("port"), list("hostaddr"));
        let place = |(index, host): (usize, &str)| {
            let port = ports.get(index).or(ports.last()).unwrap_or(&"5432");
            let port = port.parse().map_err(|_| format!("invalid port number: \"{port}\""))?;
            Ok(Place { host: host.into(), address: addresses.get(index).copied().unwrap_or(host).into(), port })
        };
        hosts.split(',').enumerate().map(place).collect()
    }
}

#[derive(Clone)]
pub struct Place {
    /// The name that a certificate must have.
    pub host: String,
    /// A host, or the folder of a socket.
    pub address: String,
    pub port: u16,
}

impl Place {
    pub fn socket(&self) -> Option<String> {
        self.address.starts_with('/').then(|| format!("{}/.s.PGSQL.{}", self.address, self.port))
    }

    pub fn failed(&self, reason: &str) -> String {
        match self.socket() {
            Some(path) => format!("connection to server on socket \"{path}\" failed: {reason}"),
            None => format!("connection to server at \"{}\", port {} failed: {reason}", self.host, self.port),
        }
    }
}

/// `key=value` or `key='a value'`, between semicolons or spaces.
fn pairs(source: &[u8]) -> Result<HashMap<String, Vec<u8>>, String> {
    let is_gap = |byte: &u8| *byte == b';' || byte.is_ascii_whitespace();
    let (mut bytes, mut found) = (source.iter().copied().peekable(), HashMap::new());
    loop {
        while bytes.next_if(is_gap).is_some() {}
        if bytes.peek().is_none() {
            return Ok(found);
        }
        let key: String =
            std::iter::from_fn(|| bytes.next_if(|byte| *byte != b'=' && !is_gap(byte))).map(char::from).collect();
        while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
        bytes.next_if_eq(&b'=').ok_or_else(|| format!("missing \"=\" after \"{key}\" in connection info string"))?;
        while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
        let (is_quoted, mut value) = (bytes.next_if_eq(&b'\'').is_some(), Vec::new());
        loop {
            match bytes.next() {
                Some(b'\\') => value.extend(bytes.next()),
                Some(b'\'') if is_quoted => break,
                Some(byte) if is_quoted || !is_gap(&byte) => value.push(byte),
                None if is_quoted => return Err("unterminated quoted string in connection info string".into()),
                _ => break,
            }
        }
        found.insert(key, value);
    }
}
