//! The standard streams of this process, without the standard library's buffers.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// A second, unbuffered handle to whatever stdin is now.
pub fn duplicate_stdin() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// A second, unbuffered handle to whatever stdout is now.
pub fn duplicate_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

/// Makes stdin empty and sends stdout to stderr, also for C code in this process.
pub fn detach_stdin_and_stdout() -> io::Result<()> {
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(rustix::stdio::dup2_stdout(io::stderr())?)
}

/// Waits until reading `file` would not block. Returns false if `timeout` or a signal comes first.
pub fn wait_until_readable(file: &File, timeout: Duration) -> io::Result<bool> {
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    // A signal ends a poll, whereas a read would start again. Any other error is left to the read.
    let polled = poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&timeout));
    Ok(!matches!(polled, Ok(0) | Err(Errno::INTR)))
}
