//! One reading of a file of results, from start to end.

use std::cmp::Ordering;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use allbits_float::{Batch, Inputs, Job, Patterns, group_digits};
use allbits_vectors::cases::{Expected, Settings};
use allbits_vectors::lines::{LineError, LineReader};

use super::{Problem, ResultFile, npy};
use crate::foreign::Setup;
use crate::foreign::asking::unpack;
use crate::foreign::text::{Parser, TextError};
use crate::foreign::trial::Piece;
use crate::foreign::words::read_records;

/// The cases in a piece of a table.
pub(super) const PIECE_CASES: usize = 1 << 16;
pub(super) const TABLE_ORDER: &str =
    "a table has the results alone, for each bit pattern from 0 up, with the NaNs";
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// How the files start that are not unpacked here, and what they are.
const ARCHIVES: [(&[u8], &str); 2] = [
    (b"\x1F\x8B", "compressed with gzip"),
    (b"PK\x03\x04", "a zip archive, as .npz, .pt and .xlsx are"),
];

pub(super) type Input = Box<dyn Read + Send>;

enum Content {
    Lines(LineReader<'static>, Box<Parser>),
    Words { input: Box<dyn BufRead>, flags: bool, is_big_endian: bool, buffer: Vec<u8> },
}

pub(super) struct Reader {
    content: Content,
    setup: Setup,
    /// What a table, which has no operands, has the results of.
    inputs: Inputs,
    cases_read: u64,
    is_table: bool,
    /// It may have fewer cases than it says.
    is_partial: bool,
}

impl Reader {
    pub fn open(
        file: &ResultFile,
        input: Input,
        setup: Setup,
        inputs: Inputs,
    ) -> Result<Self, Problem> {
        let name = file.path.to_lowercase();
        let mut input: Box<dyn BufRead> = Box::new(BufReader::new(input));
        let is_raw = |name: &str| name.ends_with(".bin") || name.ends_with(".raw");
        // Raw words may begin with any bytes, so there only the name counts.
        let may_sniff = !file.options.binary && !is_raw(&name);
        if name.ends_with(".zst") || (may_sniff && input.fill_buf()?.starts_with(ZSTD_MAGIC)) {
            input = Box::new(BufReader::new(zstd::Decoder::with_buffer(input)?));
        }
        let (name, flags) = (name.trim_end_matches(".zst"), file.options.flags);
        let is_raw = is_raw(name) || file.options.binary;
        let is_array =
            name.ends_with(".npy") || (!is_raw && input.fill_buf()?.starts_with(npy::MAGIC));
        if let Some(column) = file.reading.columns.first().filter(|_| is_array || is_raw) {
            return Err(
                format!("--column {column} is for lines, and this is a binary table").into()
            );
        }
        let content = if is_array {
            let array = npy::read_header(&mut input, setup.result_word())?;
            if flags {
                return Err("a NumPy array has no flags".into());
            } else if array.count != inputs.count() {
                let count = miscount(&group_digits(array.count), &inputs);
                return Err(format!("{count}: {TABLE_ORDER}").into());
            }
            Content::Words { input, flags, is_big_endian: array.is_big_endian, buffer: Vec::new() }
        } else if is_raw {
            Content::Words { input, flags, is_big_endian: false, buffer: Vec::new() }
        } else {
            let start = input.fill_buf()?;
            if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
                return Err(format!("it is {kind}: save the results as .npy, .bin or text").into());
            }
            let settings =
                Settings::new(setup.job, setup.container, Expected::Results, file.reading.clone());
            let parser = Parser::new(Settings { needs_flags: flags, ..settings });
            Content::Lines(LineReader::new(input)?.with_comments(), Box::new(parser))
        };
        Ok(Self {
            content,
            setup,
            inputs,
            cases_read: 0,
            is_table: false,
            is_partial: file.options.partial,
        })
    }

    /// Whether the cases so far came without their operands.
    pub fn is_table(&self) -> bool {
        self.is_table
    }

    /// Sentences about what was not read, or was rounded, in the lines so far.
    pub fn notes(&self) -> Vec<String> {
        match &self.content {
            Content::Lines(_, parser) => parser.reader.notes(),
            Content::Words { .. } => Vec::new(),
        }
    }

    /// Whether an operand was written as `nan`.
    pub fn has_nan_operand(&self) -> bool {
        matches!(&self.content, Content::Lines(_, parser) if parser.reader.has_nan_operand())
    }

    /// Holds lines that have ended to the number of cases that they state.
    fn refuse_misstated(&self) -> Result<(), Problem> {
        let Content::Lines(_, parser) = &self.content else { return Ok(()) };
        let stated = parser.reader.stated_cases().unwrap_or(self.cases_read);
        let advice = match self.cases_read.cmp(&stated) {
            Ordering::Less if !self.is_partial => "if that is meant, give --partial",
            Ordering::Greater => "correct that comment, or remove it",
            _ => return Ok(()),
        };
        let [held, stated] = [self.cases_read, stated].map(group_digits);
        Err(format!("it holds {held} cases, but says that it has {stated}; {advice}").into())
    }

    /// The job of the first case, if there are lines. Only they tell how many terms a `dot` has.
    pub fn job_of_lines(mut self) -> Option<Job> {
        let Content::Lines(lines, parser) = &mut self.content else { return None };
        while parser.reader.columns().is_none() && parser.reader.read(lines).unwrap_or(false) {}
        parser.reader.columns().map(|columns| columns.job)
    }

    /// Replaces `piece` with the next cases, which may be none. Returns false after the last.
    pub fn read(&mut self, piece: &mut Piece) -> Result<bool, Problem> {
        let more = match &mut self.content {
            Content::Lines(lines, parser) => match parser.read(lines, piece) {
                Err(TextError::Line(error @ LineError::NotText(_))) if self.cases_read == 0 => {
                    return Err(
                        format!("{error}; add --binary if it is a table of raw results").into()
                    );
                }
                more => more?,
            },
            Content::Words { input, flags, is_big_endian, buffer } => {
                let bytes = self.setup.result_word().bytes();
                let stride = bytes + usize::from(*flags);
                buffer.clear();
                input.take((stride * PIECE_CASES) as u64).read_to_end(buffer)?;
                if buffer.len() % stride != 0 {
                    return Err(format!("it ends inside a result of {stride} bytes").into());
                } else if *is_big_endian {
                    buffer.chunks_mut(bytes).for_each(<[u8]>::reverse);
                }
                piece.operands.clear();
                read_records(buffer, bytes, *flags, &mut piece.outcomes);
                !buffer.is_empty()
            }
        };
        if piece.operands.job() != self.setup.job {
            let (given, wanted) = (piece.operands.job().terms(), self.setup.job.terms());
            return Err(format!("its lines have {given} terms, where {wanted} are needed").into());
        }
        unpack(self.setup, &mut piece.outcomes.results);
        self.setup.container.unpack(&mut piece.operands);
        piece.first = self.cases_read;
        self.cases_read += piece.outcomes.results.len() as u64;
        self.is_table |= piece.operands.is_empty() && !piece.outcomes.results.is_empty();
        if !more {
            self.refuse_misstated()?;
        }
        match self.cases_read.cmp(&self.inputs.count()) {
            _ if !more && self.cases_read == 0 => Err("it holds no results".into()),
            Ordering::Greater if self.is_table => Err(miscount("more", &self.inputs)),
            Ordering::Less if self.is_table && !more => {
                let missing = self.inputs.case(self.cases_read).case_text(0).join(" ");
                let count = miscount(&group_digits(self.cases_read), &self.inputs);
                Err(format!("{count}: it ends before input {missing}").into())
            }
            _ => Ok(more),
        }
    }

    /// Replaces `results` with those of the next cases of the inputs. `piece` keeps what is read ahead.
    pub fn read_cases(
        &mut self,
        mut cases: Range<u64>,
        piece: &mut Piece,
        results: &mut Patterns,
    ) -> Result<(), Problem> {
        results.resize(0);
        while !cases.is_empty() {
            if cases.start == self.cases_read {
                let more = self.read(piece)?;
                if !self.is_in_order(piece) || (!more && self.cases_read < cases.end) {
                    return Err("side by side, its lines have to be the inputs, in order".into());
                }
            }
            let end = cases.end.min(self.cases_read);
            let part = (cases.start - piece.first) as usize..(end - piece.first) as usize;
            results.extend_from(&piece.outcomes.results, part);
            cases.start = end;
        }
        Ok(())
    }

    fn is_in_order(&self, piece: &Piece) -> bool {
        let mut expected = Batch::new(self.setup.job);
        if !self.is_table && self.cases_read <= self.inputs.count() {
            self.inputs.for_each_batch(piece.first..self.cases_read, |_, batch| {
                expected.extend_from(batch, 0..batch.len());
            });
        }
        expected.columns() == piece.operands.columns() && expected.texts() == piece.operands.texts()
    }
}

fn miscount(held: &str, inputs: &Inputs) -> Problem {
    let (job, cases) = (inputs.job(), group_digits(inputs.count()));
    format!("it holds {held} results, but the inputs of {job} are {cases}{}", inputs.version_hint())
        .into()
}
