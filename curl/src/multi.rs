//! Several transfers at once. Each runs in a background fork, which holds no PHP value and queues what it gets.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use tine_fibers::{Builder, Future, WaitList};
use tine_runtime::convert::to_int;
use tine_runtime::library::{invalid, output, record};
use tine_runtime::{Arr, Context, Native, Obj, Result, Value};

use crate::constants::*;
use crate::failure::Failure;
use crate::handle::{Handle, new_object, state_of};
use crate::plan::url_in;
use crate::route::Pool;
use crate::transfer::{Step, Transfer};

pub(crate) const CALLED_AGAIN: i64 = 8;

/// A fork that has queued this many pieces waits for the program to take them.
const MOST_QUEUED: usize = 8;

struct Queue {
    steps: RefCell<VecDeque<Step>>,
    room: WaitList,
}

/// Dropping it stops the transfer.
struct Worker {
    queue: Rc<Queue>,
    fork: Future<tine_fibers::Result<()>>,
}

impl Worker {
    fn start(mut transfer: Transfer, news: Rc<WaitList>) -> tine_fibers::Result<Worker> {
        let queue = Rc::new(Queue { steps: RefCell::default(), room: WaitList::new("curl_multi_exec") });
        let shared = queue.clone();
        let fork = Builder::new().name("curl").background().fork(move || {
            loop {
                let step = transfer.next().unwrap_or_else(|error| Step::End(Some(Failure::receiving(&error.into()))));
                let is_last = matches!(step, Step::End(_));
                shared.steps.borrow_mut().push_back(step);
                news.wake_all();
                if is_last {
                    return Ok(());
                } else if shared.steps.borrow().len() >= MOST_QUEUED {
                    shared.room.wait(None)?;
                }
            }
        })?;
        Ok(Worker { queue, fork })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.fork.cancel();
    }
}

struct Entry {
    object: Value,
    host: String,
    worker: RefCell<Option<Worker>>,
    is_done: Cell<bool>,
    claim: Cell<Option<Rc<()>>>,
}

impl Entry {
    fn next_step(&self) -> Option<Step> {
        let worker = self.worker.borrow();
        let queue = &worker.as_ref()?.queue;
        queue.room.wake_all();
        queue.steps.borrow_mut().pop_front()
    }

    fn has_news(&self) -> bool {
        self.worker.borrow().as_ref().is_some_and(|worker| !worker.queue.steps.borrow().is_empty())
    }

    fn stop(&self) {
        self.is_done.set(true);
        self.worker.take();
    }
}

struct Multi {
    entries: RefCell<Vec<Rc<Entry>>>,
    /// Those that are done, and that `curl_multi_info_read` has not told of, with their codes.
    untold: RefCell<VecDeque<(Rc<Entry>, i64)>>,
    pool: Rc<Pool>,
    news: Rc<WaitList>,
    /// In all and for one host; 0 for no limit.
    most_transfers: [Cell<usize>; 2],
    may_start_more: Cell<bool>,
    is_running: Cell<bool>,
    code: Cell<i64>,
}

impl Native for Multi {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.entries.borrow().iter().for_each(|entry| visit(&entry.object));
    }
}

impl Multi {
    fn answer(&self, code: i64) -> Result<i64> {
        self.code.set(code);
        Ok(code)
    }

    fn unfinished(&self) -> Vec<Rc<Entry>> {
        self.entries.borrow().iter().filter(|entry| !entry.is_done.get()).cloned().collect()
    }

    fn finish(&self, cx: &Context, entry: &Rc<Entry>, handle: &Handle, failure: Option<Failure>) -> Result<()> {
        // A callback may have removed it.
        if !entry.is_done.get() {
            entry.stop();
            self.may_start_more.set(true);
            self.untold.borrow_mut().push_back((entry.clone(), failure.as_ref().map_or(CURLE_OK, |it| it.code)));
            handle.finish(cx, failure)?;
        }
        Ok(())
    }

    /// Runs `action` on an entry, and finishes it if that gives an ending or throws.
    fn attend(
        &self,
        cx: &Context,
        entry: &Rc<Entry>,
        action: impl FnOnce(&Obj, &Handle) -> Result<Option<Option<Failure>>>,
    ) -> Result<()> {
        let Some(object) = entry.object.as_obj().filter(|_| !entry.is_done.get()) else { return Ok(()) };
        let handle = state_of(cx, object)?;
        match action(object, handle) {
            Ok(ending) => ending.map_or(Ok(()), |failure| self.finish(cx, entry, handle, failure)),
            Err(thrown) => {
                self.finish(cx, entry, handle, Some(Failure::plain(CURLE_ABORTED_BY_CALLBACK))).and(Err(thrown))
            }
        }
    }

    fn start_more(&self, cx: &Context) -> Result<()> {
        let (running, waiting): (Vec<_>, Vec<_>) =
            self.unfinished().into_iter().partition(|it| it.worker.borrow().is_some());
        let (mut total, mut by_host) = (running.len(), HashMap::<&str, usize>::new());
        running.iter().for_each(|entry| *by_host.entry(&entry.host).or_default() += 1);
        let [most, most_for_host] = self.most_transfers.each_ref().map(|most| most.get().wrapping_sub(1));
        for entry in &waiting {
            let for_host = by_host.entry(&entry.host).or_default();
            if total > most || *for_host > most_for_host {
                continue;
            }
            (total, *for_host) = (total + 1, *for_host + 1);
            self.attend(cx, entry, |object, handle| match Transfer::begin(cx, object, handle, &self.pool)? {
                Ok(transfer) => {
                    let worker = cx.waiting(|| Worker::start(transfer, self.news.clone()))?;
                    entry.worker.replace(worker.filter(|_| !entry.is_done.get()));
                    Ok(None)
                }
                Err(failure) => Ok(Some(Some(failure))),
            })?;
        }
        Ok(())
    }

    fn perform(&self, cx: &Context) -> Result<()> {
        cx.waiting(tine_fibers::yield_now)?;
        for entry in self.unfinished().iter().filter(|entry| entry.has_news()) {
            self.attend(cx, entry, |object, handle| {
                while let Some(step) = entry.next_step() {
                    match step {
                        Step::Event(event) if let Some(failure) = handle.deliver(cx, object, &event)? => {
                            return Ok(Some(Some(failure)));
                        }
                        Step::Event(_) => {}
                        Step::End(failure) => return Ok(Some(failure)),
                    }
                }
                Ok(None)
            })?;
        }
        while self.may_start_more.take() {
            self.start_more(cx)?;
        }
        Ok(())
    }

    fn remove(&self, entry: &Rc<Entry>) {
        entry.stop();
        entry.claim.take();
        self.may_start_more.set(true);
        self.entries.borrow_mut().retain(|other| !Rc::ptr_eq(other, entry));
        self.untold.borrow_mut().retain(|(other, _)| !Rc::ptr_eq(other, entry));
    }
}

/// @php curl_multi_init(): CurlMultiHandle
/// @uses CurlMultiHandle
/// @effects sees_lifetimes
pub fn curl_multi_init(cx: &Context) -> Result<Obj> {
    let (entries, untold, pool, most_transfers, may_start_more, is_running, code) = Default::default();
    let news = Rc::new(WaitList::new("a curl transfer"));
    let multi = Multi { entries, untold, pool, news, most_transfers, may_start_more, is_running, code };
    multi.pool.capacity.set(100);
    new_object(cx, b"CurlMultiHandle", multi)
}

/// @php curl_multi_add_handle(CurlMultiHandle $multi_handle, CurlHandle $handle): int
pub fn curl_multi_add_handle(cx: &Context, multi: &Obj, object: &Obj) -> Result<i64> {
    let (multi, handle): (&Multi, &Handle) = (state_of(cx, multi)?, state_of(cx, object)?);
    let Some(claim) = handle.claim() else { return multi.answer(CURLM_ADDED_ALREADY) };
    let host = url_in(&handle.settings.borrow()).map(|url| url.authority()).unwrap_or_default();
    let entry = Entry {
        object: object.clone().into(),
        host,
        worker: None.into(),
        is_done: false.into(),
        claim: Some(claim).into(),
    };
    multi.entries.borrow_mut().push(entry.into());
    multi.may_start_more.set(true);
    multi.answer(CURLM_OK)
}

/// @php curl_multi_remove_handle(CurlMultiHandle $multi_handle, CurlHandle $handle): int
pub fn curl_multi_remove_handle(cx: &Context, multi: &Obj, object: &Obj) -> Result<i64> {
    let multi: &Multi = state_of(cx, multi)?;
    let found =
        multi.entries.borrow().iter().find(|entry| entry.object.as_obj().is_some_and(|it| it.same(object))).cloned();
    found.inspect(|entry| multi.remove(entry));
    multi.answer(CURLM_OK)
}

/// @php curl_multi_close(CurlMultiHandle $multi_handle): void
/// @effects user
pub fn curl_multi_close(cx: &Context, multi: &Obj) -> Result<()> {
    let multi: &Multi = state_of(cx, multi)?;
    multi.untold.take();
    multi.entries.take().iter().for_each(|entry| multi.remove(entry));
    Ok(())
}

/// @php curl_multi_exec(CurlMultiHandle $multi_handle, &$still_running): int
/// @after $still_running int
/// @effects user
pub fn curl_multi_exec(cx: &Context, multi: &Obj, still_running: &mut Value) -> Result<i64> {
    let multi: &Multi = state_of(cx, multi)?;
    let is_again = multi.is_running.replace(true);
    let outcome = if is_again { Ok(()) } else { multi.perform(cx) };
    multi.is_running.set(is_again);
    *still_running = multi.unfinished().len().into();
    outcome.and_then(|()| multi.answer(if is_again { CALLED_AGAIN } else { CURLM_OK }))
}

/// @php curl_multi_select(CurlMultiHandle $multi_handle, float $timeout = 1.0): int
/// @effects user
pub fn curl_multi_select(cx: &Context, multi: &Obj, timeout: f64) -> Result<i64> {
    let multi: &Multi = state_of(cx, multi)?;
    let timeout = Duration::try_from_secs_f64(timeout).map_err(|_| invalid(cx, 2, "must be between 0 and 2147483"))?;
    let ready = || multi.entries.borrow().iter().filter(|entry| entry.has_news()).count() as i64;
    if ready() == 0 && !multi.may_start_more.get() && !multi.unfinished().is_empty() {
        cx.waiting(|| multi.news.wait(tine_fibers::deadline_after(timeout)))?;
    }
    Ok(ready())
}

/// @php curl_multi_info_read(CurlMultiHandle $multi_handle, &$queued_messages = null): array|false
pub fn curl_multi_info_read(cx: &Context, multi: &Obj, queued: Option<&mut Value>) -> Result<Value> {
    let multi: &Multi = state_of(cx, multi)?;
    let Some((entry, code)) = multi.untold.borrow_mut().pop_front() else { return Ok(Value::FALSE) };
    output(queued, multi.untold.borrow().len());
    Ok(record([("msg", CURLMSG_DONE.into()), ("result", code.into()), ("handle", entry.object.clone())]).into())
}

/// @php curl_multi_get_handles(CurlMultiHandle $multi_handle): array
pub fn curl_multi_get_handles(cx: &Context, multi: &Obj) -> Result<Arr> {
    state_of(cx, multi).map(|multi: &Multi| multi.entries.borrow().iter().map(|entry| entry.object.clone()).collect())
}

/// @php curl_multi_errno(CurlMultiHandle $multi_handle): int
pub fn curl_multi_errno(cx: &Context, multi: &Obj) -> Result<i64> {
    state_of(cx, multi).map(|multi: &Multi| multi.code.get())
}

/// @php curl_multi_setopt(CurlMultiHandle $multi_handle, int $option, mixed $value): bool
/// @effects objects
pub fn curl_multi_setopt(cx: &Context, multi: &Obj, option: i64, value: &Value) -> Result<bool> {
    let (multi, count): (&Multi, _) = (state_of(cx, multi)?, to_int(cx, value)?.max(0) as usize);
    match option {
        CURLMOPT_MAX_TOTAL_CONNECTIONS => multi.most_transfers[0].set(count),
        CURLMOPT_MAX_HOST_CONNECTIONS => multi.most_transfers[1].set(count),
        CURLMOPT_MAXCONNECTS => multi.pool.capacity.set(if count == 0 { 100 } else { count }),
        // It permits multiplexing where HTTP/2 is spoken, which it never is.
        CURLMOPT_PIPELINING => {}
        _ => return Err(invalid(cx, 2, "is not a cURL multi option that Tine supports")),
    }
    multi.may_start_more.set(true);
    Ok(true)
}
