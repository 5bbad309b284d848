//! Compiled PHP against the demo server.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

#[test]
fn typed_and_raw_calls_get_the_schemas_answers_and_kphps_errors() {
    let server = tine_demo_server::start(&"127.0.0.1:0".parse().unwrap(), Default::default()).unwrap();
    let address = server.address().to_string();
    // The near end of a connection holds a port on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let refusing = TcpStream::connect(listener.local_addr().unwrap()).unwrap();

    let cache = std::env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let run = Command::new(env!("CARGO_BIN_EXE_tine"))
        .env("TINE_CACHE_DIR", cache)
        .args(["run", "--tl", "../examples/demo-server/demo.tl", "tests/php/engine_rpc/calls.php", "--"])
        .args([address.rsplit(':').next().unwrap(), &refusing.local_addr().unwrap().port().to_string()])
        .output()
        .unwrap();
    server.shutdown();
    assert_eq!(String::from_utf8_lossy(&run.stdout), "done\n", "{}", String::from_utf8_lossy(&run.stderr));
    assert!(run.status.success());
}
