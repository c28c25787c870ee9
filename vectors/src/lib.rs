//! The vector file, and the sets that are published in it. `docs/vector-format.md` specifies the file.
//!
//! A [`VectorFile`] holds the unrounded value of every case of a set. A [`DigestFile`] holds only
//! block digests, for sets too large to ship.

mod atomic;
pub mod cases;
pub mod catalogue;
mod column;
mod container;
mod digests;
mod error;
pub mod export;
mod folder;
pub mod hash;
mod header;
pub mod lines;
pub mod manifest;
mod merge;
pub mod numbers;
pub mod parallel;
pub mod published;
mod run;
mod shard;
mod split;
mod table;
mod values;

pub use atomic::AtomicFile;
pub use container::{Outline, Resumed, Writer};
pub use digests::{BlockDigest, DigestBlock, DigestFile, Digester};
pub use error::{Error, Problem};
pub use folder::{AnyFile, find_files, find_sets, find_shards, find_unfinished, is_visible};
pub use header::{Content, Derivation, Header};
pub use merge::{MergeError, Shards};
pub use run::{Portion, Run};
pub use shard::{Shard, ShardError};
pub use table::Table;
pub use values::{BlockEncoder, VectorFile};
