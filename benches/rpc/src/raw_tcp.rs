//! The limit for one call in flight: a ping-pong on blocking sockets.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use tine_rpc_load::Meter;

use crate::{Job, Result};

pub fn serve(address: &str) -> Result<()> {
    let listener = TcpListener::bind(address)?;
    println!("{}", listener.local_addr()?);
    let (mut stream, _) = listener.accept()?;
    stream.set_nodelay(true)?;
    let mut buffer = [0; 4096];
    while let count @ 1.. = stream.read(&mut buffer)? {
        stream.write_all(&buffer[..count])?;
    }
    Ok(())
}

pub fn load(job: &Job) -> Result<Meter> {
    let mut stream = TcpStream::connect(&job.address)?;
    stream.set_nodelay(true)?;
    let (meter, mut payload, mut start) = (job.load().meter(), vec![b'x'; job.bytes], std::time::Instant::now());
    while !meter.is_over(start) {
        stream.write_all(&payload)?;
        stream.read_exact(&mut payload)?;
        start = meter.record(start);
    }
    Ok(meter)
}
