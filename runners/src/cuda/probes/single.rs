//! The fp32 unit, on operands of the four core formats and of fp32.

use allbits_float::{Format, Op, Round, Rules, Tininess};

use super::ptx::{self, mode, modifier, type_name};
use super::{APPROXIMATE, MODES, PLAIN, Row, SIXTEEN_BIT, flushing, flushing_fp32, job};
use crate::{Bound, Domain, Metric};

const NARROWED: &str = "fp32 unit, narrowed";
const DIRECT: &str = "fp32 unit, fp32 results";

const INSTRUCTIONS: [(&str, Op); 7] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("div", Op::Div),
    ("fma", Op::Fma),
    ("sqrt", Op::Sqrt),
    ("rcp", Op::Recip),
];

const fn ulps(limit: f64) -> Bound {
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

pub(super) fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for format in Format::CORE.into_iter().chain([Format::FP32]) {
        for (stem, op) in INSTRUCTIONS {
            for (ftz, round) in
                [false, true].into_iter().flat_map(|ftz| MODES.map(|round| (ftz, round)))
            {
                // A flushed fma follows fp32's tininess, which is no rule of a narrower format.
                if format != Format::FP32 && !(op == Op::Fma && ftz) {
                    rows.push(narrowed(stem, format, op, round, ftz));
                }
                // On all pairs of a 16-bit format the narrowed result stands in, and has digests.
                if !(SIXTEEN_BIT.contains(&format) && op.row().arity == 2) {
                    let stem = format!("{stem}.{}", mode(round));
                    rows.push(direct(
                        DIRECT,
                        &stem,
                        format,
                        op,
                        flushing_fp32(ftz, format, PLAIN.rounding(round)),
                    ));
                }
            }
        }
    }
    for (stem, op, bound) in approximations() {
        for rules in [PLAIN, flushing(true, PLAIN)] {
            let mut row = direct(APPROXIMATE, stem, Format::FP32, op, rules).within(&[bound]);
            row.probe.exact_specials = op != Op::Div;
            rows.push(row);
        }
    }
    rows
}

fn sources(op: Op) -> String {
    ["%w0", "%w1", "%w2"][..op.row().arity].join(", ")
}

/// The instruction's own fp32 result.
fn direct(group: &str, stem: &str, format: Format, op: Op, rules: Rules) -> Row {
    let name = format!("{stem}{}.f32", modifier(rules.ftz, ".ftz"));
    let code = format!("{}{name} %r, {};\n", ptx::widen(format, op.row().arity), sources(op));
    let mut row = Row::new(group, name, job(format, op, Format::FP32), rules, code);
    row.kernel.setting = ptx::widening_shift(format);
    row.asked_to_flush(rules.ftz)
}

/// The result in the operands' format. Two roundings in one direction are as good as one, and so
/// are two to nearest for a 16-bit format, but for fma. Otherwise the first is to odd.
fn narrowed(stem: &str, format: Format, op: Op, round: Round, ftz: bool) -> Row {
    let flush = modifier(ftz, ".ftz");
    let (modes, compute) = match mode(round) {
        _ if round == Round::Rne && (op == Op::Fma || format.bits() > 16) => {
            ("rm+rp", ptx::to_odd(stem, ftz, "%w3", &sources(op)))
        }
        mode => (mode, format!("{stem}.{mode}{flush}.f32 %w3, {};\n", sources(op))),
    };
    let name = format!("{stem}.{modes}{flush}.f32.via_{}", type_name(format));
    let code = ptx::widen(format, op.row().arity) + &compute + &narrow(format, round);

    // No fp16 operand or result is subnormal in fp32. For the others fp32 makes the test, before
    // the narrowing, and only a product can come near enough to the threshold for that to show.
    let mut rules = flushing(ftz && format != Format::FP16, PLAIN.rounding(round));
    if rules.ftz && op == Op::Mul {
        rules.tininess = Tininess::Before;
    }
    let mut row = Row::new(NARROWED, name, job(format, op, format), rules, code);
    row.kernel.setting = ptx::widening_shift(format);
    row.asked_to_flush(ftz).needing(if format == Format::BF16 { 80 } else { 75 })
}

/// Rounds `%w3` into `%r`: by `cvt`, or by a carry into the kept bits where no `cvt` has every mode.
fn narrow(format: Format, round: Round) -> String {
    if SIXTEEN_BIT.contains(&format) {
        return ptx::plain(
            &format!("cvt.{}.{}.f32", mode(round), type_name(format)),
            &["%w3"],
            32,
            16,
        );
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
