//! PDO against real databases. `.ci/servers cargo test -p tine-cli --test databases` starts them; without that, only
//! SQLite is tested.
//!
//! `DRIVER-MODE.out` is what PHP prints for `php main.php MODE DRIVER`.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/databases");

fn build(source: &Path, name: &str) -> PathBuf {
    let cache = env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut tine = Command::new(env!("CARGO_BIN_EXE_tine"));
    assert!(
        tine.env("TINE_CACHE_DIR", cache).arg("build").arg(source).arg("-o").arg(&output).status().unwrap().success()
    );
    output
}

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build(&Path::new(FOLDER).join("main.php"), "databases"));

fn check(driver: &str, modes: &[&str], proxy: u16) {
    for mode in modes {
        let run = Command::new(&*PROGRAM).args([mode, driver]).env("PROXY_PORT", proxy.to_string()).output().unwrap();
        let recorded = || fs::read_to_string(format!("{FOLDER}/{driver}-{mode}.out")).unwrap();
        let expected = if *mode == "forks" { "done\n".into() } else { recorded() };
        let printed = String::from_utf8_lossy(&run.stdout) + String::from_utf8_lossy(&run.stderr);
        printed.lines().zip(expected.lines()).for_each(|(ours, php)| assert_eq!(ours, php, "{driver}, {mode}"));
        assert!(printed == expected && run.status.success(), "{driver}, {mode}: {printed}");
    }
}

fn check_server(driver: &str, variable: &str) {
    match env::var(variable) {
        Ok(port) => check(driver, &["native", "emulated", "forks"], start_proxy(port.parse().unwrap())),
        Err(_) => _ = writeln!(std::io::stderr(), "skipped PDO's {driver}: run the tests under .ci/servers"),
    }
}

#[test]
fn sqlite() {
    check("sqlite", &["native", "forks"], 0);
}

#[test]
fn postgres() {
    check_server("pgsql", "TINE_TEST_POSTGRES_PORT");
}

#[test]
fn mysql() {
    check_server("mysql", "TINE_TEST_MYSQL_PORT");
}

/// Passes everything on, until a query says `fault: ` and what to do with it or its reply. A stall is for all connections.
fn start_proxy(server_port: u16) -> u16 {
    let (listener, is_stalled) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
            let (client_copy, server_copy) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            let ((faults, orders), is_stalled) = (mpsc::channel::<String>(), is_stalled.clone());
            thread::spawn(move || {
                relay(client_copy, server_copy, |bytes| {
                    match String::from_utf8_lossy(bytes).split_once("fault: ") {
                        Some((_, fault)) if fault.starts_with("late") => thread::sleep(Duration::from_millis(400)),
                        Some((_, fault)) => _ = faults.send(fault.into()),
                        None => {}
                    }
                    true
                });
            });
            thread::spawn(move || {
                relay(server, client, |bytes| spoil(bytes, &orders.try_recv().unwrap_or_default(), &is_stalled))
            });
        }
    });
    port
}

/// `edit` says whether to go on.
fn relay(mut from: TcpStream, mut to: TcpStream, mut edit: impl FnMut(&mut Vec<u8>) -> bool) {
    let mut buffer = [0; 16_384];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let mut bytes = buffer[..length].to_vec();
        let goes_on = edit(&mut bytes);
        if to.write_all(&bytes).is_err() || !goes_on {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Both);
}

fn spoil(reply: &mut Vec<u8>, fault: &str, is_stalled: &AtomicBool) -> bool {
    if is_stalled.fetch_or(fault.starts_with("stall"), Ordering::SeqCst) || fault.starts_with("stall") {
        reply.clear();
    } else if fault.starts_with("garbage") {
        *reply = b"HTTP/1.1 400 Bad Request\r\n\r\n".into();
    } else if fault.starts_with("hang up") {
        reply.truncate(reply.len() / 2);
        return false;
    } else if let Some((seed, _)) = fault.strip_prefix("corrupt ").and_then(|rest| rest.split_once(';')) {
        let random = (seed.parse::<u64>().unwrap() + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (random >> 32) as usize % reply.len();
        reply[place] ^= (random >> 24) as u8 | 1;
        return false;
    }
    true
}
