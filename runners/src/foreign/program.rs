//! A program that reads operands and writes results.
//!
//! It runs once for each batch and then finds its input closed, so it may buffer as it likes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use allbits_float::{Batch, Format, Job, Patterns, group_digits, with_patterns};
use allbits_vectors::cases::{Expected, Reading, Settings};
use allbits_vectors::export::append_operand_lines;
use allbits_vectors::lines::LineReader;
use allbits_vectors::numbers::Notation;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::options::column_options;
use super::supervised::{Supervised, describe, shell};
use super::text::{Parser, TextError};
use super::trial::Piece;
use super::words::{Spacing, read_records};
use super::{Failure, Implementation, Options, Outcomes, Session, Setup, Threads, Word};
use crate::TargetInfo;

/// Starting a process is little beside so many cases.
const BATCH_CASES: usize = 1 << 20;
/// A program may print another title for each batch.
const MOST_NOTES: usize = 12;

/// The target `exec:COMMAND`.
pub struct Program {
    /// A line for the shell.
    pub command: String,
    /// How it is spoken to.
    pub options: Options,
    reading: Reading,
    learnt: Mutex<Learnt>,
}

/// What its answers so far have shown.
#[derive(Default)]
struct Learnt {
    /// A batch of one case, answered with `2048`, does not show how results are written.
    notations: BTreeMap<Job, Notation>,
    notes: BTreeSet<String>,
}

impl Program {
    /// A program whose lines are read as `reading` says.
    pub fn new(command: String, options: Options, reading: Reading) -> Self {
        Self { command, options, reading, learnt: Mutex::default() }
    }

    /// Sentences for the report, about what it has written that was not read.
    pub fn notes(&self) -> Vec<String> {
        self.learnt().notes.iter().cloned().collect()
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().expect("no holder panics")
    }
}

impl Implementation for Program {
    fn target(&self) -> TargetInfo {
        let form = if self.options.binary { "binary words" } else { "lines" };
        TargetInfo {
            name: format!("exec:{}", self.command),
            description: format!("a program that answers in {form}"),
            ..TargetInfo::default()
        }
    }

    fn invocation(&self) -> String {
        self.options.invocation(&self.target().name) + &column_options(&self.reading)
    }

    fn batch_cases(&self) -> usize {
        BATCH_CASES
    }

    /// Each of them starts the program again.
    fn lone_cases(&self) -> usize {
        8
    }

    /// It may stand for a single board.
    fn threads(&self) -> Threads {
        self.options.processes.map_or(Threads::Caller, Threads::UpTo)
    }

    fn files(&self) -> Option<Vec<PathBuf>> {
        Some(super::named_files::of_command(&self.command))
    }

    fn has_unlisted_files(&self) -> bool {
        !super::named_files::is_one_binary(&self.command)
    }

    fn start(&self, setup: Setup) -> Result<Box<dyn Session + '_>, Failure> {
        if self.options.binary && setup.job.format() == Format::Decimal {
            return Err(Failure::new("decimal text has no binary form"));
        }
        Ok(Box::new(Asked { program: self, setup, question: Vec::new() }))
    }
}

struct Asked<'a> {
    program: &'a Program,
    setup: Setup,
    question: Vec<u8>,
}

impl Session for Asked<'_> {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let (Options { binary, timeout, .. }, wanted) = (self.program.options, operands.len());
        self.write_question(operands);
        let mut command = shell(&self.program.command);
        command.envs(self.setup.environment(self.program.options, Some(wanted)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Supervised::spawn(&mut command).map_err(Failure::new)?;
        let pipes = Pipes::new(&mut process, &self.question, timeout).map_err(Failure::new)?;
        let read = if binary { Self::read_words } else { Self::read_lines };
        let heard = read(self, pipes, operands, outcomes);
        let given = outcomes.results.len();
        let [given_text, wanted_text] = [given, wanted].map(|count| group_digits(count as u64));
        let so_far = format!("after {given_text} of {wanted_text} results");
        if given > wanted {
            return Err(Failure::new(format!("it gave more than {wanted_text} results")));
        }
        let message = match heard.map(|()| process.ending(timeout)) {
            Ok(Some(status)) if status.success() && given == wanted => return Ok(()),
            Ok(Some(status)) => format!("it {} {so_far}", describe(status)),
            Ok(None) => format!("it closed its output {so_far}, but did not exit"),
            Err(error) => format!("{error} ({so_far})"),
        };
        Err(Failure::new(message).at(given))
    }
}

impl Asked<'_> {
    fn write_question(&mut self, operands: &Batch) {
        let words: Vec<_> = self.setup.operand_words().collect();
        self.question.clear();
        if !self.program.options.binary {
            return append_operand_lines(operands, &words, &mut self.question);
        }
        let stride = words.iter().map(|word| word.bytes()).sum();
        self.question.resize(stride * operands.len(), 0);
        let mut offset = 0;
        for (column, word) in operands.columns().iter().zip(words) {
            Spacing { bytes: word.bytes(), stride }.write(column, &mut self.question[offset..]);
            offset += word.bytes();
        }
    }

    fn read_words(&self, pipes: Pipes, operands: &Batch, outcomes: &mut Outcomes) -> Heard {
        let (bytes, flags) = (self.setup.result_word().bytes(), self.program.options.flags);
        let (stride, mut answer) = (bytes + usize::from(flags), Vec::new());
        let read = pipes.take((stride * (operands.len() + 1)) as u64).read_to_end(&mut answer);
        let (whole, rest) = answer.split_at(answer.len() - answer.len() % stride);
        read_records(whole, bytes, flags, outcomes);
        read?;
        if rest.is_empty() { Ok(()) } else { Err("its output ends inside a result".into()) }
    }

    fn read_lines(&self, pipes: Pipes, operands: &Batch, outcomes: &mut Outcomes) -> Heard {
        let Options { flags, timeout, .. } = self.program.options;
        let Setup { job, container, .. } = self.setup;
        let mut parser = Parser::new(Settings {
            needs_flags: flags,
            results_so_far: self.program.learnt().notations.get(&job).copied(),
            ..Settings::new(job, container, Expected::Answers, self.program.reading.clone())
        });
        let mut lines = LineReader::new(pipes).map_err(TextError::from)?.with_comments();
        let mut heard = Piece::new(self.setup.job);
        let mut last_result = Instant::now();
        while outcomes.results.len() <= operands.len() {
            let first_lines = parser.reader.first_lines();
            let more = parser.read(&mut lines, &mut heard);
            let (start, fresh) = (outcomes.results.len(), heard.outcomes.results.len());
            let kept =
                first_stranger(operands, start, &heard.operands).map_or(fresh, |at| at.min(fresh));
            outcomes.results.extend_from(&heard.outcomes.results, 0..kept);
            outcomes.flags.extend(heard.outcomes.flags.iter().take(kept));
            if kept < fresh {
                return Err("its line for this input has other operands".into());
            } else if !more? {
                break;
            } else if fresh > 0 || parser.reader.first_lines() > first_lines {
                last_result = Instant::now();
            } else if last_result.elapsed() > 2 * timeout {
                return Err("it keeps writing, but no results".into());
            }
        }
        let mut learnt = self.program.learnt();
        learnt.notations.extend(parser.reader.notation_of_results().map(|shown| (job, shown)));
        learnt.notes.extend(parser.reader.notes());
        while learnt.notes.len() > MOST_NOTES {
            // Titles come first in order, and so go before the columns that were not read.
            learnt.notes.pop_first();
        }
        Ok(())
    }
}

type Heard = Result<(), crate::error::Problem>;

/// The first of the operands that a program repeats which is not what it was given.
fn first_stranger(given: &Batch, start: usize, repeated: &Batch) -> Option<usize> {
    let differs = |(given, repeated): (&Patterns, &Patterns)| {
        let asked = start..given.len();
        with_patterns!(repeated, bits => {
            bits.iter().zip(asked).position(|(&bits, at)| bits.pattern() != given.get(at))
        })
    };
    let mut texts = given.texts().iter().skip(start).zip(repeated.texts());
    let text = texts.position(|(given, repeated)| given != repeated);
    given.columns().iter().zip(repeated.columns()).filter_map(differs).chain(text).min()
}

/// A child's output. Reading it also writes the child's input, so neither waits for the other.
struct Pipes<'a> {
    input: Option<ChildStdin>,
    unsent: &'a [u8],
    output: ChildStdout,
    timeout: Duration,
}

impl<'a> Pipes<'a> {
    fn new(process: &mut Supervised, unsent: &'a [u8], timeout: Duration) -> io::Result<Self> {
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (input, output) = pipes.ok_or(ErrorKind::BrokenPipe)?;
        rustix::io::ioctl_fionbio(&input, true)?;
        Ok(Self { input: Some(input), unsent, output, timeout })
    }

    fn send(&mut self) {
        let Some(input) = &mut self.input else { return };
        match input.write(self.unsent).map_err(|error| error.kind()) {
            Ok(sent) if sent < self.unsent.len() => self.unsent = &self.unsent[sent..],
            Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // If the child has stopped reading, its results will be too few.
            _ => self.input = None,
        }
    }
}

impl Read for Pipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let timeout = Timespec::try_from(self.timeout).map_err(io::Error::other)?;
        loop {
            self.send();
            let mut ends = vec![PollFd::new(&self.output, PollFlags::IN)];
            ends.extend(self.input.iter().map(|input| PollFd::new(input, PollFlags::OUT)));
            if rustix::io::retry_on_intr(|| poll(&mut ends, Some(&timeout)))? == 0 {
                let seconds = self.timeout.as_secs_f64();
                let message = format!("it was silent for {seconds} s, which --timeout sets");
                return Err(io::Error::new(ErrorKind::TimedOut, message));
            }
            if !ends[0].revents().is_empty() {
                return self.output.read(buffer);
            }
        }
    }
}
