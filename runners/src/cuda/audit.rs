//! From a request to its checks: which probes run, on what, and how each is compared.

use allbits_float::{Format, InputKind, Inputs, Op, Selection, digest::BLOCK_CASES};
use rayon::prelude::*;

use super::fetch::{Fetcher, Placed};
use super::{Device, Entry, Row, accumulation, digested, every_fma};
use crate::sweep::Sweep;
use crate::{Check, Error, Host, Plan, Probe, Promise, Request, Task};

const EXHAUSTIVE_UP_TO: u64 = 1 << 32;
/// Beyond this the host would take days over the answers.
const MOST_CASES: u64 = 1 << 40;
/// Each of NVIDIA's compilers takes over 10 MB while it runs.
const MOST_COMPILERS: usize = 8;

/// How a task's results are compared, and so which kernel it needs.
type Work<'a> = (Task<Placed<'a>>, Entry);

/// The checks of the rows that a request selects, the skipped ones last.
pub(super) fn checks(
    device: &dyn Device,
    rows: &[Row],
    request: &Request,
    host: &dyn Host,
) -> Result<Vec<Check>, Error> {
    let (work, mut skipped) = plan(device, rows, request)?;
    for (task, _) in work.iter().filter(|(_, entry)| *entry == Entry::Digests) {
        digested::sample(task, host);
    }
    host.begin(work.iter().map(|(task, _)| task.steps(task.own_cases())).sum());
    host.stage("building kernels");
    let work = built(work, &mut skipped)?;
    let mut checks = Vec::new();
    for (task, entry) in &work {
        host.stage(&task.inputs.job().to_string());
        let done = match entry {
            Entry::Results => case_by_case(task, host),
            Entry::Digests => digested::checks(task, host),
            Entry::Sweep => every_fma::check(task, host).map(|check| vec![check]),
        };
        match done {
            Err(Error::NoSource { reason, .. }) => {
                skipped.extend(task.probes.iter().map(|(probe, _)| Check::skipped(probe, &reason)));
                host.advance(task.steps(task.own_cases()));
            }
            done => checks.extend(done?),
        }
    }
    checks.extend(skipped);
    Ok(checks)
}

fn case_by_case(task: &Task<Placed>, host: &dyn Host) -> Result<Vec<Check>, Error> {
    let mut checks = Sweep::<_, Fetcher>::new(task, host)?.checks()?;
    for (check, (_, placed)) in checks.iter_mut().zip(&task.probes) {
        if check.op == Op::Dot && matches!(placed.row.probe.promise, Promise::Measured) {
            check.evidence = Some(accumulation::describe(*placed)?);
        }
    }
    Ok(checks)
}

/// The work for a request, and the probes that cannot run.
pub(super) fn plan<'a>(
    device: &'a dyn Device,
    rows: &'a [Row],
    request: &Request,
) -> Result<(Vec<Work<'a>>, Vec<Check>), Error> {
    let mut request = request.clone();
    if request.inputs == Some(InputKind::All)
        && request.ops == [Op::Fma]
        && request.formats.is_empty()
    {
        request.formats = vec![Format::FP16, Format::BF16];
    }
    // PTX has only one kind of NaN, and a digest does not tell a signalling one from a quiet one.
    let placed = |row: &'a Row| {
        (Probe { quiet_nans: false, ..row.probe.clone() }, Placed { device, row, digest: None })
    };
    let Plan { tasks, mut skipped } =
        Plan::new(&request, rows.iter().map(placed), EXHAUSTIVE_UP_TO)?;
    let mut work = Vec::new();
    for mut task in tasks {
        let job = task.inputs.job();
        // fp32 arithmetic is here for comparison, and only its conversions are worth every input.
        let aside = job.format() == Format::FP32 && !matches!(job.op(), Op::Convert | Op::Rint);
        if aside
            && request.inputs.is_none()
            && !request.names_jobs()
            && task.file.is_none()
            && task.inputs.count() > BLOCK_CASES
        {
            task.inputs = Inputs::new(
                job,
                Selection { kind: Some(InputKind::EDGES), ..task.inputs.selection() },
            )?;
        }
        let references = rows.iter().filter(|row| row.is_reference() && row.probe.job == job);
        let can_sweep = every_fma::suits(&task.inputs)
            && task.file.is_none()
            && task.probes.iter().any(every_fma::can_judge);
        if !can_sweep && task.inputs.count() <= MOST_CASES {
            let entry = if digested::suits(&task) { Entry::Digests } else { Entry::Results };
            work.push((task, entry));
            continue;
        }
        let stay = |entry: &(Probe, Placed)| can_sweep && every_fma::can_judge(entry);
        let left_out = task
            .probes
            .iter()
            .filter(|entry| !(stay(entry) || (can_sweep && entry.1.row.is_reference())));
        let reason =
            "too many cases, and no reference on the chip under these rules: use --inputs edges";
        skipped.extend(left_out.map(|(probe, _)| Check::skipped(probe, reason)));
        if can_sweep {
            let probes = references
                .map(placed)
                .map(|(probe, placed)| (Probe { nan_bits: false, ..probe }, placed));
            let earlier = request.inputs_of_baseline(job, InputKind::EDGES.into());
            let inputs = earlier.map_or_else(|| Inputs::new(job, InputKind::EDGES), Ok)?;
            let ledger = request.ledger.clone();
            work.push((
                Task { inputs, file: None, probes: probes.collect(), ledger },
                Entry::Results,
            ));
            task.probes.retain(stay);
            work.push((task, Entry::Sweep));
        }
    }
    Ok((work, skipped))
}

/// Builds all kernels, and takes out the probes that have none.
pub(super) fn built<'a>(
    mut work: Vec<Work<'a>>,
    skipped: &mut Vec<Check>,
) -> Result<Vec<Work<'a>>, Error> {
    let wanted = work
        .iter()
        .flat_map(|(task, entry)| task.probes.iter().map(|(_, placed)| (*placed, *entry)));
    let wanted: Vec<_> = wanted.collect();
    let prepare = |(Placed { device, row, .. }, entry)| device.prepare(row, entry);
    let threads = rayon::current_num_threads().min(MOST_COMPILERS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::Cuda(format!("cannot start threads: {error}")))?;
    let outcomes: Vec<_> =
        pool.install(|| wanted.into_par_iter().with_max_len(1).map(prepare).collect());
    let mut outcomes = outcomes.into_iter();
    for (task, _) in &mut work {
        for (entry, outcome) in std::mem::take(&mut task.probes).into_iter().zip(&mut outcomes) {
            match outcome {
                Ok(()) => task.probes.push(entry),
                Err(Error::NoKernel(reason)) => skipped.push(Check::skipped(&entry.0, reason)),
                Err(error) => return Err(error),
            }
        }
    }
    work.retain(|(task, _)| !task.probes.is_empty());
    Ok(work)
}
