//! tarpc with bincode on a single-threaded tokio. The payload is a `String`, which bincode copies whole.

use std::rc::Rc;
use std::time::Instant;

use futures::StreamExt;
use tarpc::server::{BaseChannel, Channel};
use tarpc::tokio_serde::formats::Bincode;
use tarpc::{context, serde_transport::Transport};
use tine_rpc_load::Meter;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinSet, LocalSet, spawn_local};

use crate::{Job, Result};

#[tarpc::service]
trait Echo {
    async fn echo(data: String) -> String;
}

#[derive(Clone)]
struct Mirror;

impl Echo for Mirror {
    async fn echo(self, _: context::Context, data: String) -> String {
        data
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    LocalSet::new().block_on(&tokio::runtime::Builder::new_current_thread().enable_all().build()?, work)
}

pub fn serve(address: &str) -> Result<()> {
    block_on(async {
        let listener = TcpListener::bind(address).await?;
        println!("{}", listener.local_addr()?);
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let calls =
                BaseChannel::with_defaults(Transport::from((stream, Bincode::default()))).execute(Mirror.serve());
            spawn_local(calls.for_each(|call| async { drop(spawn_local(call)) }));
        }
    })
}

pub fn load(job: &Job) -> Result<Meter> {
    block_on(async {
        let mut clients = Vec::new();
        for _ in 0..job.connections {
            let stream = TcpStream::connect(&job.address).await?;
            stream.set_nodelay(true)?;
            clients.push(EchoClient::new(Default::default(), Transport::from((stream, Bincode::default()))).spawn());
        }
        let (meter, mut lanes) = (Rc::new(job.load().meter()), JoinSet::new());
        for client in clients.iter().cycle().take(job.in_flight).cloned() {
            let (meter, payload) = (meter.clone(), "x".repeat(job.bytes));
            lanes.spawn_local(async move {
                let mut start = Instant::now();
                while !meter.is_over(start) {
                    assert!(client.echo(context::current(), payload.clone()).await.unwrap() == payload);
                    start = meter.record(start);
                }
            });
        }
        lanes.join_all().await;
        Ok(Rc::into_inner(meter).ok_or("a task is still running")?)
    })
}
