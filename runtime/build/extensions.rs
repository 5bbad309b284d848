/// The folders of the crates that add built-ins, and a `prelude` folder, to the runtime's. Each is built and linked
/// only for a program that reaches one of its functions.
pub const EXTENSIONS: &[&str] = &[
    "ciphers",
    "curl",
    "gmp",
    "http",
    "intl",
    "passwords",
    "pdo",
    "pdo-mysql",
    "pdo-pgsql",
    "pdo-sqlite",
    "processes",
    "secure-sockets",
    "server",
    "sockets",
    "urls",
];
