//! Turns Ctrl-C into an error, so that a partial file is removed on the way out.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Notes SIGINT and SIGTERM, which no longer end the process.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Starts to watch.
    pub fn watch() -> io::Result<Self> {
        let seen = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&seen))?;
        }
        Ok(Self(seen))
    }

    /// Whether a signal has come.
    pub fn is_seen(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Whether a signal has come after a short wait.
    pub fn comes_within(&self, delay: Duration) -> bool {
        std::thread::sleep(delay);
        self.is_seen()
    }

    /// An error about the file called `name`, once a signal has come.
    pub fn check(&self, name: impl std::fmt::Display) -> Result<()> {
        ensure!(!self.is_seen(), "interrupted: {name} is not written");
        Ok(())
    }
}
