//! Pipes between processes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::process::ChildGroup;

/// Enlarges a pipe's buffer, so that the process at the other end wakes less often. This has no
/// effect on other kinds of file, or on systems other than Linux.
pub fn enlarge_buffer(pipe: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}

/// A reader of a child's stdout that also feeds the child's stdin, so that neither pipe fills up
/// while its reader waits for the other.
#[derive(Debug)]
pub struct ChildPipes<'a> {
    /// The child's stdin, until all the input is sent or the child stops reading.
    stdin: Option<ChildStdin>,
    unsent: &'a [u8],
    stdout: ChildStdout,
    timeout: Duration,
}

impl<'a> ChildPipes<'a> {
    /// Takes over the piped stdin and stdout of a child, which is to be sent `input`.
    /// A read fails if the child neither reads nor writes for `timeout`.
    pub fn new(group: &mut ChildGroup, input: &'a [u8], timeout: Duration) -> io::Result<Self> {
        let pipes = group.child.stdin.take().zip(group.child.stdout.take());
        let (stdin, stdout) = pipes.ok_or(ErrorKind::BrokenPipe)?;
        rustix::io::ioctl_fionbio(&stdin, true)?;
        Ok(Self { stdin: Some(stdin), unsent: input, stdout, timeout })
    }

    /// Writes as much input as the pipe takes now, and closes the pipe after the last byte.
    fn send(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(self.unsent).map_err(|error| error.kind()) {
            Ok(sent) if sent < self.unsent.len() => self.unsent = &self.unsent[sent..],
            Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // A child that has stopped reading gives too little output, which the caller notices.
            _ => self.stdin = None,
        }
    }
}

impl Read for ChildPipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let timeout = Timespec::try_from(self.timeout).map_err(io::Error::other)?;
        loop {
            self.send();
            let mut ends = vec![PollFd::new(&self.stdout, PollFlags::IN)];
            ends.extend(self.stdin.iter().map(|stdin| PollFd::new(stdin, PollFlags::OUT)));
            if rustix::io::retry_on_intr(|| poll(&mut ends, Some(&timeout)))? == 0 {
                let seconds = self.timeout.as_secs_f64();
                let message = format!("it was silent for {seconds} s, which --timeout sets");
                return Err(io::Error::new(ErrorKind::TimedOut, message));
            }
            if !ends[0].revents().is_empty() {
                return self.stdout.read(buffer);
            }
        }
    }
}
