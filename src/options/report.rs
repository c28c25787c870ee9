//! The options that say where a report goes.

use std::path::PathBuf;

use clap::Args;

use crate::{ReportOutputs, StdoutFormat};

/// The options for the printed report, and for its files.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "The report")]
pub struct ReportOptions {
    /// Print every check as JSON
    #[arg(long)]
    pub json: bool,
    /// Give each probe a row of the table, and show every finding
    #[arg(long, short)]
    pub verbose: bool,
    /// Write one HTML page with the verdicts, plots of the errors, and causes
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each check
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the mismatches as CSV, in input order
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
}

impl ReportOptions {
    /// The outputs that the options ask for, which always include a summary on stdout.
    pub fn outputs(&self) -> ReportOutputs {
        let Self { json, verbose, html, junit, csv } = self.clone();
        let summary = match (json, verbose) {
            (true, _) => StdoutFormat::Json,
            (false, true) => StdoutFormat::VerboseTable,
            (false, false) => StdoutFormat::Table,
        };
        ReportOutputs { stdout: Some(summary), html, junit, csv }
    }
}
