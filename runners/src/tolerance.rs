//! Standards' tables of error bounds.

use std::fmt;
use std::str::FromStr;

use allbits_float::{Format, Op, Round};

use crate::{Bound, Error, Metric, Probe, Promise};

/// A bound for each operation, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerance {
    /// OpenCL C 3.1.1's for `half`, in the full profile.
    OpenClHalf,
    /// Its embedded profile's.
    OpenClHalfEmbedded,
}

/// "ULP Values for Half-Precision Floating-Point Arithmetic Operations" of the OpenCL C
/// specification 3.1.1, for the full and the embedded profile. 0 is correctly rounded.
#[rustfmt::skip]
const OPENCL_HALF: [([f64; 2], &[Op]); 8] = {
    use Op::*;
    [
        ([0.0, 0.0], &[Add, Sub, Mul, Fma, Fmod, Remainder, Rint, Abs, Copysign, Nextafter, MinimumNumber, MaximumNumber, Fmin, Fmax]),
        ([1.0, 1.0], &[Recip, Div, Rsqrt]),
        ([1.5, 1.5], &[Sqrt]),
        ([2.0, 2.0], &[Cbrt, Sin, Cos, Sinpi, Cospi]),
        ([2.0, 3.0], &[Acos, Acosh, Asin, Asinh, Atan, Atanh, Atan2, Cosh, Sinh, Tanh, Tanpi, Hypot, Exp, Exp2, Exp10, Expm1, Log, Log2, Log10, Log1p]),
        ([2.5, 3.0], &[Tan]),
        ([4.0, 4.0], &[Erf, Erfc, Tgamma]),
        ([4.0, 5.0], &[Pow]),
    ]
};

impl Tolerance {
    /// Each with its name, in the order of the table's columns.
    pub const TABLE: [(Self, &'static str); 2] =
        [(Self::OpenClHalf, "opencl-half"), (Self::OpenClHalfEmbedded, "opencl-half-embedded")];

    /// Holds a probe to the table, or skips it if the table says nothing of its job.
    pub(crate) fn impose(self, probe: &mut Probe) {
        let job = probe.job;
        let row = OPENCL_HALF.iter().find(|(_, ops)| ops.contains(&job.op()));
        let row = row.filter(|_| [job.format(), job.to()] == [Format::FP16; 2]);
        probe.exact_specials = true;
        probe.literal_bounds = true;
        probe.harrison_ulp = true;
        probe.c_min_max = true;
        // OpenCL's rint rounds to nearest even in every rounding mode.
        if job.op() == Op::Rint && probe.rules.round != Round::Rne {
            probe.target_round = Some(std::mem::replace(&mut probe.rules.round, Round::Rne));
        }
        match row.map(|(limits, _)| limits[self as usize]) {
            Some(0.0) => probe.promise = Promise::Exact,
            Some(limit) => {
                probe.promise = Promise::Within(vec![Bound::new(Metric::UlpFromExact, limit)])
            }
            None => drop(probe.skipped.get_or_insert(format!("{self} has no bound for it"))),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::TABLE[*self as usize].1)
    }
}

impl FromStr for Tolerance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let row =
            Self::TABLE.iter().find(|(_, name)| name.eq_ignore_ascii_case(&text.replace('_', "-")));
        let names = || Self::TABLE.map(|(_, name)| name).join(" and ");
        row.map(|row| row.0).ok_or_else(|| Error::Usage(format!("the tolerances are {}", names())))
    }
}
