//! The table of AArch64 instructions. Vector forms run wherever there is one for the formats.
//!
//! A name has its lanes where a narrowed probe would otherwise share its name and job.

use super::quirks::{
    downward, min_max_2008, nearest, no_flags, sign_only, ties_away, to_odd, upward,
};
use crate::cpu::instruction::{Instruction, follows_control_reg, truncates};
use crate::cpu::kernel::Kernel;

/// Assembly on four fp32 lanes.
macro_rules! single {
    ($($body:expr),+) => { &[kernel!(NEON, 4 x 4 => 4, $($body),+)] };
}

/// Assembly on four 16-bit lanes, which are packed before it and unpacked after.
macro_rules! half {
    ($($body:expr),+) => {
        &[kernel!(FP16, 4 x 4 => 4,
            "xtn v0.4h, v0.4s", "xtn v1.4h, v1.4s", "xtn v2.4h, v2.4s", $($body),+, "uxtl v0.4s, v0.4h")]
    };
}

/// A comparison, whose lanes of all ones become 1.
macro_rules! compare {
    ($body:literal) => {
        half!($body, "ushr v0.4h, v0.4h, 15")
    };
}

/// A scalar conversion between fp16 and an integer in `w9` or `x9`. Writing `h0` clears the rest.
macro_rules! integer {
    ($name:literal to w9) => { &[kernel!(FP16, 1 x 4 => 4, concat!($name, " w9, h0"), "fmov s0, w9")] };
    ($name:literal to x9) => { &[kernel!(FP16, 1 x 4 => 8, concat!($name, " x9, h0"), "fmov d0, x9")] };
    ($name:literal from w9) => { &[kernel!(FP16, 1 x 4 => 4, "fmov w9, s0", concat!($name, " h0, w9"))] };
    ($name:literal from x9) => { &[kernel!(FP16, 1 x 8 => 4, "fmov x9, d0", concat!($name, " h0, x9"))] };
}

/// Converts fp32 to fp16 in the control register's rounding mode.
pub(in crate::cpu) const NARROW_TO_FP16: &[Kernel] =
    single!("fcvtn v0.4h, v0.4s", "uxtl v0.4s, v0.4h");

/// Computes the floating-point sum of a and b, and adds the integer c to its bits.
pub(in crate::cpu) const ADD_AND_OFFSET: &[Kernel] =
    single!("fadd v0.4s, v0.4s, v1.4s", "add v0.4s, v0.4s, v2.4s");

/// The basic fp32 instructions, which also run on widened operands of the core formats.
#[rustfmt::skip]
pub(in crate::cpu) const FP32_ARITHMETIC: &[Instruction] = instructions! {
    "fp32 unit" {
        "fadd.4s" FP32 Add FP32 follows_control_reg = single!("fadd v0.4s, v0.4s, v1.4s");
        "fsub.4s" FP32 Sub FP32 follows_control_reg = single!("fsub v0.4s, v0.4s, v1.4s");
        "fmul.4s" FP32 Mul FP32 follows_control_reg = single!("fmul v0.4s, v0.4s, v1.4s");
        "fdiv.4s" FP32 Div FP32 follows_control_reg = single!("fdiv v0.4s, v0.4s, v1.4s");
        "fsqrt.4s" FP32 Sqrt FP32 follows_control_reg = single!("fsqrt v0.4s, v0.4s");
        "fmla.4s" FP32 Fma FP32 follows_control_reg = single!("fmla v2.4s, v0.4s, v1.4s", "mov v0.16b, v2.16b");
    }
};

/// The instructions that run only on their own formats.
#[rustfmt::skip]
pub(in crate::cpu) const OTHER_INSTRUCTIONS: &[Instruction] = instructions! {
    "conversions" {
        "fcvtn" FP32 Convert FP16 follows_control_reg = NARROW_TO_FP16;
        "fcvtl" FP16 Convert FP32 follows_control_reg = single!("xtn v0.4h, v0.4s", "fcvtl v0.4s, v0.4h");
        "fcvtn" FP64 Convert FP32 follows_control_reg = &[kernel!(NEON, 2 x 8 => 4, "fcvtn v0.2s, v0.2d")];
        "fcvtxn" FP64 Convert FP32 to_odd = &[kernel!(NEON, 2 x 8 => 4, "fcvtxn v0.2s, v0.2d")];
        "fcvtl" FP32 Convert FP64 follows_control_reg = &[kernel!(NEON, 2 x 4 => 8, "fcvtl v0.2d, v0.2s")];
        "fcvt" FP32 Convert FP16 follows_control_reg = &[kernel!(NEON, 1 x 4 => 4, "fcvt h0, s0")];
        "fcvt" FP64 Convert FP16 follows_control_reg = &[kernel!(NEON, 1 x 8 => 4, "fcvt h0, d0")];
        "fcvt" FP16 Convert FP32 follows_control_reg = &[kernel!(NEON, 1 x 4 => 4, "fcvt s0, h0")];
        "fcvt" FP16 Convert FP64 follows_control_reg = &[kernel!(NEON, 1 x 4 => 8, "fcvt d0, h0")];
        "scvtf" I32 Convert FP32 follows_control_reg = single!("scvtf v0.4s, v0.4s");
        "scvtf" I64 Convert FP32 follows_control_reg = &[kernel!(NEON, 1 x 8 => 4, "fmov x9, d0", "scvtf s0, x9")];
        "fcvtzs" FP32 Convert I32 truncates = single!("fcvtzs v0.4s, v0.4s");
        "fcvtzs" FP32 Convert I64 truncates = &[kernel!(NEON, 1 x 4 => 8, "fcvtzs x9, s0", "fmov d0, x9")];
        "ucvtf" U32 Convert FP32 follows_control_reg = single!("ucvtf v0.4s, v0.4s");
        "ucvtf" U64 Convert FP32 follows_control_reg = &[kernel!(NEON, 1 x 8 => 4, "fmov x9, d0", "ucvtf s0, x9")];
        "fcvtzu" FP32 Convert U32 truncates = single!("fcvtzu v0.4s, v0.4s");
        "fcvtzu" FP32 Convert U64 truncates = &[kernel!(NEON, 1 x 4 => 8, "fcvtzu x9, s0", "fmov d0, x9")];
        "frintx" FP32 Rint FP32 follows_control_reg = single!("frintx v0.4s, v0.4s");
    }
    "BF16" {
        "bfcvt" FP32 Convert BF16 follows_control_reg = &[kernel!(BF16, 1 x 4 => 4, "bfcvt h0, s0")];
        "bfcvtn" FP32 Convert BF16 follows_control_reg = &[kernel!(BF16, 4 x 4 => 4, "bfcvtn v0.4h, v0.4s", "uxtl v0.4s, v0.4h")];
    }
    "FP16" {
        "fadd.4h" FP16 Add FP16 follows_control_reg = half!("fadd v0.4h, v0.4h, v1.4h");
        "fsub.4h" FP16 Sub FP16 follows_control_reg = half!("fsub v0.4h, v0.4h, v1.4h");
        "fmul.4h" FP16 Mul FP16 follows_control_reg = half!("fmul v0.4h, v0.4h, v1.4h");
        "fdiv.4h" FP16 Div FP16 follows_control_reg = half!("fdiv v0.4h, v0.4h, v1.4h");
        "fsqrt.4h" FP16 Sqrt FP16 follows_control_reg = half!("fsqrt v0.4h, v0.4h");
        "fmla.4h" FP16 Fma FP16 follows_control_reg = half!("fmla v2.4h, v0.4h, v1.4h", "mov v0.16b, v2.16b");
        "fneg" FP16 Neg FP16 sign_only = half!("fneg v0.4h, v0.4h");
        "fabs" FP16 Abs FP16 sign_only = half!("fabs v0.4h, v0.4h");
        "fmin" FP16 Minimum FP16 follows_control_reg = half!("fmin v0.4h, v0.4h, v1.4h");
        "fmax" FP16 Maximum FP16 follows_control_reg = half!("fmax v0.4h, v0.4h, v1.4h");
        "fminnm" FP16 MinimumNumber FP16 min_max_2008 = half!("fminnm v0.4h, v0.4h, v1.4h");
        "fmaxnm" FP16 MaximumNumber FP16 min_max_2008 = half!("fmaxnm v0.4h, v0.4h, v1.4h");
        "fcmeq" FP16 Eq Boolean follows_control_reg = compare!("fcmeq v0.4h, v0.4h, v1.4h");
        "fcmgt" FP16 Lt Boolean follows_control_reg = compare!("fcmgt v0.4h, v1.4h, v0.4h");
        "fcmge" FP16 Le Boolean follows_control_reg = compare!("fcmge v0.4h, v1.4h, v0.4h");
        "frintx" FP16 Rint FP16 follows_control_reg = half!("frintx v0.4h, v0.4h");
    }
    "FP16 rounding" {
        "frinti" FP16 Rint FP16 no_flags = half!("frinti v0.4h, v0.4h");
        "frintn" FP16 Rint FP16 nearest no_flags = half!("frintn v0.4h, v0.4h");
        "frinta" FP16 Rint FP16 ties_away no_flags = half!("frinta v0.4h, v0.4h");
        "frintz" FP16 Rint FP16 truncates no_flags = half!("frintz v0.4h, v0.4h");
        "frintp" FP16 Rint FP16 upward no_flags = half!("frintp v0.4h, v0.4h");
        "frintm" FP16 Rint FP16 downward no_flags = half!("frintm v0.4h, v0.4h");
    }
    "FP16 and integers" {
        "scvtf" I16 Convert FP16 follows_control_reg = half!("scvtf v0.4h, v0.4h");
        "scvtf" I32 Convert FP16 follows_control_reg = integer!("scvtf" from w9);
        "scvtf" I64 Convert FP16 follows_control_reg = integer!("scvtf" from x9);
        "fcvtns" FP16 Convert I16 nearest = half!("fcvtns v0.4h, v0.4h");
        "fcvtns" FP16 Convert I32 nearest = integer!("fcvtns" to w9);
        "fcvtns" FP16 Convert I64 nearest = integer!("fcvtns" to x9);
        "fcvtas" FP16 Convert I16 ties_away = half!("fcvtas v0.4h, v0.4h");
        "fcvtas" FP16 Convert I32 ties_away = integer!("fcvtas" to w9);
        "fcvtas" FP16 Convert I64 ties_away = integer!("fcvtas" to x9);
        "fcvtzs" FP16 Convert I16 truncates = half!("fcvtzs v0.4h, v0.4h");
        "fcvtzs" FP16 Convert I32 truncates = integer!("fcvtzs" to w9);
        "fcvtzs" FP16 Convert I64 truncates = integer!("fcvtzs" to x9);
        "fcvtps" FP16 Convert I16 upward = half!("fcvtps v0.4h, v0.4h");
        "fcvtps" FP16 Convert I32 upward = integer!("fcvtps" to w9);
        "fcvtps" FP16 Convert I64 upward = integer!("fcvtps" to x9);
        "fcvtms" FP16 Convert I16 downward = half!("fcvtms v0.4h, v0.4h");
        "fcvtms" FP16 Convert I32 downward = integer!("fcvtms" to w9);
        "fcvtms" FP16 Convert I64 downward = integer!("fcvtms" to x9);
        "ucvtf" U16 Convert FP16 follows_control_reg = half!("ucvtf v0.4h, v0.4h");
        "ucvtf" U32 Convert FP16 follows_control_reg = integer!("ucvtf" from w9);
        "ucvtf" U64 Convert FP16 follows_control_reg = integer!("ucvtf" from x9);
        "fcvtnu" FP16 Convert U16 nearest = half!("fcvtnu v0.4h, v0.4h");
        "fcvtnu" FP16 Convert U32 nearest = integer!("fcvtnu" to w9);
        "fcvtnu" FP16 Convert U64 nearest = integer!("fcvtnu" to x9);
        "fcvtau" FP16 Convert U16 ties_away = half!("fcvtau v0.4h, v0.4h");
        "fcvtau" FP16 Convert U32 ties_away = integer!("fcvtau" to w9);
        "fcvtau" FP16 Convert U64 ties_away = integer!("fcvtau" to x9);
        "fcvtzu" FP16 Convert U16 truncates = half!("fcvtzu v0.4h, v0.4h");
        "fcvtzu" FP16 Convert U32 truncates = integer!("fcvtzu" to w9);
        "fcvtzu" FP16 Convert U64 truncates = integer!("fcvtzu" to x9);
        "fcvtpu" FP16 Convert U16 upward = half!("fcvtpu v0.4h, v0.4h");
        "fcvtpu" FP16 Convert U32 upward = integer!("fcvtpu" to w9);
        "fcvtpu" FP16 Convert U64 upward = integer!("fcvtpu" to x9);
        "fcvtmu" FP16 Convert U16 downward = half!("fcvtmu v0.4h, v0.4h");
        "fcvtmu" FP16 Convert U32 downward = integer!("fcvtmu" to w9);
        "fcvtmu" FP16 Convert U64 downward = integer!("fcvtmu" to x9);
    }
};
