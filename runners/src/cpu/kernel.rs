//! Runs one instruction over columns of operands, in a given state of the control register.
//!
//! Compiled Rust may not run in a changed state, so each loop is one `asm!` block that sets the
//! register and puts it back.
#![allow(unsafe_code, reason = "the instructions themselves are what is audited")]

use std::ops::Range;

use allbits_float::simd::vectorised;
use allbits_float::{Patterns, with_patterns};

use super::control::{self, Control};

/// Cases whose flags are first read together. Reading them takes far longer than any arithmetic.
const FLAG_GROUP: usize = 128;
const REGISTER_BYTES: usize = 64;

/// Instructions that come together: their name, and whether this processor has them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feature(pub &'static str, pub fn() -> bool);

impl Feature {
    pub fn is_present(self) -> bool {
        self.1()
    }

    /// Why its probes are skipped, if they are.
    pub fn absence(self) -> Option<String> {
        (!self.is_present()).then(|| format!("needs {}", self.0))
    }
}

/// Takes the control register, three operand columns, a column to write and a count above 0.
/// Gives the status word after.
pub(super) type Loop = unsafe fn(u32, [*const u8; 3], *mut u8, usize) -> u32;

/// An instruction at one vector width. Only an architecture's `kernel!` makes one.
#[derive(Debug)]
pub(super) struct Kernel {
    pub feature: Feature,
    pub lanes: usize,
    pub operand_bytes: usize,
    pub result_bytes: usize,
    /// Writes the results of `count` cases, a multiple of `lanes`.
    pub packed: Loop,
    /// Gives a loop that runs each case alone in every lane, and writes the status word after it.
    pub singly: fn() -> Loop,
}

/// Up to three columns of one length and width.
pub(super) type Columns<'a> = [&'a Patterns; 3];

/// An instruction ignores the operands that it lacks, so the last column stands in for them.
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
        let singly = (self.singly)();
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
            unsafe { singly(state.bits(), operands, statuses.as_mut_ptr().cast(), flags.len()) };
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

    fn bytes<'a>(&self, operands: Columns<'a>, part: Range<usize>) -> [&'a [u8]; 3] {
        operands.map(|column| {
            let bytes: &[u8] =
                with_patterns!(column, bits => bytemuck::cast_slice(&bits[part.clone()]));
            assert_eq!(bytes.len(), part.len() * self.operand_bytes);
            bytes
        })
    }

    /// Returns the status word with the flags of the whole part.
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
        let (whole, mut status) = (part.len() & !(self.lanes - 1), 0);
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
            let (operands, mut last) =
                (padded.each_ref().map(|bytes| bytes.as_ptr()), [0; REGISTER_BYTES]);
            // SAFETY: the feature is present, and each buffer is as large as any register.
            status |=
                unsafe { (self.packed)(state.bits(), operands, last.as_mut_ptr(), self.lanes) };
            let rest = &mut out[whole * self.result_bytes..];
            rest.copy_from_slice(&last[..rest.len()]);
        }
        status
    }
}

/// The first of an instruction's widths that can run, or else the last, whose feature is missing.
///
/// `ALLBITS_SIMD=avx2` passes over AVX-512 where there is a choice.
pub(super) fn widest(kernels: &'static [Kernel]) -> &'static Kernel {
    let wide = allbits_float::simd::instruction_set() == "avx512";
    let usable = kernels.iter().find(|kernel| wide && kernel.feature.is_present());
    usable.unwrap_or(&kernels[kernels.len() - 1])
}
