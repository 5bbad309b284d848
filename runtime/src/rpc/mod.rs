//! TL RPC for PHP programs, on `tine-rpc-client`. The typed and untyped calls are in prelude/kphp.

pub mod buffer;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_rpc_client::{Address, Client, Config, Options, Pending, Reply, ResponseExtra, code};

use self::buffer::buffers;
use crate::{Arr, Context, Native, Obj, Promise, Resource, Result, Str, Value};

#[derive(Default)]
struct Rpc {
    /// Those that this script has used.
    clients: RefCell<HashMap<ClientName, Client>>,
    unread_queries: Cell<i64>,
}

/// Host, port, key file, and whether encryption is forced.
type ClientName<Text = Str> = (Text, u16, Text, bool);

/// Connection objects for one server share its sockets, across requests too.
#[derive(Default)]
struct Pool(RefCell<HashMap<ClientName<Vec<u8>>, Client>>);

/// With more servers than this the pool starts afresh.
const MOST_POOLED: usize = 4096;

/// What an `RpcConnection` holds in its first slot.
struct Connection {
    client: Client,
    actor_id: i64,
    timeout: Duration,
}

impl Native for Connection {}

struct Query {
    pending: RefCell<Option<Pending>>,
    /// The typed or untyped request, which knows how to read the result; null for a raw one.
    function: Value,
}

impl Promise for Query {
    fn wait(&self, deadline: Option<Instant>) -> tine_fibers::Result<()> {
        self.pending.borrow().as_ref().map_or(Ok(()), |pending| pending.wait_finished(deadline))
    }
}

/// KPHP's rule: outside this range a timeout means the default.
fn timeout(seconds: f64) -> Option<Duration> {
    (seconds > 0.0 && seconds <= 86_400.0).then(|| Duration::from_secs_f64(seconds))
}

/// @php __tine_rpc_connect(string $host, int $port, int $actor_id, float $timeout, float $connect_timeout, float $reconnect_timeout): mixed
pub fn connect(
    cx: &Context,
    host: &Str,
    port: i64,
    actor_id: i64,
    call_timeout: f64,
    connect_timeout: f64,
    reconnect_timeout: f64,
) -> Result<Value> {
    let Ok(port @ 1..) = u16::try_from(port) else {
        return Err(cx.value_error("new_rpc_connection(): Argument #2 ($port) must be between 1 and 65535"));
    };
    let key_file = cx.ini("rpc.key_file").unwrap_or_default();
    let clients = &cx.state::<Rpc>().clients;
    let name = (host.clone(), port, key_file.clone(), cx.ini_flag("rpc.force_encryption"));
    let (pool, pooled_name) = (&crate::worker_state::<Pool>().0, (host.to_vec(), port, key_file.to_vec(), name.3));
    let known = pool.borrow().get(&pooled_name).cloned();
    let client = match known {
        Some(client) => client,
        None => {
            let mut config = Config::default();
            // Each call's own timeout also covers connecting, so a short limit here would only fail longer calls.
            config.link.setup_timeout = config.link.setup_timeout.max(timeout(connect_timeout).unwrap_or_default());
            config.max_backoff = config.max_backoff.min(timeout(reconnect_timeout).unwrap_or(Duration::MAX));
            config.link.security.force_encryption = name.3;
            if !key_file.is_empty() {
                let security = config.link.security.with_key_file(&*key_file.lossy());
                config.link.security = security.map_err(|cause| cx.error(format_args!("rpc.key_file: {cause}")))?;
            }
            let client = Client::new([Address::new(&host.lossy(), port)], config);
            if pool.borrow().len() == MOST_POOLED {
                pool.take();
            }
            pool.borrow_mut().insert(pooled_name, client.clone());
            client
        }
    };
    if clients.borrow().is_empty() {
        cx.at_end(send_the_rest);
    }
    let client = clients.borrow_mut().entry(name).or_insert(client).clone();
    let timeout = timeout(call_timeout).unwrap_or(Duration::from_millis(300));
    Ok(Resource::new(Connection { client, actor_id, timeout }).into())
}

/// Queries that ignore their answer must still reach the server.
fn send_the_rest(cx: &Context) -> Result<()> {
    let clients: Vec<Client> = cx.state::<Rpc>().clients.borrow().values().cloned().collect();
    if cx.host().is_some() {
        // The pool outlives the request, and goes on sending.
        clients.iter().for_each(Client::flush);
        return Ok(());
    }
    clients.iter().try_for_each(|client| cx.waiting(|| client.wait_until_sent()).map(drop))
}

/// Sends what has been stored. Gives the query's id, 0 on failure, or -1 if the answer is ignored.
///
/// @php __tine_rpc_send(object $connection, float $timeout, ?object $function, bool $more, bool $ignore_answer): int
/// @effects user
pub fn send(
    cx: &Context,
    connection: &Obj,
    seconds: f64,
    function: Option<&Obj>,
    more: bool,
    ignore_answer: bool,
) -> Result<i64> {
    let state = connection.slots().first().map(|slot| slot.get()).unwrap_or_default();
    let Some(connection) = state.as_resource().and_then(Resource::downcast::<Connection>) else {
        return Err(cx.error("An RpcConnection must come from new_rpc_connection()"));
    };
    let options = Options { more, ..Options::default() }.actor_id(connection.actor_id);
    let options = options.timeout(timeout(seconds).unwrap_or(connection.timeout));
    let options = if ignore_answer { options.ignore_answer() } else { options };
    let mut request = buffers(cx).request.borrow_mut();
    let sent = connection.client.send_raw(&request, &options);
    request.clear();
    drop(request);
    match sent {
        Ok(_) if ignore_answer => Ok(-1),
        Ok(pending) => {
            cx.state::<Rpc>().unread_queries.update(|count| count + 1);
            Ok(cx.add_promise(Rc::new(Query { pending: RefCell::new(Some(pending)), function: function.into() })))
        }
        Err(error) => cx.warn(format_args!("Cannot send an RPC query: {error}")).map(|()| 0),
    }
}

/// @php rpc_send(RpcConnection $connection, float $timeout = -1.0): int
/// @effects user
pub fn rpc_send(cx: &Context, connection: &Obj, timeout: f64) -> Result<i64> {
    send(cx, connection, timeout, None, false, false)
}

/// @php rpc_send_noflush(RpcConnection $connection, float $timeout = -1.0): int
/// @effects user
pub fn rpc_send_noflush(cx: &Context, connection: &Obj, timeout: f64) -> Result<i64> {
    send(cx, connection, timeout, None, true, false)
}

/// @php rpc_flush(): void
/// @effects user
pub fn rpc_flush(cx: &Context) {
    cx.state::<Rpc>().clients.borrow().values().for_each(Client::flush);
}

/// @php rpc_tl_pending_queries_count(): int
/// @effects user
pub fn rpc_tl_pending_queries_count(cx: &Context) -> i64 {
    cx.state::<Rpc>().unread_queries.get()
}

type Failure = (i32, Str);

/// Waits for a query and consumes it. Gives its request and its answer.
fn take(cx: &Context, id: i64, needs_function: bool) -> Result<std::result::Result<(Value, Reply), Failure>> {
    let taken = || Err((code::INTERNAL, "The result of the query has already been taken".into()));
    let Some(query) = cx.promise(id).and_then(|promise| (promise as Rc<dyn Any>).downcast::<Query>().ok()) else {
        return Ok(if cx.is_future_id(id) { taken() } else { Err((code::BAD_QUERY_ID, "Wrong query id".into())) });
    };
    if needs_function && query.function.is_null() {
        return Ok(Err((code::INTERNAL, "The query is a raw one".into())));
    }
    let waited = cx.waiting(|| query.wait(None));
    // Other waiters have been woken too, and let go of the call when they run.
    while waited.is_ok() && query.pending.try_borrow_mut().is_err() {
        cx.waiting(tine_fibers::yield_now)?;
    }
    let pending = query.pending.try_borrow_mut().ok().and_then(|mut pending| pending.take());
    if pending.is_some() {
        cx.remove_future(id);
        cx.state::<Rpc>().unread_queries.update(|count| count - 1);
    }
    waited?;
    Ok(match pending.map(Pending::wait) {
        Some(Ok(reply)) => Ok((query.function.clone(), reply)),
        Some(Err(error)) => Err((error.code(), Str::new(error.text()))),
        None => taken(),
    })
}

/// Makes the answer the input of the `fetch_` functions and gives the typed request; or gives `[code, text]`.
///
/// @php __tine_rpc_receive(int $id): object|array
/// @effects user
pub fn receive(cx: &Context, id: i64) -> Result<Value> {
    Ok(match take(cx, id, true)? {
        Ok((function, reply)) => {
            buffers(cx).read_reply(&reply);
            function
        }
        Err((code, text)) => Arr::list([i64::from(code).into(), text.into()]).into(),
    })
}

/// @php rpc_get(int $query_id): string|false
/// @effects user
pub fn rpc_get(cx: &Context, id: i64) -> Result<Value> {
    Ok(Value::or_false(take(cx, id, false)?.ok().map(|(_, reply)| {
        Str::new(&[&reply.extra().map(ResponseExtra::to_header).unwrap_or_default(), reply.bytes()].concat())
    })))
}

/// Waits for the answers while no other fork runs.
///
/// @php __tine_rpc_wait_alone(array $ids): void
/// @effects user
pub fn wait_alone(cx: &Context, ids: &Arr) -> Result<()> {
    let queries: Vec<_> = ids.values().filter_map(|id| cx.promise(id.as_int()?)).collect();
    cx.alone(|| queries.iter().try_for_each(|query| cx.waiting(|| query.wait(None)).map(drop)))
}

/// @php rpc_get_and_parse(int $query_id): bool
/// @effects user
pub fn rpc_get_and_parse(cx: &Context, id: i64) -> Result<bool> {
    Ok(take(cx, id, false)?.map(|(_, reply)| buffers(cx).read_reply(&reply)).is_ok())
}
