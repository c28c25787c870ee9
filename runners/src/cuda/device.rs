//! All that an audit asks of a GPU.

use std::ops::Range;

use allbits_float::{Inputs, Patterns};

use super::{Entry, Row, probes};
use crate::Error;

/// The most differences that one [`Device::sweep`] lists.
pub const MOST_DIFFERENCES: usize = 1 << 12;

/// A card and its software.
#[derive(Clone, Debug)]
pub struct Card {
    /// Its number among the machine's devices.
    pub ordinal: usize,
    /// Its model.
    pub name: String,
    /// As in 90 for 9.0.
    pub capability: u32,
    /// The driver's version.
    pub driver: String,
    /// The toolkit's version, as in `13.0`, and then any other words; or else how to get one.
    pub toolkit: Result<String, String>,
}

impl Card {
    /// The toolkit's major and minor version.
    pub fn toolkit_version(&self) -> Option<[u32; 2]> {
        let mut numbers = self.toolkit.as_ref().ok()?.split([' ', '.']).map(str::parse);
        Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
    }

    /// Every probe, with what is expected of this card and this toolkit.
    pub fn rows(&self) -> Vec<Row> {
        probes::rows(self.capability, self.toolkit_version().unwrap_or(probes::RECORDED_TOOLKIT))
    }
}

/// Runs kernels. Everything else in an audit works, and is tested, without a GPU.
pub trait Device: Sync {
    /// What it is.
    fn card(&self) -> &Card;

    /// Builds a kernel ahead of its use. [`Error::NoKernel`] skips the probe.
    fn prepare(&self, row: &Row, entry: Entry) -> Result<(), Error>;

    /// The results of each probe for these cases.
    fn results(
        &self,
        rows: &[&Row],
        inputs: &Inputs,
        cases: Range<u64>,
    ) -> Result<Vec<Patterns>, Error>;

    /// The digest of each block of `cases`, which start at a block. The inputs are `all`, in rows
    /// whose length is a multiple of [`super::kernel::RUN`].
    fn digests(&self, row: &Row, inputs: &Inputs, cases: Range<u64>) -> Result<Vec<u64>, Error>;

    /// Where `fma` and its reference differ, for these a's with every b and c: the operands and the
    /// result. The list is cut off at [`MOST_DIFFERENCES`].
    fn sweep(&self, row: &Row, a: Range<u64>) -> Result<Vec<[u16; 4]>, Error>;
}
