//! Hands a batch's mismatches to the CSV's rows and the plots' bins.

use std::ops::Range;

use allbits_float::{Batch, Patterns, with_codes};

use super::Judge;
use crate::accuracy::{Place, next_distinct, whole_parts};
use crate::report::kept::{Bins, Column, Grid, Row};
use crate::tally::sieve::{RIGHT, count, mark_large_errors};

impl Judge<'_> {
    /// Does nothing unless rows or plots are asked for.
    pub(super) fn keep(&self, causes: &[u8], bins: &mut Bins) {
        let (keep, batch) = (&self.probe.keep, &*self.cases.batch());
        let wrong = || (0..causes.len()).filter(|&index| causes[index] != RIGHT);
        if let Some(rows) = &keep.rows {
            let numbered = |index| (self.number(index), self.row(batch, index));
            rows.offer(self.number(0), wrong().map(numbered));
        }
        match &keep.grid {
            None => {}
            Some(grid) if batch.counting().is_some() => {
                self.bin_run(grid, causes, 0..causes.len(), bins);
            }
            Some(grid) => wrong().for_each(|index| {
                self.bin_error(grid, index, bins.count(grid, grid.spot(batch, index), 1));
            }),
        }
    }

    fn row(&self, batch: &Batch, index: usize) -> Row {
        let (got, want) = (self.results.get(index), self.want.get(index));
        let decimal = batch.texts().get(index).map(|text| text.as_str().into());
        Row {
            operands: if decimal.is_some() { [].into() } else { batch.case(index).into() },
            decimal,
            got,
            want: want.bits,
            flags: self.flags.map(|flags| [flags[index], want.flags.0]),
            ulps: self.wrong_place(index).map(|at| self.ruler.ulps(&self.closer(index, at), got)),
        }
    }

    /// The exact value of a mismatch whose error has a size.
    fn wrong_place(&self, index: usize) -> Option<Place> {
        let want = self.want.get(index);
        let only_flags = want.open || self.results.get(index) == want.bits;
        self.place(index).filter(|place| !place.out_of_range && !only_flags)
    }

    /// Halves a run of neighbouring inputs until it lies in one bin, and then takes it whole.
    fn bin_run(&self, grid: &Grid, causes: &[u8], run: Range<usize>, bins: &mut Bins) {
        let mismatches = run.len() as u64 - count(&causes[run.clone()], RIGHT);
        if mismatches == 0 {
            return;
        }
        let is_wrong = |index: &usize| causes[*index] != RIGHT;
        let ends = [run.clone().find(is_wrong), run.clone().rfind(is_wrong)];
        let [first, last] = ends.map(|end| end.expect("one is wrong"));
        let [spot, last_spot] = [first, last].map(|end| grid.spot(&self.cases.batch(), end));
        if !bins.joins(grid, spot, last_spot) {
            let middle = first.midpoint(last) + 1;
            self.bin_run(grid, causes, first..middle, bins);
            return self.bin_run(grid, causes, middle..last + 1, bins);
        }
        let (run, column) = (first..last + 1, bins.count(grid, spot, mismatches as u32));
        let mut marks = vec![true; run.len()];
        let to = self.screened_layout();
        if let (Some(to), Patterns::Narrow(results)) = (to, self.results) {
            let results = &results[run.clone()];
            let most = next_distinct(whole_parts(column.ulps));
            let limits = self.ruler.in_usual_ulps((f64::INFINITY, most));
            with_codes!(&self.valued.values, codes => mark_large_errors(to, &codes[run.clone()], results, limits, &mut marks));
        }
        if marks.iter().fold(false, |any, mark| any | mark) {
            let large = run.zip(marks).filter(|&(index, mark)| mark && causes[index] != RIGHT);
            large.for_each(|(index, _)| self.bin_error(grid, index, column));
        }
    }

    fn bin_error(&self, grid: &Grid, index: usize, column: &mut Column) {
        let Some(place) = self.wrong_place(index) else { return };
        let most = |place: Place| self.ruler.ulps(&place, self.results.get(index)).1;
        if most(place) > column.ulps {
            column.raise(most(if grid.is_close { self.closer(index, place) } else { place }));
        }
    }
}
