//! Turns Ctrl-C into an error, so that a partial file is removed on the way out.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};

/// Records whether the user has interrupted the program, with Ctrl-C or a request to terminate.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Starts to record interruptions, which from then on do not end the process.
    pub fn watch() -> io::Result<Self> {
        allbits_os::signal::catch_interrupts().map(Self)
    }

    /// Whether the program has been interrupted.
    pub fn is_seen(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Waits for `delay`, and returns whether the program has been interrupted by then.
    pub fn comes_within(&self, delay: Duration) -> bool {
        std::thread::sleep(delay);
        self.is_seen()
    }

    /// Fails if the program has been interrupted. The error says that the file `name` is not written.
    pub fn check(&self, name: impl std::fmt::Display) -> Result<()> {
        ensure!(!self.is_seen(), "interrupted: {name} is not written");
        Ok(())
    }
}
