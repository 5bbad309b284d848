//! A proxy on loopback that splits, stalls, corrupts and cuts the streams it carries.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::rc::Rc;

use tine_fibers::net::{TcpStream, UnixStream};
use tine_fibers::{Future, fork, sleep, yield_now};
use tine_rpc_client::Address;

use crate::support::{listen, ms};

/// Runs in forks of this thread until the future is cancelled. A fault comes every `spacing` bytes on average.
pub fn start(upstream: Address, spacing: usize) -> (Address, Future<io::Result<()>>) {
    let (listener, address) = listen();
    let Address::Unix(path) = upstream else { panic!("the upstream must be a Unix socket") };
    let mut seeds = fastrand::Rng::with_seed(3);
    let accepting = fork(move || {
        loop {
            let (client, _) = listener.accept()?;
            client.set_nodelay(true)?;
            let Ok(server) = UnixStream::connect(&path) else { continue };
            let pair = Rc::new((client, server));
            for upwards in [true, false] {
                let (pair, random) = (pair.clone(), seeds.fork());
                fork(move || {
                    let (client, server): &(TcpStream, UnixStream) = &pair;
                    let _ = if upwards {
                        carry(client, server, spacing, random)
                    } else {
                        carry(server, client, spacing, random)
                    };
                    let _ = (client.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both));
                })?;
            }
        }
    });
    (address, accepting.unwrap())
}

fn carry(mut from: impl Read, mut to: impl Write, spacing: usize, mut random: fastrand::Rng) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let size = if random.u8(..4) == 0 { random.usize(1..40) } else { random.usize(1..buffer.len()) };
        let count = from.read(&mut buffer[..size])?;
        let chunk = &mut buffer[..count];
        if count == 0 {
            return Ok(());
        }
        if random.usize(..spacing) < count {
            let place = random.usize(..count);
            match random.u8(..16) {
                0 => sleep(ms(400))?,
                1..6 => sleep(ms(random.u64(..20)))?,
                6..11 => chunk[place] ^= 1 << random.u8(..8),
                _ => return to.write_all(&chunk[..place]),
            }
        }
        to.write_all(chunk)?;
        yield_now()?;
    }
}
