//! The first mismatches of a check, in input order.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

/// One mismatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    /// Patterns, or nothing if the operand is `decimal`.
    pub operands: Box<[u64]>,
    pub decimal: Option<Box<str>>,
    pub got: u64,
    pub want: u64,
    /// Those that it got and wants, if they were compared.
    pub flags: Option<[u8; 2]>,
    /// The least and the most that its error can be, if that has a size.
    pub ulps: Option<(f64, f64)>,
}

/// By case number.
pub(crate) type Rows = BTreeMap<u64, Row>;

/// All threads share them, so memory does not grow with their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FirstRows {
    limit: usize,
    #[serde(skip)]
    rows: Arc<Mutex<Rows>>,
}

impl FirstRows {
    pub fn new(limit: usize) -> Self {
        Self { limit, rows: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    fn lock(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Offers the rows, in order, of a batch that begins at case `first`. They are made only if
    /// they could be among the first.
    pub fn offer(&self, first: u64, offered: impl Iterator<Item = (u64, Row)>) {
        let rows = self.lock();
        if rows.len() == self.limit && rows.last_key_value().is_some_and(|row| *row.0 < first) {
            return;
        }
        // Making a row may ask MPFR, which other threads should not wait for.
        drop(rows);
        let offered: Vec<_> = offered.take(self.limit).collect();
        let mut rows = self.lock();
        rows.extend(offered);
        while rows.len() > self.limit {
            rows.pop_last();
        }
    }

    pub fn copy(&self) -> Rows {
        self.lock().clone()
    }

    pub fn take(&self) -> Vec<Row> {
        std::mem::take(&mut *self.lock()).into_values().collect()
    }
}
