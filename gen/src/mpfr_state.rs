//! MPFR's exponent range and flags, which belong to the thread and so to the calling program too.

#![allow(unsafe_code, reason = "rug can read MPFR's exponent range, but not set it")]

use std::marker::PhantomData;

use gmp_mpfr_sys::mpfr::{self, exp_t, flags_t};

/// MPFR's default largest exponent, which is also the largest that fits rug's 32-bit exponents.
const MAX_EXPONENT: exp_t = (1 << 30) - 1;

/// A guard that gives this thread MPFR's default exponent range and clear flags. Dropping the guard
/// restores the caller's state. Every use of MPFR has to happen while such a guard lives.
///
/// A program that emulates a format with MPFR narrows the range, and results would overflow there.
/// Nothing here reads or sets the default precision or rounding mode.
pub(crate) struct DefaultState {
    emin: exp_t,
    emax: exp_t,
    flags: flags_t,
    /// Keeps the guard on the thread whose state it has to restore.
    not_send: PhantomData<*const ()>,
}

impl DefaultState {
    pub fn enter() -> Self {
        // SAFETY: MPFR is built with thread-local state, and every platform allows this range.
        // None of the caller's numbers is used before its own range is back.
        unsafe {
            let saved = Self {
                emin: mpfr::get_emin(),
                emax: mpfr::get_emax(),
                flags: mpfr::flags_save(),
                not_send: PhantomData,
            };
            mpfr::set_emin(-MAX_EXPONENT);
            mpfr::set_emax(MAX_EXPONENT);
            mpfr::clear_flags();
            saved
        }
    }
}

impl Drop for DefaultState {
    fn drop(&mut self) {
        // SAFETY: These are the values that this thread had, and no number of ours is used later.
        unsafe {
            mpfr::set_emin(self.emin);
            mpfr::set_emax(self.emax);
            mpfr::clear_flags();
            mpfr::flags_set(self.flags);
        }
    }
}
