//! The operands of a few thousand cases, a column for each operand.

use std::ops::Range;

use crate::patterns::Pattern;
use crate::simd::vectorised;
use crate::{Error, Format, Job, Layout, Patterns, Specials, with_patterns};

/// Operands for some cases of one job.
#[derive(Clone, Debug)]
pub struct Batch {
    job: Job,
    pub(crate) columns: Vec<Patterns>,
    pub(crate) texts: Vec<String>,
    pub(crate) counting: Option<usize>,
}

impl Batch {
    /// The most cases that [`crate::Inputs`] puts in a batch, so that a whole step stays in cache.
    pub const LIMIT: usize = 2048;

    /// An empty batch.
    pub fn new(job: Job) -> Self {
        Self {
            job,
            columns: job.operand_formats().map(Patterns::new).collect(),
            texts: Vec::new(),
            counting: None,
        }
    }

    /// The job that the operands are for.
    pub fn job(&self) -> Job {
        self.job
    }

    /// How many cases it holds.
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The patterns of each operand. For decimal text they are zeros: see [`Batch::texts`].
    pub fn columns(&self) -> &[Patterns] {
        &self.columns
    }

    /// [`Batch::columns`], to write to. They have to end up equally long.
    pub fn columns_mut(&mut self) -> &mut [Patterns] {
        self.counting = None;
        &mut self.columns
    }

    /// The operands of a conversion from decimal.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// The operand that counts up by one while the others stay fixed, if that is known.
    pub fn counting(&self) -> Option<usize> {
        self.counting
    }

    /// The operands of one case.
    pub fn case(&self, index: usize) -> Vec<u64> {
        self.columns.iter().map(|column| column.get(index)).collect()
    }

    /// The operands of one case as they are printed.
    pub fn case_text(&self, index: usize) -> Vec<String> {
        match self.job.format() {
            Format::Decimal => vec![self.texts[index].clone()],
            _ => self
                .job
                .operand_formats()
                .zip(self.case(index))
                .map(|(format, bits)| format.hex(bits))
                .collect(),
        }
    }

    /// A batch of one of its cases.
    pub fn single(&self, index: usize) -> Self {
        let mut case = Self::new(self.job);
        case.push_from(self, index);
        case
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.resize(0);
    }

    pub(crate) fn resize(&mut self, len: usize) {
        self.columns.iter_mut().for_each(|column| column.resize(len));
        self.texts.clear();
        self.counting = None;
    }

    /// Makes this a row of `len` cases from `first` on, in which one operand counts up.
    pub(crate) fn set_row(
        &mut self,
        len: usize,
        moving: usize,
        first: impl Iterator<Item = (usize, u64)>,
    ) {
        // A row takes many batches, and its fixed operands need writing only once.
        let continues = self.counting == Some(moving) && self.len() >= len;
        self.resize(len);
        self.counting = Some(moving);
        for (position, bits) in first {
            let column = &mut self.columns[position];
            if position == moving || !continues || column.get(0) != bits {
                column.count(0..len, bits, (position == moving).into());
            }
        }
    }

    /// Adds a case.
    ///
    /// # Panics
    /// If the operands do not suit the job. [`Batch::push_text`] checks what a user typed.
    pub fn push(&mut self, operands: &[u64]) {
        assert_eq!(operands.len(), self.columns.len(), "operands for {}", self.job);
        for ((column, format), &operand) in
            self.columns.iter_mut().zip(self.job.operand_formats()).zip(operands)
        {
            assert!(operand <= format.mask(), "{operand:X} is too wide for {format}");
            column.push(operand);
        }
        self.counting = None;
    }

    /// Adds a case of another batch of the same job.
    #[inline]
    pub fn push_from(&mut self, other: &Self, index: usize) {
        assert_eq!(other.columns.len(), self.columns.len(), "operands for {}", self.job);
        for (column, from) in self.columns_mut().iter_mut().zip(&other.columns) {
            column.push(from.get(index));
        }
        self.texts.extend(other.texts.get(index).cloned());
    }

    /// Adds some cases of another batch of the same job.
    pub fn extend_from(&mut self, other: &Self, part: Range<usize>) {
        for (column, more) in self.columns_mut().iter_mut().zip(&other.columns) {
            column.extend_from(more, part.clone());
        }
        self.texts.extend_from_slice(other.texts.get(part).unwrap_or_default());
    }

    /// Adds a case that is written in hexadecimal patterns, or in decimal for that format.
    pub fn push_text(&mut self, operands: &[impl AsRef<str>]) -> Result<(), Error> {
        self.job.check_arity(operands.len())?;
        if self.job.format() == Format::Decimal {
            let text = operands[0].as_ref();
            // The standard parser only judges the spelling here.
            text.parse::<f64>().map_err(|_| Error::NotDecimal(text.to_owned()))?;
            self.push(&[0]);
            self.texts.push(text.to_owned());
        } else {
            let patterns = self
                .job
                .operand_formats()
                .zip(operands)
                .map(|(format, text)| format.parse_hex(text.as_ref()));
            self.push(&patterns.collect::<Result<Vec<_>, _>>()?);
        }
        Ok(())
    }

    /// If any operand is subnormal, fills `flushed` with this batch as DAZ sees it and returns true.
    pub fn flush_into(&self, flushed: &mut Self) -> bool {
        let layouts = || self.job.operand_formats().map(Format::layout);
        let affected = |(column, layout): (&Patterns, Option<Layout>)| {
            layout.is_some_and(|layout| with_patterns!(column, bits => any_subnormal(layout, bits)))
        };
        if !self.columns.iter().zip(layouts()).any(affected) {
            return false;
        }
        flushed.resize(self.len());
        flushed.counting = self.counting;
        for (position, layout) in layouts().enumerate() {
            match (&self.columns[position], &mut flushed.columns[position], layout) {
                (Patterns::Narrow(from), Patterns::Narrow(to), Some(layout)) => {
                    flush(layout, from, to)
                }
                (Patterns::Wide(from), Patterns::Wide(to), Some(layout)) => flush(layout, from, to),
                _ => panic!("the batches belong to different jobs"),
            }
            if self.counting == Some(position)
                && self.columns[position] != flushed.columns[position]
            {
                flushed.counting = None;
            }
        }
        true
    }
}

fn any_subnormal<P: Pattern>(layout: Layout, bits: &[P]) -> bool {
    let (mask, limit) = (layout.magnitude_mask(), P::wrap(layout.min_normal().saturating_sub(1)));
    // Zero wraps to the top, so one comparison does.
    let below =
        move |pattern: P| P::wrap((Into::<u64>::into(pattern) & mask).wrapping_sub(1)) < limit;
    vectorised(
        #[inline(always)]
        || bits.iter().fold(false, |any, &pattern| any | below(pattern)),
    )
}

fn flush<P: Pattern>(layout: Layout, from: &[P], to: &mut [P]) {
    let (mask, limit) = (layout.magnitude_mask(), P::wrap(layout.min_normal() - 1));
    let kept_sign = if layout.specials == Specials::UnsignedZero { 0 } else { layout.sign_bit() };
    vectorised(
        #[inline(always)]
        move || {
            for (slot, &pattern) in to.iter_mut().zip(from) {
                let bits: u64 = pattern.into();
                *slot = if P::wrap((bits & mask).wrapping_sub(1)) < limit {
                    P::wrap(bits & kept_sign)
                } else {
                    pattern
                };
            }
        },
    );
}
