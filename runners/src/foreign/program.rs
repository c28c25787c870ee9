//! A program that reads operands and writes results.
//!
//! The program is started once for each batch, and its input is then closed, so it may buffer its
//! output as it likes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use allbits_float::{Batch, Job, Pattern, Patterns, group_digits, with_patterns};
use allbits_os::pipe::ChildPipes;
use allbits_os::process::{ChildGroup, describe_exit, shell};
use allbits_vectors::cases::{CaseError, CaseReader, LineLayout, Reading, Settings};
use allbits_vectors::export::append_operand_lines;
use allbits_vectors::lines::LineReader;
use allbits_vectors::numbers::Notation;
use allbits_vectors::raw::{RecordLayout, Stride};

use super::{Failure, Implementation, Options, Outcomes, Session, Setup, Threads};
use crate::error::Problem;
use crate::request::Invocation;
use crate::target::TargetInfo;

/// The cases in one batch, which are enough to hide the cost of starting a process.
const BATCH_CASES: usize = 1 << 20;
/// The most notes that are kept, since a program may print another title for each batch.
const MAX_NOTES: usize = 12;

/// The target `exec:COMMAND`.
pub struct Program {
    /// The command line, which a shell runs.
    pub command: String,
    /// How the program is run, and the form of its input and output.
    pub options: Options,
    reading: Reading,
    observed: Mutex<Observations>,
}

/// What the program's output has shown so far, over all batches.
#[derive(Default)]
struct Observations {
    /// How the program writes each job's results. A batch of one case that is answered with `2048`
    /// does not show that by itself.
    notations: BTreeMap<Job, Notation>,
    notes: BTreeSet<String>,
}

impl Program {
    /// A program whose lines are read as `reading` says.
    pub fn new(command: String, options: Options, reading: Reading) -> Self {
        Self { command, options, reading, observed: Mutex::default() }
    }

    fn observed(&self) -> MutexGuard<'_, Observations> {
        self.observed.lock().expect("no holder panics")
    }
}

impl Implementation for Program {
    fn target(&self) -> TargetInfo {
        let form = if self.options.binary { "binary words" } else { "lines" };
        let description = format!("a program that answers in {form}");
        TargetInfo { name: format!("exec:{}", self.command), description, ..TargetInfo::default() }
    }

    fn invocation(&self) -> String {
        Invocation::runner(&self.target().name, &self.options.arguments(&self.reading)).start
    }

    fn remarks(&self) -> Vec<String> {
        self.observed().notes.iter().cloned().collect()
    }

    fn batch_cases(&self) -> usize {
        BATCH_CASES
    }

    /// Few cases are run alone, since each starts the program again.
    fn lone_cases(&self) -> usize {
        8
    }

    /// One copy runs at a time by default, since the program may drive a single board.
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
        if self.options.binary && setup.job.has_text_operand() {
            return Err(Failure::new("decimal text has no binary form"));
        }
        Ok(Box::new(ExecSession { program: self, setup, stdin: Vec::new() }))
    }
}

/// A session that starts the program anew for each batch.
struct ExecSession<'a> {
    program: &'a Program,
    setup: Setup,
    /// The bytes that are sent to the program for the present batch.
    stdin: Vec<u8>,
}

impl Session for ExecSession<'_> {
    fn run(&mut self, operands: &Batch, outcomes: &mut Outcomes) -> Result<(), Failure> {
        let Options { binary, timeout, .. } = self.program.options;
        let cases = operands.len();
        self.encode_input(operands);
        let mut command = shell(&self.program.command);
        command.envs(self.setup.environment(self.program.options, Some(cases)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = ChildGroup::spawn(&mut command).map_err(Failure::new)?;
        let pipes = ChildPipes::new(&mut process, &self.stdin, timeout).map_err(Failure::new)?;
        let read = if binary {
            self.read_records(pipes, cases, outcomes)
        } else {
            self.read_lines(pipes, operands, outcomes)
        };
        let given = outcomes.results.len();
        let [given_text, cases_text] = [given, cases].map(|count| group_digits(count as u64));
        let so_far = format!("after {given_text} of {cases_text} results");
        if given > cases {
            return Err(Failure::new(format!("it gave more than {cases_text} results")));
        }
        let message = match read.map(|()| process.wait_timeout(timeout)) {
            Ok(Some(status)) if status.success() && given == cases => return Ok(()),
            Ok(Some(status)) => format!("it {} {so_far}", describe_exit(status)),
            Ok(None) => format!("it closed its output {so_far}, but did not exit"),
            Err(error) => format!("{error} ({so_far})"),
        };
        Err(Failure::new(message).at(given))
    }
}

impl ExecSession<'_> {
    fn encode_input(&mut self, operands: &Batch) {
        let words: Vec<_> = self.setup.operand_words().collect();
        self.stdin.clear();
        if !self.program.options.binary {
            return append_operand_lines(operands, &words, &mut self.stdin);
        }
        let step = words.iter().map(|word| word.bytes()).sum();
        self.stdin.resize(step * operands.len(), 0);
        let mut offset = 0;
        for (column, word) in operands.columns().iter().zip(words) {
            Stride { word_bytes: word.bytes(), step }.write(column, &mut self.stdin[offset..]);
            offset += word.bytes();
        }
    }

    /// Reads the program's binary output. One record too many is read, to show if there is a
    /// surplus.
    fn read_records(
        &self,
        pipes: ChildPipes,
        cases: usize,
        outcomes: &mut Outcomes,
    ) -> Result<(), Problem> {
        let result_bytes = self.setup.result_word().bytes();
        let layout = RecordLayout { result_bytes, has_flags: self.program.options.flags };
        let mut output = Vec::new();
        let read = pipes.take((layout.bytes() * (cases + 1)) as u64).read_to_end(&mut output);
        let (whole, rest) = output.split_at(output.len() - output.len() % layout.bytes());
        layout.read(whole, &mut outcomes.results, &mut outcomes.flags);
        read?;
        if rest.is_empty() { Ok(()) } else { Err("its output ends inside a result".into()) }
    }

    /// Reads the program's lines, until they end or there are more results than cases.
    fn read_lines(
        &self,
        pipes: ChildPipes,
        operands: &Batch,
        outcomes: &mut Outcomes,
    ) -> Result<(), Problem> {
        let Options { flags, timeout, .. } = self.program.options;
        let Setup { job, container, .. } = self.setup;
        let mut reader = CaseReader::new(Settings {
            needs_flags: flags,
            results_so_far: self.program.observed().notations.get(&job).copied(),
            ..Settings::new(job, container, LineLayout::Answers, self.program.reading.clone())
        });
        let mut lines = LineReader::new(pipes).map_err(CaseError::from)?.with_comments();
        let mut last_result = Instant::now();
        while outcomes.results.len() <= operands.len() {
            let first_lines = reader.first_lines();
            reader.cases.clear();
            let has_more = reader.read(&mut lines);
            let parsed = &reader.cases;
            let count = parsed.results.len();
            let changed = first_changed_case(operands, outcomes.results.len(), &parsed.operands);
            let accepted = changed.map_or(count, |index| index.min(count));
            outcomes.results.extend_from(&parsed.results, 0..accepted);
            outcomes.flags.extend(parsed.flags.iter().take(accepted));
            if accepted < count {
                return Err("its line for this input has other operands".into());
            } else if !has_more? {
                break;
            } else if count > 0 || reader.first_lines() > first_lines {
                last_result = Instant::now();
            } else if last_result.elapsed() > 2 * timeout {
                return Err("it keeps writing, but no results".into());
            }
        }
        let mut observed = self.program.observed();
        observed.notations.extend(reader.notation_of_results().map(|notation| (job, notation)));
        observed.notes.extend(reader.notes());
        while observed.notes.len() > MAX_NOTES {
            // Notes about titles sort first, so they are dropped before those about unread columns.
            observed.notes.pop_first();
        }
        Ok(())
    }
}

/// The index in `echoed` of the first case whose operands, as the program repeated them, are not
/// those that it was given. `echoed` begins at case `start` of `given`.
fn first_changed_case(given: &Batch, start: usize, echoed: &Batch) -> Option<usize> {
    let differs = |(given, echoed): (&Patterns, &Patterns)| {
        let indices = start..given.len();
        with_patterns!(echoed, bits => {
            bits.iter().zip(indices).position(|(&bits, at)| bits.word() != given.get(at))
        })
    };
    let mut texts = given.texts().iter().skip(start).zip(echoed.texts());
    let text = texts.position(|(given, echoed)| given != echoed);
    given.columns().iter().zip(echoed.columns()).filter_map(differs).chain(text).min()
}
