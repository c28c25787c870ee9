//! A two-way connection to a child process.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

/// The parent's end of a connection to a child process.
#[derive(Debug)]
pub struct Socket(UnixStream);

impl Socket {
    /// Makes a connection, and returns the parent's end and the end to hand to the child.
    pub fn pair() -> io::Result<(Self, Stdio)> {
        let (parent, child) = UnixStream::pair()?;
        Ok((Self(parent), OwnedFd::from(child).into()))
    }

    /// Makes each read fail with `WouldBlock` or `TimedOut` after `timeout`, which must not be zero.
    pub fn set_read_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.0.set_read_timeout(Some(timeout))
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
