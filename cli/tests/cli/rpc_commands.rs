//! `tine rpc call` and `tine rpc bench`.

use std::io::Write;
use std::process::{Command, Stdio};

use tine_rpc_server::{Address, Config, Key, Server};

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/demo-server/demo.tl");

fn server() -> Server {
    tine_demo_server::start(&Address::loopback(0), Config::default()).unwrap()
}

/// The status, and stdout followed by stderr.
fn tine(command: &str, address: &Address, arguments: &[&str], input: &str) -> (i32, String) {
    let mut tine = Command::new(env!("CARGO_BIN_EXE_tine"));
    tine.args(["rpc", command, "--tl", SCHEMA, &address.to_string()]).args(arguments);
    let mut child = tine.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says((status, text): (i32, String), expected_status: i32, expected: &str) {
    assert!(status == expected_status && text.contains(expected), "status {status}: {text}");
}

#[test]
fn json_goes_in_and_comes_out() {
    let server = server();
    let call = |arguments: &[&str], input| tine("call", server.address(), arguments, input);
    // As VK's Go package shows it.
    let user = r#"{"type":"users.active","value":{"flags":1,"id":42,"name":"user42","email":"user42@example.com","friends":[43,44]}}"#;
    assert_eq!(call(&["users.get", r#"{"id": 42}"#], ""), (0, format!("{user}\n")));
    assert_eq!(call(&["demo.echo", "-"], "\u{feff}{\"data\":\r\n\"hi\"}"), (0, "\"hi\"\n".into()));
    assert_says(call(&["demo.inspect", "--actor", "-7"], ""), 0, r#"{"actor_id":-7,"#);
}

#[test]
fn failures_name_their_cause() {
    let server = server();
    let call = |arguments: &[&str]| tine("call", server.address(), arguments, "");
    assert_says(call(&["users.get", r#"{"id": -1}"#]), 1, "error -5001: no such user");
    assert_says(call(&["users.gte"]), 1, "`users.get`");
    assert_says(call(&["users.get", r#"{"id": true}"#]), 1, "the arguments of users.get: in id");
    assert_says(call(&["demo.sleep", r#"{"ms": 60000}"#, "--timeout", "0.05"]), 1, "timed out");
    assert_says(call(&["demo.wait", "--timeout", "NaN"]), 2, "number of seconds");
    let folder = tempfile::tempdir().unwrap();
    let vacant = Address::Unix(folder.path().join("rpc.sock"));
    assert_says(tine("bench", &vacant, &["demo.echo"], ""), 1, &format!("cannot connect to {vacant}"));
}

#[test]
fn the_key_comes_from_a_file() {
    let (key, mut config) = ("a key of at least thirty-two bytes\n", Config::default());
    config.link.security.keys.push(Key::new(key.as_bytes()).unwrap());
    config.link.security.force_encryption = true;
    let server = tine_demo_server::start(&Address::loopback(0), config).unwrap();
    let call = |key: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, key).unwrap();
        tine(
            "call",
            server.address(),
            &["demo.echo", "--protocol", "2", "--key-file", file.path().to_str().unwrap()],
            "",
        )
    };
    assert_eq!(call(key), (0, "\"\"\n".into()));
    assert_says(call(key.trim_end()), 1, "when keys or clocks differ");
    assert_says(call("short"), 1, "at least 32 bytes");
}

#[test]
fn bench_reports_percentiles_and_failures() {
    let server = server();
    let bench =
        |json| tine("bench", server.address(), &["users.get", json, "--duration", "0.3", "--connections", "2"], "");
    assert_says(bench(r#"{"id": 1}"#), 0, "\np99 ");
    assert_eq!(server.stats().accepted_connections, 2);
    assert_says(bench(r#"{"id": -1}"#), 1, "calls failed like this: error -5001");
}
