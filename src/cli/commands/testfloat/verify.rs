//! `allbits testfloat ver`.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use allbits_float::Job;
use allbits_os::{pipe, stdio};
use allbits_vectors::cases::TestFloatReader;
use allbits_vectors::export::Container;
use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::arguments::{Amount, Arguments};
use super::checker::Checker;
use super::complete::Run;
use super::function::Selected;
use crate::cli::exit::{Outcome, say};
use crate::io::interrupt::Interrupt;
use crate::terminal::note;

/// A signal to a whole pipeline may end the writer just before it reaches this process.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let Selected::Function(function) = &arguments.selected else {
        bail!("a function is needed, such as f16_add, and not only a format")
    };
    let (source, interrupt) = (crate::source(function.job)?, Interrupt::watch()?);
    let mut checker = Checker::new(function, &*source, arguments);
    note(format_args!("Testing {}.", checker.title));
    let read = feed(&mut checker, Input::new(&interrupt)?, function.job, arguments.container);
    // A signal is how an endless run ends, and the writer may get it in the middle of a line.
    if !interrupt.is_seen() {
        read?;
    }
    let is_endless = arguments.amount == Some(Amount::Forever);
    let Checker { cases, errors, title, .. } = &checker;
    if *errors > 0 {
        let plural = if *errors == 1 { "" } else { "s" };
        note(format_args!("{cases} tests performed; {errors} error{plural} found."));
        checker.diagnosis()?.into_iter().for_each(note);
        return Ok(Outcome::Fail);
    }
    let is_signalled = interrupt.is_seen() || (is_endless && interrupt.comes_within(SIGNAL_DELAY));
    let run = Run { job: function.job, cases: *cases, seen: &checker.seen, is_signalled };
    run.check_complete(arguments)?;
    note(format_args!("{cases} tests performed."));
    say(format_args!("In {cases} tests, no errors found in {title}."))?;
    Ok(Outcome::Pass)
}

fn feed(checker: &mut Checker, input: Input, job: Job, container: Container) -> Result<()> {
    let style = ProgressStyle::with_template("{human_pos} tests")?;
    let progress = ProgressBar::no_length().with_style(style);
    let mut lines = TestFloatReader::new(input, job, container)?;
    loop {
        let more = lines.read();
        checker.take(lines.cases())?;
        if checker.is_done() || !more? {
            return Ok(());
        }
        // After an error the count stops, since it would be drawn among the errors.
        if checker.errors == 0 {
            progress.set_position(checker.cases);
        }
    }
}

/// Stdin, unbuffered, which fails once a signal has come, even if the writer is silent.
struct Input<'a> {
    stdin: File,
    interrupt: &'a Interrupt,
}

impl<'a> Input<'a> {
    fn new(interrupt: &'a Interrupt) -> io::Result<Self> {
        let stdin = stdio::duplicate_stdin()?;
        pipe::enlarge_buffer(&stdin);
        Ok(Self { stdin, interrupt })
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.interrupt.is_seen() {
            if stdio::wait_until_readable(&self.stdin, Duration::from_secs(1))? {
                return self.stdin.read(buffer);
            }
        }
        Err(io::Error::other("interrupted"))
    }
}
