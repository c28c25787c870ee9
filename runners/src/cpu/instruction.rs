//! Describes an instruction in an architecture's table.

use allbits_float::{Format, Op, Round};

use super::kernel::Kernel;
use crate::probe::Probe;

/// One instruction, with the code that runs it.
pub(super) struct Instruction {
    pub group: &'static str,
    pub name: &'static str,
    /// The operands' format.
    pub from: Format,
    pub op: Op,
    /// The result's format.
    pub to: Format,
    /// Adjusts a probe that follows the control register and raises every flag to what the manual
    /// says of this instruction. Returns `None` for a state that the manual does not describe.
    pub quirks: fn(Probe) -> Option<Probe>,
    /// The code for each vector width, the widest first.
    pub kernels: &'static [Kernel],
}

/// Makes a table from lines of the form `"name" FROM Op TO quirk... = kernels;`, which are in
/// braces after the name of their group.
macro_rules! instructions {
    ($($group:literal { $($name:literal $from:ident $op:ident $to:ident $($quirks:ident)+ = $kernels:expr;)* })*) => {
        &[$($(Instruction {
            group: $group,
            name: $name,
            from: allbits_float::Format::$from,
            op: allbits_float::Op::$op,
            to: allbits_float::Format::$to,
            quirks: |probe| Some(probe)$(.and_then($quirks))+,
            kernels: $kernels,
        },)*)*]
    };
}

/// Marks an instruction that has no quirks.
pub(super) fn follows_control_reg(probe: Probe) -> Option<Probe> {
    Some(probe)
}

/// The quirk of an instruction that always rounds toward zero.
pub(super) fn truncates(probe: Probe) -> Option<Probe> {
    fixed_rounding(Round::Rtz, probe)
}

/// The quirk of an instruction that ignores the control register's rounding mode.
pub(super) fn fixed_rounding(round: Round, probe: Probe) -> Option<Probe> {
    Some(Probe { rules: probe.rules.rounding(round), ..probe })
}
