//! Builds the benchmark's pages/index.php as a server, and talks to it on loopback.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

use tine_bench_server::client::{Client, get, request};
use tine_bench_server::servers::{Process, eventually, signal};
use tine_bench_server::{PAGES, parity};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server");

fn tine() -> Command {
    let cache = env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let mut command = Command::new(env!("CARGO_BIN_EXE_tine"));
    command.env("TINE_CACHE_DIR", cache);
    command
}

fn build(script: &str, name: &str, options: &[&str]) -> PathBuf {
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    assert!(tine().args(["build", "--server", script, "-o"]).arg(&binary).args(options).status().unwrap().success());
    binary
}

fn start(options: &str) -> (Process, u16) {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| build(&format!("{PAGES}/index.php"), "pages-server", &[]));
    let server = Process::tine(&BINARY, options).unwrap();
    let port = server.ports[0];
    (server, port)
}

fn body(port: u16, target: &str) -> String {
    get(port, target).unwrap().body
}

fn status(port: u16, text: &str) -> u16 {
    Client::connect(port).unwrap().send(text).unwrap().receive().unwrap().status
}

fn wait_for_metric(server: &Process, line: &str) {
    eventually(line, || body(server.ports[1], "/metrics").contains(&format!("\ntine_{line}\n")).then_some(())).unwrap();
}

/// Sends a request and leaves it running.
fn begin(port: u16, target: &str) -> Client {
    let mut client = Client::connect(port).unwrap();
    client.send(&request("GET", target, "", "")).unwrap();
    client
}

#[test]
fn responses_are_those_of_php_fpm() {
    match parity::compare(&start("").0).unwrap() {
        Some((_, differences)) => assert!(differences.is_empty(), "{}", differences.join("\n")),
        None => _ = writeln!(std::io::stderr(), "skipped the comparison with php-fpm: it or nginx is not installed"),
    }
}

#[test]
fn a_failure_ends_only_its_request_and_goes_to_the_log() {
    let (server, port) = start("-t 1 -m 8M");
    let (worker, mut client) = (body(port, "/pid"), Client::connect(port).unwrap());
    let failing = ["throw", "loop", "sleep", "recurse", "memory"].map(|how| begin(port, &format!("/bad/{how}")));
    for mut bad in failing {
        let good = client.get("/good/abc").unwrap();
        assert_eq!((good.status, good.header("x-token"), &*good.body), (200, Some("abc"), "abc abc 111"));
        let bad = bad.receive().unwrap();
        assert_eq!((bad.status, &*bad.body), (500, ""));
    }
    assert_eq!(client.get("/bad/exit").unwrap().status, 200);
    assert_eq!(body(port, "/pid"), worker);
    wait_for_metric(&server, "running_requests 0");
    wait_for_metric(&server, "script_failures_total 5");
    let log = server.log();
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logged = |path: &str, field: &str, text: &str| {
        let found =
            lines.iter().any(|line| line["path"] == path && line[field].as_str().is_some_and(|it| it.contains(text)));
        assert!(found, "no {text} for {path} in {log}");
    };
    logged("/bad/throw", "message", "Uncaught RuntimeException: secret");
    logged("/bad/throw", "trace", "misbehave(");
    logged("/bad/loop", "message", "Maximum execution time of 1 second exceeded");
    logged("/bad/sleep", "message", "Maximum execution time");
    logged("/bad/recurse", "message", "Infinite recursion?");
    logged("/bad/memory", "message", "Allowed memory size of 8388608 bytes");
}

#[test]
fn connections_follow_http() {
    let (server, port) = start("--max-body 1K --max-head 1K --client-timeout 0.5 -D upload_tmp_dir=.");
    let mut client = Client::connect(port).unwrap();
    client
        .send(
            &[request("GET", "/good/a", "", ""), request("HEAD", "/large", "", ""), request("GET", "/flush", "", "")]
                .concat(),
        )
        .unwrap();
    assert_eq!(client.receive().unwrap().body, "a a 111");
    assert_eq!(client.receive_head().unwrap().status, 200);
    let flushed = client.receive().unwrap();
    assert_eq!((flushed.header("transfer-encoding"), &*flushed.body), (Some("chunked"), "first true"));
    let chunked =
        "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\nX-Forwarded-For: 10.9.9.9, 192.0.2.7, 127.0.0.1\r\n";
    assert_eq!(client.send(&request("PUT", "/", chunked, "")).unwrap().receive().unwrap().status, 100);
    let mirrored = client.send("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").unwrap().receive().unwrap().body;
    assert!(mirrored.contains("'abc'") && mirrored.contains("'192.0.2.7'"), "{mirrored}");
    assert_eq!(client.send("GET /flush HTTP/1.0\r\n\r\n").unwrap().receive().unwrap().body, "first true");

    let upload = "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n1\r\n--b--\r\n";
    assert_eq!(status(port, &request("POST", "/", "Content-Type: multipart/form-data; boundary=b\r\n", upload)), 200);
    eventually("the upload to go", || (fs::read_dir(&server.folder).unwrap().count() == 2).then_some(())).unwrap();

    assert_eq!(status(port, &request("POST", "/", "", &"x".repeat(1025))), 413);
    assert_eq!(status(port, &request("GET", "/", &"A: b\r\n".repeat(200), "")), 431);
    assert_eq!(status(port, "nonsense\r\n\r\n"), 400);
    assert_eq!(status(port, "GET / HTTP/1.1\r\n"), 408);
    assert_eq!(status(port, &request("POST", "/", "Content-Length: 5\r\n", "")), 408);
}

#[test]
fn waiting_requests_share_nothing_and_too_many_get_503() {
    let (server, port) = start("--max-requests 2 --stop-timeout 0");
    let _moved = begin(port, "/directory/30000000");
    wait_for_metric(&server, "running_requests 1");
    assert_eq!(Path::new(&body(port, "/cwd")), server.folder.path().canonicalize().unwrap());
    // It answers while its fork sleeps on.
    assert_eq!(get(port, "/linger").unwrap().status, 200);
    wait_for_metric(&server, "running_requests 2");
    assert_eq!([get(port, "/good/a"), get(server.ports[1], "/health")].map(|it| it.unwrap().status), [503; 2]);
}

#[test]
fn the_instance_cache_outlives_requests_and_workers() {
    let (server, port) = start("--instance-cache-memory-limit 64K");
    let expected =
        |name| format!(r#"["{name}",{{"a":[1,2.5],"7":{{"name":"base","limits":[],"parent":null}},"b":3}},true]"#);
    assert_eq!(body(port, "/cache/fetch"), r#"[null,{"b":3},false]"#);
    assert_eq!(body(port, "/cache/store?name=first"), "true");
    let mut reader = begin(port, "/cache/fetch?wait=500000");
    wait_for_metric(&server, "instance_cache_hits_total 1");
    // More than fits, unless replaced entries are freed; the one that is being read must not be.
    (0..200).for_each(|_| assert_eq!(body(port, "/cache/store?name=later"), "true"));
    assert_eq!(reader.receive().unwrap().body, expected("first"));
    assert_eq!(get(port, "/cache/change?name=name").unwrap().status, 500);
    assert!(server.log().contains("Cannot modify an object from the instance cache"));
    assert_eq!(body(port, &format!("/cache/store?name={}", "x".repeat(64_000))), "false");

    signal(body(port, "/pid").parse().unwrap(), "KILL").unwrap();
    wait_for_metric_after_death(&server);
    assert_eq!(body(port, "/cache/fetch"), expected("later"));
    assert_eq!(body(port, "/cache/store?name=brief&ttl=1"), "true");
    eventually("it to expire", || body(port, "/cache/fetch").starts_with("[null").then_some(())).unwrap();
}

fn wait_for_metric_after_death(server: &Process) {
    eventually("the death", || server.log().contains("a worker died").then_some(())).unwrap();
    wait_for_metric(server, "worker_deaths_total 1");
}

#[test]
fn a_restart_and_a_stop_lose_no_request() {
    let (mut server, port) = start("-f 2");
    let mut slow = begin(port, "/wait/300000");
    thread::scope(|scope| {
        let restarts = scope.spawn(|| {
            for _ in 0..3 {
                let old = server.family().split_off(1);
                signal(server.id(), "HUP").unwrap();
                eventually("new workers", || server.family().iter().all(|id| !old.contains(id)).then_some(())).unwrap();
            }
        });
        while !restarts.is_finished() {
            assert_eq!(body(port, "/good/a"), "a a 111");
        }
    });
    assert_eq!(slow.receive().unwrap().status, 200);

    let link = server.folder.path().join("server");
    fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink("/bin/true", &link)).unwrap();
    signal(server.id(), "HUP").unwrap();
    eventually("a refusal", || server.log().contains("cannot go over").then_some(())).unwrap();
    let mut last = begin(port, "/wait/1000000");
    wait_for_metric(&server, "running_requests 1");
    assert!(server.stop().unwrap().success());
    assert_eq!(last.receive().unwrap().header("connection"), Some("close"));
    assert!(!server.log().contains("died"), "{}", server.log());
}

#[test]
fn a_script_answers_rpc_and_calls_itself() {
    let schema = format!("{HERE}/sums.tl");
    let server = Process::tine(&build(&format!("{HERE}/sums.php"), "sums-server", &["--tl", &schema]), "-f 2").unwrap();
    let expected = "tine-server: 5 | -7 too large | -3003 the script failed | -3003 the script stored no response | ";
    assert_eq!(body(server.ports[0], &format!("/?port={}", server.ports[2])), expected);
    assert!(server.log().contains("Uncaught DomainException: secret"));
}
