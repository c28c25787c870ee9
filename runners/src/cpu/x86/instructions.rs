//! The table of x86 instructions, each with the rules that Intel's manual gives it.

use allbits_float::{Profile, Round, Rules};

use crate::cpu::instruction::{Instruction, follows_control_reg, truncates};
use crate::cpu::kernel::Kernel;
use crate::probe::{Accuracy, Bound, Metric, Probe};

/// The quirks of an instruction that rounds to nearest, takes subnormal operands as zero and raises
/// no flag, whatever MXCSR says.
fn ignores_mxcsr(probe: Probe) -> Option<Probe> {
    Some(Probe { rules: Rules { daz: true, ..Rules::of(Profile::X86) }, flags: false, ..probe })
}

/// The quirks of an instruction that has a relative error of up to 2^-11 + 2^-14 and raises no
/// flag. It is probed only under rounding to nearest, since the manual does not describe the other
/// modes.
fn approximates(probe: Probe) -> Option<Probe> {
    let accuracy = Accuracy::Within(vec![Bound::new(Metric::Relative, 9.0 / 16384.0)]);
    let is_documented = probe.rules.round == Round::Rne;
    is_documented.then_some(Probe { accuracy, exact_specials: true, flags: false, ..probe })
}

/// A kernel for AVX-512 and one for AVX2, from instructions and the numbers of their registers.
macro_rules! both_widths {
    ($($name:literal $first:literal $($other:literal)*),+) => {
        &[
            kernel!(AVX512, 16 x 4 => 4, $(concat!($name, " zmm", $first $(, ", zmm", $other)*)),+),
            kernel!(AVX2, 8 x 4 => 4, $(concat!($name, " ymm", $first $(, ", ymm", $other)*)),+),
        ]
    };
}

/// A conversion between vector registers.
macro_rules! packed {
    ($feature:ident, $lanes:tt x $from:tt => $to:tt, $($body:expr),+) => {
        &[kernel!($feature, $lanes x $from => $to, $($body),+)]
    };
}

/// A scalar conversion from a 64-bit integer, or to one. AVX2 has no packed form of these.
macro_rules! scalar {
    ($name:literal 8 => $to:tt from rax) => {
        packed!(AVX2, 1 x 8 => $to, "vmovq rax, xmm0", concat!($name, " xmm0, xmm0, rax"))
    };
    ($name:literal $from:tt => 8 to rax) => {
        packed!(AVX2, 1 x $from => 8, concat!($name, " rax, xmm0"), "vmovq xmm0, rax")
    };
}

/// An AVX512-FP16 instruction, with its 16-bit lanes packed before it and unpacked after.
macro_rules! half {
    (16 => 16, $body:literal) => {
        packed!(FP16, 16 x 4 => 4,
            "vpmovdw ymm0, zmm0", "vpmovdw ymm1, zmm1", "vpmovdw ymm2, zmm2", $body, "vpmovzxwd zmm0, ymm0")
    };
    (16 => 32, $name:literal) => {
        packed!(FP16, 16 x 4 => 4, "vpmovdw ymm0, zmm0", concat!($name, " zmm0, ymm0"))
    };
    (16 => 64, $name:literal) => {
        packed!(FP16, 8 x 4 => 8, "vpmovdw xmm0, ymm0", concat!($name, " zmm0, xmm0"))
    };
    (32 => 16, $name:literal) => {
        packed!(FP16, 16 x 4 => 4, concat!($name, " ymm0, zmm0"), "vpmovzxwd zmm0, ymm0")
    };
    (64 => 16, $name:literal) => {
        packed!(FP16, 8 x 8 => 4, concat!($name, " xmm0, zmm0"), "vpmovzxwd ymm0, xmm0")
    };
}

/// Converts fp32 to fp16 in the control register's rounding mode.
pub(in crate::cpu) const NARROW_TO_FP16: &[Kernel] = &[
    kernel!(AVX512, 16 x 4 => 4, "vcvtps2ph ymm0, zmm0, 4", "vpmovzxwd zmm0, ymm0"),
    kernel!(AVX2, 8 x 4 => 4, "vcvtps2ph xmm0, ymm0, 4", "vpmovzxwd ymm0, xmm0"),
];

/// Computes the floating-point sum of a and b, and adds the integer c to its bits.
pub(in crate::cpu) const ADD_AND_OFFSET: &[Kernel] = both_widths!("vaddps" 0 0 1, "vpaddd" 0 0 2);

/// The basic fp32 instructions, which also run on widened operands of the core formats.
#[rustfmt::skip]
pub(in crate::cpu) const FP32_ARITHMETIC: &[Instruction] = instructions! {
    "fp32 unit" {
        "vaddps" FP32 Add FP32 follows_control_reg = both_widths!("vaddps" 0 0 1);
        "vsubps" FP32 Sub FP32 follows_control_reg = both_widths!("vsubps" 0 0 1);
        "vmulps" FP32 Mul FP32 follows_control_reg = both_widths!("vmulps" 0 0 1);
        "vdivps" FP32 Div FP32 follows_control_reg = both_widths!("vdivps" 0 0 1);
        "vsqrtps" FP32 Sqrt FP32 follows_control_reg = both_widths!("vsqrtps" 0 0);
        "vfmadd132ps" FP32 Fma FP32 follows_control_reg = both_widths!("vfmadd132ps" 0 2 1);
    }
};

/// The instructions that run only on their own formats.
#[rustfmt::skip]
pub(in crate::cpu) const OTHER_INSTRUCTIONS: &[Instruction] = instructions! {
    "F16C" {
        "vcvtps2ph" FP32 Convert FP16 follows_control_reg = NARROW_TO_FP16;
        "vcvtph2ps" FP16 Convert FP32 follows_control_reg = packed!(AVX2, 4 x 4 => 4, "vpackusdw xmm0, xmm0, xmm0", "vcvtph2ps xmm0, xmm0");
    }
    "AVX conversions" {
        "vcvtps2pd" FP32 Convert FP64 follows_control_reg = packed!(AVX2, 4 x 4 => 8, "vcvtps2pd ymm0, xmm0");
        "vcvtpd2ps" FP64 Convert FP32 follows_control_reg = packed!(AVX2, 4 x 8 => 4, "vcvtpd2ps xmm0, ymm0");
        "vcvtdq2ps" I32 Convert FP32 follows_control_reg = both_widths!("vcvtdq2ps" 0 0);
        "vcvtps2dq" FP32 Convert I32 follows_control_reg = both_widths!("vcvtps2dq" 0 0);
        "vcvttps2dq" FP32 Convert I32 truncates = both_widths!("vcvttps2dq" 0 0);
        "vcvtdq2pd" I32 Convert FP64 follows_control_reg = packed!(AVX2, 4 x 4 => 8, "vcvtdq2pd ymm0, xmm0");
        "vcvtpd2dq" FP64 Convert I32 follows_control_reg = packed!(AVX2, 4 x 8 => 4, "vcvtpd2dq xmm0, ymm0");
        "vcvttpd2dq" FP64 Convert I32 truncates = packed!(AVX2, 4 x 8 => 4, "vcvttpd2dq xmm0, ymm0");
        "vcvtsi2ss" I64 Convert FP32 follows_control_reg = scalar!("vcvtsi2ss" 8 => 4 from rax);
        "vcvtss2si" FP32 Convert I64 follows_control_reg = scalar!("vcvtss2si" 4 => 8 to rax);
        "vcvttss2si" FP32 Convert I64 truncates = scalar!("vcvttss2si" 4 => 8 to rax);
        "vcvtsi2sd" I64 Convert FP64 follows_control_reg = scalar!("vcvtsi2sd" 8 => 8 from rax);
        "vcvtsd2si" FP64 Convert I64 follows_control_reg = scalar!("vcvtsd2si" 8 => 8 to rax);
        "vcvttsd2si" FP64 Convert I64 truncates = scalar!("vcvttsd2si" 8 => 8 to rax);
        "vroundps" FP32 Rint FP32 follows_control_reg = packed!(AVX2, 8 x 4 => 4, "vroundps ymm0, ymm0, 4");
    }
    "AVX-512 conversions" {
        "vcvtudq2ps" U32 Convert FP32 follows_control_reg = packed!(AVX512, 16 x 4 => 4, "vcvtudq2ps zmm0, zmm0");
        "vcvtps2udq" FP32 Convert U32 follows_control_reg = packed!(AVX512, 16 x 4 => 4, "vcvtps2udq zmm0, zmm0");
        "vcvttps2udq" FP32 Convert U32 truncates = packed!(AVX512, 16 x 4 => 4, "vcvttps2udq zmm0, zmm0");
        "vcvtudq2pd" U32 Convert FP64 follows_control_reg = packed!(AVX512, 8 x 4 => 8, "vcvtudq2pd zmm0, ymm0");
        "vcvtpd2udq" FP64 Convert U32 follows_control_reg = packed!(AVX512, 8 x 8 => 4, "vcvtpd2udq ymm0, zmm0");
        "vcvttpd2udq" FP64 Convert U32 truncates = packed!(AVX512, 8 x 8 => 4, "vcvttpd2udq ymm0, zmm0");
        "vcvtuqq2ps" U64 Convert FP32 follows_control_reg = packed!(AVX512, 8 x 8 => 4, "vcvtuqq2ps ymm0, zmm0");
        "vcvtps2uqq" FP32 Convert U64 follows_control_reg = packed!(AVX512, 8 x 4 => 8, "vcvtps2uqq zmm0, ymm0");
        "vcvttps2uqq" FP32 Convert U64 truncates = packed!(AVX512, 8 x 4 => 8, "vcvttps2uqq zmm0, ymm0");
        "vcvtuqq2pd" U64 Convert FP64 follows_control_reg = packed!(AVX512, 8 x 8 => 8, "vcvtuqq2pd zmm0, zmm0");
        "vcvtpd2uqq" FP64 Convert U64 follows_control_reg = packed!(AVX512, 8 x 8 => 8, "vcvtpd2uqq zmm0, zmm0");
        "vcvttpd2uqq" FP64 Convert U64 truncates = packed!(AVX512, 8 x 8 => 8, "vcvttpd2uqq zmm0, zmm0");
    }
    "AVX512-BF16" {
        "vcvtneps2bf16" FP32 Convert BF16 ignores_mxcsr = packed!(BF16, 16 x 4 => 4, "vcvtneps2bf16 ymm0, zmm0", "vpmovzxwd zmm0, ymm0");
    }
    "AVX512-FP16" {
        "vaddph" FP16 Add FP16 follows_control_reg = half!(16 => 16, "vaddph ymm0, ymm0, ymm1");
        "vsubph" FP16 Sub FP16 follows_control_reg = half!(16 => 16, "vsubph ymm0, ymm0, ymm1");
        "vmulph" FP16 Mul FP16 follows_control_reg = half!(16 => 16, "vmulph ymm0, ymm0, ymm1");
        "vdivph" FP16 Div FP16 follows_control_reg = half!(16 => 16, "vdivph ymm0, ymm0, ymm1");
        "vsqrtph" FP16 Sqrt FP16 follows_control_reg = half!(16 => 16, "vsqrtph ymm0, ymm0");
        "vfmadd132ph" FP16 Fma FP16 follows_control_reg = half!(16 => 16, "vfmadd132ph ymm0, ymm2, ymm1");
        "vrndscaleph" FP16 Rint FP16 follows_control_reg = half!(16 => 16, "vrndscaleph ymm0, ymm0, 4");
        "vrcpph" FP16 Recip FP16 approximates = half!(16 => 16, "vrcpph ymm0, ymm0");
        "vrsqrtph" FP16 Rsqrt FP16 approximates = half!(16 => 16, "vrsqrtph ymm0, ymm0");
        "vcvtps2phx" FP32 Convert FP16 follows_control_reg = half!(32 => 16, "vcvtps2phx");
        "vcvtph2psx" FP16 Convert FP32 follows_control_reg = half!(16 => 32, "vcvtph2psx");
        "vcvtpd2ph" FP64 Convert FP16 follows_control_reg = half!(64 => 16, "vcvtpd2ph");
        "vcvtph2pd" FP16 Convert FP64 follows_control_reg = half!(16 => 64, "vcvtph2pd");
        "vcvtw2ph" I16 Convert FP16 follows_control_reg = half!(16 => 16, "vcvtw2ph ymm0, ymm0");
        "vcvtuw2ph" U16 Convert FP16 follows_control_reg = half!(16 => 16, "vcvtuw2ph ymm0, ymm0");
        "vcvtdq2ph" I32 Convert FP16 follows_control_reg = half!(32 => 16, "vcvtdq2ph");
        "vcvtudq2ph" U32 Convert FP16 follows_control_reg = half!(32 => 16, "vcvtudq2ph");
        "vcvtqq2ph" I64 Convert FP16 follows_control_reg = half!(64 => 16, "vcvtqq2ph");
        "vcvtuqq2ph" U64 Convert FP16 follows_control_reg = half!(64 => 16, "vcvtuqq2ph");
        "vcvtph2w" FP16 Convert I16 follows_control_reg = half!(16 => 16, "vcvtph2w ymm0, ymm0");
        "vcvttph2w" FP16 Convert I16 truncates = half!(16 => 16, "vcvttph2w ymm0, ymm0");
        "vcvtph2uw" FP16 Convert U16 follows_control_reg = half!(16 => 16, "vcvtph2uw ymm0, ymm0");
        "vcvttph2uw" FP16 Convert U16 truncates = half!(16 => 16, "vcvttph2uw ymm0, ymm0");
        "vcvtph2dq" FP16 Convert I32 follows_control_reg = half!(16 => 32, "vcvtph2dq");
        "vcvttph2dq" FP16 Convert I32 truncates = half!(16 => 32, "vcvttph2dq");
        "vcvtph2udq" FP16 Convert U32 follows_control_reg = half!(16 => 32, "vcvtph2udq");
        "vcvttph2udq" FP16 Convert U32 truncates = half!(16 => 32, "vcvttph2udq");
        "vcvtph2qq" FP16 Convert I64 follows_control_reg = half!(16 => 64, "vcvtph2qq");
        "vcvttph2qq" FP16 Convert I64 truncates = half!(16 => 64, "vcvttph2qq");
        "vcvtph2uqq" FP16 Convert U64 follows_control_reg = half!(16 => 64, "vcvtph2uqq");
        "vcvttph2uqq" FP16 Convert U64 truncates = half!(16 => 64, "vcvttph2uqq");
    }
};
