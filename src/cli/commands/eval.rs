//! `allbits eval`: the answers for the cases that a user names.

use std::io::{self, IsTerminal, Write};

use allbits_float::{Batch, Job, Rules, Solver, Source};
use allbits_vectors::export::{Container, Encoder, Form};
use allbits_vectors::lines::LineReader;
use allbits_vectors::operands::Cases;
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cli::exit::{Outcome, note};
use crate::cli::options::{ContainerOptions, JobOptions, RuleOptions};

#[derive(Args, Debug)]
pub struct Eval {
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    container: ContainerOptions,
    /// Bit patterns in hexadecimal, or a decimal number under --format decimal; with none, one case is read from each line of stdin
    #[arg(value_name = "OPERAND")]
    operands: Vec<String>,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Eval {
    pub fn run(self) -> Result<Outcome> {
        let (job, container) = (self.job.job()?, self.container.get());
        let mut printer = Printer::new(job, container, self.rules.rules())?;
        if self.operands.is_empty() {
            printer.answer_stdin()?;
        } else {
            printer.answer(&mut Cases::of_arguments(job, container, &self.operands)?.batch)?;
        }
        Ok(Outcome::Pass)
    }
}

struct Printer {
    source: Box<dyn Source>,
    container: Container,
    rules: Rules,
    lines: Vec<u8>,
}

impl Printer {
    fn new(job: Job, container: Container, rules: Rules) -> Result<Self> {
        rules.profile.check(job)?;
        Ok(Self { source: crate::source(job)?, container, rules, lines: Vec::new() })
    }

    /// Prints a line for each case, and empties the batch.
    fn answer(&mut self, batch: &mut Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        // Only the operands tell how many terms a `dot` has.
        if batch.job() != self.source.job() {
            self.source = crate::source(batch.job())?;
        }
        let mut solver = Solver::new(&*self.source, self.rules);
        let encoder = Encoder::new(Form::Text, batch.job(), self.container)?;
        self.lines.clear();
        encoder.encode(batch, solver.solve(batch), &mut self.lines);
        batch.clear();
        // Whole lines pass through stdout's buffer at once.
        io::stdout().write_all(&self.lines).context("cannot write the output")
    }

    /// Answers whenever a batch is full or the input may pause.
    fn answer_stdin(&mut self) -> Result<()> {
        let job = self.source.job();
        if io::stdin().is_terminal() {
            note(format_args!("{job}: type the operands of one case on each line; Ctrl-D ends"));
        }
        let mut reader = LineReader::new(io::stdin().lock())?;
        let (mut started, mut any_case) = (None::<Cases>, false);
        loop {
            let more = reader.read(|number, fields| {
                let line = || format!("line {number}");
                let cases = match &mut started {
                    Some(cases) => cases.push(fields).with_context(line).map(|()| cases)?,
                    empty => empty.insert(
                        Cases::starting_with(job, self.container, fields).with_context(line)?,
                    ),
                };
                any_case |= !cases.batch.is_empty();
                match cases.batch.len() {
                    0 => note(format_args!("line {number} is taken as a header")),
                    Batch::LIMIT => self.answer(&mut cases.batch)?,
                    _ => {}
                }
                anyhow::Ok(())
            });
            // The lines before a bad one still get their answers.
            if let Some(cases) = &mut started {
                self.answer(&mut cases.batch)?;
            }
            if !more? {
                break;
            }
        }
        ensure!(any_case, "no case to answer: give operands as arguments or as lines of stdin");
        Ok(())
    }
}
