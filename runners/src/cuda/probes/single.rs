//! The fp32 unit, on operands of the four core formats and of fp32.

use allbits_float::{Format, Op, Round, Rules, Tininess};

use super::ptx::{self, mode, modifier, type_name};
use super::{
    APPROXIMATE_GROUP, CudaProbe, DEFAULT_RULES, MODES, SIXTEEN_BIT, flushing, flushing_fp32, job,
};
use crate::probe::{Bound, Domain, Metric};

const NARROWED_GROUP: &str = "fp32 unit, narrowed";
const DIRECT_GROUP: &str = "fp32 unit, fp32 results";

const INSTRUCTIONS: [(&str, Op); 7] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("div", Op::Div),
    ("fma", Op::Fma),
    ("sqrt", Op::Sqrt),
    ("rcp", Op::Recip),
];

pub(super) const fn ulps(limit: f64) -> Bound {
    Bound::new(Metric::UlpFromRounded, limit)
}

/// The bound of `div.approx`, which multiplies by the reciprocal.
pub(super) const FAST_DIVISION: Bound = ulps(2.0).on(Domain::ModerateDivisor);

fn approximations() -> [(&'static str, Op, Bound); 5] {
    let relative = |power: f64| Bound::new(Metric::Relative, power.exp2());
    [
        ("div.approx", Op::Div, FAST_DIVISION),
        ("div.full", Op::Div, ulps(2.0)),
        ("rcp.approx", Op::Recip, ulps(1.0)),
        ("sqrt.approx", Op::Sqrt, relative(-23.0)),
        ("rsqrt.approx", Op::Rsqrt, relative(-22.9)),
    ]
}

pub(super) fn probes() -> Vec<CudaProbe> {
    let settings = [false, true].map(|ftz| MODES.map(|round| (ftz, round))).concat();
    let mut probes = Vec::new();
    for format in Format::CORE.into_iter().chain([Format::FP32]) {
        for (stem, op) in INSTRUCTIONS {
            for &(ftz, round) in &settings {
                // A flushed fma follows fp32's tininess, which is no rule of a narrower format.
                if format != Format::FP32 && !(op == Op::Fma && ftz) {
                    probes.push(narrowed(stem, format, op, round, ftz));
                }
                // For the pairs of a 16-bit format the narrowed probe suffices, and has published
                // digests.
                if !(SIXTEEN_BIT.contains(&format) && op.arity() == 2) {
                    let stem = format!("{stem}.{}", mode(round));
                    let rules = flushing_fp32(ftz, format, DEFAULT_RULES.rounding(round));
                    probes.push(direct(DIRECT_GROUP, &stem, format, op, rules));
                }
            }
        }
    }
    for (stem, op, bound) in approximations() {
        for rules in [DEFAULT_RULES, flushing(true, DEFAULT_RULES)] {
            let mut cuda_probe =
                direct(APPROXIMATE_GROUP, stem, Format::FP32, op, rules).within(&[bound]);
            cuda_probe.probe.exact_specials = op != Op::Div;
            probes.push(cuda_probe);
        }
    }
    probes
}

/// The registers that hold the widened operands of `op`.
fn sources(op: Op) -> String {
    ["%w0", "%w1", "%w2"][..op.arity()].join(", ")
}

/// The probe of an instruction's own fp32 result.
fn direct(group: &str, stem: &str, format: Format, op: Op, rules: Rules) -> CudaProbe {
    let name = format!("{stem}{}.f32", modifier(rules.ftz, ".ftz"));
    let code = format!("{}{name} %r, {};\n", ptx::widen(format, op.arity()), sources(op));
    let cuda_probe = CudaProbe::new(group, name, job(format, op, Format::FP32), rules, code);
    cuda_probe.with_setting(ptx::widening_shift(format)).with_ftz_option(rules.ftz)
}

/// The probe of an fp32 instruction whose result is narrowed to the operands' format. Rounding
/// twice in one direction equals rounding once. So does rounding twice to nearest for a 16-bit
/// format, except in `fma`. In the remaining cases the first rounding is to odd.
fn narrowed(stem: &str, format: Format, op: Op, round: Round, ftz: bool) -> CudaProbe {
    let flush = modifier(ftz, ".ftz");
    let (modes, compute) = match mode(round) {
        _ if round == Round::Rne && (op == Op::Fma || format.bits() > 16) => {
            ("rm+rp", ptx::to_odd(stem, ftz, "%w3", &sources(op)))
        }
        mode => (mode, format!("{stem}.{mode}{flush}.f32 %w3, {};\n", sources(op))),
    };
    let name = format!("{stem}.{modes}{flush}.f32.via_{}", type_name(format));
    let code = ptx::widen(format, op.arity()) + &compute + &narrow(format, round);

    // No fp16 operand or result is subnormal in fp32. For other formats the fp32 unit tests for
    // tininess before the narrowing, and only a product can come near enough to the threshold for
    // that to show.
    let mut rules = flushing(ftz && format != Format::FP16, DEFAULT_RULES.rounding(round));
    if rules.ftz && op == Op::Mul {
        rules.tininess = Tininess::Before;
    }
    CudaProbe::new(NARROWED_GROUP, name, job(format, op, format), rules, code)
        .with_setting(ptx::widening_shift(format))
        .with_ftz_option(ftz)
        .with_min_capability(if format == Format::BF16 { 80 } else { 75 })
}

/// Rounds `%w3` into `%r`: by `cvt`, or by a carry into the kept bits where no `cvt` has every
/// mode.
fn narrow(format: Format, round: Round) -> String {
    if SIXTEEN_BIT.contains(&format) {
        let cvt = format!("cvt.{}.{}.f32", mode(round), type_name(format));
        return ptx::scalar(&cvt, &["%w3"], 32, 16);
    }
    let shift = ptx::widening_shift(format);
    let dropped = (1_u32 << shift) - 1;
    let increment = match round {
        Round::Rne => format!("bfe.u32 %w4, %w3, {shift}, 1;\nadd.u32 %w4, %w4, {};", dropped / 2),
        Round::Rup => format!("slct.b32.s32 %w4, {dropped}, 0, %w3;"),
        Round::Rdn => format!("slct.b32.s32 %w4, 0, {dropped}, %w3;"),
        _ => "mov.b32 %w4, 0;".to_owned(),
    };
    format!(
        "{increment}\ntestp.number.f32 %p2, %w3;\n@%p2 add.u32 %w3, %w3, %w4;\nshr.u32 %r, %w3, {shift};\n"
    )
}
