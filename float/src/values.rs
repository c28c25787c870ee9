//! A column of the codes of unrounded values.

use std::ops::Range;

use crate::{Job, Lane, Width};

/// The codes of consecutive cases, in lanes of the job's [`Width`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "one variant for each width")]
pub enum Values {
    W32(Vec<i32>),
    W64(Vec<i64>),
    W128(Vec<i128>),
}

/// Evaluates `$body` with `$codes` bound to the vector inside some [`Values`], whatever its lane.
#[macro_export]
macro_rules! with_codes {
    ($values:expr, $codes:ident => $body:expr) => {
        match $values {
            $crate::Values::W32($codes) => $body,
            $crate::Values::W64($codes) => $body,
            $crate::Values::W128($codes) => $body,
        }
    };
}

impl Values {
    /// An empty buffer for a job's values.
    pub fn new(job: Job) -> Self {
        match job.width() {
            Width::W32 => Self::W32(Vec::new()),
            Width::W64 => Self::W64(Vec::new()),
            Width::W128 => Self::W128(Vec::new()),
        }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        with_codes!(self, codes => codes.len())
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Grows or shrinks to `len` cases.
    pub fn resize(&mut self, len: usize) {
        with_codes!(self, codes => codes.resize(len, 0));
    }

    /// The code of one case.
    #[inline]
    pub fn get(&self, index: usize) -> i128 {
        with_codes!(self, codes => i128::wrap(codes[index]))
    }

    /// Replaces the code of one case.
    #[inline]
    pub fn set(&mut self, index: usize, code: i128) {
        with_codes!(self, codes => codes[index] = Lane::wrap(code));
    }

    /// Appends part of another buffer of the same job.
    pub fn extend_from(&mut self, other: &Self, part: Range<usize>) {
        match (self, other) {
            (Self::W32(codes), Self::W32(more)) => codes.extend_from_slice(&more[part]),
            (Self::W64(codes), Self::W64(more)) => codes.extend_from_slice(&more[part]),
            (Self::W128(codes), Self::W128(more)) => codes.extend_from_slice(&more[part]),
            _ => panic!("the values belong to different jobs"),
        }
    }
}
