//! 64-byte round trips over loopback, with clients and server on the same thread.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use criterion::Criterion;
use tine_fibers::net::TcpStream as FiberStream;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Tokio, shared_among, timed};

const MESSAGE: [u8; 64] = [7; 64];

pub fn tcp_echo(criterion: &mut Criterion) {
    for connections in [1, 1000] {
        let mut group = criterion.benchmark_group(format!("64-byte TCP echo, {connections} at once"));
        let mut streams = None;
        group.bench_function("Tine", |bencher| {
            let streams = streams.get_or_insert_with(|| tine_clients(connections));
            bencher.iter_custom(|count| shared_among(connections, count, |each| tine_round_trips(streams, each)))
        });
        drop(streams);
        tine_fibers::finish_forks().unwrap();

        let (tokio, mut streams) = (Tokio::full(), None);
        group.bench_function("tokio", |bencher| {
            bencher.iter_custom(|count| {
                shared_among(connections, count, |each| {
                    let before = streams.take().unwrap_or_else(|| tokio.run(tokio_clients(connections)));
                    let (after, time) = tokio.run(tokio_round_trips(before, each));
                    streams = Some(after);
                    time
                })
            })
        });
    }
}

fn tine_clients(connections: u64) -> Vec<FiberStream> {
    let listener = tine_fibers::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = |_| {
        let client = FiberStream::connect(listener.local_addr().unwrap()).unwrap();
        let (mut server, _) = listener.accept().unwrap();
        [&client, &server].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
        let serve = move || {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = server.read(&mut buffer) {
                server.write_all(&buffer[..count]).unwrap();
            }
        };
        tine_fibers::fork(serve).unwrap();
        client
    };
    (0..connections).map(connect).collect()
}

fn tine_round_trips(streams: &[FiberStream], each: u64) -> Duration {
    let talk = |mut stream: &FiberStream| {
        let mut buffer = [0; 1024];
        for _ in 0..each {
            stream.write_all(&MESSAGE).unwrap();
            assert_eq!(stream.read(&mut buffer).unwrap(), MESSAGE.len());
        }
    };
    timed(|| {
        tine_fibers::scope(|scope| streams.iter().for_each(|stream| drop(scope.fork(|| talk(stream)).unwrap())))
            .unwrap()
    })
}

async fn tokio_clients(connections: u64) -> Vec<tokio::net::TcpStream> {
    let adopt = |stream: TcpStream| {
        stream.set_nodelay(true).unwrap();
        stream.set_nonblocking(true).unwrap();
        tokio::net::TcpStream::from_std(stream).unwrap()
    };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = |_| {
        let client = adopt(TcpStream::connect(listener.local_addr().unwrap()).unwrap());
        let mut server = adopt(listener.accept().unwrap().0);
        tokio::spawn(async move {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = server.read(&mut buffer).await {
                server.write_all(&buffer[..count]).await.unwrap();
            }
        });
        client
    };
    (0..connections).map(connect).collect()
}

async fn tokio_round_trips(streams: Vec<tokio::net::TcpStream>, each: u64) -> (Vec<tokio::net::TcpStream>, Duration) {
    let talk = |mut stream: tokio::net::TcpStream| async move {
        let mut buffer = [0; 1024];
        for _ in 0..each {
            stream.write_all(&MESSAGE).await.unwrap();
            assert_eq!(stream.read(&mut buffer).await.unwrap(), MESSAGE.len());
        }
        stream
    };
    let (start, mut done) = (Instant::now(), Vec::new());
    for task in streams.into_iter().map(|stream| tokio::spawn(talk(stream))).collect::<Vec<_>>() {
        done.push(task.await.unwrap());
    }
    (done, start.elapsed())
}
