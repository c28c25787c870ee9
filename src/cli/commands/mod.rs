//! The commands of `allbits`, one file each.

mod coverage;
mod diverge;
mod eval;
mod explain;
mod export;
#[cfg(feature = "mpfr")]
mod generate;
mod list;
mod manual;
mod merge;
mod testfloat;
mod verify;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

use super::exit::{self, Outcome};
use crate::io::files::Files;

/// Exhaustive conformance vectors for small floating-point formats
#[derive(Debug, Parser)]
#[command(name = "allbits", version)]
#[command(
    after_help = "To audit a processor, a GPU, a library or a file of results, use `runner`."
)]
enum Command {
    /// Show the names that the options take
    List(list::List),
    /// Print the correct result and flags for given operands
    Eval(eval::Eval),
    /// Show one case's exact value, its neighbours and the answer in every mode
    Explain(explain::Explain),
    /// Find inputs on which two ways to evaluate an expression differ, and the first step that does
    Diverge(diverge::Diverge),
    /// Write vector files
    #[cfg(feature = "mpfr")]
    Gen(generate::Generate),
    /// Write the answers for a whole set of inputs, for other tools to read
    Export(export::Export),
    /// Count the corner classes that a set of inputs, or a file of cases, covers
    Coverage(coverage::Coverage),
    /// Check that vector files are intact and correct
    Verify(verify::Verify),
    /// Join the shards of a run into the output of a single run
    Merge(merge::Merge),
    /// Print a shell completion script
    Completions(manual::Completions),
    /// Write the man pages of both programs
    Man(manual::Man),
    /// Replace TestFloat's testfloat_gen and testfloat_ver
    #[command(subcommand)]
    Testfloat(testfloat::Testfloat),
}

/// Runs the program `allbits`, and returns its exit status. This may end the process, and may be
/// called only once in a process.
pub fn main(arguments: Vec<OsString>) -> u8 {
    exit::code("allbits", run(arguments))
}

fn run(arguments: Vec<OsString>) -> Result<Outcome> {
    allbits_os::signal::catch_file_size_limit()?;
    let command = Command::parse_from(arguments.into_iter().map(shield_negative_number));
    // This covers stdin and stdout. A command that names files checks again, with those.
    Files::default().check()?;
    match command {
        Command::List(command) => command.run(),
        #[cfg(feature = "mpfr")]
        Command::Gen(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Diverge(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::Coverage(command) => command.run(),
        Command::Testfloat(command) => command.run(),
    }
}

/// Puts a space before a negative number such as `-1.5e-3` or `-inf`, which clap would otherwise
/// take for an option. The reader of operands trims the space.
fn shield_negative_number(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with('-') && allbits_vectors::numbers::is_number(text) => {
            format!(" {text}").into()
        }
        _ => argument,
    }
}
