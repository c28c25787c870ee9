//! This processor's name and instruction set extensions.

use std::arch::is_aarch64_feature_detected as has;

use crate::cpu::kernel::Feature;

pub(super) const NEON: Feature = Feature { name: "Advanced SIMD", detect: || has!("neon") };
pub(super) const FP16: Feature = Feature { name: "FEAT_FP16", detect: || has!("fp16") };
pub(super) const BF16: Feature = Feature { name: "FEAT_BF16", detect: || has!("bf16") };

/// Describes the core that runs this thread by its implementer and part numbers, if they are known.
pub(in crate::cpu) fn processor() -> String {
    allbits_os::processor::arm_main_id().map_or("AArch64".to_owned(), |id| {
        format!("AArch64, implementer {:#04x} part {:#05x}", id >> 24 & 0xFF, id >> 4 & 0xFFF)
    })
}
