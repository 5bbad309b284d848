//! Waiting for any of several descriptors, whoever owns them.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Instant;

use crate::reactor::{wait_outside_for_any, with_reactor};
use crate::{Error, Pollable, Result};

/// Like C's `poll`, but it parks the fiber: it leaves the events that happened, or fails with `TimedOut`. The
/// descriptors may be blocking ones. Each costs four more system calls a wait, unless it is a [`Pollable`] that has
/// waited or been told to [`watch`](Pollable::watch).
pub fn poll_descriptors(descriptors: &mut [(BorrowedFd<'_>, i16)], deadline: Option<Instant>) -> Result<()> {
    let mut polled: Vec<_> = descriptors
        .iter()
        .map(|(fd, events)| libc::pollfd { fd: fd.as_raw_fd(), events: *events, revents: 0 })
        .collect();
    let (mut sources, mut copies) = (Vec::new(), Vec::new());
    // SAFETY: the pointer and the length are those of the vector.
    while unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, 0) } <= 0 {
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Err(Error::TimedOut);
        }
        for (fd, _) in &descriptors[sources.len()..] {
            let mut source = || -> io::Result<_> {
                if let Some(source) = with_reactor(|reactor| Ok(reactor.source(fd.as_raw_fd())))? {
                    return Ok(source);
                }
                // The number itself stays free for its owner to register.
                copies.push(Pollable::from_nonblocking(fd.try_clone_to_owned()?, false));
                copies[copies.len() - 1].watched_source()
            };
            match source() {
                // epoll refuses regular files, which have nothing more to tell.
                Err(error) if error.raw_os_error() == Some(libc::EPERM) => sources.push(None),
                source => sources.push(Some(source.map_err(Error::system)?)),
            }
        }
        let directions = sources.iter().zip(&polled).filter_map(|(source, polled)| {
            source
                .as_ref()
                .map(|it| [(&it.read, polled.events & !libc::POLLOUT), (&it.write, polled.events & libc::POLLOUT)])
        });
        let lists = directions.flatten().filter(|(_, events)| *events != 0).map(|(direction, _)| &direction.waiters);
        wait_outside_for_any(&lists.collect::<Vec<_>>(), deadline)?;
    }
    descriptors.iter_mut().zip(polled).for_each(|(descriptor, polled)| descriptor.1 = polled.revents);
    Ok(())
}
