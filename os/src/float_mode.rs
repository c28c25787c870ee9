//! The processor's rounding and flushing switches, which foreign code may need or leave behind.

#![allow(unsafe_code, reason = "only an instruction reaches the control register")]

use allbits_float::Round;

/// One thread's floating-point controls: MXCSR and the x87 control word on x86-64, FPCR on AArch64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode(u64);

impl FloatMode {
    /// Nearest-even with no flushing, which Rust code assumes.
    pub const PLAIN: Self = Self(register::PLAIN);

    /// Whether modes can be set on this architecture. If not, every mode acts as the thread's own.
    pub const IS_SUPPORTED: bool = register::FLUSHING != 0;

    /// The calling thread's mode.
    pub fn current() -> Self {
        Self(register::read())
    }

    /// This mode with subnormal operands and results flushed to zero, as `-ffast-math` sets it.
    pub const fn flushing(self) -> Self {
        Self(self.0 | register::FLUSHING)
    }

    /// This mode with the rounding mode `round`, as `fesetround` sets it.
    /// Returns `None` if the processor cannot round in that way.
    pub fn rounding(self, round: Round) -> Option<Self> {
        let field = register::ROUNDS.iter().position(|&known| known == round)? as u64;
        Some(Self(self.0 & !(3 * register::ROUNDING) | (field * register::ROUNDING)))
    }

    /// The rounding mode, or `None` if the SSE and x87 units are set to different ones.
    pub fn round(self) -> Option<Round> {
        register::ROUNDS.into_iter().find(|&round| self.rounding(round) == Some(self))
    }

    /// Calls `work` in this mode, and then restores the thread's mode, even if `work` panics.
    ///
    /// # Safety
    /// Unless the mode is [`FloatMode::PLAIN`], `work` must do no floating-point arithmetic in
    /// Rust: it may only move bits and call foreign code.
    pub unsafe fn around<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(FloatMode);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: the thread was in this mode before.
                unsafe { register::write(self.0.0) }
            }
        }
        // Behind a call that the compiler cannot see through, no work moves across the switches.
        let (mut work, mut result) = (Some(work), None);
        let call: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
        let restore = Restore(Self::current());
        // SAFETY: the caller vouches for what runs until the mode is restored.
        unsafe { register::write(self.0) };
        std::hint::black_box(call)();
        drop(restore);
        result.expect("the work was called")
    }

    /// Calls `work` in [`FloatMode::PLAIN`]. Threads that `work` starts inherit that mode.
    pub fn plain<R>(work: impl FnOnce() -> R) -> R {
        // SAFETY: this is the mode that Rust assumes.
        unsafe { Self::PLAIN.around(work) }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    use super::Round::{self, Rdn, Rne, Rtz, Rup};

    /// Bits 0 to 31 are MXCSR. The bits above are the x87 control word, which `long double` and
    /// glibc's `fegetround` obey.
    pub const PLAIN: u64 = 0x037F << 32 | 0x1F80;
    /// The lower bit of each two-bit rounding field.
    pub const ROUNDING: u64 = 1 << (32 + 10) | 1 << 13;
    /// The rounding mode that each value of a rounding field selects.
    pub const ROUNDS: [Round; 4] = [Rne, Rdn, Rup, Rtz];
    /// The bits FTZ and DAZ.
    pub const FLUSHING: u64 = 0x8040;
    const FLAGS: u32 = 0x3F;

    pub fn read() -> u64 {
        let (mut sse, mut x87) = (0_u32, 0_u16);
        // SAFETY: the instructions store four bytes in `sse` and two in `x87`.
        unsafe {
            asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &raw mut sse, in(reg) &raw mut x87, options(nostack));
        }
        u64::from(x87) << 32 | u64::from(sse & !FLAGS)
    }

    pub unsafe fn write(bits: u64) {
        let (sse, x87) = (bits as u32, (bits >> 32) as u16);
        // SAFETY: every mode has only bits that the registers had or document.
        unsafe { asm!("ldmxcsr [{}]", "fldcw [{}]", in(reg) &sse, in(reg) &x87, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    use super::Round::{self, Rdn, Rne, Rtz, Rup};

    pub const PLAIN: u64 = 0;
    /// The lower bit of the two-bit field RMode.
    pub const ROUNDING: u64 = 1 << 22;
    /// The rounding mode that each value of a rounding field selects.
    pub const ROUNDS: [Round; 4] = [Rne, Rup, Rdn, Rtz];
    /// The bit FZ.
    pub const FLUSHING: u64 = 1 << 24;

    pub fn read() -> u64 {
        let bits;
        // SAFETY: the instruction only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack)) };
        bits
    }

    pub unsafe fn write(bits: u64) {
        // SAFETY: every mode has only bits that the register had or documents.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub const PLAIN: u64 = 0;
    pub const ROUNDING: u64 = 0;
    pub const ROUNDS: [super::Round; 1] = [super::Round::Rne];
    pub const FLUSHING: u64 = 0;

    pub fn read() -> u64 {
        0
    }

    pub unsafe fn write(_: u64) {}
}
