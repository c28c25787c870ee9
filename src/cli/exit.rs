//! How both programs end.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use allbits_runners::escape_controls;

/// What a command that ran to its end found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing wrong.
    Pass,
    /// A result that does not conform.
    Fail,
}

/// 0 for a pass, 1 for a conformance failure, and 2 with one message for any other error.
///
/// A closed pipe ends quietly with 0, so a command that has a verdict must not let one reach here.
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

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if nobody reads that.
pub fn note(message: impl Display) {
    // A message may quote a target or a file, which must not be able to drive the terminal.
    let lines: Vec<_> = message.to_string().split('\n').map(escape_controls).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Prints a line of a report. The run and its verdict go on if nobody is reading.
pub fn say(line: impl std::fmt::Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write the report: {error}")
        }
        _ => Ok(()),
    }
}

/// Whether the reader of an output has gone.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
