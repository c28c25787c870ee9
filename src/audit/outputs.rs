//! Prints a report, and writes it to files.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use allbits_float::group_digits;
use allbits_runners::{Report, junit_error};
use anyhow::{Context, Result, ensure};

use crate::io::files::Files;
use crate::io::output::{Output, write_file};
use crate::terminal::note;

/// Where a report goes. The default prints nothing and writes no file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReportOutputs {
    /// What to print on stdout.
    pub stdout: Option<StdoutFormat>,
    /// A file for one HTML page with the verdicts, plots of the errors, and causes.
    pub html: Option<PathBuf>,
    /// A file for JUnit XML, with a test case for each check.
    pub junit: Option<PathBuf>,
    /// A file for the mismatches as CSV, in input order.
    pub csv: Option<PathBuf>,
}

/// The form in which a report is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StdoutFormat {
    /// A table with a row for each group of probes.
    Table,
    /// A table with a row for each probe, followed by every finding.
    VerboseTable,
    /// Every check, as JSON.
    Json,
}

type Writer = fn(&Report, &Output) -> Result<()>;

impl ReportOutputs {
    /// Prints the report and writes its files.
    pub fn deliver(&self, report: &Report) -> Result<()> {
        match self.stdout.map_or(Ok(()), |format| print(report, format)) {
            // The verdict stands whether or not anyone reads the report.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            printed => printed.context("cannot write the report")?,
        }
        for (path, writer) in self.files() {
            write_file(path, |output| writer(report, output))?;
        }
        if let (Some(path), left_out @ 1..) = (&self.csv, report.csv_left_out()) {
            note(format_args!(
                "{} has the first mismatches of each check, and leaves out {}: \
                 a target's checks share a limit of {} rows (--csv-rows)",
                path.display(),
                group_digits(left_out),
                group_digits(report.csv_limit() as u64),
            ));
        }
        Ok(())
    }

    /// Writes an error to the JUnit file, where a CI server would otherwise find an earlier pass.
    pub(crate) fn write_error(&self, error: &anyhow::Error) -> Result<()> {
        let junit = junit_error(&format!("{error:#}"));
        self.junit
            .iter()
            .try_for_each(|path| write_file(path, |output| output.write(junit.as_bytes())))
    }

    /// Adds the report's files to `files`. A path that cannot be written is refused now, rather
    /// than after a long audit.
    pub(crate) fn add_to(&self, files: &mut Files) -> Result<()> {
        for (path, _) in self.files() {
            ensure!(path != Path::new("-"), "stdout has the summary: name a file for this report");
            Output::check(path)?;
            files.write([path], "named for two reports");
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = (&Path, Writer)> {
        let all: [(_, Writer); 3] = [
            (&self.html, |report, output| output.write(report.html().as_bytes())),
            (&self.junit, |report, output| output.write(report.junit().as_bytes())),
            (&self.csv, |report, output| {
                report.csv_pieces().try_for_each(|piece| output.write(piece.as_bytes()))
            }),
        ];
        all.into_iter().filter_map(|(path, writer)| Some((path.as_deref()?, writer)))
    }
}

fn print(report: &Report, format: StdoutFormat) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        StdoutFormat::Json => report.write_json(&mut out)?,
        _ => out.write_all(report.table(format == StdoutFormat::VerboseTable).as_bytes())?,
    }
    out.flush()
}
