//! Every probe of the CPU, with what it is held to.

use allbits_float::{Family, Format, Job, Op, Rules, Tininess};

use super::arch::{self, ARITHMETIC, OTHERS};
use super::control::Control;
use super::instruction::Instruction;
use super::kernel::widest;
use super::libm::{self, Function};
use super::resize::Narrower;
use super::worker::Method;
use crate::{Bound, Configuration, Metric, Probe, Promise};

/// C promises no accuracy for most functions, but no working libm is further off than this.
pub(super) const LIBM_LIMIT: Bound = Bound::new(Metric::UlpFromExact, 16.0);

pub(super) fn all() -> Vec<(Probe, Method)> {
    let mut probes = Vec::new();
    for row in ARITHMETIC {
        for format in Format::CORE {
            probes.extend(
                Control::all().filter_map(|state| on_core_operands(row, format, format, state)),
            );
        }
    }
    for row in ARITHMETIC {
        for format in Format::CORE {
            probes.extend(
                Control::all()
                    .filter_map(|state| on_core_operands(row, format, Format::FP32, state)),
            );
        }
    }
    for row in ARITHMETIC.iter().chain(OTHERS) {
        probes.extend(Control::all().filter_map(|state| direct(row, state)));
    }
    probes.extend(library());
    probes
}

fn job(format: Format, op: Op, to: Format) -> Job {
    Job::new(format, op, Some(to)).expect("the tables' jobs are valid")
}

/// The row's instruction as it acts on a job, which may have narrower formats than its own.
fn probe(row: &Instruction, job: Job, state: Control) -> Option<Probe> {
    let (from, _, to) = row.job;
    let mut rules = arch::rules(state, from, to);
    // No fp16 value is subnormal in fp32, nor is any result of such values.
    if job.format() == Format::FP16 && from == Format::FP32 {
        (rules.daz, rules.ftz) = (false, false);
    }
    (row.conduct)(Probe {
        configuration: state.configuration(),
        flags: true,
        skipped: widest(row.kernels).feature.absence(),
        ..Probe::new(row.group, row.name, job, rules)
    })
}

fn direct(row: &Instruction, state: Control) -> Option<(Probe, Method)> {
    let (format, op, to) = row.job;
    Some((probe(row, job(format, op, to), state)?, Method::Direct(widest(row.kernels), state)))
}

fn on_core_operands(
    row: &Instruction,
    format: Format,
    to: Format,
    state: Control,
) -> Option<(Probe, Method)> {
    let (mut probe, kernel) = (probe(row, job(format, row.job.1, to), state)?, widest(row.kernels));
    if to == Format::FP32 {
        return Some((probe, Method::Widened(kernel, state)));
    }
    probe.group += ", narrowed";
    probe.flags = false;
    if probe.rules.ftz {
        probe.rules.tininess = Tininess::Before;
    }
    Some((probe, Method::Narrowed(kernel, state)))
}

fn library() -> Vec<(Probe, Method)> {
    let exact = libm::EXACT.iter().map(|&(op, name)| (op, name.to_owned(), Promise::Exact));
    let functions = Op::ALL.iter().filter(|op| op.row().family == Family::Function);
    let measured = functions.map(|&op| (op, format!("{op}f"), Promise::MeasuredUpTo(LIBM_LIMIT)));
    let mut probes = Vec::new();
    for (op, name, promise) in exact.chain(measured) {
        let function = Function::find(op, &name);
        // A call for each case is too slow for the many pairs of the wider formats.
        let formats =
            Format::CORE.into_iter().filter(|format| op.row().arity == 1 || format.bits() == 16);
        for (format, to) in formats.flat_map(|format| [(format, Format::FP32), (format, format)]) {
            let narrowed = to != Format::FP32;
            // Rounded twice, these would no longer be what the standards require.
            if narrowed && matches!(op, Op::Sqrt | Op::Fma) {
                continue;
            }
            let group = if narrowed { "libm, narrowed" } else { "libm" };
            let missing = function.is_none().then(|| "not in this libm".to_owned());
            let probe = Probe {
                configuration: Configuration::default(),
                nan_bits: false,
                promise: promise.clone(),
                exact_specials: true,
                skipped: missing
                    .or_else(|| Narrower::kernel(to).feature.absence().filter(|_| narrowed)),
                ..Probe::new(group, &name, job(format, op, to), Rules::default())
            };
            probes.push((probe, Method::Library(function)));
        }
    }
    probes
}

/// Also for the instructions that this processor lacks.
#[test]
fn each_kernel_has_the_lanes_of_its_formats() {
    for (probe, method) in all() {
        if let Method::Direct(kernel, _) = method {
            let lane = |format: Format| format.bytes().max(4);
            let wanted = (lane(probe.job.format()), lane(probe.job.to()));
            assert_eq!((kernel.operand_bytes, kernel.result_bytes), wanted, "{}", probe.name);
        }
    }
}

/// A baseline knows a check by these.
#[test]
fn no_two_probes_share_a_name_a_job_and_a_configuration() {
    let mut seen = std::collections::BTreeSet::new();
    for (Probe { name, job, configuration, .. }, _) in all() {
        assert!(seen.insert((name.clone(), job, configuration.label)), "{name}, {job}");
    }
}
