//! Writes a command's files safely, for the programs and the library alike.

pub(crate) mod files;
pub(crate) mod interrupt;
pub(crate) mod output;

/// Whether the error is that the reader of an output has closed the pipe.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
}
