//! Operands as a user writes them, in arguments or in the columns of a file.

use allbits_float::{Batch, Error, Format, Job, Op, Span};

use crate::export::{ANSWER_NAMES, Container, operand_names};
use crate::lines::filled;

/// Why some fields are not a case.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum CaseError {
    #[error(transparent)]
    Operand(#[from] Error),
    #[error("{given} field(s), where the header has {columns}")]
    FieldCount { given: usize, columns: usize },
    #[error("{0}; {1}")]
    WithRemedy(Box<Self>, String),
}

type Result<T> = std::result::Result<T, CaseError>;

/// Collects the cases that lines of fields spell.
pub struct Cases {
    /// The cases so far.
    pub batch: Batch,
    named_columns: Option<usize>,
    operands: Vec<Column>,
    patterns: Vec<u64>,
}

/// Where an operand is in a line, and how its container holds it.
struct Column {
    place: usize,
    format: Format,
    word: Format,
    shift: u32,
}

/// The columns that a file's first line names.
struct Header {
    columns: usize,
    /// Where each operand is.
    operands: Vec<usize>,
}

impl Cases {
    /// Starts with a file's first line, which is a header or a case. It fixes the terms of a `dot`.
    pub fn starting_with(job: Job, container: Container, fields: &[&str]) -> Result<Self> {
        let fields = filled(fields);
        let as_case = Self::of_one(job, container, fields);
        // The operands' names are hexadecimal too, but only a 4-bit pattern has just one digit.
        if as_case.is_ok() && job.format().hex_digits() <= 1 {
            return as_case;
        }
        let is_answer =
            |field: &str| ANSWER_NAMES.iter().any(|name| name.eq_ignore_ascii_case(field));
        let operands = fields.iter().filter(|field| !is_answer(field)).count();
        let job = job.with_arity(operands).unwrap_or(job);
        match (Header::read(job, fields), as_case) {
            (Some(header), _) => Ok(Self::new(job, container, Some(header))),
            (None, Err(error)) if fields.iter().any(|field| is_word(field)) => {
                let remedy = format!(
                    "a title has to start with #, and a header has to name {}",
                    operand_names(job).join(", ")
                );
                Err(CaseError::WithRemedy(error.into(), remedy))
            }
            (None, as_case) => as_case,
        }
    }

    /// The one case in a command's arguments.
    pub fn of_arguments(job: Job, container: Container, arguments: &[String]) -> Result<Self> {
        // A case that a shell variable holds arrives as one argument.
        let fields: Vec<_> = arguments.iter().flat_map(|text| text.split_whitespace()).collect();
        Self::of_one(job, container, &fields)
    }

    fn of_one(job: Job, container: Container, fields: &[&str]) -> Result<Self> {
        let mut cases = Self::new(job.with_arity(fields.len())?, container, None);
        cases.push(fields)?;
        Ok(cases)
    }

    fn new(job: Job, container: Container, header: Option<Header>) -> Self {
        let places =
            header.as_ref().map_or_else(|| (0..job.arity()).collect(), |it| it.operands.clone());
        let column = |(place, format)| Column {
            place,
            format,
            word: container.word(format),
            shift: container.shift(format),
        };
        Self {
            batch: Batch::new(job),
            named_columns: header.map(|header| header.columns),
            operands: places.into_iter().zip(job.operand_formats()).map(column).collect(),
            patterns: Vec::new(),
        }
    }

    /// Adds the case in a later line.
    pub fn push(&mut self, fields: &[&str]) -> Result<()> {
        let (job, given) = (self.batch.job(), filled(fields).len());
        match self.named_columns {
            Some(columns) if (given..=fields.len()).contains(&columns) => {}
            Some(columns) => return Err(CaseError::FieldCount { given, columns }),
            None if given == self.operands.len() => {}
            None => job.check_arity(given)?,
        }
        if job.format() == Format::Decimal {
            return Ok(self.batch.push_text(&[fields[self.operands[0].place]])?);
        }
        self.patterns.clear();
        for &Column { place, format, word, shift } in &self.operands {
            let bits = word.parse_hex(fields[place]).map_err(|error| with_remedy(error, format))?;
            self.patterns.push(bits >> shift);
        }
        self.batch.push(&self.patterns);
        Ok(())
    }
}

fn is_value(field: &str) -> bool {
    field.bytes().all(|byte| byte.is_ascii_hexdigit()) || field.parse::<f64>().is_ok()
}

fn is_word(field: &str) -> bool {
    field.starts_with(char::is_alphabetic) && !is_value(field)
}

impl Header {
    /// A header names the operands as CSV output does, in any order and among any other columns, or
    /// has for each operand a word that could be neither a pattern nor a number.
    fn read(job: Job, fields: &[&str]) -> Option<Self> {
        let place =
            |name: &String| fields.iter().position(|field| field.eq_ignore_ascii_case(name));
        let named: Option<Vec<_>> = operand_names(job).iter().map(place).collect();
        let is_name = |field: &str| field.len() <= 1 || job.op() == Op::Dot || !is_value(field);
        let operands =
            named.filter(|_| fields.iter().all(|field| is_name(field))).or_else(|| {
                (fields.len() == job.arity() && fields.iter().all(|field| is_word(field)))
                    .then(|| (0..job.arity()).collect())
            })?;
        Some(Self { columns: fields.len(), operands })
    }
}

/// Reads `HEX` or `LO-HI`.
pub fn parse_span(container: Container, format: Format, text: &str) -> Result<Span> {
    container.parse_span(format, text).map_err(|error| with_remedy(error, format))
}

#[cold]
fn with_remedy(error: Error, format: Format) -> CaseError {
    let remedy = match &error {
        Error::NotHex(text) if text.parse::<f64>().is_ok() => format!(
            "`allbits eval --format decimal --op convert --to {format} {text}` gives the \
             pattern of that number"
        ),
        Error::NotHex(text) if text.contains("..") => {
            "a range is two patterns, as in 3C00-4000 for 1 to 2 in fp16".to_owned()
        }
        Error::TooWide { text, .. } if Container::Fp32.parse_hex(format, text).is_ok() => {
            "add --container fp32 if it is left-aligned in 32 bits".to_owned()
        }
        _ => return error.into(),
    };
    CaseError::WithRemedy(Box::new(error.into()), remedy)
}
