use std::time::Duration;

use criterion::Criterion;
use tine_fibers::{cancel_forks, finish_forks, fork, sleep, sync, with_timeout};

use crate::{Tokio, timed};

const PENDING_TIMERS: u64 = 100_000;

/// A spread of timeouts that never run out.
fn long_timeout(serial: u64) -> Duration {
    Duration::from_millis(600_000 + serial * 7919 % 600_000)
}

pub fn channel_ping_pong(criterion: &mut Criterion) {
    let tokio = Tokio::bare();
    let mut group = criterion.benchmark_group("channel ping-pong, there and back");
    group.bench_function("Tine", |bencher| bencher.iter_custom(|count| timed(|| tine_rallies(count, false))));
    group.bench_function("tokio", |bencher| bencher.iter_custom(|count| tokio.timed(tokio_rallies(count, false))));
}

/// A fiber sets a timeout only by waiting, so both sides time a ping-pong in which each wait has one.
pub fn cancelled_timeout(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("the same with two timeouts, 100,000 pending");
    group.bench_function("Tine", |bencher| {
        if tine_fibers::unfinished_forks() == 0 {
            (0..PENDING_TIMERS).for_each(|serial| drop(fork(move || sleep(long_timeout(serial))).unwrap()));
        }
        bencher.iter_custom(|count| timed(|| tine_rallies(count, true)));
    });
    cancel_forks();
    finish_forks().unwrap();

    let tokio = Tokio::full();
    tokio.run(async {
        let tasks = (0..PENDING_TIMERS).map(|serial| tokio::spawn(tokio::time::sleep(long_timeout(serial))));
        tasks.for_each(drop);
        tokio::spawn(async {}).await.unwrap();
    });
    group.bench_function("tokio", |bencher| bencher.iter_custom(|count| tokio.timed(tokio_rallies(count, true))));
}

fn tine_rallies(count: u64, timeouts: bool) {
    let receive = move |receiver: &sync::Receiver<u64>, serial| {
        if timeouts { with_timeout(long_timeout(serial), || receiver.recv()) } else { receiver.recv() }
    };
    let ((ping, pings), (pong, pongs)) = (sync::channel(1), sync::channel(1));
    let server = fork(move || (0..count).for_each(|serial| pong.send(receive(&pings, serial).unwrap()).unwrap()));
    let client = fork(move || {
        for serial in 0..count {
            ping.send(serial).unwrap();
            assert_eq!(receive(&pongs, serial).unwrap(), serial);
        }
    });
    tine_fibers::wait_all(&[server.unwrap(), client.unwrap()], None).unwrap();
}

async fn tokio_rallies(count: u64, timeouts: bool) {
    use tokio::sync::mpsc::{Receiver, channel};
    async fn receive(receiver: &mut Receiver<u64>, timeout: Option<Duration>) -> u64 {
        match timeout {
            Some(timeout) => tokio::time::timeout(timeout, receiver.recv()).await.unwrap().unwrap(),
            None => receiver.recv().await.unwrap(),
        }
    }
    let timeout = move |serial| timeouts.then(|| long_timeout(serial));
    let ((ping, mut pings), (pong, mut pongs)) = (channel(1), channel(1));
    tokio::spawn(async move {
        for serial in 0..count {
            pong.send(receive(&mut pings, timeout(serial)).await).await.unwrap();
        }
    });
    for serial in 0..count {
        ping.send(serial).await.unwrap();
        assert_eq!(receive(&mut pongs, timeout(serial)).await, serial);
    }
}
