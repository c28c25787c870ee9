//! Facts about the processor that a program can only learn with the kernel's help.

/// MIDR_EL1, which names the maker and model of the Arm core that runs this thread.
/// Only Linux on AArch64 lets a program read the register.
pub fn arm_main_id() -> Option<u64> {
    #[cfg(all(target_os = "linux", target_arch = "aarch64"))]
    #[allow(unsafe_code, reason = "only an instruction reaches MIDR_EL1")]
    {
        const AT_HWCAP: u64 = 16;
        const HWCAP_CPUID: u64 = 1 << 11;
        unsafe extern "C" {
            safe fn getauxval(key: u64) -> u64;
        }
        if getauxval(AT_HWCAP) & HWCAP_CPUID != 0 {
            let id;
            // SAFETY: with HWCAP_CPUID, the kernel emulates reads of the register.
            unsafe { std::arch::asm!("mrs {}, midr_el1", out(reg) id, options(nomem, nostack)) };
            return Some(id);
        }
    }
    None
}
