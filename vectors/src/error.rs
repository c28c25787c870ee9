//! What can be wrong with a file.

use std::io;
use std::path::{Path, PathBuf};

/// A problem, and the file or folder that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with the file or folder.
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Problem {
    #[error("{0}")]
    Io(io::Error),
    #[error("not an allbits vector file")]
    Foreign,
    #[error(
        "written in version {0} of the file format, which is newer than this program: upgrade allbits"
    )]
    Newer(u32),
    #[error("the file is truncated")]
    Truncated,
    #[error("the file is damaged: {0}")]
    Damaged(String),
    #[error("its header cannot be used: {0}")]
    Header(String),
    #[error("it holds only digests; `allbits gen` with --format and --op makes the full set")]
    OnlyDigests,
    #[error("it holds values, not digests")]
    NotDigests,
    #[error("a shard is not a whole set; `allbits merge` joins the shards of a run")]
    OnlyShards,
    #[error("it is a whole set, not a shard")]
    NotAShard,
    #[error("too many sets for one shard: split the run, or use more shards")]
    TooManySets,
    #[error("another run is writing it")]
    Busy,
    #[error("it holds no vector files")]
    NoFiles,
    #[error("only a small set of every case can be looked up by its operands")]
    NotATable,
    #[error("{0}")]
    Manifest(String),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}

/// Names the file in any error of `work`.
pub(crate) fn about<T>(path: &Path, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Error> {
    work().map_err(|problem| problem.at(path))
}
