use std::io::{ErrorKind, Read, Write, read_to_string};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use tine_fibers::net::*;
use tine_fibers::*;

use crate::{HOUR, MS, alone, assert_matches};

fn tcp_pair() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
}

#[test]
fn one_fork_reads_a_stream_while_another_writes_more_than_the_buffers_hold() {
    let (client, server) = tcp_pair();
    fork(move || std::io::copy(&mut &server, &mut &server)).unwrap();
    let (sent, mut received) = (Vec::from_iter(0..=250u8).repeat(80_000), Vec::new());
    scope(|scope| {
        scope.fork(|| (&client).write_all(&sent).and_then(|()| client.shutdown(Shutdown::Write)).unwrap()).unwrap();
        (&client).read_to_end(&mut received).unwrap();
    })
    .unwrap();
    assert!(sent == received);
}

#[test]
fn the_end_of_a_stream_is_seen_however_it_falls_among_short_reads() {
    for pause_before_closing in [false, true] {
        let (client, mut server) = tcp_pair();
        let reader = fork(move || read_to_string(client)).unwrap();
        server.write_all(b"bye").unwrap();
        if pause_before_closing {
            sleep(2 * MS).unwrap();
        }
        drop(server);
        assert_eq!(reader.wait_timeout(5000 * MS).unwrap().unwrap(), "bye");
    }
}

#[test]
fn timeouts_deadlines_and_cancellation_leave_a_stream_usable() {
    let (mut client, mut server) = tcp_pair();
    let mut byte = [0];
    client.set_read_timeout(Some(MS));
    assert_eq!(client.read(&mut byte).unwrap_err().kind(), ErrorKind::TimedOut);
    client.set_read_timeout(None);
    scope(|scope| {
        let read = || (&client).read_exact(&mut [0]).unwrap_err();
        let (cancelled, hurried) = (scope.fork(read).unwrap(), scope.fork(read).unwrap());
        cancelled.cancel();
        assert_matches!(Error::from_io(&cancelled.wait().unwrap()), Some(Error::Cancelled));
        client.set_read_deadline(Some(Instant::now()));
        assert_eq!(hurried.wait().unwrap().kind(), ErrorKind::TimedOut);
    })
    .unwrap();
    client.set_read_deadline(None);
    server.write_all(b"x").unwrap();
    assert_eq!((client.read(&mut byte).unwrap(), byte), (1, *b"x"));
}

#[test]
fn a_zero_timeout_still_polls_once() {
    let (mut client, mut server) = UnixStream::pair().unwrap();
    client.set_read_timeout(Some(Duration::ZERO));
    assert_eq!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::TimedOut);
    server.write_all(b"x").unwrap();
    assert_eq!(client.read(&mut [0]).unwrap(), 1);
}

#[test]
fn a_blocked_writer_times_out_and_learns_of_a_closed_peer() {
    let (mut client, server) = tcp_pair();
    client.set_write_timeout(Some(5 * MS));
    assert_eq!(std::io::copy(&mut std::io::repeat(0), &mut client).unwrap_err().kind(), ErrorKind::TimedOut);
    client.flush().unwrap();
    client.set_write_timeout(Some(HOUR));
    let writer = fork(move || std::io::copy(&mut std::io::repeat(0), &mut client).unwrap_err().kind()).unwrap();
    drop(server);
    assert_matches!(writer.wait(), Ok(ErrorKind::ConnectionReset | ErrorKind::BrokenPipe));
}

#[test]
fn shutdown_ends_a_waiting_read() {
    let (client, _server) = tcp_pair();
    let count = scope(|scope| (scope.fork(|| (&client).read(&mut [0])), client.shutdown(Shutdown::Both)).0).unwrap();
    assert_eq!(count.unwrap().wait().unwrap().unwrap(), 0);
}

#[test]
fn a_refused_address_is_an_error_and_the_next_is_tried() {
    // A connected socket holds its port without listening on it.
    let (holder, _server) = tcp_pair();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (refusing, open) = (holder.local_addr().unwrap(), listener.local_addr().unwrap());
    assert_eq!(TcpStream::connect(refusing).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    assert_eq!(TcpStream::connect(&[refusing, open][..]).unwrap().peer_addr().unwrap(), open);
}

#[test]
fn names_resolve_and_a_bad_address_is_named() {
    assert!(("localhost", 80).resolve().unwrap().iter().all(|address| address.ip().is_loopback()));
    assert!("no port".resolve().unwrap_err().to_string().starts_with("cannot resolve \"no port\": "));
}

#[test]
fn unix_sockets_connect_by_path() {
    let path = std::env::temp_dir().join(format!("tine-fibers-{}.sock", std::process::id()));
    let listener = UnixListener::bind(&path).unwrap();
    fork(move || listener.accept()?.0.write_all(b"unix")).unwrap();
    let client = UnixStream::connect(&path);
    std::fs::remove_file(&path).unwrap();
    assert_eq!(read_to_string(client.unwrap()).unwrap(), "unix");
}

#[test]
fn datagrams_keep_their_bounds() {
    let [server, client] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    client.connect(server.local_addr().unwrap()).unwrap();
    let echo = move || {
        let mut buffer = [0; 16];
        while let Ok((count, peer)) = server.recv_from(&mut buffer) {
            server.send_to(&buffer[..count], peer).unwrap();
        }
    };
    fork(echo).unwrap();
    let datagrams = [&b"one"[..], b"", b"three"];
    datagrams.iter().for_each(|datagram| _ = client.send(datagram).unwrap());
    assert_eq!(datagrams.map(|_| client.recv(&mut [0; 16]).unwrap()), [3, 0, 5]);
}

#[test]
fn busy_fibers_starve_neither_sockets_nor_timers_nor_deferred_work() {
    fn defer_again() {
        _ = defer(defer_again);
    }
    fork(|| while yield_now().is_ok() {}).unwrap();
    let mut zeros = Pollable::new(std::fs::File::open("/dev/zero").unwrap()).unwrap();
    fork(move || while zeros.read(&mut [0]).is_ok() {}).unwrap();
    defer_again();
    let (client, mut server) = tcp_pair();
    fork(move || (sleep(MS), yield_until_poll(), server.write_all(b"heard"))).unwrap();
    assert_eq!(read_to_string(client).unwrap(), "heard");
}

#[test]
fn signals_wake_their_waiter() {
    alone(|| {
        assert!(Signals::new(&[libc::SIGKILL]).is_err() && Signals::new(&[-1]).is_err());
        let signals = Signals::new(&[libc::SIGUSR1, libc::SIGUSR2]).unwrap();
        let waiter = fork(move || [signals.wait().unwrap(), signals.wait().unwrap()]).unwrap();
        for signal in [libc::SIGUSR1, libc::SIGUSR1, libc::SIGUSR2] {
            // SAFETY: both signals are caught.
            unsafe { libc::raise(signal) };
        }
        assert_eq!(waiter.wait().unwrap(), [libc::SIGUSR1, libc::SIGUSR2]);
    });
}

#[test]
fn a_child_process_does_not_share_its_parents_epoll() {
    alone(|| {
        let (mut ours, mut theirs) = UnixStream::pair().unwrap();
        with_timeout(MS, || ours.read(&mut [0]).and(theirs.read(&mut [0]))).unwrap_err();
        // SAFETY: the only other thread is the test harness's, which is blocked and holds no lock that we use.
        if unsafe { libc::fork() } == 0 {
            drop(ours);
            _ = with_timeout(5000 * MS, || theirs.read(&mut [0]).and_then(|_| theirs.write_all(b"child")));
            // SAFETY: ends only this child.
            unsafe { libc::_exit(0) };
        }
        drop(theirs);
        sleep(20 * MS).unwrap();
        ours.write_all(b"!").unwrap();
        assert_eq!(with_timeout(5000 * MS, || read_to_string(ours)).unwrap(), "child");
    });
}
