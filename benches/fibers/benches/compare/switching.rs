use std::hint::black_box;

use corosensei::Coroutine;
use criterion::Criterion;
use tine_fibers::{Fiber, fork, suspend, wait_all, yield_now};

use crate::{Tokio, may_spawn, shared_among, timed};

pub fn resume_and_suspend(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("resume and suspend");
    group.bench_function("Tine", |bencher| {
        let fiber = Fiber::<u64, u64>::new(|mut value| {
            while let Ok(next) = suspend::<u64, u64>(value + 1) {
                value = next;
            }
        });
        fiber.start(0).unwrap();
        bencher.iter(|| fiber.resume(black_box(1)).unwrap());
    });
    group.bench_function("bare corosensei", |bencher| {
        let mut coroutine = Coroutine::<u64, u64, ()>::new(|yielder, mut value| {
            while value != 0 {
                value = yielder.suspend(value + 1);
            }
        });
        bencher.iter(|| coroutine.resume(black_box(1)));
        coroutine.resume(0);
    });
}

pub fn fork_and_wait(criterion: &mut Criterion) {
    let tokio = Tokio::bare();
    let mut group = criterion.benchmark_group("fork and wait");
    group.bench_function("Tine", |bencher| bencher.iter(|| fork(|| black_box(1)).unwrap().wait().unwrap()));
    group.bench_function("tokio", |bencher| {
        bencher.iter_custom(|count| {
            tokio.timed(async move {
                for _ in 0..count {
                    tokio::spawn(async { black_box(1) }).await.unwrap();
                }
            })
        })
    });
    group.bench_function("may", |bencher| {
        bencher.iter_custom(|count| {
            let run = move || (0..count).for_each(|_| _ = may_spawn(|| black_box(1)).join().unwrap());
            may_spawn(move || timed(run)).join().unwrap()
        })
    });
    group.finish();

    let mut group = criterion.benchmark_group("fork, yield once, and wait");
    group.bench_function("Tine", |bencher| bencher.iter(|| fork(|| yield_now().is_ok()).unwrap().wait().unwrap()));
    group.bench_function("tokio", |bencher| {
        bencher.iter_custom(|count| {
            tokio.timed(async move {
                for _ in 0..count {
                    tokio::spawn(tokio::task::yield_now()).await.unwrap();
                }
            })
        })
    });
}

pub fn yield_among_many(criterion: &mut Criterion) {
    let tokio = Tokio::bare();
    for fibers in [10, 1000] {
        let mut group = criterion.benchmark_group(format!("yield among {fibers}"));
        group.bench_function("Tine", |bencher| {
            bencher.iter_custom(|count| shared_among(fibers, count, |each| timed(|| tine_yields(fibers, each))))
        });
        group.bench_function("tokio", |bencher| {
            bencher.iter_custom(|count| shared_among(fibers, count, |each| tokio.timed(tokio_yields(fibers, each))))
        });
        group.bench_function("may", |bencher| {
            bencher.iter_custom(|count| shared_among(fibers, count, |each| timed(|| may_yields(fibers, each))))
        });
    }
}

fn tine_yields(fibers: u64, each: u64) {
    let body = move || (0..each).for_each(|_| yield_now().unwrap());
    wait_all(&(0..fibers).map(|_| fork(body).unwrap()).collect::<Vec<_>>(), None).unwrap();
}

async fn tokio_yields(fibers: u64, each: u64) {
    let body = move || async move {
        for _ in 0..each {
            tokio::task::yield_now().await;
        }
    };
    for task in (0..fibers).map(|_| tokio::spawn(body())).collect::<Vec<_>>() {
        task.await.unwrap();
    }
}

fn may_yields(fibers: u64, each: u64) {
    let body = move || (0..each).for_each(|_| may::coroutine::yield_now());
    for coroutine in (0..fibers).map(|_| may_spawn(body)).collect::<Vec<_>>() {
        coroutine.join().unwrap();
    }
}
