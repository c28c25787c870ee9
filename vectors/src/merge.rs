//! Joins the shards of a run into the files that a single run makes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::block_file::{BlockFile, FileKind};
use crate::run::{ShardHeader, StoredSlice, hash_of_headers};
use crate::{Error, GenerationRun, Header, Preamble, Problem, Shard, ShardError, Writer};

/// The most threads that check shards at once. Each holds a block in memory.
const MAX_CHECKERS: usize = 8;

/// Why some files are not the shards of one run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum MergeError {
    #[error(transparent)]
    File(#[from] Error),
    #[error(transparent)]
    Shards(#[from] ShardError),
    #[error("no shards found; `allbits gen --shard K/N` makes them")]
    None,
    #[error("{} and {} are shards of different runs: {difference}", one.display(), other.display())]
    Foreign { one: PathBuf, other: PathBuf, difference: String },
    #[error("the shards do not hold each block of {0} once")]
    Uneven(String),
}

/// Every shard of one run, once each.
pub struct Shards {
    run: GenerationRun,
    files: Vec<BlockFile>,
    sets: Vec<Set>,
}

struct Set {
    header: Header,
    pieces: Vec<SetPiece>,
}

/// Consecutive blocks of a set, which are all in one shard file.
struct SetPiece {
    first_block: u64,
    file: usize,
    /// The numbers of the blocks in the shard file.
    blocks: Range<u64>,
}

impl Shards {
    /// Reads the files' headers, and refuses a foreign, repeated or missing shard.
    pub fn open(paths: &[PathBuf]) -> Result<Self, MergeError> {
        let mut first_run = None;
        let mut sets = BTreeMap::new();
        let mut files = Vec::new();
        let mut shards = Vec::new();
        for path in paths {
            let (file, header) = BlockFile::open(path, None, FileKind::Shard, parse)?;
            let run = first_run.get_or_insert_with(|| header.run.clone());
            if *run != header.run {
                let one = paths[0].clone();
                let other = path.clone();
                let difference = difference(run, &header.run);
                return Err(MergeError::Foreign { one, other, difference });
            }
            add_pieces(&mut sets, &header.portions, files.len()).map_err(|bad| bad.at(path))?;
            files.push(file);
            shards.push((header.shard, path.display()));
        }
        let run = first_run.ok_or(MergeError::None)?;
        Shard::check_complete(shards)?;
        let mut sets: Vec<Set> = sets.into_values().collect();
        if hash_of_headers(sets.iter().map(|set| &set.header)) != run.headers {
            return Err(MergeError::Uneven(run.name));
        }
        sets.iter_mut().try_for_each(Set::put_in_order)?;
        Ok(Self { run, files, sets })
    }

    /// The headers of the sets that the shards hold.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = &Header> {
        self.sets.iter().map(|set| &set.header)
    }

    /// Whether a single run would have written a manifest.
    pub fn has_manifest(&self) -> bool {
        self.run.manifest
    }

    /// Checks every block of every shard.
    pub fn check(&self) -> Result<(), Error> {
        let files = self.files.par_iter().with_min_len(self.files.len().div_ceil(MAX_CHECKERS));
        files.find_map_first(|file| file.check().err()).map_or(Ok(()), Err)
    }

    /// Whether a file is set number `set`, or a damaged copy of it: it has that set's header, and
    /// no intact block that differs.
    pub fn agree_with(&self, set: usize, path: &Path) -> bool {
        let Set { header, pieces } = &self.sets[set];
        let differs = || {
            let count = header.block_count();
            let (file, ()) =
                BlockFile::open(path, None, FileKind::Set, |_| Ok(((), count))).ok()?;
            let new =
                pieces.iter().map_while(|it| self.files[it.file].blocks(it.blocks.clone()).ok());
            let mut pairs = file.blocks(0..count).ok()?.zip(new.flatten());
            Some(pairs.any(|pair| matches!(pair, (Ok(old), Ok(new)) if old != new)))
        };
        Preamble::from(header).begins(path) && differs() != Some(true)
    }

    /// Writes set number `set`, checking its blocks on the way, and returns the file's size.
    /// `progress` gets the number of cases in each block, and can end the run with an error.
    pub fn write<E: From<Error>>(
        &self,
        set: usize,
        path: &Path,
        progress: impl Fn(u64) -> Result<(), E>,
    ) -> Result<u64, E> {
        let Set { header, pieces } = &self.sets[set];
        let mut writer = Writer::create(path, header)?;
        for piece in pieces {
            for payload in self.files[piece.file].blocks(piece.blocks.clone())? {
                let cases = header.block_cases(writer.written());
                writer.push(&payload?)?;
                progress(cases.end - cases.start)?;
            }
        }
        Ok(writer.finish()?)
    }
}

impl Set {
    fn put_in_order(&mut self) -> Result<(), MergeError> {
        self.pieces.sort_by_key(|piece| piece.first_block);
        let end = self.pieces.iter().try_fold(0, |next, piece| {
            (piece.first_block == next).then_some(next + piece.blocks.end - piece.blocks.start)
        });
        let whole = end == Some(self.header.block_count());
        whole.then_some(()).ok_or_else(|| MergeError::Uneven(self.header.file_name()))
    }
}

fn parse(json: &[u8]) -> Result<(ShardHeader, u64), Problem> {
    let header: ShardHeader =
        serde_json::from_slice(json).map_err(|error| Problem::Header(error.to_string()))?;
    let blocks = header.block_count();
    Ok((header, blocks))
}

fn add_pieces(
    sets: &mut BTreeMap<usize, Set>,
    portions: &[StoredSlice],
    file: usize,
) -> Result<(), Problem> {
    let mut start = 0;
    for &StoredSlice { set, first_block, blocks, ref header } in portions {
        let set = match sets.entry(set) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new
                .insert(Set { header: Header::from_json(header.as_bytes())?, pieces: Vec::new() }),
        };
        if set.header.to_json() != header.as_bytes() {
            return Err(Problem::Header("a set in it is not one of its run".to_owned()));
        }
        set.pieces.push(SetPiece { first_block, file, blocks: start..start + blocks });
        start += blocks;
    }
    Ok(())
}

fn difference(one: &GenerationRun, other: &GenerationRun) -> String {
    if one.program != other.program {
        format!("one is by {}, the other by {}", one.program, other.program)
    } else if one.name != other.name {
        format!("one makes {}, the other {}", one.name, other.name)
    } else if one.headers != other.headers {
        format!("both make {}, but with other rules, inputs or derivation", one.name)
    } else {
        "only one makes a manifest".to_owned()
    }
}
