//! Reads a file of results: lines, raw words or a NumPy array, perhaps compressed by zstd.

use std::io::{BufRead, BufReader, Read};

use allbits_float::Job;

use crate::cases::{CaseError, CaseReader, ParsedCases, Settings};
use crate::lines::{LineError, LineReader};
use crate::npy;
use crate::raw::RecordLayout;

/// The most cases that one read takes from a binary table.
pub const CASES_PER_READ: usize = 1 << 16;
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// The first bytes and a description of each kind of archive that is recognised but not unpacked.
const ARCHIVES: [(&[u8], &str); 2] = [
    (b"\x1F\x8B", "compressed with gzip"),
    (b"PK\x03\x04", "a zip archive, as .npz, .pt and .xlsx are"),
];

/// Why a file of results cannot be read. The message does not name the file.
pub type ReadError = Box<dyn std::error::Error + Send + Sync>;

/// Reads a file of results once, from start to end.
pub struct ResultReader {
    content: Content,
    settings: Settings,
    array_length: Option<u64>,
    cases_read: u64,
    is_table: bool,
}

enum Content {
    Lines(LineReader<'static>, Box<CaseReader>),
    Binary { input: Box<dyn BufRead>, is_big_endian: bool, buffer: Vec<u8> },
}

impl ResultReader {
    /// Detects the form of a file from its `name` and its first bytes, and reads any NumPy header.
    /// With `is_raw`, the file is taken as raw words unless its name ends in `.npy`.
    pub fn open(
        input: impl Read + 'static,
        name: &str,
        is_raw: bool,
        settings: Settings,
    ) -> Result<Self, ReadError> {
        let name = name.to_lowercase();
        let unpacked_name = name.trim_end_matches(".zst");
        let is_raw = is_raw || unpacked_name.ends_with(".bin") || unpacked_name.ends_with(".raw");
        let mut input: Box<dyn BufRead> = Box::new(BufReader::new(input));
        // Raw words may begin with any bytes, so only the name says how such a file is packed.
        if name.ends_with(".zst") || (!is_raw && input.fill_buf()?.starts_with(ZSTD_MAGIC)) {
            input = Box::new(BufReader::new(zstd::Decoder::with_buffer(input)?));
        }
        let is_array = unpacked_name.ends_with(".npy")
            || (!is_raw && input.fill_buf()?.starts_with(npy::MAGIC));

        let mut array = None;
        let content = if is_array || is_raw {
            if let Some(column) = settings.reading.columns.first() {
                let message = format!("--column {column} is for lines, and this is a binary table");
                return Err(message.into());
            }
            if is_array {
                let word = settings.container.word(settings.job.to());
                array = Some(npy::read_header(&mut input, word)?);
                if settings.needs_flags {
                    return Err("a NumPy array has no flags".into());
                }
            }
            let is_big_endian = array.is_some_and(|array| array.is_big_endian);
            Content::Binary { input, is_big_endian, buffer: Vec::new() }
        } else {
            let start = input.fill_buf()?;
            if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
                return Err(format!("it is {kind}: save the results as .npy, .bin or text").into());
            }
            let lines = LineReader::new(input)?.with_comments();
            Content::Lines(lines, Box::new(CaseReader::new(settings.clone())))
        };
        let array_length = array.map(|array| array.length);
        Ok(Self { content, settings, array_length, cases_read: 0, is_table: false })
    }

    /// The number of results that the header states, if the file is a NumPy array.
    pub fn array_length(&self) -> Option<u64> {
        self.array_length
    }

    /// How many cases have been read so far.
    pub fn cases_read(&self) -> u64 {
        self.cases_read
    }

    /// Whether the results so far came without their operands.
    pub fn is_table(&self) -> bool {
        self.is_table
    }

    /// The reader of the file's lines, or `None` if the file is binary.
    pub fn case_reader(&self) -> Option<&CaseReader> {
        match &self.content {
            Content::Lines(_, reader) => Some(reader),
            Content::Binary { .. } => None,
        }
    }

    /// Reads up to the first line that is a case, and returns its job. Only the lines tell how many
    /// terms a `dot` has.
    pub fn into_job_of_lines(self) -> Option<Job> {
        let Content::Lines(mut lines, mut reader) = self.content else { return None };
        while reader.columns().is_none() && reader.read(&mut lines).unwrap_or(false) {}
        reader.columns().map(|columns| columns.job)
    }

    /// Replaces `cases` with the bit patterns of the next cases, which may be none. Returns false
    /// at the end of the file. `cases` must be of the job that the file was opened for.
    pub fn read(&mut self, cases: &mut ParsedCases) -> Result<bool, ReadError> {
        let Settings { job, container, needs_flags, .. } = self.settings;
        let has_more = match &mut self.content {
            Content::Lines(lines, reader) => {
                let has_more = reader.read(lines).map_err(|error| match error {
                    CaseError::Line(LineError::NotText(_)) if self.cases_read == 0 => {
                        format!("{error}; add --binary if it is a table of raw results").into()
                    }
                    _ => ReadError::from(error),
                })?;
                if reader.cases.operands.job() != job {
                    let given = reader.cases.operands.job().terms();
                    let needed = job.terms();
                    let message =
                        format!("its lines have {given} terms, where {needed} are needed");
                    return Err(message.into());
                }
                cases.clear();
                std::mem::swap(cases, &mut reader.cases);
                has_more
            }
            Content::Binary { input, is_big_endian, buffer } => {
                let result_bytes = container.word(job.to()).bytes();
                let layout = RecordLayout { result_bytes, has_flags: needs_flags };
                buffer.clear();
                input.take((layout.bytes() * CASES_PER_READ) as u64).read_to_end(buffer)?;
                if buffer.len() % layout.bytes() != 0 {
                    let message = format!("it ends inside a result of {} bytes", layout.bytes());
                    return Err(message.into());
                } else if *is_big_endian {
                    buffer.chunks_mut(result_bytes).for_each(<[u8]>::reverse);
                }
                cases.operands.clear();
                layout.read(buffer, &mut cases.results, &mut cases.flags);
                !buffer.is_empty()
            }
        };
        cases.unpack(container);
        self.cases_read += cases.results.len() as u64;
        self.is_table |= cases.operands.is_empty() && !cases.results.is_empty();
        Ok(has_more)
    }
}
