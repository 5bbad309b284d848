//! In the steady state a call allocates nothing, on either side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tine_fibers::scope;
use tine_rpc_client::Options;
use tine_rpc_server::{Address, Server, handler_fn};

use crate::support::*;
use crate::wire_rules::key;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn none_per_call() {
    const FORKS: u64 = 16;
    const CALLS_PER_FORK: u64 = 500;
    for force_encryption in [false, true] {
        let mut config = server_config();
        (config.link.security.keys, config.link.security.force_encryption) = (vec![key(1)], force_encryption);
        let link = config.link.clone();
        let counter = || {
            handler_fn(|_, call, result| {
                result.extend_from_slice(&ALLOCATIONS.get().to_le_bytes());
                result.extend_from_slice(&call[8..]);
                Ok(())
            })
        };
        let server = Server::start(&Address::loopback(0), config, counter).unwrap();
        let client = client_of(server.address(), |config| config.link = link);
        let call = || {
            let reply = client.call_raw(&[1; 64], &Options::default()).unwrap();
            u64::from_le_bytes(*reply.bytes().first_chunk().unwrap())
        };
        let round = || {
            let caller = || (0..CALLS_PER_FORK).for_each(|_| _ = call());
            scope(|scope| (0..FORKS).for_each(|_| drop(scope.fork(caller).unwrap()))).unwrap();
            (call(), ALLOCATIONS.get())
        };
        let (warm, after) = (round(), round());
        // A fork that waits allocates once, and a buffer may still grow.
        let (on_server, on_client) = (after.0 - warm.0, after.1 - warm.1);
        assert!(on_server < 16 && on_client < FORKS + 16, "{on_server} and {on_client} allocations");
    }
}
