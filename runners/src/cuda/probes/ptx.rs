//! Pieces of PTX that many probes share.

use allbits_float::{Format, Round};

use crate::cuda::kernel::OPERANDS;

/// PTX's name for a format.
pub fn type_name(format: Format) -> String {
    match format {
        Format::Integer { bits, signed } => format!("{}{bits}", if signed { 's' } else { 'u' }),
        Format::E4M3FN => "e4m3".to_owned(),
        _ => format.to_string().replace("fp", "f"),
    }
}

/// PTX's name for a rounding mode.
pub fn mode(round: Round) -> &'static str {
    match round {
        Round::Rne => "rn",
        Round::Rtz => "rz",
        Round::Rdn => "rm",
        Round::Rup => "rp",
        Round::Rna => "rna",
        _ => unreachable!("PTX has no {round}"),
    }
}

/// The text of a modifier if `on` is true, and otherwise nothing.
pub fn modifier(on: bool, text: &str) -> &str {
    if on { text } else { "" }
}

/// One instruction from operands that are `from` bits wide to a result that is `to` bits wide.
pub fn scalar(instruction: &str, sources: &[&str], from: u32, to: u32) -> String {
    let narrow = |bits, number| format!("%{}{number}", if bits == 8 { 'q' } else { 'h' });
    let mut code = String::new();
    let mut registers = Vec::new();
    for (position, source) in sources.iter().enumerate() {
        if from > 16 {
            registers.push((*source).to_owned());
        } else {
            registers.push(narrow(from, position));
            code += &format!("cvt.u{from}.u32 {}, {source};\n", registers[position]);
        }
    }
    let registers = registers.join(", ");
    let result = narrow(to, 3);
    code + &match to {
        17.. => format!("{instruction} %r, {registers};\n"),
        _ => format!("{instruction} {result}, {registers};\ncvt.u32.u{to} %r, {result};\n"),
    }
}

/// Puts operand `position` in lane `%setting` of `%w{position}`, and its complement in the other.
pub fn pack(position: usize, lane_bits: u32) -> String {
    let operand = OPERANDS[position];
    let mask = (1_u32 << lane_bits) - 1;
    format!(
        "setp.eq.u32 %p0, %setting, 0;
selp.b32 %w4, {}, {mask}, %p0;
mul.lo.u32 %w{position}, {operand}, {};
xor.b32 %w{position}, %w{position}, %w4;
",
        mask << lane_bits,
        mask + 2,
    )
}

/// Keeps only lane `%setting` of `%r`.
pub fn unpack(lane_bits: u32) -> String {
    let mask = (1_u32 << lane_bits) - 1;
    format!(
        "mul.lo.u32 %w4, %setting, {lane_bits};\nshr.u32 %r, %r, %w4;\nand.b32 %r, %r, {mask};\n"
    )
}

/// One instruction on pairs of lanes, which are `from` bits wide in the operands.
pub fn packed(instruction: &str, arity: usize, from: u32, to: u32) -> String {
    let packing: String = (0..arity).map(|position| pack(position, from)).collect();
    packing + &scalar(instruction, &["%w0", "%w1", "%w2"][..arity], 2 * from, 2 * to) + &unpack(to)
}

/// Widens the operands exactly to fp32, in the registers from `%w0` up. `%setting` must hold the
/// format's [`widening_shift`].
pub fn widen(format: Format, arity: usize) -> String {
    let widen_one = |(position, operand)| match format {
        Format::FP16 => format!("cvt.u16.u32 %h0, {operand};\ncvt.f32.f16 %w{position}, %h0;\n"),
        _ => format!("shl.b32 %w{position}, {operand}, %setting;\n"),
    };
    OPERANDS[..arity].iter().enumerate().map(widen_one).collect()
}

/// The bits that a format leaves free at the bottom of an fp32 pattern.
pub fn widening_shift(format: Format) -> u32 {
    32 - format.bits()
}

/// An fp32 instruction rounded to odd: of its downward and upward results the one with an odd last
/// bit, or else the upward one. Rounding that again to 22 bits or fewer is as good as rounding
/// once.
pub fn to_odd(stem: &str, ftz: bool, result: &str, sources: &str) -> String {
    let ftz = modifier(ftz, ".ftz");
    format!(
        "{stem}.rm{ftz}.f32 %w8, {sources};
{stem}.rp{ftz}.f32 %w9, {sources};
and.b32 %w10, %w8, 1;
setp.ne.u32 %p1, %w10, 0;
selp.b32 {result}, %w8, %w9, %p1;
"
    )
}
