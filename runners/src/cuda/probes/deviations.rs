//! Wrong results that a healthy GPU gives, each with the exact inputs that have them.

use allbits_float::Layout;

use super::{HOPPER, RECORDED_TOOLKIT};
use crate::probe::{Accuracy, KnownDeviation, Probe};

const FP32: Layout = Layout::ieee(8, 23);
const SIGNALLING_NANS: u64 = 2 * (FP32.quiet_bit() - 1);

/// A description, a function that gives the wrong result for the operands that have one, and the
/// number of such cases.
type Deviation = (&'static str, fn(&[u64]) -> Option<u64>, u64);

/// A probe's known deviation, if it has one. The deviation must occur on the GPU and toolkit on
/// which it was recorded, and is optional on others.
pub(super) fn of(probe: &Probe, capability: u32, toolkit: [u32; 2]) -> Option<KnownDeviation> {
    let of_library = library(probe);
    let optional = capability != HOPPER || (of_library.is_some() && toolkit != RECORDED_TOOLKIT);
    let (description, wrong_result, count) =
        of_library.or_else(|| assembler(&probe.name)).or_else(|| hardware(&probe.name))?;
    Some(KnownDeviation { description: description.to_owned(), wrong_result, count, optional })
}

fn magnitude(bits: u64) -> u64 {
    bits & FP32.magnitude_mask()
}

/// Where NVIDIA's assembler departs from the PTX manual, in the same way from 7.5 to 9.0: it
/// makes `cvt.rna` of integer instructions, and drops `.ftz` from a conversion to fp16.
fn assembler(name: &str) -> Option<Deviation> {
    const NOT_FLUSHED: &str =
        ".ftz does not flush the subnormal fp32 operand, so it rounds away from zero";
    Some(match name {
        "cvt.rna.tf32.f32" => (
            "a NaN whose payload is all in the low 13 bits becomes infinity",
            |x| matches!(magnitude(x[0]), 0x7F80_0001..0x7F80_2000).then_some(x[0] >> 13),
            2 * 0x1FFF,
        ),
        "cvt.rna.satfinite.tf32.f32" => (
            "a NaN whose payload is all in the low 14 bits becomes the largest finite value or infinity",
            |x| matches!(magnitude(x[0]), 0x7F80_0001..0x7F80_4000).then(|| (x[0] >> 13) - 1),
            2 * 0x3FFF,
        ),
        "cvt.rp.ftz.f16.f32" => {
            (NOT_FLUSHED, |x| matches!(x[0], 1..0x80_0000).then_some(0x0001), 0x7F_FFFF)
        }
        "cvt.rm.ftz.f16.f32" => {
            (NOT_FLUSHED, |x| matches!(x[0], 0x8000_0001..0x8080_0000).then_some(0x8001), 0x7F_FFFF)
        }
        _ => return None,
    })
}

/// Where the hardware departs from the PTX manual.
fn hardware(name: &str) -> Option<Deviation> {
    Some(match name {
        "tanh.approx.bf16" | "tanh.approx.bf16x2" => (
            "at 0.74609375 and its negative the error is just above the documented 2^-8",
            |x| (x[0] & 0x7FFF == 0x3F3F).then_some(x[0] & 0x8000 | 0x3F21),
            2,
        ),
        _ => return None,
    })
}

/// The deviations of the math library, which treats every NaN as quiet on any GPU. That shows in
/// the cases where a quiet NaN gives a number.
fn library(probe: &Probe) -> Option<Deviation> {
    const QUIET: &str =
        "a signalling NaN counts as quiet, as CUDA documents and IEEE 754 does not allow";
    fn power(x: &[u64], zeros: u64) -> Option<u64> {
        let zeroth_power = FP32.is_signalling(x[0]) && magnitude(x[1]) < zeros;
        (zeroth_power || (x[0] == FP32.one() && FP32.is_signalling(x[1]))).then_some(FP32.one())
    }
    fn hypotenuse(x: &[u64]) -> Option<u64> {
        let signals = x.iter().any(|&bits| FP32.is_signalling(bits));
        FP32.infinity()
            .filter(|&infinity| signals && x.iter().any(|&bits| magnitude(bits) == infinity))
    }
    Some(match &*probe.name {
        "powf" if matches!(probe.accuracy, Accuracy::Measured) => return None,
        "powf" if probe.rules.daz => {
            (QUIET, |x| power(x, FP32.min_normal()), (2 * FP32.min_normal() + 1) * SIGNALLING_NANS)
        }
        "powf" => (QUIET, |x| power(x, 1), 3 * SIGNALLING_NANS),
        "hypotf" => (QUIET, hypotenuse, 4 * SIGNALLING_NANS),
        _ => return None,
    })
}
