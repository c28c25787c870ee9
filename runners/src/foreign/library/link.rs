//! The runner's end of a worker: a socket for orders, and shared memory for the cases.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::Duration;

use allbits_float::Patterns;

use super::worker::{Call, Column, DONE, Memory, WORKER_ARGUMENT};
use crate::foreign::Outcomes;
use crate::foreign::supervised::{Supervised, describe};
use crate::foreign::words::Spacing;

/// A result that a batch function fails to write must not be one that was right before.
const UNWRITTEN: u8 = 0x55;

/// Why a worker did not answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Loss {
    #[error("it {0}")]
    Ended(String),
    #[error("it did not return within {} s, which --timeout sets", .0.as_secs_f64())]
    Hang(Duration),
    #[error("{0}")]
    Refused(String),
    #[error("cannot run a worker process: {0}")]
    Io(#[from] io::Error),
}

pub(super) struct Link {
    worker: Supervised,
    socket: UnixStream,
    memory: Memory,
}

impl Link {
    /// Starts a worker, and waits until it has loaded the library.
    pub fn open(words: &[OsString], call: &Call, timeout: Duration) -> Result<Self, Loss> {
        let file = unnamed_file()?;
        file.set_len(Memory::BYTES as u64)?;
        let memory = Memory::map(&file)?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command.arg(WORKER_ARGUMENT).arg(serde_json::to_string(call).map_err(io::Error::from)?);
        command.envs(call.environment.iter().cloned());
        command.envs(call.preloads.iter().map(|list| ("LD_PRELOAD", list)));
        let worker = Supervised::spawn(command.stdin(OwnedFd::from(theirs)).stdout(file))?;
        // While this holds the worker's end of the socket, its death would not show.
        drop(command);
        let mut link = Self { worker, socket, memory };
        link.wait(timeout).map(|()| link)
    }

    /// Has the function called on some cases.
    pub fn call(
        &mut self,
        call: &Call,
        columns: &[Patterns],
        timeout: Duration,
    ) -> Result<(), Loss> {
        let count = columns[0].len();
        for (position, column) in columns.iter().enumerate() {
            let memory = self.memory.column(Column::Operand(position));
            Spacing::dense(call.operand.bytes).write(column, memory);
        }
        if call.batch {
            self.memory.column(Column::Results)[..count * call.result.bytes].fill(UNWRITTEN);
        }
        self.memory.position().store(0, Ordering::Relaxed);
        // If the worker is gone, waiting finds out how.
        let _ = self.socket.write_all(&count.to_ne_bytes());
        self.wait(timeout)
    }

    /// The outcomes of the last call.
    pub fn collect(&mut self, call: &Call, count: usize, outcomes: &mut Outcomes) {
        let results = &self.memory.column(Column::Results)[..count * call.result.bytes];
        Spacing::dense(call.result.bytes).read(results, &mut outcomes.results);
        if call.flags {
            outcomes.flags.extend_from_slice(&self.memory.column(Column::Flags)[..count]);
        }
    }

    /// The case that a function of single cases was last called on.
    pub fn position(&self) -> usize {
        self.memory.position().load(Ordering::Relaxed)
    }

    /// Waits as long as the worker moves on to another case within each `timeout`.
    fn wait(&mut self, timeout: Duration) -> Result<(), Loss> {
        const LOOKS: u32 = 4;
        self.socket.set_read_timeout(Some((timeout / LOOKS).max(Duration::from_millis(1))))?;
        let (mut reply, mut position, mut stalled) = ([0], 0, 0);
        while stalled < LOOKS {
            match self.socket.read(&mut reply).map_err(|error| error.kind()) {
                Ok(1) if reply == [DONE] => return Ok(()),
                Ok(1) => {
                    let mut message = reply.to_vec();
                    let _ = (&self.socket).take(1 << 12).read_to_end(&mut message);
                    return Err(Loss::Refused(String::from_utf8_lossy(&message).into_owned()));
                }
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    let before = std::mem::replace(&mut position, self.position());
                    stalled = if before == position { stalled + 1 } else { 0 };
                }
                _ => {
                    let ending = self.worker.ending(timeout).map(describe);
                    return Err(ending.map_or(Loss::Hang(timeout), Loss::Ended));
                }
            }
        }
        // It must not compete with the workers that look for the case.
        let _ = self.worker.child.kill();
        Err(Loss::Hang(timeout))
    }
}

fn unnamed_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(memory) = rustix::fs::memfd_create("allbits", rustix::fs::MemfdFlags::CLOEXEC) {
        return Ok(memory.into());
    }
    tempfile::tempfile()
}
