//! The exit status of both programs, and printing that survives a closed pipe.

use std::io::{self, ErrorKind, Write};

use allbits_runners::Report;

use crate::io::is_closed_pipe;
use crate::terminal::note;

/// The verdict of a command that ran to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The command found nothing wrong.
    Pass,
    /// The command found a result that does not conform.
    Fail,
}

impl Outcome {
    /// The outcome of an audit. A shard without a failure counts as a pass.
    pub fn of(report: &Report) -> Self {
        if report.has_failure() { Self::Fail } else { Self::Pass }
    }
}

/// The exit status: 0 for a pass, 1 for a conformance failure, and 2 for an error, which is
/// printed.
///
/// A closed pipe gives 0 with no message, so a command that has a verdict must handle that error
/// itself.
pub fn code(program: &str, result: anyhow::Result<Outcome>) -> u8 {
    match result {
        Ok(Outcome::Pass) => 0,
        Ok(Outcome::Fail) => 1,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            note(format_args!("{program}: {error:#}"));
            2
        }
    }
}

/// Prints a line of a report. A closed pipe is ignored, so that the run still reaches its verdict.
pub fn say(line: impl std::fmt::Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write the report: {error}")
        }
        _ => Ok(()),
    }
}
