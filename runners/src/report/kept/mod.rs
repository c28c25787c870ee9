//! What a tally keeps for the CSV and the plots, if they are asked for.

mod axis;
mod bins;
mod histogram;
mod rows;

use allbits_float::{Job, Op, Span};
use serde::{Deserialize, Serialize};

use crate::Request;
pub(crate) use axis::Axis;
pub(crate) use bins::{Bins, Column, Grid};
pub(crate) use rows::{FirstRows, Row, Rows};

/// The usual limit on the rows of a CSV file: enough for every case of a 16-bit function.
pub const CSV_ROWS: usize = 100_000;

/// What is to be kept of one probe's mismatches. [`Request::select`] sets it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Keep {
    pub(crate) rows: Option<FirstRows>,
    pub(crate) grid: Option<Grid>,
}

impl Keep {
    pub(crate) fn new(request: &Request, job: Job) -> Self {
        let grid = || {
            let narrowed = request.selection(job.format()).ok()?.spans;
            let spans = narrowed.map(|span| span.unwrap_or(Span::whole(job.format())));
            Grid::new(job.format(), spans.get(..job.arity()).filter(|_| job.op() != Op::Dot)?)
        };
        Self {
            rows: (request.csv_rows > 0).then(|| FirstRows::new(request.csv_rows)),
            grid: request.plots.then(grid).flatten(),
        }
    }

    /// Gives it rows of its own, and its share of a limit that is for `checks` together.
    pub(crate) fn share_among(&mut self, checks: usize) {
        self.rows = self.rows.as_ref().map(|rows| FirstRows::new((rows.limit() / checks).max(1)));
    }

    /// The rows so far.
    pub(crate) fn rows(&self) -> Rows {
        self.rows.as_ref().map(FirstRows::copy).unwrap_or_default()
    }

    /// Takes in rows that were kept by another process.
    pub(crate) fn restore(&self, rows: Rows) {
        if let (Some(own), Some((&first, _))) = (&self.rows, rows.first_key_value()) {
            own.offer(first, rows.into_iter());
        }
    }

    /// What has been kept, once every case is counted.
    pub(crate) fn finish(&self, bins: Bins) -> Kept {
        Kept {
            rows: self.rows.as_ref().map_or_else(Vec::new, FirstRows::take),
            plots: self.grid.filter(|_| !bins.curve.is_empty()).map(|grid| (grid, bins)),
        }
    }
}

/// What a check has for [`crate::Report::csv`] and [`crate::Report::html`] beyond its JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept {
    pub(crate) rows: Vec<Row>,
    pub(crate) plots: Option<(Grid, Bins)>,
}
