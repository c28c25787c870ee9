//! One file to make, a whole set or a shard of a run, and how much of it an earlier run has made.

use std::ops::Range;
use std::path::{Path, PathBuf};

use allbits_vectors::parallel::{self, Allowance};
use allbits_vectors::{Error, Outline, Portion, Resumed, Run, Shard, Writer};

use crate::{GenerateError, Generator};

/// A file to make.
pub struct Assignment<'a> {
    path: PathBuf,
    outline: Outline,
    stretches: Vec<Stretch<'a>>,
}

/// Consecutive blocks of one set. They start and end where its published digests do.
#[derive(Clone)]
pub struct Stretch<'a> {
    /// What makes them.
    pub generator: &'a Generator,
    /// Their numbers in the set.
    pub blocks: Range<u64>,
}

/// How to go about a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    /// Take nothing from an earlier run.
    pub afresh: bool,
    /// As in [`Allowance`].
    pub granted_threads: usize,
}

/// A finished file.
#[derive(Clone, Copy, Debug)]
pub struct Made {
    /// Its length in bytes.
    pub size: u64,
    /// How many of its cases an earlier run made. `None` if that run finished it.
    pub resumed_cases: Option<u64>,
}

impl Stretch<'_> {
    /// The indices of its cases.
    pub fn cases(&self) -> Range<u64> {
        self.generator.header().cases_of(self.blocks.clone())
    }

    /// How many of its blocks may be under way.
    pub fn allowance(&self, manner: Manner) -> Allowance {
        let block_bytes = self.generator.header().block_memory();
        Allowance { block_bytes, granted_threads: manner.granted_threads }
    }

    fn len(&self) -> u64 {
        self.blocks.end - self.blocks.start
    }
}

impl<'a> Assignment<'a> {
    /// A set, under its usual name in `folder`.
    pub fn whole(generator: &'a Generator, folder: &Path) -> Self {
        let header = generator.header();
        Self {
            path: folder.join(header.file_name()),
            outline: header.into(),
            stretches: vec![Stretch { generator, blocks: 0..header.block_count() }],
        }
    }

    /// A shard of each of a run's sets, in one file. `manifest` is whether the run writes one.
    pub fn shard(
        generators: &'a [Generator],
        shard: Shard,
        manifest: bool,
        folder: &Path,
    ) -> Result<Self, Error> {
        let run = Run::new(&generators.iter().map(Generator::header).collect::<Vec<_>>(), manifest);
        let portion = |(set, generator): (usize, &'a Generator)| {
            let (header, group) = (generator.header(), generator.blocks_checked_together());
            let groups = shard.share_in_turn(set, header.block_count().div_ceil(group));
            let blocks = groups.start * group..header.block_count().min(groups.end * group);
            (!groups.is_empty()).then_some(Portion { set, header, blocks })
        };
        let portions: Vec<_> = generators.iter().enumerate().filter_map(portion).collect();
        let path = folder.join(run.file_name(shard));
        let outline = run
            .outline(shard, &portions)
            .map_err(|problem| Error { path: path.clone(), problem })?;
        let stretch = |Portion { set, blocks, .. }| Stretch { generator: &generators[set], blocks };
        Ok(Self { path, outline, stretches: portions.into_iter().map(stretch).collect() })
    }

    /// Where the file goes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file begins with.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// How many cases it has.
    pub fn cases(&self) -> u64 {
        self.cases_after(0)
    }

    /// Whether all that is made of it is held to published digests.
    pub fn checks_published_digests(&self) -> bool {
        let checks = |stretch: &Stretch| stretch.generator.blocks_checked_together() > 1;
        !self.stretches.is_empty() && self.stretches.iter().all(checks)
    }

    /// What [`Assignment::write`] is likely to compute.
    pub fn likely_work(&self, manner: Manner) -> impl Iterator<Item = Stretch<'a>> {
        let done = || Writer::blocks_to_resume(&self.path, &self.outline);
        self.after(if manner.afresh { 0 } else { done() })
    }

    /// What follows the first `done` blocks of the file.
    fn after(&self, mut done: u64) -> impl Iterator<Item = Stretch<'a>> {
        self.stretches.iter().cloned().filter_map(move |mut stretch| {
            let skipped = done.min(stretch.len());
            done -= skipped;
            stretch.blocks.start += skipped;
            (!stretch.blocks.is_empty()).then_some(stretch)
        })
    }

    fn cases_after(&self, done: u64) -> u64 {
        let cases = self.after(done).map(|stretch| stretch.cases());
        cases.fold(0, |total, cases| total.saturating_add(cases.end - cases.start))
    }

    /// Makes what the file lacks. `progress` gets the number of cases that are left, first and then
    /// after each block, and can end the run with an error. The blocks so far then stay, to be resumed.
    pub fn write<E: From<GenerateError> + From<Error> + Send>(
        &self,
        manner: Manner,
        progress: impl Fn(u64) -> Result<(), E> + Sync,
    ) -> Result<Made, E> {
        let mut writer = match manner.afresh {
            true => Writer::afresh(&self.path, &self.outline)?,
            false => match Writer::resume(&self.path, &self.outline)? {
                Resumed::Finished(size) => return Ok(Made { size, resumed_cases: None }),
                Resumed::Begun(writer) => *writer,
            },
        };
        let outcome = self.go_back_to_what_is_checked(&mut writer).map_err(Stop::from);
        let resumed_cases = Some(self.cases() - self.cases_after(writer.written()));
        match outcome.and_then(|()| self.make_the_rest(&mut writer, manner, progress)) {
            Ok(()) => Ok(Made { size: writer.finish()?, resumed_cases }),
            Err(Stop::Failed(error @ GenerateError::File(_))) => Err(error.into()),
            // Nothing is kept from a program or a machine that computes wrongly.
            Err(Stop::Failed(fault)) => {
                writer.discard();
                Err(fault.into())
            }
            Err(Stop::Asked(error)) => {
                writer.flush().map_or_else(|bad| Err(bad.into()), |()| Err(error))
            }
        }
    }

    /// Checksums show that the resumed blocks are as they were written, and no more.
    fn go_back_to_what_is_checked(&self, writer: &mut Writer) -> Result<(), GenerateError> {
        // The blocks under a published digest are only checked when the last of them is made.
        let unchecked = self
            .after(writer.written())
            .next()
            .map_or(0, |next| next.blocks.start % next.generator.blocks_checked_together());
        let kept = writer.written() - unchecked;
        let Some(last) = kept.checked_sub(1) else { return Ok(writer.rewind(0)?) };
        // The bytes of two builds that differ must not be mixed.
        let Stretch { generator, blocks } = self.after(last).next().expect("the file has it");
        let again = generator.block(generator.header().block_cases(blocks.start))?;
        let same = again.payload == writer.read_back(last)?;
        Ok(writer.rewind(if same { kept } else { 0 })?)
    }

    fn make_the_rest<E: Send>(
        &self,
        writer: &mut Writer,
        manner: Manner,
        progress: impl Fn(u64) -> Result<(), E> + Sync,
    ) -> Result<(), Stop<E>> {
        let mut left = self.cases_after(writer.written());
        progress(left).map_err(Stop::Asked)?;
        for stretch in self.after(writer.written()) {
            let (generator, header) = (stretch.generator, stretch.generator.header());
            let make =
                |number| Ok(generator.block(header.block_cases(stretch.blocks.start + number))?);
            let mut digest = 0;
            parallel::in_order(stretch.len(), stretch.allowance(manner), make, |block| {
                generator.check_published(&block, &mut digest)?;
                writer.push(&block.payload).map_err(GenerateError::from)?;
                left = left.saturating_sub(block.cases.end - block.cases.start);
                progress(left).map_err(Stop::Asked)
            })?;
        }
        Ok(())
    }
}

enum Stop<E> {
    Failed(GenerateError),
    /// By the caller.
    Asked(E),
}

impl<E> From<GenerateError> for Stop<E> {
    fn from(error: GenerateError) -> Self {
        Self::Failed(error)
    }
}
