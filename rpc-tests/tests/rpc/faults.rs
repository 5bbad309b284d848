//! Through faults and restarts, each call ends once, with its own answer or a truthful error.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use tine_fibers::{fork, scope, sleep};
use tine_rpc_client::{Address, Client, ErrorKind, LinkConfig, Options, Security};
use tine_rpc_server::{Config, Server, handler_fn, interrupted};

use crate::support::*;
use crate::wire_rules::key;

const CALLERS: usize = 128;
const RESTARTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Open,
    Answered,
    MayHaveRun,
    NeverSent,
}

/// Echoes, sometimes after a pause, and counts how often each call has run.
fn counting_server(address: &Address, link: &LinkConfig, runs: &Arc<[AtomicU8]>) -> Server {
    let (runs, config) = (runs.clone(), Config { link: link.clone(), ..server_config() });
    let handler = move || {
        let runs = runs.clone();
        handler_fn(move |_, call, result| {
            let number = usize::from_le_bytes(*call.first_chunk().unwrap());
            runs[number].fetch_add(1, Relaxed);
            if number % 64 == 0 {
                sleep(ms(1)).map_err(interrupted)?;
            }
            result.extend_from_slice(call);
            Ok(())
        })
    };
    Server::start(address, config, handler).unwrap()
}

/// Makes `count` calls while the server is restarted, and returns how each ended and the resident memory at each restart.
fn run(count: usize, hostile: bool, force_encryption: bool) -> (Vec<End>, Vec<usize>) {
    let security = Security { keys: vec![key(1)], force_encryption, ..Security::default() };
    let patience = if hostile { ms(150) } else { PATIENCE };
    let link = LinkConfig { security, setup_timeout: patience, silence_limit: patience, ..LinkConfig::default() };
    let runs: Arc<[AtomicU8]> = (0..count).map(|_| AtomicU8::new(0)).collect();
    let (_folder, address) = vacant_address();
    let mut server = counting_server(&address, &link, &runs);
    let proxy = hostile.then(|| crate::proxy::start(address.clone(), 200_000));
    let client = client_of(proxy.as_ref().map_or(&address, |(address, _)| address), |config| {
        (config.link, config.timeout, config.max_backoff) = (link.clone(), patience, ms(20));
    });

    let (next, ends, mut memory) = (Cell::new(0), RefCell::new(vec![End::Open; count]), Vec::new());
    let caller = || {
        while next.get() < count {
            let number = next.replace(next.get() + 1);
            let end = call(&client, number);
            assert_eq!(std::mem::replace(&mut ends.borrow_mut()[number], end), End::Open);
        }
    };
    let _last_server = scope(|scope| {
        (0..CALLERS).for_each(|_| drop(scope.fork(caller).unwrap()));
        for restart in 1..=RESTARTS {
            eventually(|| next.get() >= restart * count / (RESTARTS + 1));
            memory.push(resident_kib());
            // Every other restart of a hostile run is a crash.
            if hostile && restart % 2 == 0 {
                drop(server)
            } else {
                drop(fork(|| server.shutdown()).unwrap())
            }
            sleep(ms(10)).unwrap();
            server = counting_server(&address, &link, &runs);
        }
        server
    })
    .unwrap();
    assert_eq!((client.stats().calls, client.stats().unfinished_calls), (count as u64, 0));
    drop(client);
    proxy.inspect(|(_, accepting)| accepting.cancel());
    eventually(|| tine_fibers::stacks_in_use() == 0);

    let ends = ends.into_inner();
    for (number, (end, runs)) in ends.iter().zip(runs.iter().map(|runs| runs.load(Relaxed))).enumerate() {
        let truthful = matches!((end, runs), (End::Answered, 1) | (End::MayHaveRun, 0 | 1) | (End::NeverSent, 0));
        assert!(truthful, "call {number} ended as {end:?} and ran {runs} times");
    }
    (ends, memory)
}

fn call(client: &Client, number: usize) -> End {
    let request = number.to_le_bytes().repeat(1 + number % 23);
    match client.call_raw(&request, &Options::default()) {
        Ok(reply) => {
            assert_eq!(reply.bytes(), request);
            End::Answered
        }
        Err(error) => {
            assert!(
                matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Remote(-3000)),
                "{error}"
            );
            // Without a pause, one outage would use up all the calls.
            sleep(ms(2)).unwrap();
            if error.may_have_run() { End::MayHaveRun } else { End::NeverSent }
        }
    }
}

fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok()).unwrap()
}

fn tally(ends: &[End]) -> [usize; 3] {
    [End::Answered, End::MayHaveRun, End::NeverSent].map(|end| ends.iter().filter(|&&it| it == end).count())
}

#[test]
fn graceful_restarts_lose_no_call() {
    assert_eq!(tally(&run(20_000, false, false).0), [20_000, 0, 0]);
}

#[test]
fn faults_never_mix_up_or_repeat_calls() {
    for encrypted in [false, true] {
        let [answered, may_have_run, _] = tally(&run(10_000, true, encrypted).0);
        assert!(answered > 0 && may_have_run > 0);
    }
}

#[test]
#[ignore = "long, and measures the whole process: run it alone, with --release"]
fn a_million_calls() {
    const COUNT: usize = 1_000_000;
    for (hostile, encrypted) in [(true, false), (true, true), (false, false)] {
        let (ends, memory) = run(COUNT, hostile, encrypted);
        let [answered, may_have_run, never_sent] = tally(&ends);
        println!(
            "faults {hostile}, encrypted {encrypted}: {answered} answered, {may_have_run} may have run, {never_sent} never sent"
        );
        println!("resident KiB at each restart: {memory:?}");
        assert!(if hostile { answered > COUNT / 2 && may_have_run > 0 } else { answered == COUNT });
        assert!(memory[RESTARTS - 1] < memory[1] + 2048);
    }
}
