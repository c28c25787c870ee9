//! The table of profiles: what each platform does where IEEE 754 leaves a choice.

use crate::{Error, Family, Flags, Job, MatrixUnit, Round, Tininess};

/// Where the bits of a NaN result come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanRule {
    /// Always the positive quiet NaN with no payload.
    Canonical,
    /// A positive NaN with all its other bits set, in `neg` and `abs` too. Only `copysign`, and
    /// bf16 to fp32 without DAZ, keep the operand's bits.
    AllOnes,
    /// The first NaN operand, made quiet. A new NaN is negative.
    FirstOperand,
    /// The first signalling NaN or else the first NaN, made quiet. An addend counts as first.
    SignallingFirst,
    /// The first NaN operand, not made quiet. If none of its payload fits, the lowest bit is set.
    Truncated,
}

/// What a NaN or an out-of-range value becomes as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadInteger {
    /// Any result is accepted. The answer is written as 0 for NaN, else as the nearest integer in
    /// range.
    Open,
    /// The lowest signed integer, or the highest unsigned one.
    Indefinite,
    /// The nearest integer in range, and 0 for NaN.
    NanIsZero,
    /// The nearest integer in range, and the highest for NaN.
    NanIsHighest,
    /// As [`Self::NanIsZero`], but NaN sets the top bit alone if either format has 64 bits.
    NanIsZeroUnlessWide,
}

const TINY_AND_INEXACT: Flags = Flags::UNDERFLOW.with(Flags::INEXACT);

named_table! {
    /// A platform's conventions.
    enum Profile, called "profile";
    struct ProfileRow {
        /// The default rounding mode.
        round: Round,
        /// The default tininess rule.
        tininess: Tininess,
        /// Where NaN bits come from.
        nan: NanRule,
        /// What a failed conversion to an integer gives.
        bad_integer: BadInteger,
        /// The flags of a result that is flushed to zero.
        flush_flags: Flags,
        /// Whether `fma(0, inf, quiet NaN)` is invalid.
        invalid_product_beats_nan: bool,
        /// Whether overflow gives the largest finite value, while infinity stays infinite.
        clamps_overflow: bool,
        /// Whether a NaN that takes the place of an infinity has that infinity's sign.
        signs_overflow_nan: bool,
        /// Whether a conversion to e8m0 drops the sign, and takes zero to the smallest value.
        scales_by_magnitude: bool,
    }
    Ieee "ieee" ["ieee754"] "IEEE 754, with the positive quiet NaN" {
        round: Round::Rne, tininess: Tininess::After, nan: NanRule::Canonical,
        bad_integer: BadInteger::Open, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: true, scales_by_magnitude: false,
    }
    X86 "x86" ["x86_64", "amd64"] "SSE and AVX: the first NaN operand wins, and a new NaN is negative" {
        round: Round::Rne, tininess: Tininess::After, nan: NanRule::FirstOperand,
        bad_integer: BadInteger::Indefinite, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: false, clamps_overflow: false,
        signs_overflow_nan: true, scales_by_magnitude: false,
    }
    Arm "arm" ["aarch64", "arm64"] "AArch64: tiny before rounding, a signalling NaN wins, flushing does not raise inexact" {
        round: Round::Rne, tininess: Tininess::Before, nan: NanRule::SignallingFirst,
        bad_integer: BadInteger::NanIsZero, flush_flags: Flags::UNDERFLOW,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: true, scales_by_magnitude: false,
    }
    ArmDn "arm-dn" ["arm_default_nan"] "AArch64 with FPCR.DN set: as arm, with the positive quiet NaN" {
        round: Round::Rne, tininess: Tininess::Before, nan: NanRule::Canonical,
        bad_integer: BadInteger::NanIsZero, flush_flags: Flags::UNDERFLOW,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: false, scales_by_magnitude: false,
    }
    Riscv "riscv" [] "RISC-V: NaN results are canonical, and NaN converts to the highest integer" {
        round: Round::Rne, tininess: Tininess::After, nan: NanRule::Canonical,
        bad_integer: BadInteger::NanIsHighest, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: false, scales_by_magnitude: false,
    }
    Nvidia "nvidia" ["cuda", "ptx"] "NVIDIA GPUs: a NaN result is positive with all other bits set" {
        round: Round::Rne, tininess: Tininess::After, nan: NanRule::AllOnes,
        bad_integer: BadInteger::NanIsZeroUnlessWide, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: true, scales_by_magnitude: true,
    }
    Openexr "openexr" ["exr"] "OpenEXR's PXR24 conversion: ties away, overflow clamps, NaNs are truncated" {
        round: Round::Rna, tininess: Tininess::After, nan: NanRule::Truncated,
        bad_integer: BadInteger::Open, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: true, clamps_overflow: true,
        signs_overflow_nan: true, scales_by_magnitude: false,
    }
    Softfloat "softfloat" ["testfloat"] "Berkeley SoftFloat as built for x86-64: x86, but fma(0, inf, NaN) is invalid" {
        round: Round::Rne, tininess: Tininess::After, nan: NanRule::FirstOperand,
        bad_integer: BadInteger::Indefinite, flush_flags: TINY_AND_INEXACT,
        invalid_product_beats_nan: true, clamps_overflow: false,
        signs_overflow_nan: true, scales_by_magnitude: false,
    }
}

impl Profile {
    /// The matrix unit on which this platform computes a job, or `None` if it rounds the exact value.
    ///
    /// A tensor core does not round the exact sum, so a job without a model of one is an error.
    pub fn matrix_unit(self, job: Job) -> Result<Option<MatrixUnit>, Error> {
        match (self, job.op().row().family) {
            (Self::Nvidia, Family::Matrix) => MatrixUnit::hopper(job)
                .map(Some)
                .ok_or(Error::NoMatrixUnit { format: job.format(), to: job.to() }),
            _ => Ok(None),
        }
    }

    /// Refuses a job whose results on this platform are not known.
    pub fn check(self, job: Job) -> Result<(), Error> {
        self.matrix_unit(job).map(drop)
    }
}
