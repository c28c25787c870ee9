//! `allbits testfloat`: TestFloat's two programs, with their arguments and their output.

mod arguments;
mod cases;
mod checker;
mod complete;
mod function;
mod generate;
mod notation;
mod verify;

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::cli::exit::{Outcome, say};
use arguments::Arguments;

#[derive(Debug, Subcommand)]
pub enum Testfloat {
    /// Write test cases with their results and flags, as testfloat_gen does
    Gen(RawArguments),
    /// Check the results and flags on stdin, as testfloat_ver does
    Ver(RawArguments),
}

/// TestFloat's arguments, which clap passes on unparsed because it has no long options with one
/// dash.
#[derive(Args, Debug)]
#[command(disable_help_flag = true)]
pub struct RawArguments {
    /// Options and a function: see -help
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Testfloat {
    pub fn run(self) -> Result<Outcome> {
        let (Self::Gen(RawArguments { words }) | Self::Ver(RawArguments { words })) = &self;
        match (Arguments::parse(words)?, &self) {
            (None, _) => say(arguments::help()).map(|()| Outcome::Pass),
            (Some(arguments), Self::Gen(_)) => generate::run(&arguments),
            (Some(arguments), Self::Ver(_)) => verify::run(&arguments),
        }
    }
}
