//! Runs one instruction over columns of operands, in a given state of the control register.
//!
//! Compiled Rust may not run in a changed state, so each loop is one `asm!` block that sets the
//! register and puts it back.
#![allow(unsafe_code, reason = "the instructions themselves are what is audited")]

use std::ops::Range;

use allbits_float::simd::vectorised;
use allbits_float::{Patterns, with_patterns};

use super::control::{self, Control};

/// The number of cases whose flags are first read together, since reading flags takes far longer
/// than any arithmetic.
const FLAG_GROUP: usize = 128;
/// The size of the widest vector register.
const REGISTER_BYTES: usize = 64;

/// An instruction set extension, and a test for whether this processor has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feature {
    pub name: &'static str,
    pub detect: fn() -> bool,
}

impl Feature {
    pub fn is_present(self) -> bool {
        (self.detect)()
    }

    /// The reason to skip a probe that needs this feature, if the processor lacks it.
    pub fn skip_reason(self) -> Option<String> {
        (!self.is_present()).then(|| format!("needs {}", self.name))
    }
}

/// A loop in assembly. It takes the control register's value, three operand columns, a column to
/// write and a count above 0. It returns the status word at its end.
pub(super) type AssemblyLoop = unsafe fn(u32, [*const u8; 3], *mut u8, usize) -> u32;

/// An instruction at one vector width. Only an architecture's `kernel!` makes one.
#[derive(Debug)]
pub(super) struct Kernel {
    pub feature: Feature,
    pub lanes: usize,
    pub operand_bytes: usize,
    pub result_bytes: usize,
    /// Writes the results of `count` cases, a multiple of `lanes`.
    pub packed: AssemblyLoop,
    /// Returns a loop that runs one case at a time, copied to every lane, and writes each case's
    /// status word in place of its result.
    pub per_case: fn() -> AssemblyLoop,
}

/// Up to three columns of one length and width.
pub(super) type Columns<'a> = [&'a Patterns; 3];

/// Pads a list of columns to three by repeating the last. An instruction ignores the operands that
/// it lacks.
pub(super) fn columns(given: &[Patterns]) -> Columns<'_> {
    std::array::from_fn(|position| &given[position.min(given.len() - 1)])
}

impl Kernel {
    /// Replaces `results` with those of each case.
    pub fn run(&self, state: Control, operands: Columns, results: &mut Patterns) {
        results.resize(operands[0].len());
        self.run_part(state, operands, 0..operands[0].len(), results);
    }

    /// Replaces `results` and `flags` with those of each case.
    pub fn run_with_flags(
        &self,
        state: Control,
        operands: Columns,
        results: &mut Patterns,
        flags: &mut Vec<u8>,
    ) {
        results.resize(operands[0].len());
        flags.resize(operands[0].len(), 0);
        let per_case = (self.per_case)();
        let mut statuses = [0_u32; FLAG_GROUP];
        for (number, flags) in flags.chunks_mut(FLAG_GROUP).enumerate() {
            let part = number * FLAG_GROUP..number * FLAG_GROUP + flags.len();
            // Flags are sticky, so if a group raises none then neither does any case of it.
            if control::flags(self.run_part(state, operands, part.clone(), results)) == 0 {
                flags.fill(0);
                continue;
            }
            let operands = self.bytes(operands, part).map(<[u8]>::as_ptr);
            // SAFETY: `run_part` has checked the feature, `bytes` that each column has the part,
            // and the part has 1 to `FLAG_GROUP` cases.
            unsafe { per_case(state.bits(), operands, statuses.as_mut_ptr().cast(), flags.len()) };
            vectorised(
                #[inline(always)]
                || {
                    flags
                        .iter_mut()
                        .zip(&statuses)
                        .for_each(|(flags, &status)| *flags = control::flags(status))
                },
            );
        }
    }

    /// The bytes of each operand column for the cases in `part`.
    fn bytes<'a>(&self, operands: Columns<'a>, part: Range<usize>) -> [&'a [u8]; 3] {
        operands.map(|column| {
            let bytes: &[u8] =
                with_patterns!(column, bits => bytemuck::cast_slice(&bits[part.clone()]));
            assert_eq!(bytes.len(), part.len() * self.operand_bytes);
            bytes
        })
    }

    /// Writes the results of the cases in `part`, and returns a status word with the flags of them
    /// all.
    fn run_part(
        &self,
        state: Control,
        operands: Columns,
        part: Range<usize>,
        results: &mut Patterns,
    ) -> u32 {
        assert!(self.feature.is_present());
        let operands = self.bytes(operands, part.clone());
        let out: &mut [u8] =
            with_patterns!(results, bits => bytemuck::cast_slice_mut(&mut bits[part.clone()]));
        assert_eq!(out.len(), part.len() * self.result_bytes);
        let whole = part.len() & !(self.lanes - 1);
        let mut status = 0;
        if whole > 0 {
            // SAFETY: the feature is present, and every slice has `whole` lanes or more.
            status = unsafe {
                (self.packed)(state.bits(), operands.map(<[u8]>::as_ptr), out.as_mut_ptr(), whole)
            };
        }
        if whole < part.len() {
            // Spare lanes repeat the last cases, so that they raise no flag of their own.
            let padded = operands.map(|bytes| {
                let rest = &bytes[whole * self.operand_bytes..];
                std::array::from_fn::<u8, REGISTER_BYTES, _>(|index| rest[index % rest.len()])
            });
            let operands = padded.each_ref().map(|bytes| bytes.as_ptr());
            let mut last = [0; REGISTER_BYTES];
            // SAFETY: the feature is present, and each buffer is as large as any register.
            status |=
                unsafe { (self.packed)(state.bits(), operands, last.as_mut_ptr(), self.lanes) };
            let rest = &mut out[whole * self.result_bytes..];
            rest.copy_from_slice(&last[..rest.len()]);
        }
        status
    }
}

/// The widest kernel that this processor can run, or else the narrowest, whose probes are skipped.
///
/// `ALLBITS_SIMD=avx2` avoids AVX-512 where there is a choice.
pub(super) fn widest(kernels: &'static [Kernel]) -> &'static Kernel {
    let allows_avx512 = allbits_float::simd::instruction_set() == "avx512";
    let usable = kernels.iter().find(|kernel| allows_avx512 && kernel.feature.is_present());
    usable.unwrap_or(&kernels[kernels.len() - 1])
}
