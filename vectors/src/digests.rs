//! Files that hold only the digests of a set.

use std::ops::Range;
use std::path::Path;

use allbits_float::{Answers, Batch, Rules, Solver, Source, Values, digest};

use crate::block_file::SetReader;
use crate::{Content, Error, Header, Problem};

/// The digests of one block's answers under one set of rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockDigest {
    /// The digest of the results, with NaNs and open results blanked.
    pub results: u64,
    /// The digest of the flags.
    pub flags: u64,
}

/// Everything that a digest file holds about one block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DigestBlock {
    /// The digest of the unrounded values.
    pub values: u64,
    /// The digests of the answers, under each set of rules in the header.
    pub answers: Vec<BlockDigest>,
}

/// Sums a block's digests, batch by batch.
pub struct Digester<'a> {
    solvers: Vec<Solver<'a>>,
    block: DigestBlock,
}

impl<'a> Digester<'a> {
    /// Starts a block. The source is asked only about operands that DAZ changes.
    pub fn new(source: &'a dyn Source, rules: &[Rules]) -> Self {
        Self {
            solvers: rules.iter().map(|&rules| Solver::new(source, rules)).collect(),
            block: DigestBlock { values: 0, answers: vec![BlockDigest::default(); rules.len()] },
        }
    }

    /// Adds a batch whose first case has index `first`.
    pub fn push(&mut self, first: u64, batch: &Batch, values: &Values) {
        self.block.values = self.block.values.wrapping_add(digest::of_values(first, values));
        let mut done: Vec<(&Answers, BlockDigest)> = Vec::with_capacity(self.solvers.len());
        for (solver, sum) in self.solvers.iter_mut().zip(&mut self.block.answers) {
            let answers = solver.solve_from(batch, values);
            // Most batches have the same flags under most rules, and comparing is cheaper than
            // hashing.
            let same_flags = || done.iter().filter(|(earlier, _)| earlier.marks == answers.marks);
            let flags = same_flags().next().map(|(_, digest)| digest.flags);
            let results = same_flags()
                .find(|(earlier, _)| earlier.results == answers.results)
                .map(|(_, digest)| digest.results);
            let digest = BlockDigest {
                results: results
                    .unwrap_or_else(|| digest::of_results(batch.job().to(), first, answers)),
                flags: flags.unwrap_or_else(|| digest::of_flags(first, answers)),
            };
            sum.results = sum.results.wrapping_add(digest.results);
            sum.flags = sum.flags.wrapping_add(digest.flags);
            done.push((answers, digest));
        }
    }

    /// The digests of all the batches that were added.
    pub fn finish(self) -> DigestBlock {
        self.block
    }
}

impl DigestBlock {
    /// The block as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        let answers = self.answers.iter().flat_map(|digest| [digest.results, digest.flags]);
        [self.values].into_iter().chain(answers).flat_map(u64::to_le_bytes).collect()
    }

    fn from_bytes(bytes: &[u8], rules: usize) -> Option<Self> {
        if bytes.len() != 8 + 16 * rules {
            return None;
        }
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let answers =
            words[1..].as_chunks().0.iter().map(|&[results, flags]| BlockDigest { results, flags });
        Some(Self { values: words[0], answers: answers.collect() })
    }
}

/// An open file of digests.
pub struct DigestFile {
    reader: SetReader,
    rules: Vec<Rules>,
}

impl DigestFile {
    pub(crate) fn new(reader: SetReader) -> Result<Self, Error> {
        match &reader.header.content {
            Content::Digests(rules) => Ok(Self { rules: rules.clone(), reader }),
            Content::Values => Err(Problem::NotDigests.at(reader.path())),
        }
    }

    /// The path at which the file was opened.
    pub fn path(&self) -> &Path {
        self.reader.path()
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.reader.header
    }

    /// The rules for which the file has digests.
    pub fn rules(&self) -> &[Rules] {
        &self.rules
    }

    /// The digests of one block.
    pub fn read_block(&self, block: u64) -> Result<DigestBlock, Error> {
        self.read_blocks(block..block + 1)?.next().expect("one block")
    }

    /// The digests of some blocks, in order.
    pub fn read_blocks(
        &self,
        blocks: Range<u64>,
    ) -> Result<impl Iterator<Item = Result<DigestBlock, Error>>, Error> {
        self.reader.read_each(blocks, |bytes| DigestBlock::from_bytes(bytes, self.rules.len()))
    }

    /// The digests of every block.
    pub fn read_all(&self) -> Result<Vec<DigestBlock>, Error> {
        self.read_blocks(0..self.header().block_count())?.collect()
    }
}
