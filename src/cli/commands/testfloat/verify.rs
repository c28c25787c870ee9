//! `allbits testfloat ver`.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::time::Duration;

use allbits_runners::foreign::{Setup, WholeLines};
use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::arguments::{Amount, Arguments};
use super::complete::Run;
use super::function::Subject;
use super::judge::Judge;
use crate::cli::exit::{Outcome, note, say};
use crate::cli::interrupt::Interrupt;

/// A signal to a whole pipeline may end the writer just before it reaches this process.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let Subject::Function(function) = &arguments.subject else {
        bail!("a function is needed, such as f16_add, and not only a format")
    };
    let (source, interrupt) = (crate::source(function.job)?, Interrupt::watch()?);
    let mut judge = Judge::new(function, &*source, arguments);
    note(format_args!("Testing {}.", judge.title));
    let setup = Setup { job: function.job, rules: arguments.rules, container: arguments.container };
    let read = feed(&mut judge, Input::new(&interrupt), setup);
    // A signal is how an endless run ends, and the writer may get it in the middle of a line.
    if !interrupt.is_seen() {
        read?;
    }
    let is_endless = arguments.amount == Some(Amount::Forever);
    let Judge { cases, errors, title, .. } = &judge;
    if *errors > 0 {
        let plural = if *errors == 1 { "" } else { "s" };
        note(format_args!("{cases} tests performed; {errors} error{plural} found."));
        judge.diagnosis()?.into_iter().for_each(note);
        return Ok(Outcome::Fail);
    }
    let is_signalled = interrupt.is_seen() || (is_endless && interrupt.comes_within(SIGNAL_DELAY));
    let run = Run { job: function.job, cases: *cases, seen: &judge.seen, is_signalled };
    run.check_complete(arguments)?;
    note(format_args!("{cases} tests performed."));
    say(format_args!("In {cases} tests, no errors found in {title}."))?;
    Ok(Outcome::Pass)
}

fn feed(judge: &mut Judge, input: Input, setup: Setup) -> Result<()> {
    let style = ProgressStyle::with_template("{human_pos} tests")?;
    let progress = ProgressBar::no_length().with_style(style);
    let mut lines = WholeLines::new(input, setup)?;
    loop {
        let more = lines.read();
        judge.take(lines.cases())?;
        if judge.is_done() || !more? {
            return Ok(());
        }
        // It would be drawn among the errors.
        if judge.errors == 0 {
            progress.set_position(judge.cases);
        }
    }
}

/// Stdin, unbuffered, which fails once a signal has come, even if the writer is silent.
struct Input<'a> {
    stdin: io::Stdin,
    interrupt: &'a Interrupt,
}

impl<'a> Input<'a> {
    fn new(interrupt: &'a Interrupt) -> Self {
        let stdin = io::stdin();
        // Fewer wake-ups of the writer. It fails harmlessly on anything but a pipe.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&stdin, 1 << 20);
        Self { stdin, interrupt }
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A signal ends a poll, where a read would start again.
        let (mut files, patience) =
            ([PollFd::new(&self.stdin, PollFlags::IN)], Timespec { tv_sec: 1, tv_nsec: 0 });
        while !self.interrupt.is_seen() {
            if !matches!(poll(&mut files, Some(&patience)), Ok(0) | Err(Errno::INTR)) {
                return Ok(rustix::io::read(self.stdin.as_fd(), buffer)?);
            }
        }
        Err(io::Error::other("interrupted"))
    }
}
