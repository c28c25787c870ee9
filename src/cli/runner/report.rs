//! How a report is printed, and the forms of it that go to files.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use allbits_float::group_digits;
use allbits_runners::{Report, junit_error};
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cli::exit::{self, Outcome};
use crate::cli::files::Files;
use crate::cli::output::{Output, write_file};

#[derive(Args, Debug)]
#[command(next_help_heading = "The report")]
pub(crate) struct ReportOptions {
    /// Print every check as JSON
    #[arg(long)]
    pub json: bool,
    /// Give each probe a row of the table, and show every finding
    #[arg(long, short)]
    verbose: bool,
    /// Write one page with the verdicts, plots of the errors, and causes
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each check
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the mismatches, in input order
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

type Writer = fn(&Report, &Output) -> Result<()>;

impl ReportOptions {
    pub fn has_rows(&self) -> bool {
        self.csv.is_some()
    }

    /// Whether any of them is given.
    pub fn is_given(&self) -> bool {
        self.json || self.verbose || self.asked().next().is_some()
    }

    pub fn has_plots(&self) -> bool {
        self.html.is_some()
    }

    fn asked(&self) -> impl Iterator<Item = (&Path, Writer)> {
        let all: [(_, Writer); 3] = [
            (&self.html, |report, output| output.write(report.html().as_bytes())),
            (&self.junit, |report, output| output.write(report.junit().as_bytes())),
            (&self.csv, |report, output| {
                report.csv_pieces().try_for_each(|piece| output.write(piece.as_bytes()))
            }),
        ];
        all.into_iter().filter_map(|(path, writer)| Some((path.as_deref()?, writer)))
    }

    /// Adds its files to a command's. It refuses a path now, rather than after a long audit.
    pub fn add_to(&self, files: &mut Files) -> Result<()> {
        for (path, _) in self.asked() {
            ensure!(path != Path::new("-"), "stdout has the summary: name a file for this report");
            Output::check(path)?;
            files.write([path], "named for two reports");
        }
        Ok(())
    }

    /// Prints the report and writes its files.
    pub fn deliver(&self, report: &Report) -> Result<Outcome> {
        match self.print(report) {
            // The verdict stands whether or not anyone reads the report.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            printed => printed.context("cannot write the report")?,
        }
        self.write(report)?;
        Ok(if report.has_failure() { Outcome::Fail } else { Outcome::Pass })
    }

    /// Puts an error in the JUnit file, where a CI server would otherwise find an earlier pass.
    pub fn write_error(&self, error: &anyhow::Error) -> Result<()> {
        let junit = junit_error(&format!("{error:#}"));
        self.junit
            .iter()
            .try_for_each(|path| write_file(path, |output| output.write(junit.as_bytes())))
    }

    fn print(&self, report: &Report) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            report.write_json(&mut out)?;
        } else {
            out.write_all(report.table(self.verbose).as_bytes())?;
        }
        out.flush()
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        for (path, writer) in self.asked() {
            write_file(path, |output| writer(report, output))?;
        }
        if let (Some(path), left_out @ 1..) = (&self.csv, report.csv_left_out()) {
            exit::note(format_args!(
                "{} has the first mismatches of each check, and leaves out {}: \
                 a target's checks share a limit of {} rows (--csv-rows)",
                path.display(),
                group_digits(left_out),
                group_digits(report.csv_limit() as u64),
            ));
        }
        Ok(())
    }
}
