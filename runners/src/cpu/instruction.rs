//! A row of an architecture's table of instructions.

use allbits_float::{Format, Op, Round};

use super::kernel::Kernel;
use crate::Probe;

pub(super) struct Instruction {
    pub group: &'static str,
    pub name: &'static str,
    pub job: (Format, Op, Format),
    /// Takes a probe that follows the control register and raises every flag, and makes it what
    /// the manual says of this instruction. `None` where the manual does not say.
    pub conduct: fn(Probe) -> Option<Probe>,
    /// The widest first.
    pub kernels: &'static [Kernel],
}

/// `"name" OPERANDS Op RESULT conduct... = kernels;`, under the name of each group.
macro_rules! instructions {
    ($($group:literal { $($name:literal $from:ident $op:ident $to:ident $($conduct:ident)+ = $kernels:expr;)* })*) => {
        &[$($(Instruction {
            group: $group,
            name: $name,
            job: (allbits_float::Format::$from, allbits_float::Op::$op, allbits_float::Format::$to),
            conduct: |probe| Some(probe)$(.and_then($conduct))+,
            kernels: $kernels,
        },)*)*]
    };
}

pub(super) fn obeys(probe: Probe) -> Option<Probe> {
    Some(probe)
}

pub(super) fn truncates(probe: Probe) -> Option<Probe> {
    always(Round::Rtz, probe)
}

/// The conduct of an instruction that has a rounding mode of its own.
pub(super) fn always(round: Round, probe: Probe) -> Option<Probe> {
    Some(Probe { rules: probe.rules.rounding(round), ..probe })
}
