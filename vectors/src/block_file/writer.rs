//! Writes a file's blocks in order, from the start or from where an earlier run stopped.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{BlockFile, ENTRY_BYTES, FileLayout, Preamble};
use crate::error::about;
use crate::{AtomicFile, Error, Header, Problem};

/// Small blocks are held back and written together, until they reach this size or this age. A
/// killed run loses only the blocks that are held back.
const MAX_HELD_BYTES: usize = 1 << 16;
const MAX_HELD_TIME: Duration = Duration::from_millis(20);

/// Writes a file block by block. Nothing appears at its path until [`Writer::finish`].
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: AtomicFile,
    layout: FileLayout,
    written: u64,
    end: u64,
    /// The last blocks and their entries, which are not in the file yet.
    held_blocks: Vec<u8>,
    held_entries: Vec<u8>,
    last_write: Instant,
    /// Whether the blocks so far outlive a run that fails.
    resumable: bool,
}

/// What an earlier run has left of a file.
#[derive(Debug)]
pub enum Resumed {
    /// The file is complete and has this size. Every checksum is right.
    Finished(u64),
    /// The file has its first [`Writer::written`] blocks, and their checksums are right.
    Begun(Box<Writer>),
}

impl Writer {
    /// Starts a set. Dropping the writer leaves nothing.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let preamble = header.into();
        let mut writer = Self::claim(path, &preamble, false)?;
        writer.restart(&preamble)?;
        Ok(writer)
    }

    /// Starts a file from its first block, and discards any earlier attempt. Dropping the writer
    /// leaves its blocks to be resumed.
    pub fn afresh(path: &Path, preamble: &Preamble) -> Result<Self, Error> {
        let mut writer = Self::claim(path, preamble, true)?;
        writer.restart(preamble)?;
        Ok(writer)
    }

    /// Continues a file after the last of its blocks that are intact.
    pub fn resume(path: &Path, preamble: &Preamble) -> Result<Resumed, Error> {
        let mut writer = Self::claim(path, preamble, true)?;
        if let Some((whole, size)) = finished(path, preamble)
            && whole.check().is_ok()
        {
            return Ok(Resumed::Finished(size));
        }
        match BlockFile::with_preamble(writer.file.partial_path(), preamble) {
            Some(partial) => {
                let intact = partial.blocks(0..preamble.layout.blocks)?.map_while(Result::ok);
                writer.written = intact.count() as u64;
                writer.rewind(writer.written)?;
            }
            None => writer.restart(preamble)?,
        }
        Ok(Resumed::Begun(writer.into()))
    }

    /// How many blocks [`Writer::resume`] is likely to find. This is quick, since it checks no
    /// block.
    pub fn blocks_to_resume(path: &Path, preamble: &Preamble) -> u64 {
        if finished(path, preamble).is_some() {
            return preamble.layout.blocks;
        }
        let partial = AtomicFile::claimed_path(path).ok();
        let Some(partial) = partial.and_then(|path| BlockFile::with_preamble(&path, preamble))
        else {
            return 0;
        };
        let mut found = 0;
        let mut beyond = preamble.layout.blocks + 1;
        while beyond - found > 1 {
            let middle = found.midpoint(beyond);
            match partial.block_start(middle) {
                Ok(1..) => found = middle,
                _ => beyond = middle,
            }
        }
        found
    }

    fn claim(path: &Path, preamble: &Preamble, resumable: bool) -> Result<Self, Error> {
        let file = about(path, || AtomicFile::try_claim(path)?.ok_or(Problem::Busy))?;
        Ok(Self {
            path: path.to_owned(),
            file,
            layout: preamble.layout,
            written: 0,
            end: preamble.layout.entry_start(preamble.layout.blocks),
            held_blocks: Vec::new(),
            held_entries: Vec::new(),
            last_write: Instant::now(),
            resumable,
        })
    }

    fn restart(&mut self, preamble: &Preamble) -> Result<(), Error> {
        about(&self.path, || {
            self.file.file().set_len(0)?;
            Ok(self.write_at(0, &preamble.front)?)
        })
    }

    /// The number of blocks so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Reads one of the blocks that were resumed.
    pub fn read_back(&self, block: u64) -> Result<Vec<u8>, Error> {
        self.so_far().blocks(block..block + 1)?.next().expect("one block")
    }

    /// Keeps only the first `blocks` of the blocks that were resumed.
    pub fn rewind(&mut self, blocks: u64) -> Result<(), Error> {
        assert!(blocks <= self.written && self.held_entries.is_empty(), "only resumed blocks");
        self.end = about(&self.path, || {
            let end = self.so_far().block_start(blocks)?;
            self.file.file().set_len(end)?;
            Ok(end)
        })?;
        self.written = blocks;
        self.file.keep_if_dropped(blocks > 0);
        Ok(())
    }

    fn so_far(&self) -> BlockFile {
        BlockFile::unchecked(self.file.partial_path(), self.layout)
    }

    /// Adds the next block.
    pub fn push(&mut self, payload: &[u8]) -> Result<(), Error> {
        assert!(self.written < self.layout.blocks, "more blocks than the header counts");
        self.end += payload.len() as u64;
        self.held_blocks.extend_from_slice(payload);
        self.held_entries.extend(self.end.to_le_bytes());
        self.held_entries.extend(self.layout.checksum(self.written, payload));
        self.written += 1;
        if self.held_blocks.len() >= MAX_HELD_BYTES || self.last_write.elapsed() >= MAX_HELD_TIME {
            self.flush()?;
        }
        Ok(())
    }

    /// Writes the blocks that are held back to the file.
    pub fn flush(&mut self) -> Result<(), Error> {
        let first_held = self.written - self.held_entries.len() as u64 / ENTRY_BYTES;
        about(&self.path, || {
            // The entries go first, so that a full disk loses no block that did fit. Resuming
            // checks each.
            self.write_at(self.layout.entry_start(first_held), &self.held_entries)?;
            Ok(self.write_at(self.end - self.held_blocks.len() as u64, &self.held_blocks)?)
        })?;
        self.held_blocks.clear();
        self.held_entries.clear();
        self.last_write = Instant::now();
        self.file.keep_if_dropped(self.resumable && self.written > 0);
        Ok(())
    }

    fn write_at(&self, start: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.file().seek(SeekFrom::Start(start))?;
        self.file.file().write_all(bytes)
    }

    /// Removes the blocks so far, so that no run resumes from them.
    pub fn discard(mut self) {
        self.file.keep_if_dropped(false);
    }

    /// Moves the complete file to its path, and returns its size.
    pub fn finish(mut self) -> Result<u64, Error> {
        assert_eq!(self.written, self.layout.blocks, "fewer blocks than the header counts");
        self.flush()?;
        about(&self.path, || Ok(self.file.commit().map(|()| self.end)?))
    }
}

/// The file at `path` and its size, if it has this preamble and the right length.
fn finished(path: &Path, preamble: &Preamble) -> Option<(BlockFile, u64)> {
    let whole = BlockFile::with_preamble(path, preamble)?;
    let size = path.metadata().ok()?.len();
    whole.check_length(size).is_ok().then_some((whole, size))
}
