//! Compiled PHP against the demo server.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use tine_rpc_server::{Address, Config, Security, Server, handler_fn};

/// Serves `mirror.tl`.
fn start_mirror() -> Server {
    let mirror = || {
        handler_fn(|_, call, result| {
            if call[4..].iter().all(|&byte| byte == 0) {
                // Shielded, so that not even the server's own timeout answers.
                _ = tine_fibers::shield(|| tine_fibers::sleep(Duration::from_secs(2)));
            }
            result.extend_from_slice(&call[4..]);
            Ok(())
        })
    };
    Server::start(&Address::loopback(0), Config::default(), mirror).unwrap()
}

#[test]
fn calls_of_every_kind_get_the_schemas_answers_and_kphps_errors() {
    let key_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key_file, "a key of more than thirty-two bytes, for this test").unwrap();
    let mut encrypting = Config::default();
    encrypting.link.security =
        Security { force_encryption: true, ..Security::default() }.with_key_file(key_file.path()).unwrap();
    let [plain, encrypted] =
        [Config::default(), encrypting].map(|config| tine_demo_server::start(&Address::loopback(0), config).unwrap());
    let mirror = start_mirror();
    let port = |server: &Server| server.address().to_string().rsplit(':').next().unwrap().to_owned();
    // The near end of a connection holds a port on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let refusing = TcpStream::connect(listener.local_addr().unwrap()).unwrap();

    let cache = std::env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let run = Command::new(env!("CARGO_BIN_EXE_tine"))
        .env("TINE_CACHE_DIR", cache)
        .args(["run", "--tl", "../examples/demo-server/demo.tl", "--tl", "tests/php/engine_rpc/mirror.tl"])
        .args(["tests/php/engine_rpc/calls.php", "--"])
        .args([port(&plain), refusing.local_addr().unwrap().port().to_string(), port(&mirror), port(&encrypted)])
        .arg(key_file.path())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stdout), "done\n", "{}", String::from_utf8_lossy(&run.stderr));
    assert!(run.status.success());
}
