//! Answers from a stored set, for `export --vectors`.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use allbits_float::{
    Answers, Batch, InputKind, Inputs, Job, ResultModel, Rules, Selection, SizedSet, Solver,
    Source, Values,
};
use allbits_vectors::{Table, VectorFile, find_sets};
use anyhow::{Context, Result, bail};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads take cases in order, so they work on only about this many blocks at a time.
const CACHED_BLOCKS: usize = 2;

/// A range of consecutive cases in a vector file.
pub struct StoredCases {
    file: VectorFile,
    /// The index in the file of the range's first case.
    first: u64,
    rules: Rules,
    /// Answers the cases whose operands DAZ changes, since the file need not hold those.
    flushed: Option<Box<dyn Source>>,
    blocks: Mutex<VecDeque<(u64, Arc<Values>)>>,
    /// One thread reads every block, since the allocator keeps freed memory for each thread.
    reader: ThreadPool,
}

impl StoredCases {
    /// Finds the selected cases in a file or folder. With no selection, these are all the cases of
    /// the job's only set. `edges` and `--cases` mean the newest version that is stored.
    pub fn find(
        path: &Path,
        job: Job,
        selection: Selection,
        rules: Rules,
    ) -> Result<(Inputs, Self)> {
        let mut files = find_sets(path)?;
        files.retain(|file| file.inputs().job() == job);
        let inputs = match &files[..] {
            [] => bail!("{} holds no set of {job}", path.display()),
            [only] if selection == Selection::default() => only.inputs().clone(),
            _ => Inputs::in_version(job, selection, |inputs| {
                files.iter().any(|file| start_of(inputs, file.inputs()).is_some())
            })?,
        };
        let held: Vec<_> = files.iter().map(|file| file.inputs().coverage()).collect();
        let found =
            files.into_iter().find_map(|file| Some((start_of(&inputs, file.inputs())?, file)));
        let Some((first, file)) = found else {
            bail!(
                "{} holds {job} for {} cases, and the selected cases are not a contiguous range of those",
                path.display(),
                held.join(" and for ")
            );
        };
        let flushed = rules.daz.then(|| match Table::load(&file) {
            Ok(table) => Ok(Box::new(table) as Box<dyn Source>),
            Err(_) => crate::source(job).context("--daz needs cases that are not stored"),
        });
        let flushed = flushed.transpose()?;
        let reader = ThreadPoolBuilder::new().num_threads(1).build()?;
        Ok((inputs, Self { file, first, rules, flushed, reader, blocks: Mutex::default() }))
    }

    /// Calls `visit` with each batch of `cases` and its answers. Index 0 is the range's first case.
    pub fn answer(&self, cases: Range<u64>, mut visit: impl FnMut(&Batch, &Answers)) -> Result<()> {
        let inputs = self.file.inputs();
        let job = inputs.job();
        let mut solver = self.flushed.as_deref().map(|source| Solver::new(source, self.rules));
        let rounder = ResultModel::new(job, self.rules);
        let mut values = Values::new(job);
        let mut answers = Answers::new(job.to());
        let mut next = self.first + cases.start;
        let end = self.first + cases.end;
        while next < end {
            let number = next / self.file.block_cases(0).end;
            let block = self.block(number)?;
            let held = self.file.block_cases(number);
            inputs.for_each_batch(next..end.min(held.end), |index, batch| {
                let offset = (index - held.start) as usize;
                values.resize(0);
                values.extend_from(&block, offset..offset + batch.len());
                match &mut solver {
                    Some(solver) => visit(batch, solver.solve_from(batch, &values)),
                    None => {
                        rounder.round(batch, &values, &mut answers);
                        visit(batch, &answers);
                    }
                }
            });
            next = held.end;
        }
        Ok(())
    }

    fn block(&self, number: u64) -> Result<Arc<Values>> {
        let mut blocks = self.blocks.lock().expect("no thread panics");
        if let Some((_, block)) = blocks.iter().find(|(kept, _)| *kept == number) {
            return Ok(Arc::clone(block));
        }
        let oldest = if blocks.len() == CACHED_BLOCKS { blocks.pop_front() } else { None };
        let spare = oldest.and_then(|(_, block)| Arc::into_inner(block));
        let mut values = spare.unwrap_or_else(|| Values::new(self.file.inputs().job()));
        self.reader.install(|| self.file.read_block(number, &mut values))?;
        let block = Arc::new(values);
        blocks.push_back((number, Arc::clone(&block)));
        Ok(block)
    }
}

/// The index in `held` at which `wanted` starts, if `wanted` is a contiguous range of `held`.
fn start_of(wanted: &Inputs, held: &Inputs) -> Option<u64> {
    let is_start = match (wanted.kind(), held.kind()) {
        (InputKind::Sized(part), InputKind::Sized(whole)) => {
            part == SizedSet { cases: part.cases.min(whole.cases), ..whole }
        }
        (part, whole) => part == whole,
    };
    if is_start && wanted.spans() == held.spans() {
        return Some(0);
    }
    if wanted.kind() != InputKind::All || held.kind() != InputKind::All || wanted.has_gap() {
        return None;
    }
    let mut first = 0;
    let mut last = 0;
    for (part, whole) in wanted.spans().iter().zip(held.spans()) {
        if !(whole.contains(part.low) && whole.contains(part.high)) {
            return None;
        }
        first = first * whole.count() as u64 + (part.low - whole.low);
        last = last * whole.count() as u64 + (part.high - whole.low);
    }
    (last - first + 1 == wanted.count()).then_some(first)
}
