//! Every probe of the CPU, with the rules and the accuracy that are required of it.

use allbits_float::{Family, Format, Job, Op, Rules, Tininess};

use super::arch::{self, FP32_ARITHMETIC, OTHER_INSTRUCTIONS};
use super::control::Control;
use super::instruction::Instruction;
use super::kernel::widest;
use super::libm::{self, Function};
use super::resize::Narrower;
use super::session::Routine;
use crate::probe::{Accuracy, Bound, Metric, Probe};

/// The error beyond which a libm function fails. C requires no accuracy of most functions, but no
/// working libm is further off.
pub(super) const LIBM_LIMIT: Bound = Bound::new(Metric::UlpFromExact, 16.0);

/// Every probe with its code, including those that this processor must skip.
pub(super) fn all() -> Vec<(Probe, Routine)> {
    let mut probes = Vec::new();
    for is_narrowed in [true, false] {
        for instruction in FP32_ARITHMETIC {
            for format in Format::CORE {
                let to = if is_narrowed { format } else { Format::FP32 };
                let in_state = |state| widened(instruction, format, to, state);
                probes.extend(Control::all().filter_map(in_state));
            }
        }
    }
    for instruction in FP32_ARITHMETIC.iter().chain(OTHER_INSTRUCTIONS) {
        probes.extend(Control::all().filter_map(|state| direct(instruction, state)));
    }
    probes.extend(libm_probes());
    probes
}

fn job(format: Format, op: Op, to: Format) -> Job {
    Job::new(format, op, Some(to)).expect("the tables' jobs are valid")
}

/// The probe of an instruction on `job`, whose formats may be narrower than the instruction's own.
fn probe(instruction: &Instruction, job: Job, state: Control) -> Option<Probe> {
    let Instruction { from, to, .. } = *instruction;
    let mut rules = arch::rules(state, from, to);
    // No fp16 value is subnormal in fp32, nor is any result of such values.
    if job.format() == Format::FP16 && from == Format::FP32 {
        (rules.daz, rules.ftz) = (false, false);
    }
    (instruction.quirks)(Probe {
        configuration: state.configuration(),
        flags: true,
        skipped: widest(instruction.kernels).feature.skip_reason(),
        ..Probe::new(instruction.group, instruction.name, job, rules)
    })
}

/// The probe of an instruction on its own formats.
fn direct(instruction: &Instruction, state: Control) -> Option<(Probe, Routine)> {
    let job = job(instruction.from, instruction.op, instruction.to);
    Some((probe(instruction, job, state)?, Routine::Direct(widest(instruction.kernels), state)))
}

/// The probe of an fp32 instruction on operands widened from `format`. The result is narrowed
/// unless `to` is fp32.
fn widened(
    instruction: &Instruction,
    format: Format,
    to: Format,
    state: Control,
) -> Option<(Probe, Routine)> {
    let mut probe = probe(instruction, job(format, instruction.op, to), state)?;
    let kernel = widest(instruction.kernels);
    if to == Format::FP32 {
        return Some((probe, Routine::Widened(kernel, state)));
    }
    probe.group += ", narrowed";
    probe.flags = false;
    if probe.rules.ftz {
        probe.rules.tininess = Tininess::Before;
    }
    Some((probe, Routine::Narrowed(kernel, state)))
}

fn libm_probes() -> Vec<(Probe, Routine)> {
    let exact = libm::EXACT.iter().map(|&(op, name)| (op, name.to_owned(), Accuracy::Exact));
    let functions = Op::ALL.iter().filter(|op| op.row().family == Family::Function);
    let measured = functions.map(|&op| (op, format!("{op}f"), Accuracy::MeasuredUpTo(LIBM_LIMIT)));
    let mut probes = Vec::new();
    for (op, name, accuracy) in exact.chain(measured) {
        let function = Function::find(op, &name);
        // A call for each case is too slow for the many pairs of the wider formats.
        let formats =
            Format::CORE.into_iter().filter(|format| op.arity() == 1 || format.bits() == 16);
        for (format, to) in formats.flat_map(|format| [(format, Format::FP32), (format, format)]) {
            let is_narrowed = to != Format::FP32;
            // Rounded twice, these would no longer be what the standards require.
            if is_narrowed && matches!(op, Op::Sqrt | Op::Fma) {
                continue;
            }
            let group = if is_narrowed { "libm, narrowed" } else { "libm" };
            let missing = function.is_none().then(|| "not in this libm".to_owned());
            let probe = Probe {
                nan_bits: false,
                accuracy: accuracy.clone(),
                exact_specials: true,
                is_secondary: true,
                skipped: missing
                    .or_else(|| Narrower::kernel(to).feature.skip_reason().filter(|_| is_narrowed)),
                ..Probe::new(group, &name, job(format, op, to), Rules::default())
            };
            probes.push((probe, Routine::Libm(function)));
        }
    }
    probes
}

/// This covers the instructions that this processor lacks too.
#[test]
fn each_kernel_has_the_lanes_of_its_formats() {
    for (probe, routine) in all() {
        if let Routine::Direct(kernel, _) = routine {
            let lane = |format: Format| format.bytes().max(4);
            let expected = (lane(probe.job.format()), lane(probe.job.to()));
            assert_eq!((kernel.operand_bytes, kernel.result_bytes), expected, "{}", probe.name);
        }
    }
}

/// A baseline identifies a check by its name, job and configuration.
#[test]
fn no_two_probes_share_a_name_a_job_and_a_configuration() {
    let mut seen = std::collections::BTreeSet::new();
    for (Probe { name, job, configuration, .. }, _) in all() {
        assert!(seen.insert((name.clone(), job, configuration.label)), "{name}, {job}");
    }
}
