use std::cell::Cell;

use tine_fibers::sync::*;
use tine_fibers::*;

use crate::{MS, assert_matches};

#[test]
fn a_full_channel_holds_its_sender_back_and_keeps_the_order() {
    let (sender, receiver) = channel(2);
    let producer = fork(move || (0..5).try_for_each(|n| sender.send(n))).unwrap();
    assert_eq!((receiver.len(), producer.is_finished()), (2, false));
    assert_eq!(std::iter::from_fn(|| receiver.recv().ok()).collect::<Vec<_>>(), [0, 1, 2, 3, 4]);
    assert_matches!(receiver.recv(), Err(Error::Closed));
}

#[test]
fn a_value_that_cannot_be_sent_comes_back() {
    let (sender, receiver) = channel(1);
    sender.send('a').unwrap();
    assert_matches!(sender.try_send('b'), Err(SendError { value: 'b', cause: Error::TimedOut }));
    assert_matches!(with_timeout(MS, || sender.send('c')), Err(SendError { value: 'c', cause: Error::TimedOut }));
    let blocked = fork(move || sender.send('d')).unwrap();
    drop(receiver);
    assert_matches!(blocked.wait(), Ok(Err(SendError { value: 'd', cause: Error::Closed })));
}

#[test]
fn a_value_promised_to_a_waiter_is_neither_stolen_nor_lost_to_cancellation() {
    let (sender, receiver) = unbounded();
    let other = receiver.clone();
    let waiter = fork(move || other.recv()).unwrap();
    sender.send(1).unwrap();
    waiter.cancel();
    assert_eq!(receiver.try_recv(), None);
    assert_matches!(waiter.wait(), Ok(Ok(1)));
    assert_matches!(receiver.recv_deadline(deadline_after(MS)), Err(Error::TimedOut));
}

#[test]
fn a_mutex_is_exclusive_across_waits_and_serves_in_order() {
    let order = Mutex::new(Vec::new());
    let visit = |name| {
        for _ in 0..2 {
            let mut order = order.lock().unwrap();
            order.push(name);
            yield_now().unwrap();
            order.push(name);
        }
    };
    scope(|scope| ['a', 'b', 'c'].map(|name| scope.fork(move || visit(name)).unwrap())).unwrap();
    assert_eq!(String::from_iter(order.into_inner()), "aabbccaabbcc");
}

#[test]
fn a_semaphore_bounds_concurrency() {
    let (semaphore, inside, most) = (Semaphore::new(3), Cell::new(0), Cell::new(0));
    let visit = || {
        let _permit = semaphore.acquire().unwrap();
        inside.update(|count| count + 1);
        most.set(most.get().max(inside.get()));
        yield_now().unwrap();
        inside.update(|count| count - 1);
    };
    scope(|scope| [(); 10].map(|()| scope.fork(visit).unwrap())).unwrap();
    assert_eq!((most.get(), semaphore.available()), (3, 3));
}
