//! How `testfloat_ver` prints a function and a wrong case.

use allbits_float::{Family, Flags, Format, Job, Layout, Op, Rules};

use super::arguments::MODES;
use super::function::{Function, Variant};

/// A mismatch whose text is longer than this is printed on two lines.
const MAX_LINE_LENGTH: usize = 79;

/// The function with the settings that concern it, as in `f16_add, rounding near_even`.
pub fn title(function: &Function, rules: Rules, exact: bool) -> String {
    let Function { name, job, variant } = function;
    let (_, mode, _) = MODES.iter().find(|row| row.0 == rules.round).expect("each mode has a row");
    let rounds = rounds(*job) && *variant != Variant::Truncating;
    let between_floats = job.format().layout().is_some() && !function.gives_integers();
    let is_add_div_or_sqrt = matches!(job.op(), Op::Add | Op::Sub | Op::Div | Op::Sqrt);
    // For add, sub, div and sqrt within one format, tininess before and after rounding always agree.
    let tininess_matters = between_floats && !(is_add_div_or_sqrt && job.to() == job.format());
    let settings = [
        (rounds, format!("rounding {mode}")),
        (rounds && tininess_matters, format!("tininess {} rounding", rules.tininess)),
        (function.gives_integers(), if exact { "exact" } else { "not exact" }.into()),
        (rules.daz, "daz".into()),
        (rules.ftz, "ftz".into()),
        (rules.saturate, "saturating".into()),
    ];
    let shown = settings.into_iter().filter(|(is_shown, _)| *is_shown);
    shown.fold(name.clone(), |title, (_, setting)| format!("{title}, {setting}"))
}

/// Whether any result needs rounding.
fn rounds(job: Job) -> bool {
    let keeps_values = matches!(job.op(), Op::Convert | Op::Remainder | Op::Fmod)
        || matches!(job.op().row().family, Family::Sign | Family::Order);
    let covers = |to: Layout, from: Layout| {
        to.fraction_bits >= from.fraction_bits
            && to.max_exponent() >= from.max_exponent()
            && to.min_exponent() <= from.min_exponent()
    };
    match (job.format(), job.to()) {
        (_, Format::Boolean | Format::Class) => false,
        (Format::Float(from), Format::Float(to)) => !(keeps_values && covers(to, from)),
        (Format::Integer { bits, .. }, Format::Float(to)) => bits > to.fraction_bits + 1,
        _ => true,
    }
}

/// Prints a wrong case, as in `+0F.000  +00.001  => +0F.001 ....x  expected +0F.000 ....x`.
pub fn error(job: Job, operands: &[u64], got: (u64, Flags), want: (u64, Flags)) -> String {
    let operands: Vec<_> =
        job.operand_formats().zip(operands).map(|(format, &bits)| value(format, bits)).collect();
    let [got, want] =
        [got, want].map(|(bits, flags)| format!("{} {}", value(job.to(), bits), letters(flags)));
    let operands = operands.join("  ");
    let outputs = format!("=> {got}  expected {want}");
    let gap = if operands.len() + 2 + outputs.len() > MAX_LINE_LENGTH { "\n\t" } else { "  " };
    format!("{operands}{gap}{outputs}")
}

/// A float as its sign, exponent and fraction.
fn value(format: Format, bits: u64) -> String {
    let Some(layout) = format.layout() else { return format.hex(bits) };
    let sign = if bits & layout.sign_bit() == 0 { '+' } else { '-' };
    let field = |bits: u64, width: u32| format!("{bits:00$X}", width.div_ceil(4) as usize);
    let exponent = (bits & layout.magnitude_mask()) >> layout.fraction_bits;
    let fraction = field(bits & layout.fraction_mask(), layout.fraction_bits);
    // A left-aligned pattern, such as tf32 in 32 bits, has padding below it that should be zero.
    // The parser stores that padding above the sign bit.
    let stray = if bits > format.mask() { " (low bits set)" } else { "" };
    format!("{sign}{}.{fraction}{stray}", field(exponent, layout.exponent_bits))
}

fn letters(flags: Flags) -> String {
    let letter = |(at, letter)| if flags.0 << at & Flags::INVALID.0 == 0 { '.' } else { letter };
    "vioux".chars().enumerate().map(letter).collect()
}
