//! From a target's probes and a request to the work that is to be done.

use allbits_float::{InputKind, Inputs, Job, Rules, Selection, Values};
use allbits_vectors::{VectorFile, find_sets};
use rayon::prelude::*;

use crate::report::grouped;
use crate::workers::most_workers;
use crate::{Check, Error, Ledger, Probe, Request};

/// A job whose format and operation are named runs all its cases by default if it has up to so
/// many. Any other runs no more, even under `--inputs all`.
const LARGEST_UNASKED: u64 = 1 << 32;

/// The probes of one job on one set of inputs. `T` is how the target runs a probe.
pub struct Task<T> {
    /// The job and its cases.
    pub inputs: Inputs,
    /// The stored values, in a replay.
    pub file: Option<VectorFile>,
    /// The selected probes, none of them skipped.
    pub probes: Vec<(Probe, T)>,
    /// The request's.
    pub ledger: Ledger,
}

/// A whole audit, before it runs.
pub struct Plan<T> {
    /// What can run.
    pub tasks: Vec<Task<T>>,
    /// The selected probes that cannot, and the vector sets that no probe can run.
    pub skipped: Vec<Check>,
}

impl<T: Clone> Plan<T> {
    /// Selects probes and gives them inputs: unless the request says otherwise, every case of a
    /// job that has up to `exhaustive_up_to`, and `edges` of a larger one.
    pub fn new(
        request: &Request,
        probes: impl IntoIterator<Item = (Probe, T)>,
        exhaustive_up_to: u64,
    ) -> Result<Self, Error> {
        request.check_limits()?;
        let selected =
            probes.into_iter().filter_map(|(probe, how)| Some((request.select(probe)?, how)));
        let jobs = grouped(selected, |(probe, _)| probe.job);
        jobs.iter().flatten().try_for_each(|(probe, _)| probe.rules.profile.check(probe.job))?;
        let selected: Vec<_> = jobs
            .iter()
            .flatten()
            .map(|(probe, _)| (probe.job, probe.target_rules().round))
            .collect();
        // A folder of vector sets is read even then, to say which of them no probe can run.
        let is_left_to_sets = selected.is_empty() && request.vectors.is_some();
        let skipped = if is_left_to_sets { Vec::new() } else { request.unmatched(&selected)? };
        let mut plan = Self { tasks: Vec::new(), skipped };
        let Some(path) = &request.vectors else {
            for probes in jobs {
                let inputs = choose_inputs(request, probes[0].0.job, exhaustive_up_to)?;
                plan.add(request, inputs, None, probes);
            }
            return Ok(plan.with_rows_shared());
        };
        let files = find_sets(path)?;
        let replayed: Vec<_> = files.iter().map(|file| file.inputs().job()).collect();
        for file in files {
            let (inputs, job) = (file.inputs().clone(), file.inputs().job());
            if let Some(probes) = jobs.iter().find(|probes| probes[0].0.job == job) {
                plan.add(request, inputs, Some(file), probes.clone());
            } else if request.matches_job(job) {
                check_whole(&file)?;
                let unused = Probe::new("vector sets", job.to_string(), job, Rules::default());
                let check = Check::skipped(&unused, "no probe for them");
                plan.skipped
                    .push(Check { vectors: Some(file.path().display().to_string()), ..check });
            }
        }
        plan.skipped.extend(request.without_sets(&selected, &replayed));
        Ok(plan.with_rows_shared())
    }

    fn with_rows_shared(mut self) -> Self {
        let checks = self.tasks.iter().map(|task| task.probes.len()).sum();
        let probes = self.tasks.iter_mut().flat_map(|task| &mut task.probes);
        probes.for_each(|(probe, _)| probe.keep.share_among(checks));
        self
    }

    fn add(
        &mut self,
        request: &Request,
        inputs: Inputs,
        file: Option<VectorFile>,
        mut probes: Vec<(Probe, T)>,
    ) {
        let skip = |probe: &Probe| Some(Check::skipped(probe, probe.skipped.as_ref()?));
        self.skipped.extend(probes.iter().filter_map(|(probe, _)| skip(probe)));
        probes.retain(|(probe, _)| probe.skipped.is_none());
        if !probes.is_empty() {
            self.tasks.push(Task { inputs, file, probes, ledger: request.ledger.clone() });
        }
    }
}

/// The cases that a request asks for: by default all, if there are up to `exhaustive_up_to`, or
/// up to 2^32 in a job that it names.
pub fn choose_inputs(request: &Request, job: Job, exhaustive_up_to: u64) -> Result<Inputs, Error> {
    let selection = request.selection(job.format())?;
    if let Some(inputs) = request.inputs_of_baseline(job, selection) {
        return Ok(inputs);
    }
    let of_kind = |kind| Inputs::new(job, Selection { kind: Some(kind), ..selection });
    let limit = match request.inputs {
        None if request.names_jobs() => exhaustive_up_to.max(LARGEST_UNASKED),
        None => exhaustive_up_to,
        Some(InputKind::All) if !request.names_jobs() => LARGEST_UNASKED,
        Some(kind) => return Ok(of_kind(kind)?),
    };
    let all = of_kind(InputKind::All).ok().filter(|all| all.count() <= limit);
    Ok(all.map_or_else(|| of_kind(InputKind::EDGES), Ok)?)
}

/// Damage is an error even in a set that is not replayed.
fn check_whole(file: &VectorFile) -> Result<(), Error> {
    let buffer = || Values::new(file.inputs().job());
    let threads = most_workers(Some(file), 0);
    let blocks = (0..file.block_count() as usize).into_par_iter();
    let blocks = blocks.with_min_len((file.block_count() as usize).div_ceil(threads));
    Ok(blocks.try_for_each_init(buffer, |values, block| file.read_block(block as u64, values))?)
}
