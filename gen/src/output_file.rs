//! Writes one file, which is a whole set or a shard of a run, and resumes what an earlier run has
//! left.

use std::ops::Range;
use std::path::{Path, PathBuf};

use allbits_vectors::parallel::{self, Limits};
use allbits_vectors::{Error, GenerationRun, Preamble, Resumed, Shard, ShardSlice, Writer};

use crate::{GenerateError, Generator};

/// A vector file or a shard file that is to be written.
pub struct OutputFile<'a> {
    path: PathBuf,
    preamble: Preamble,
    ranges: Vec<BlockRange<'a>>,
}

/// Consecutive blocks of one set. The range starts and ends where the set's published digests do.
#[derive(Clone)]
pub struct BlockRange<'a> {
    /// The generator of the set.
    pub generator: &'a Generator,
    /// The numbers of the blocks in the set.
    pub blocks: Range<u64>,
}

/// Options for writing an [`OutputFile`].
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Whether to ignore what an earlier run has written.
    pub afresh: bool,
    /// The number of threads that may each make a block, whatever memory that takes.
    pub granted_threads: usize,
}

/// What [`OutputFile::write`] reports about the finished file.
#[derive(Clone, Copy, Debug)]
pub struct WriteSummary {
    /// The file's length in bytes.
    pub size: u64,
    /// How many of the file's cases an earlier run made. `None` if that run finished the file.
    pub resumed_cases: Option<u64>,
}

impl BlockRange<'_> {
    /// The indices of the cases in these blocks.
    pub fn cases(&self) -> Range<u64> {
        self.generator.header().cases_of(self.blocks.clone())
    }

    /// The limits on how many of these blocks are made at once.
    pub fn limits(&self, options: WriteOptions) -> Limits {
        let block_bytes = self.generator.header().block_memory();
        Limits { block_bytes, granted_threads: options.granted_threads }
    }

    fn len(&self) -> u64 {
        self.blocks.end - self.blocks.start
    }
}

impl<'a> OutputFile<'a> {
    /// The file of a whole set, under its usual name in `folder`.
    pub fn whole(generator: &'a Generator, folder: &Path) -> Self {
        let header = generator.header();
        Self {
            path: folder.join(header.file_name()),
            preamble: header.into(),
            ranges: vec![BlockRange { generator, blocks: 0..header.block_count() }],
        }
    }

    /// The file that holds one shard of each of a run's sets. `manifest` is whether the run writes
    /// a manifest.
    pub fn shard(
        generators: &'a [Generator],
        shard: Shard,
        manifest: bool,
        folder: &Path,
    ) -> Result<Self, Error> {
        let run = GenerationRun::new(
            &generators.iter().map(Generator::header).collect::<Vec<_>>(),
            manifest,
        );
        let slice = |(set, generator): (usize, &'a Generator)| {
            let header = generator.header();
            let group = generator.blocks_checked_together();
            let groups = shard.share_in_turn(set, header.block_count().div_ceil(group));
            let blocks = groups.start * group..header.block_count().min(groups.end * group);
            (!groups.is_empty()).then_some(ShardSlice { set, header, blocks })
        };
        let slices: Vec<_> = generators.iter().enumerate().filter_map(slice).collect();
        let path = folder.join(run.file_name(shard));
        let preamble = run
            .preamble(shard, &slices)
            .map_err(|problem| Error { path: path.clone(), problem })?;
        let range =
            |ShardSlice { set, blocks, .. }| BlockRange { generator: &generators[set], blocks };
        Ok(Self { path, preamble, ranges: slices.into_iter().map(range).collect() })
    }

    /// The path at which the file is written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The bytes that the file begins with.
    pub fn preamble(&self) -> &Preamble {
        &self.preamble
    }

    /// The number of cases in the file.
    pub fn cases(&self) -> u64 {
        self.cases_after(0)
    }

    /// Whether every block of the file is checked against a published digest.
    pub fn checks_published_digests(&self) -> bool {
        let checks = |range: &BlockRange| range.generator.blocks_checked_together() > 1;
        !self.ranges.is_empty() && self.ranges.iter().all(checks)
    }

    /// The blocks that [`OutputFile::write`] is likely to compute, given what an earlier run has
    /// left.
    pub fn likely_work(&self, options: WriteOptions) -> impl Iterator<Item = BlockRange<'a>> {
        let done = || Writer::blocks_to_resume(&self.path, &self.preamble);
        self.after(if options.afresh { 0 } else { done() })
    }

    /// The blocks that follow the first `done` blocks of the file.
    fn after(&self, mut done: u64) -> impl Iterator<Item = BlockRange<'a>> {
        self.ranges.iter().cloned().filter_map(move |mut range| {
            let skipped = done.min(range.len());
            done -= skipped;
            range.blocks.start += skipped;
            (!range.blocks.is_empty()).then_some(range)
        })
    }

    fn cases_after(&self, done: u64) -> u64 {
        let cases = self.after(done).map(|range| range.cases());
        cases.fold(0, |total, cases| total.saturating_add(cases.end - cases.start))
    }

    /// Writes the blocks that the file still lacks. `progress` gets the number of cases that are
    /// left, at the start and after each block. It can end the run with an error, and the blocks so
    /// far then stay to be resumed.
    pub fn write<E: From<GenerateError> + From<Error> + Send>(
        &self,
        options: WriteOptions,
        progress: impl Fn(u64) -> Result<(), E> + Sync,
    ) -> Result<WriteSummary, E> {
        let mut writer = match options.afresh {
            true => Writer::afresh(&self.path, &self.preamble)?,
            false => match Writer::resume(&self.path, &self.preamble)? {
                Resumed::Finished(size) => return Ok(WriteSummary { size, resumed_cases: None }),
                Resumed::Begun(writer) => *writer,
            },
        };
        let outcome = self.rewind_to_checked_blocks(&mut writer).map_err(Stop::from);
        let resumed_cases = Some(self.cases() - self.cases_after(writer.written()));
        match outcome.and_then(|()| self.write_remaining_blocks(&mut writer, options, progress)) {
            Ok(()) => Ok(WriteSummary { size: writer.finish()?, resumed_cases }),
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

    /// Drops the resumed blocks that cannot be trusted. A checksum shows only that a block is as it
    /// was written, and not that it is right.
    fn rewind_to_checked_blocks(&self, writer: &mut Writer) -> Result<(), GenerateError> {
        // The blocks under a published digest are only checked when the last of them is made.
        let unchecked = self
            .after(writer.written())
            .next()
            .map_or(0, |next| next.blocks.start % next.generator.blocks_checked_together());
        let kept = writer.written() - unchecked;
        let Some(last) = kept.checked_sub(1) else { return Ok(writer.rewind(0)?) };
        // The bytes of two builds that differ must not be mixed.
        let BlockRange { generator, blocks } = self.after(last).next().expect("the file has it");
        let again = generator.block(generator.header().block_cases(blocks.start))?;
        let same = again.payload == writer.read_back(last)?;
        Ok(writer.rewind(if same { kept } else { 0 })?)
    }

    fn write_remaining_blocks<E: Send>(
        &self,
        writer: &mut Writer,
        options: WriteOptions,
        progress: impl Fn(u64) -> Result<(), E> + Sync,
    ) -> Result<(), Stop<E>> {
        let mut left = self.cases_after(writer.written());
        progress(left).map_err(Stop::Asked)?;
        for range in self.after(writer.written()) {
            let (generator, header) = (range.generator, range.generator.header());
            let make =
                |number| Ok(generator.block(header.block_cases(range.blocks.start + number))?);
            let mut digest = 0;
            parallel::in_order(range.len(), range.limits(options), make, |block| {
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
    /// The caller's `progress` function ended the run.
    Asked(E),
}

impl<E> From<GenerateError> for Stop<E> {
    fn from(error: GenerateError) -> Self {
        Self::Failed(error)
    }
}
