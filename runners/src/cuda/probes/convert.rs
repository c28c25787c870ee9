//! The probes of every form of the conversion instruction `cvt`.

use allbits_float::{Format, Op, Round, Rules};

use super::ptx::{self, mode, modifier, type_name};
use super::{CudaProbe, DEFAULT_RULES, MODES, SIXTEEN_BIT, job};

const BETWEEN_FLOATS: &str = "cvt between floats";
const WITH_INTEGERS: &str = "cvt to and from integers";

const FLOATS: [Format; 4] = [Format::FP16, Format::BF16, Format::FP32, Format::FP64];
const INTEGERS: [Format; 8] = [
    Format::I8,
    Format::U8,
    Format::I16,
    Format::U16,
    Format::I32,
    Format::U32,
    Format::I64,
    Format::U64,
];
const EIGHT_BIT: [Format; 2] = [Format::E4M3FN, Format::E5M2];

pub(super) fn probes() -> Vec<CudaProbe> {
    let mut probes = Vec::new();
    for from in FLOATS {
        // Rounding to an integral value is for formats that have arithmetic.
        let is_valid = |&to: &Format| to != from || to.has_arithmetic();
        for to in FLOATS.into_iter().chain(INTEGERS).filter(is_valid) {
            probes.extend(general_forms(from, to));
        }
    }
    for from in INTEGERS {
        probes.extend(FLOATS.into_iter().flat_map(|to| general_forms(from, to)));
    }

    let narrowing = |to, rules| scalar(Format::FP32, to, rules, false);
    for round in [Round::Rne, Round::Rtz] {
        let plain = DEFAULT_RULES.rounding(round);
        let saturating = Rules { saturate: true, ..plain };
        for to in SIXTEEN_BIT {
            probes.push(narrowing(to, saturating).with_min_capability(80));
            probes.extend(packed(Format::FP32, to, plain, 80));
            probes.extend(packed(Format::FP32, to, saturating, 80));
        }
        probes.push(narrowing(Format::TF32, plain).with_min_capability(90));
    }
    for saturate in [false, true] {
        let rules = Rules { saturate, ..DEFAULT_RULES.rounding(Round::Rna) };
        probes.push(narrowing(Format::TF32, rules).with_min_capability(80));
    }
    for format in EIGHT_BIT {
        let saturating = Rules { saturate: true, ..DEFAULT_RULES };
        probes.extend(packed(Format::FP32, format, saturating, 89));
        probes.extend(packed(Format::FP16, format, saturating, 89));
        probes.extend(packed(format, Format::FP16, DEFAULT_RULES, 89));
    }
    probes
}

fn widens(from: Format, to: Format) -> bool {
    from.layout().is_some() && to.layout().is_some() && to.bits() > from.bits()
}

/// The forms that take any of the four modes, and `.ftz` where there is an fp32 value to flush.
fn general_forms(from: Format, to: Format) -> Vec<CudaProbe> {
    let modes = if widens(from, to) { &MODES[..1] } else { &MODES };
    let has_ftz = from.layout().is_some() && [from, to].contains(&Format::FP32);
    let settings = [false, true].into_iter().filter(|&ftz| has_ftz || !ftz);
    let form = |round, ftz: bool| {
        let min_capability = match (from, to) {
            (Format::FP32, Format::BF16) => 80,
            (Format::BF16, Format::FP32) if !ftz => 80,
            (Format::BF16, _) | (_, Format::BF16) => 90,
            _ => 75,
        };
        scalar(from, to, DEFAULT_RULES.rounding(round), ftz).with_min_capability(min_capability)
    };
    settings.flat_map(|ftz| modes.iter().map(move |&round| form(round, ftz))).collect()
}

/// The probe of a `cvt` of one value.
fn scalar(from: Format, to: Format, rules: Rules, ftz: bool) -> CudaProbe {
    let to_integral = from == to || to.layout().is_none();
    let rounding = match mode(rules.round) {
        _ if widens(from, to) => String::new(),
        mode => format!(".{mode}{}", modifier(to_integral, "i")),
    };
    let modifiers = [modifier(ftz, ".ftz"), modifier(rules.saturate, ".satfinite")].concat();
    let name = format!("cvt{rounding}{modifiers}.{}.{}", type_name(to), type_name(from));
    let mut code = ptx::scalar(&name, &["%a"], from.bits(), to.bits());
    if to == Format::TF32 {
        code += &format!("shr.u32 %r, %r, {};\n", ptx::widening_shift(to));
    }
    // `.ftz` acts on the fp32 side alone. Where an fp32 subnormal rounds to zero in any case, the
    // rules leave it out, and share the digests of the plain form.
    let rounds_to_zero_anyway =
        (to_integral || to == Format::FP16) && matches!(rules.round, Round::Rne | Round::Rtz);
    let rules = Rules {
        daz: ftz && from == Format::FP32 && !rounds_to_zero_anyway,
        ftz: ftz && to == Format::FP32 && !to_integral,
        ..rules
    };
    let group = if to_integral || from.layout().is_none() { WITH_INTEGERS } else { BETWEEN_FLOATS };
    let op = if from == to { Op::Rint } else { Op::Convert };
    let mut cuda_probe =
        CudaProbe::new(group, name, job(from, op, to), rules, code).with_ftz_option(ftz);
    // These give other NaNs than the profile's, and PTX leaves that open.
    cuda_probe.probe.nan_bits =
        ![from, to].contains(&Format::FP64) && to != Format::TF32 && !(ftz && from == Format::BF16);
    cuda_probe
}

/// The probes of a `cvt` of two values, one for each lane.
fn packed(from: Format, to: Format, rules: Rules, min_capability: u32) -> [CudaProbe; 2] {
    let modifiers = [mode(rules.round), modifier(rules.saturate, ".satfinite")].concat();
    let source_type = type_name(from) + modifier(from != Format::FP32, "x2");
    let name = format!("cvt.{modifiers}.{}x2.{source_type}", type_name(to));
    let code = match from {
        // The first of two fp32 operands lands in the high lane.
        Format::FP32 => format!(
            "setp.eq.u32 %p0, %setting, 0;\nnot.b32 %w2, %a;\nselp.b32 %w0, %w2, %a, %p0;\nselp.b32 %w1, %a, %w2, %p0;\n{}{}",
            ptx::scalar(&name, &["%w0", "%w1"], 32, 2 * to.bits()),
            ptx::unpack(to.bits())
        ),
        _ => ptx::packed(&name, 1, from.bits(), to.bits()),
    };
    let cuda_probe = CudaProbe::new(BETWEEN_FLOATS, name, job(from, Op::Convert, to), rules, code);
    cuda_probe.with_min_capability(min_capability).in_both_lanes()
}
