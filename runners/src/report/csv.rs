//! The mismatches as a table, in which a spreadsheet finds no formula and changes no pattern.

use allbits_float::{Flags, Format};
use allbits_vectors::export::Container;
use csv::{QuoteStyle, WriterBuilder};

use super::kept::Row;
use super::words::{printable, value};
use super::{Check, Report};

const HEADER: &str = "name,configuration,format,op,to,round,verdict,mismatch,of,\
    a,b,c,got,want,got_flags,want_flags,a_value,b_value,c_value,got_value,want_value,\
    ulp,ulp_at_least";

const PIECE_ROWS: usize = 256;

impl Report {
    /// The first mismatches of each check, as many as [`crate::Request::csv_rows`] asked for.
    pub fn csv(&self) -> String {
        self.csv_pieces().collect()
    }

    /// The same in pieces, so that a large file need not be in memory.
    pub fn csv_pieces(&self) -> impl Iterator<Item = String> {
        let rows = self.checks.iter().flat_map(move |check| {
            let Check { format, op, to, round, verdict, .. } = check;
            let names = [text(&check.name), text(&check.configuration)];
            let job = [format.to_string(), op.to_string(), to.to_string(), round.to_string()];
            let record = move |(row, number): (&Row, usize)| {
                let place = [verdict.to_string(), number.to_string(), check.mismatches.to_string()];
                [&names[..], &job, &place, &case(check, row, self.container)].concat()
            };
            let pieces = check.kept.rows.chunks(PIECE_ROWS).zip((1..).step_by(PIECE_ROWS));
            pieces.map(move |(rows, first)| lines(rows.iter().zip(first..).map(&record)))
        });
        [lines([HEADER.split(',').map(str::to_owned).collect()])].into_iter().chain(rows)
    }

    /// The limit on its rows that was asked for.
    pub fn csv_limit(&self) -> usize {
        self.csv_rows
    }

    /// How many mismatches [`Report::csv`] has no row for.
    pub fn csv_left_out(&self) -> u64 {
        let left_out =
            |check: &Check| check.mismatches.saturating_sub(check.kept.rows.len() as u64);
        self.checks.iter().map(left_out).sum()
    }
}

fn lines(records: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer =
        WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    for record in records {
        writer.write_record(record).expect("a row has a cell for each column");
    }
    let bytes = writer.into_inner().expect("memory can be written");
    String::from_utf8(bytes).expect("each cell is text")
}

/// The cells from `a` on.
fn case(check: &Check, row: &Row, container: Container) -> Vec<String> {
    // Without `0x`, a spreadsheet reads 1E05 and 0001 as numbers.
    let hex = |format, bits| format!("0x{}", container.hex(format, bits));
    // It would take `-inf` for a formula.
    let finite = |format: Format, bits| match value(format, bits) {
        Some(value) if value.is_finite() => format!("{value:?}"),
        _ => String::new(),
    };
    let (mut patterns, mut values) = (<[String; 5]>::default(), <[String; 5]>::default());
    let terms = row.operands.len() / 2;
    let columns = match &*row.operands {
        // Each vector of a `dot` is one cell.
        all @ [_, _, _, _, ..] => all.chunks(terms).collect::<Vec<_>>(),
        few => few.chunks(1).collect(),
    };
    let addend = check.as_job().operand_formats().last().unwrap_or(check.format);
    for (column, (bits, format)) in
        columns.into_iter().zip([check.format, check.format, addend]).enumerate()
    {
        patterns[column] = bits.iter().map(|&bits| hex(format, bits)).collect::<Vec<_>>().join(" ");
        if let &[bits] = bits {
            values[column] = finite(format, bits);
        }
    }
    if let Some(decimal) = &row.decimal {
        patterns[0] = text(decimal);
    }
    for (column, bits) in [(3, row.got), (4, row.want)] {
        (patterns[column], values[column]) = (hex(check.to, bits), finite(check.to, bits));
    }
    let flags = row.flags.map(|both| both.map(|flags| format!("0x{}", Flags(flags))));
    let ulps = row.ulps.map(|(least, most)| [most, least].map(|ulps| format!("{ulps:?}")));
    [&patterns[..], &flags.unwrap_or_default(), &values, &ulps.unwrap_or_default()].concat()
}

/// An apostrophe goes before whatever could be read as a formula or a number.
fn text(text: &str) -> String {
    let shown = printable(text);
    if shown.starts_with(|first: char| !first.is_alphabetic()) {
        format!("'{shown}")
    } else {
        shown
    }
}
