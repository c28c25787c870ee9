//! The first mismatches of a check, in input order.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use allbits_float::Flags;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};

/// One mismatch, as a row of the CSV file shows it. A shard stores up to 300,000 of them, so their
/// keys are one letter long.
#[serde_as]
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    #[serde(rename = "o")]
    pub operands: Box<[u64]>,
    /// The operand of a conversion from decimal.
    #[serde(rename = "t")]
    pub text: Option<Box<str>>,
    /// The target's result and the right one.
    #[serde(rename = "r")]
    pub results: [u64; 2],
    /// The target's flags and the right ones, if they were compared.
    #[serde(rename = "f")]
    pub flags: Option<[Flags; 2]>,
    /// A lower and an upper bound on the error in ulps, if the error can be measured.
    #[serde_as(as = "Option<(DisplayFromStr, DisplayFromStr)>")]
    #[serde(rename = "u")]
    pub ulps: Option<(f64, f64)>,
}

/// Rows by the number of their case.
pub(crate) type Rows = BTreeMap<u64, Row>;

/// Keeps the rows with the lowest case numbers. Threads share one, so that memory does not grow
/// with their number.
#[derive(Serialize, Deserialize)]
pub(crate) struct FirstRows {
    limit: usize,
    rows: Mutex<Rows>,
}

impl FirstRows {
    pub fn new(limit: usize) -> Self {
        Self { limit, rows: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a row for the case `number` would be kept.
    pub fn wants(&self, number: u64) -> bool {
        self.limit > 0 && {
            let rows = self.lock();
            rows.len() < self.limit || rows.last_key_value().is_some_and(|(&last, _)| number < last)
        }
    }

    /// Adds rows, which must come in rising order, and drops any beyond the limit.
    pub fn extend(&self, more: impl IntoIterator<Item = (u64, Row)>) {
        // Making a row may call MPFR, so that is done before other threads are locked out.
        let more: Vec<_> = more.into_iter().take(self.limit).collect();
        let mut rows = self.lock();
        rows.extend(more);
        while rows.len() > self.limit {
            rows.pop_last();
        }
    }

    pub fn into_rows(self) -> Rows {
        std::mem::take(&mut self.lock())
    }
}
