//! What this processor is and has.

use std::arch::is_aarch64_feature_detected as has;

use crate::cpu::kernel::Feature;

pub(super) const NEON: Feature = Feature("Advanced SIMD", || has!("neon"));
pub(super) const FP16: Feature = Feature("FEAT_FP16", || has!("fp16"));
pub(super) const BF16: Feature = Feature("FEAT_BF16", || has!("bf16"));

/// The maker's and the model's numbers, as `/proc/cpuinfo` has them, of the core that is asked.
pub(in crate::cpu) fn processor() -> String {
    main_id().map_or("AArch64".to_owned(), |id| {
        format!("AArch64, implementer {:#04x} part {:#05x}", id >> 24 & 0xFF, id >> 4 & 0xFFF)
    })
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "only an instruction reaches MIDR_EL1")]
fn main_id() -> Option<u64> {
    const AT_HWCAP: u64 = 16;
    const HWCAP_CPUID: u64 = 1 << 11;
    unsafe extern "C" {
        safe fn getauxval(key: u64) -> u64;
    }
    (getauxval(AT_HWCAP) & HWCAP_CPUID != 0).then(|| {
        let id;
        // SAFETY: with that capability the kernel answers for the register.
        unsafe { std::arch::asm!("mrs {}, midr_el1", out(reg) id, options(nomem, nostack)) };
        id
    })
}

#[cfg(not(target_os = "linux"))]
fn main_id() -> Option<u64> {
    None
}
