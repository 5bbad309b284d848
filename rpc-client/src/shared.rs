//! A client for many threads, and for `async` code.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use tine_fibers::{Future as Fork, fork, remote};
use tine_rpc_link::{Address, Buffer};
use tine_tl_wire::{Function, Transport};

use crate::calls::Outcome;
use crate::client::encode;
use crate::{Client, Config, Error, Options, Stats};

/// A [`Client`] on a thread of its own, which also answers pings while the program is busy. It can be cloned and sent
/// to any thread. The thread ends with the last clone and the last call.
///
/// ```no_run
/// # async fn example(function: tine_tl_wire::Raw) -> Result<(), Box<dyn std::error::Error>> {
/// let client = tine_rpc_client::SharedClient::connect("127.0.0.1:2398")?;
/// let blocking = client.call(&function)?;
/// let awaited = client.send(&function).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct SharedClient {
    commands: remote::Sender<Command>,
}

/// A call in flight. Either [`wait`](Self::wait) for it or `.await` it, on any executor. Dropping it gives the call up.
#[must_use = "dropping it gives the call up"]
pub struct SharedCall<F: Function> {
    client: SharedClient,
    promise: Arc<Promise>,
    codec: F::ResultCodec,
    cancel_on_drop: bool,
}

enum Command {
    Call(Buffer, Options, Arc<Promise>),
    Cancel(Arc<Promise>),
    Stats(mpsc::Sender<Stats>),
}

#[derive(Default)]
struct Promise(Mutex<(Option<Outcome>, Option<Waker>)>);

impl SharedClient {
    /// See [`Client::connect`].
    pub fn connect(address: &str) -> io::Result<Self> {
        Self::new([address.parse().map_err(io::Error::other)?], Config::default())
    }

    /// Fails only if the system refuses a thread or a descriptor.
    pub fn new(addresses: impl IntoIterator<Item = Address>, config: Config) -> io::Result<Self> {
        let addresses: Vec<_> = addresses.into_iter().collect();
        let (commands, _) = tine_rpc_link::spawn("rpc-client", |inbox| serve(&Client::new(addresses, config), &inbox))?;
        Ok(Self { commands })
    }

    /// Makes a call and waits for its result. In `async` code, await [`send`](Self::send) instead.
    pub fn call<F: Function>(&self, function: &F) -> Result<F::Output, Error> {
        self.send(function).wait()
    }

    /// Starts a call. While the client's queue is full, the call waits for room.
    pub fn send<F: Function>(&self, function: &F) -> SharedCall<F> {
        self.send_with(function, Options::default())
    }

    pub fn send_with<F: Function>(&self, function: &F, options: Options) -> SharedCall<F> {
        let promise = Arc::<Promise>::default();
        let cancel_on_drop = options.flags & crate::flag::NO_RESULT == 0;
        let sent = encode(function).and_then(|call| {
            let sent = self.commands.send(Command::Call(call, options, promise.clone()));
            sent.map_err(|refusal| Error::interrupted(&refusal.cause, false))
        });
        sent.unwrap_or_else(|error| promise.keep(Err(error)));
        SharedCall { client: self.clone(), promise, codec: function.result_codec(), cancel_on_drop }
    }

    pub fn stats(&self) -> Stats {
        let (sender, receiver) = mpsc::channel();
        self.commands.send(Command::Stats(sender)).ok().and_then(|()| receiver.recv().ok()).unwrap_or_default()
    }
}

fn serve(client: &Client, commands: &remote::Receiver<Command>) {
    let running = Rc::new(RefCell::new(HashMap::<*const Promise, Fork<()>>::new()));
    while let Ok(command) = commands.recv() {
        match command {
            Command::Call(call, options, promise) => {
                let key = Arc::as_ptr(&promise);
                let (client, own_running, own_promise) = (client.clone(), running.clone(), promise.clone());
                let started = fork(move || {
                    // This thread does nothing but wait, so calls that came together can always share a write.
                    own_promise.keep(client.call_encoded(call, &Options { more: true, ..options }));
                    own_running.borrow_mut().remove(&key);
                });
                match started {
                    Ok(fork) if fork.is_finished() => {}
                    Ok(fork) => drop(running.borrow_mut().insert(key, fork)),
                    Err(cause) => promise.keep(Err(Error::interrupted(&cause, false))),
                }
            }
            Command::Cancel(promise) => running.borrow().get(&Arc::as_ptr(&promise)).map_or((), Fork::cancel),
            Command::Stats(reply) => drop(reply.send(client.stats())),
        }
    }
    // Only calls that ignore their answer are left, and each has a timeout.
    let _ = tine_fibers::finish_forks();
}

impl Promise {
    fn lock(&self) -> MutexGuard<'_, (Option<Outcome>, Option<Waker>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&self, outcome: Outcome) {
        let (_, waker) = std::mem::replace(&mut *self.lock(), (Some(outcome), None));
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl<F: Function> SharedCall<F> {
    /// Blocks the running fiber, which in a plain thread is the thread.
    pub fn wait(mut self) -> Result<F::Output, Error> {
        struct Doorbell(remote::Sender<()>);

        impl Wake for Doorbell {
            fn wake(self: Arc<Self>) {
                // The waiter may have been interrupted and gone.
                let _ = self.0.send(());
            }
        }

        if let Poll::Ready(result) = self.check(Waker::noop()) {
            return result;
        }
        let interrupted = |cause| Error::interrupted(&cause, true);
        let (sender, doorbell) = remote::channel().map_err(interrupted)?;
        let waker = Waker::from(Arc::new(Doorbell(sender)));
        loop {
            match self.check(&waker) {
                Poll::Ready(result) => return result,
                Poll::Pending => doorbell.recv().map_err(interrupted)?,
            }
        }
    }

    fn check(&mut self, waker: &Waker) -> Poll<Result<F::Output, Error>> {
        let mut state = self.promise.lock();
        let Some(outcome) = state.0.take() else {
            state.1 = Some(waker.clone());
            return Poll::Pending;
        };
        drop(state);
        self.cancel_on_drop = false;
        Poll::Ready(outcome.and_then(|reply| reply.decode::<F>(self.codec)))
    }
}

impl<F: Function> Unpin for SharedCall<F> {}

impl<F: Function> Future for SharedCall<F> {
    type Output = Result<F::Output, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().check(context.waker())
    }
}

impl<F: Function> Drop for SharedCall<F> {
    fn drop(&mut self) {
        if self.cancel_on_drop {
            // Without the thread there is no call to cancel.
            let _ = self.client.commands.send(Command::Cancel(self.promise.clone()));
        }
    }
}

impl Transport for SharedClient {
    type Error = Error;

    fn call<F: Function>(&self, function: &F) -> Result<F::Output, Error> {
        Self::call(self, function)
    }
}
