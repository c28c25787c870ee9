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
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use clap::Parser;

use super::exit::{self, Outcome};
use super::files::Files;

/// Exhaustive conformance vectors for small floating-point formats
#[derive(Debug, Parser)]
#[command(name = "allbits", version)]
#[command(
    after_help = "To audit a processor, a GPU, a library or a file of results, use `runner`."
)]
enum Command {
    /// Show the names that the options take
    List(list::List),
    /// Print the right result and flags for given operands
    Eval(eval::Eval),
    /// Show one case's exact value, its neighbours and the answer in every mode
    Explain(explain::Explain),
    /// Find inputs on which two ways to evaluate an expression part, and the first step that does
    Diverge(diverge::Diverge),
    /// Write vector files
    #[cfg(feature = "mpfr")]
    Gen(generate::Generate),
    /// Write the answers for a whole set of inputs, for other tools to read
    Export(export::Export),
    /// Count the corner classes that a set of inputs, or a file of cases, covers
    Coverage(coverage::Coverage),
    /// Check that vector files are whole and right
    Verify(verify::Verify),
    /// Join the shards of a run into what a single run makes
    Merge(merge::Merge),
    /// Print a script that makes a shell complete options and names
    Completions(manual::Completions),
    /// Write the man pages of both programs
    Man(manual::Man),
    /// Stand in for testfloat_gen and testfloat_ver
    #[command(subcommand)]
    Testfloat(testfloat::Testfloat),
}

/// The whole of the program `allbits`. It may end the process, and is called once in each.
pub fn main(arguments: Vec<OsString>) -> u8 {
    exit::code("allbits", run(arguments))
}

fn run(arguments: Vec<OsString>) -> Result<Outcome> {
    // A limit on file size then fails a write, as a full disk does, and does not kill the process.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default())?;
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

/// clap takes `-1.5e-3` and `-inf` for options, unless a space comes first. Operands are trimmed.
fn shield_negative_number(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with('-') && allbits_vectors::numbers::is_number(text) => {
            format!(" {text}").into()
        }
        _ => argument,
    }
}
