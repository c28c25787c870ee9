//! The frame that every file has: a header, an index, and blocks that each carry a checksum.
//!
//! The index comes first and is read and written a little at a time, so that neither side's memory
//! grows with the file.

mod reader;
mod writer;

use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) use reader::{Container, Reader};
pub use writer::{Resumed, Writer};

use crate::Header;

const VERSION: u32 = 1;
const HASH_BYTES: u64 = 32;
/// Where a block ends, then its checksum.
const ENTRY_BYTES: u64 = 8 + HASH_BYTES;
const LONGEST_BLOCK: u64 = 1 << 26;

type Hash = [u8; HASH_BYTES as usize];

/// What a file is. The first bytes differ, so that no reader can take a shard for a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Set,
    Shard,
}

impl Kind {
    const fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Set => b"ALLBITS\n",
            Self::Shard => b"ALLPART\n",
        }
    }

    pub(crate) const fn longest_header(self) -> usize {
        match self {
            Self::Set => 1 << 20,
            Self::Shard => 1 << 23,
        }
    }
}

/// Where the parts of a file are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Frame {
    header_hash: Hash,
    index_start: u64,
    blocks: u64,
}

impl Frame {
    /// The entry after the last is where the blocks start.
    fn entry_start(&self, block: u64) -> u64 {
        self.index_start.saturating_add(block.saturating_mul(ENTRY_BYTES))
    }

    /// Ties a block to its place and to its file's header.
    fn checksum(&self, block: u64, payload: &[u8]) -> Hash {
        Sha256::new()
            .chain_update(self.header_hash)
            .chain_update(block.to_le_bytes())
            .chain_update(payload)
            .finalize()
            .into()
    }
}

/// All of a file that is known before its first block is made.
#[derive(Debug)]
pub struct Outline {
    /// The bytes up to the index.
    front: Vec<u8>,
    frame: Frame,
}

impl Outline {
    pub(crate) fn new(kind: Kind, json: &[u8], blocks: u64) -> Self {
        let length = json.len() as u32;
        let mut front =
            [kind.magic(), &VERSION.to_le_bytes()[..], &length.to_le_bytes(), json].concat();
        let header_hash: Hash = Sha256::digest(&front).into();
        front.extend(header_hash);
        Self { frame: Frame { header_hash, index_start: front.len() as u64, blocks }, front }
    }

    /// Whether a file has this header, whatever follows it.
    pub fn begins(&self, path: &Path) -> bool {
        Container::outlined(path, self).is_some()
    }

    /// How much of the file the index takes for so many blocks.
    pub fn index_bytes(blocks: u64) -> u64 {
        blocks * ENTRY_BYTES
    }
}

impl From<&Header> for Outline {
    fn from(header: &Header) -> Self {
        Self::new(Kind::Set, &header.to_json(), header.block_count())
    }
}
