//! The fp16 and bf16 instructions, scalar and packed.

use allbits_float::{Format, Job, Op};

use super::ptx::{self, modifier, type_name};
use super::{APPROXIMATE_GROUP, CudaProbe, DEFAULT_RULES, SIXTEEN_BIT, flushing, job};
use crate::cuda::kernel::OPERANDS;
use crate::probe::{Bound, Metric};

const GROUP: &str = "fp16 and bf16 instructions";
const REFERENCE_GROUP: &str = "reference for every fma";
const REFERENCE_CAPABILITY: u32 = 80;

/// The correctly rounded instructions: the name before and after any `.ftz`, the operation, and the
/// lowest compute capabilities for fp16 and for bf16.
const EXACT: [(&str, &str, Op, [u32; 2]); 10] = [
    ("add.rn", "", Op::Add, [75, 90]),
    ("sub.rn", "", Op::Sub, [75, 90]),
    ("mul.rn", "", Op::Mul, [75, 90]),
    ("fma.rn", "", Op::Fma, [75, 80]),
    ("neg", "", Op::Neg, [75, 80]),
    ("abs", "", Op::Abs, [75, 80]),
    ("min", "", Op::MinimumNumber, [80, 80]),
    ("max", "", Op::MaximumNumber, [80, 80]),
    ("min", ".NaN", Op::Minimum, [80, 80]),
    ("max", ".NaN", Op::Maximum, [80, 80]),
];

/// A comparison of `setp`, which is `op` with its operands perhaps swapped and its result perhaps
/// negated.
struct Relation {
    name: &'static str,
    op: Op,
    swapped: bool,
    negated: bool,
}

const RELATIONS: [Relation; 10] = [
    Relation { name: "eq", op: Op::Eq, swapped: false, negated: false },
    Relation { name: "neu", op: Op::Eq, swapped: false, negated: true },
    Relation { name: "lt", op: Op::Lt, swapped: false, negated: false },
    Relation { name: "gt", op: Op::Lt, swapped: true, negated: false },
    Relation { name: "geu", op: Op::Lt, swapped: false, negated: true },
    Relation { name: "leu", op: Op::Lt, swapped: true, negated: true },
    Relation { name: "le", op: Op::Le, swapped: false, negated: false },
    Relation { name: "ge", op: Op::Le, swapped: true, negated: false },
    Relation { name: "gtu", op: Op::Le, swapped: false, negated: true },
    Relation { name: "ltu", op: Op::Le, swapped: true, negated: true },
];

/// The approximate instructions: the name, format and operation, the lowest compute capability, and
/// the metric and base-2 logarithm of the error bound.
const APPROXIMATIONS: [(&str, Format, Op, u32, Metric, f64); 4] = [
    ("tanh.approx", Format::FP16, Op::Tanh, 75, Metric::Absolute, -10.987),
    ("tanh.approx", Format::BF16, Op::Tanh, 90, Metric::Absolute, -8.0),
    ("ex2.approx", Format::FP16, Op::Exp2, 75, Metric::Relative, -9.9),
    ("ex2.approx.ftz", Format::BF16, Op::Exp2, 90, Metric::Relative, -7.0),
];

pub(super) fn probes(capability: u32) -> Vec<CudaProbe> {
    let mut probes = Vec::new();
    // Only fp16 has `.ftz`.
    for (format, ftz) in [(Format::FP16, false), (Format::FP16, true), (Format::BF16, false)] {
        let format_index = usize::from(format == Format::BF16);
        let flush = modifier(ftz, ".ftz");
        for (head, tail, op, min_capability) in EXACT {
            let forms = forms(GROUP, &format!("{head}{flush}{tail}"), job(format, op, format), ftz);
            probes.extend(forms.map(|form| form.with_min_capability(min_capability[format_index])));
        }
        for relation in RELATIONS {
            let forms = comparisons(format, ftz, relation);
            probes.extend(forms.map(|form| form.with_min_capability([75, 90][format_index])));
        }
    }
    for format in SIXTEEN_BIT {
        let name = format!("fma.rn.{}x2", type_name(format));
        let packed = probes.iter_mut().find(|form| form.probe.name == name).expect("it is listed");
        packed.kernel.cross_check_code =
            (capability >= REFERENCE_CAPABILITY).then(|| cross_check_code(format));
        probes.extend(reference(format));
    }
    for (stem, format, op, min_capability, metric, power) in APPROXIMATIONS {
        let ftz = stem.ends_with(".ftz");
        let bound = Bound::new(metric, power.exp2());
        for mut form in forms(APPROXIMATE_GROUP, stem, job(format, op, format), ftz) {
            form.probe.exact_specials = true;
            probes.push(form.with_min_capability(min_capability).within(&[bound]));
        }
    }
    probes
}

/// The probes of an instruction's scalar form, and of its packed form in each lane.
fn forms(group: &str, stem: &str, job: Job, ftz: bool) -> [CudaProbe; 3] {
    let scalar = format!("{stem}.{}", type_name(job.format()));
    let arity = job.arity();
    let packed = format!("{scalar}x2");
    let rules = flushing(ftz, DEFAULT_RULES);
    let code = ptx::packed(&packed, arity, 16, 16);
    let [low, high] = CudaProbe::new(group, packed, job, rules, code).in_both_lanes();
    let code = ptx::scalar(&scalar, &OPERANDS[..arity], 16, 16);
    [CudaProbe::new(group, scalar, job, rules, code), low, high]
}

fn comparisons(format: Format, ftz: bool, relation: Relation) -> [CudaProbe; 3] {
    let Relation { name: relation, op, swapped, negated } = relation;
    let name = format!("setp.{relation}{}.{}", modifier(ftz, ".ftz"), type_name(format));
    let [x, y] = [swapped, !swapped].map(u8::from);
    let [yes, no] = [!negated, negated].map(u8::from);
    let scalar = format!(
        "cvt.u16.u32 %h0, %a;\ncvt.u16.u32 %h1, %b;\n{name} %p1, %h{x}, %h{y};\nselp.b32 %r, {yes}, {no}, %p1;\n"
    );
    let packed = format!(
        "{}{}{name}x2 %p1|%p2, %w{x}, %w{y};
selp.b32 %w5, {yes}, {no}, %p1;
selp.b32 %w6, {yes}, {no}, %p2;
selp.b32 %r, %w5, %w6, %p0;
",
        ptx::pack(0, 16),
        ptx::pack(1, 16)
    );
    let job = job(format, op, Format::BOOL);
    let rules = flushing(ftz, DEFAULT_RULES);
    let [low, high] =
        CudaProbe::new(GROUP, format!("{name}x2"), job, rules, packed).in_both_lanes();
    [CudaProbe::new(GROUP, name, job, rules, scalar), low, high]
}

/// `fma` of both lanes without the 16-bit unit, from the fp32 operands in `low` and `high`.
fn reference_code(format: Format, result: &str, low: &str, high: &str) -> String {
    format!(
        "{}{}cvt.rn.{}x2.f32 {result}, %w12, %w11;\n",
        ptx::to_odd("fma", false, "%w11", low),
        ptx::to_odd("fma", false, "%w12", high),
        type_name(format)
    )
}

/// Widens the two lanes of the register `pair` into the fp32 registers `low` and `high`.
fn widen_pair(format: Format, pair: &str, low: &str, high: &str) -> String {
    let convert = format!("cvt.f32.{}", type_name(format));
    format!("mov.b32 {{%h0, %h1}}, {pair};\n{convert} {low}, %h0;\n{convert} {high}, %h1;\n")
}

/// The PTX that computes a packed `fma` both with the 16-bit unit and with the reference.
fn cross_check_code(format: Format) -> String {
    [
        widen_pair(format, "%a2", "%w0", "%w3"),
        widen_pair(format, "%b2", "%w1", "%w5"),
        widen_pair(format, "%c2", "%w2", "%w6"),
        // Both lanes have the same a and c.
        reference_code(format, "%reference", "%w0, %w1, %w2", "%w0, %w5, %w2"),
        format!("fma.rn.{}x2 %got, %a2, %b2, %c2;\n", type_name(format)),
    ]
    .concat()
}

impl CudaProbe {
    /// Whether this probe is the reference that the cross-check compares `fma` with.
    pub fn is_fma_reference(&self) -> bool {
        self.probe.group == REFERENCE_GROUP
    }
}

/// The probes that check the cross-check's reference against the right answers.
fn reference(format: Format) -> [CudaProbe; 2] {
    let code = [
        (0..3).map(|position| ptx::pack(position, 16)).collect(),
        widen_pair(format, "%w0", "%w0", "%w3"),
        widen_pair(format, "%w1", "%w1", "%w5"),
        widen_pair(format, "%w2", "%w2", "%w6"),
        reference_code(format, "%r", "%w0, %w1, %w2", "%w3, %w5, %w6"),
        ptx::unpack(16),
    ];
    let name = format!("fma.rm+rp.f32.via_{}x2", type_name(format));
    let job = job(format, Op::Fma, format);
    let cuda_probe = CudaProbe::new(REFERENCE_GROUP, name, job, DEFAULT_RULES, code.concat());
    cuda_probe.with_min_capability(REFERENCE_CAPABILITY).in_both_lanes()
}
