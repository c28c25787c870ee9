//! The tensor cores, through `mma.sync`. `ptx/mma.ptx` says which thread holds what.

use allbits_float::{Format, Op, Rules};

use super::ptx::type_name;
use super::{CudaProbe, DEFAULT_RULES, HOPPER, job};
use crate::probe::Accuracy;

const GROUP: &str = "tensor cores";

/// The operands' format, the products in one instruction, and the capability that it needs.
const SHAPES: [(Format, usize, u32); 4] =
    [(Format::FP16, 16, 80), (Format::BF16, 16, 80), (Format::TF32, 8, 80), (Format::FP16, 8, 75)];

pub(super) fn probes(capability: u32) -> Vec<CudaProbe> {
    let mut probes = Vec::new();
    for (format, terms, min_capability) in SHAPES {
        let job =
            job(format, Op::Dot, Format::FP32).with_arity(2 * terms + 1).expect("a few terms");
        let labelled = |label: &str, rules| {
            let name = format!("mma.m16n8k{terms}.{}", type_name(format));
            let cuda_probe = CudaProbe::new(GROUP, name, job, rules, code(format, terms));
            cuda_probe.with_min_capability(min_capability).with_label(label)
        };
        // PTX specifies neither an order nor a rounding.
        let mut measured = labelled("against the exact sum", Rules::default());
        measured.probe.accuracy = Accuracy::Measured;
        let mut modelled = labelled("against Hopper's accumulator", DEFAULT_RULES);
        if capability != HOPPER {
            modelled.probe.skipped = Some("the model is of compute capability 9.0".to_owned());
        }
        probes.extend([measured, modelled]);
    }
    probes
}

impl CudaProbe {
    /// Whether the probe measures a tensor core's sums, so that the report should say how it adds.
    pub(in crate::cuda) fn has_unknown_accumulator(&self) -> bool {
        self.probe.group == GROUP && matches!(self.probe.accuracy, Accuracy::Measured)
    }
}

/// The PTX that loads a thread's part of the matrices, runs `mma.sync` and picks out the case's
/// result.
fn code(format: Format, terms: usize) -> String {
    // A register holds one tf32 or two 16-bit terms, and a thread holds every fourth register of a
    // row.
    let per_register = if format == Format::TF32 { 1 } else { 2 };
    let registers = terms / (4 * per_register);
    let mut code = String::new();
    for (matrix, first_register) in [(0, 0), (1, 2)] {
        for register in 0..registers {
            let target = format!("%w{}", first_register + register);
            code += &format!(
                "mad.lo.u32 %i, %part, {per_register}, {};
cvt.u64.u32 %x, %i;
mad.lo.u64 %at, %x, %column, %uploaded;
ld.global.b32 {target}, [%at];
",
                matrix * terms + 4 * per_register * register
            );
            code += &match format {
                Format::TF32 => format!("shl.b32 {target}, {target}, 13;\n"),
                _ => format!(
                    "add.u64 %at, %at, %column;\nld.global.b32 %w4, [%at];\nprmt.b32 {target}, {target}, %w4, 0x5410;\n"
                ),
            };
        }
    }
    // The lower eight rows repeat the upper eight, and a row's number says which of them is read.
    let (a, b) =
        if registers == 2 { ("%w0, %w0, %w1, %w1", "%w2, %w3") } else { ("%w0, %w0", "%w2") };
    let kind = type_name(format);
    code + &format!(
        "mma.sync.aligned.m16n8k{terms}.row.col.f32.{kind}.{kind}.f32 {{%w8, %w9, %w10, %w11}}, {{{a}}}, {{{b}}}, {{%c, %c, %c, %c}};
and.b32 %i, %row, 1;
setp.eq.u32 %p0, %i, 0;
selp.b32 %r, %w8, %w11, %p0;
"
    )
}
