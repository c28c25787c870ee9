//! Puts a planted fault through the library's front door.

use allbits::Report;

use crate::planted::Fault;

/// Audits a fault with some of `runner`'s options.
pub fn audit(fault: &Fault, options: &str) -> Report {
    let job = format!("{} {} to {} {options}", fault.format, fault.op, fault.to);
    let of = |operands: [u32; 3]| fault.result(operands.map(u64::from)) as u32;
    let is_short = matches!(fault.to, "FP16" | "BF16");
    let report = match (fault.op, is_short) {
        ("convert", true) => allbits::audit(&job, |a: u64| fault.result([a, 0, 0]) as u16),
        ("convert", false) => allbits::audit(&job, |a: u64| fault.result([a, 0, 0]) as u32),
        ("fma", true) => {
            allbits::audit(&job, |a: u16, b: u16, c: u16| of([a, b, c].map(u32::from)) as u16)
        }
        ("fma", false) => allbits::audit(&job, |a: u32, b: u32, c: u32| of([a, b, c])),
        ("sqrt", _) => allbits::audit(&job, |a: u32| of([a, 0, 0])),
        _ => allbits::audit(&job, |a: u32, b: u32| of([a, b, 0])),
    };
    report.expect("a planted fault can be audited")
}
